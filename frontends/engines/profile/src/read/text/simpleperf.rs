//! What `simpleperf report` prints.

use super::pasted::lone_cell;
use super::sheets::Sheets;
use super::table::{self, Cuts};
use super::{Parser, indentation, number};
use crate::Profile;

#[derive(Default)]
pub(super) struct Simpleperf {
    sheets: Sheets,
    /// That of the titles, and so of the rows.
    margin: usize,
}

pub(super) fn starts_at(line: &str) -> bool {
    let cell = lone_cell(line);
    cell.starts_with("Cmdline: ")
        || cell.starts_with("Arch: ")
        || event_name(cell).is_some()
        || table::starts_titles(line)
}

fn event_name(line: &str) -> Option<&str> {
    line.trim_start_matches('"')
        .strip_prefix("Event: ")?
        .rsplit_once(" (type ")
        .map(|(name, _)| name)
}

/// With `2>&1`, its warnings can come between any two lines.
fn is_log(line: &str) -> bool {
    line.strip_prefix("simpleperf ")
        .is_some_and(|it| matches!(it.as_bytes(), [b'D' | b'I' | b'W' | b'E', b' ', ..]))
}

impl Simpleperf {
    /// Returns whether the line is one of those above a table.
    fn take_context(&mut self, text: &str) -> Result<bool, &'static str> {
        let Sheets { profile, event, .. } = &mut self.sheets;
        match (text.split_once(": "), event) {
            (Some(("Cmdline", line)), _) => profile.command_line = Some(line.to_owned()),
            (Some(("Arch", name)), _) => profile.architecture = Some(name.to_owned()),
            (Some(("Samples", count)), Some(event)) => {
                event.samples = Some(count.parse().or(Err("expected a number of samples"))?);
            }
            (Some((label @ ("Event count" | "Time in ns"), count)), Some(event)) => {
                event.period = Some(number(count).ok_or("expected the event's total")?);
                event.includes_off_cpu = label == "Time in ns";
            }
            (Some(("Error Callchains", _)), Some(_)) => {}
            _ => match event_name(text) {
                Some(name) => drop(self.sheets.start_event(Some(name))),
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}

impl Parser<'_> for Simpleperf {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        let text = line.trim();
        if indentation(line) > self.margin && !self.sheets.printout.rows.is_empty() {
            self.sheets.take_drawing(line)?;
        } else if table::starts_titles(text) {
            self.margin = indentation(line);
            let text = lone_cell(text);
            let cuts = Cuts::between(text).unwrap_or_else(|| Cuts::under(text));
            self.sheets.start_table(&cuts.split(text), cuts.clone(), false);
        } else if !lone_cell(text).is_empty()
            && !is_log(text)
            && !self.take_context(lone_cell(text))?
        {
            self.sheets.take_row(text)?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Profile {
        self.sheets.finish()
    }
}
