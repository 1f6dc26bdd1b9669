//! What `perf report --stdio` prints, and so what pmuscope prints too.

use super::drawing::amount;
use super::hierarchy::Hierarchy;
use super::pasted::lone_cell;
use super::sheets::Sheets;
use super::table::{self, Cuts};
use super::{Parser, indentation, number};
use crate::model::{PrintedFrame, Printout};
use crate::{Amount, Key, Profile};

#[derive(Default)]
pub(super) struct PerfReport {
    sheets: Sheets,
    /// The indentation of the `#` before the titles.
    margin: usize,
    /// The last comment, with a space for its `#`. It holds the titles if dots or rows come next.
    comment: String,
    hierarchy: Option<Hierarchy>,
    /// In flat mode, a stack's weight is on the line above its first frame.
    weight: Option<Amount>,
}

pub(super) fn starts_at(line: &str) -> bool {
    let Some(comment) = as_comment(line) else { return false };
    let comment = comment.trim_start();
    comment.starts_with("Total Lost Samples:")
        || comment.starts_with("Samples: ")
        || table::starts_titles(comment)
}

/// A line that starts with `#`, with a space in its place. A spreadsheet may have quoted it.
fn as_comment(line: &str) -> Option<String> {
    let line = lone_cell(line);
    line.trim_start_matches('"').starts_with('#').then(|| line.replacen('#', " ", 1))
}

impl PerfReport {
    fn take_comment(&mut self, line: String) -> Result<(), &'static str> {
        self.end_hierarchy()?;
        let text = line.trim();
        if text.starts_with("..") && !text.contains(char::is_alphanumeric) {
            let is_separated = text.contains(|it| !matches!(it, '.' | ' '));
            let separated = Cuts::between(&self.comment).filter(|_| is_separated);
            self.start_table(separated.unwrap_or_else(|| Cuts::under(&line)));
        } else if let Some((label, value)) = text.split_once(':') {
            self.take_context(label.trim(), value.trim());
        }
        self.comment = line;
        Ok(())
    }

    /// Starts the table whose titles are in the last comment.
    fn start_table(&mut self, cuts: Cuts) {
        self.hierarchy = Hierarchy::start(&self.comment, &cuts, &mut self.sheets);
        if self.hierarchy.is_none() {
            self.sheets.start_table(&cuts.split(&self.comment), cuts, true);
        }
    }

    /// Ends the rows of a hierarchy, if there are any, and puts the heaviest first.
    fn end_hierarchy(&mut self) -> Result<(), &'static str> {
        if let Some(hierarchy) = self.hierarchy.take_if(|it| it.has_rows()) {
            hierarchy.finish(&mut self.sheets)?;
        }
        Ok(())
    }

    fn take_context(&mut self, label: &str, value: &str) {
        let Sheets { profile, event, .. } = &mut self.sheets;
        match (label, event) {
            ("Total Lost Samples", _) => profile.lost_samples = value.parse().ok(),
            ("Event count (approx.)", Some(event)) => event.period = number(value),
            ("Samples", _) => {
                let name = value.split_once('\'').and_then(|(_, rest)| rest.rsplit_once('\''));
                if value.contains(" of events ") {
                    profile.warn("of a group of events, only the first is shown");
                }
                // From 1,000 on, perf prints only `1K`.
                let samples = value.split(' ').next().and_then(|count| count.parse().ok());
                self.sheets.start_event(name.map(|(name, _)| name)).samples = samples;
            }
            _ => {}
        }
    }

    /// A stack of flat or folded mode becomes a root of its own. Returns whether the line is of one.
    fn take_listed(&mut self, line: &str) -> bool {
        let Sheets { drawing, printout, profile, table, .. } = &mut self.sheets;
        let separator = table.as_ref().and_then(table::Table::separator).unwrap_or(";");
        let text = line.trim();
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let is_folded = indentation(line) == 0 && !rest.is_empty() && !rest.starts_with(' ');
        let (mut weight, names) = match (self.weight.take(), amount(first)) {
            _ if printout.rows.is_empty() => return false,
            (Some(weight), _) => (weight, vec![text]),
            (None, Some(weight)) if is_folded => (weight, rest.split(separator).collect()),
            (None, Some(weight))
                if rest.is_empty() && (weight.percent.is_some() || !drawing.is_open()) =>
            {
                self.weight = Some(weight);
                return true;
            }
            _ => return false,
        };
        drawing.close(0, printout);
        for name in names {
            drawing.add(0, profile.code.names.intern(name), std::mem::take(&mut weight), printout);
        }
        true
    }
}

impl Parser<'_> for PerfReport {
    fn take(&mut self, line: &str) -> Result<(), &'static str> {
        let text = line.trim();
        if let Some(comment) = as_comment(text)
            && (self.sheets.table.is_none() || indentation(line) <= self.margin)
        {
            self.margin = indentation(line);
            return self.take_comment(comment);
        }
        if lone_cell(text).is_empty() {
            return Ok(());
        }
        // With `-t`, no dots are under the titles.
        if self.sheets.table.is_none() {
            self.start_table(separator(&self.comment)?);
        }
        let line = line.get(self.margin.min(indentation(line))..).unwrap_or(line);
        let end_of_first =
            self.sheets.table.as_ref().map_or(usize::MAX, table::Table::end_of_first);
        let first = text.split(' ').next().unwrap_or_default();
        if self.take_listed(line) {
            Ok(())
        } else if let Some(hierarchy) = &mut self.hierarchy {
            if hierarchy.take(line, &mut self.sheets)? {
                Ok(())
            } else {
                self.sheets.take_drawing(line)
            }
        } else if indentation(line) < end_of_first && amount(first).is_some()
            || indentation(line) < 4
        {
            self.sheets.take_row(line)
        } else {
            self.sheets.take_drawing(line)
        }
    }

    fn finish(mut self: Box<Self>) -> Profile {
        if let Err(cause) = self.end_hierarchy() {
            self.sheets.profile.warn(cause);
        }
        let mut profile = self.sheets.finish();
        for printout in profile.events.iter_mut().filter_map(|event| event.printout.as_mut()) {
            restore_roots(printout);
        }
        if let Some(lost) = profile.lost_samples.filter(|&lost| lost > 0) {
            profile.warn(format_args!("{lost} samples were lost while it was recorded"));
        }
        profile
    }
}

/// Where `-t` has cut these titles.
fn separator(titles: &str) -> Result<Cuts, &'static str> {
    let has_weight = |cuts: &Cuts| cuts.split(titles).iter().any(|it| table::is_weight(it));
    if let Some(cuts) = Cuts::between(titles).filter(has_weight) {
        Ok(cuts)
    } else if titles.split(' ').any(table::is_weight) {
        Err("expected dots under the titles, or a separator between them; with a space for `-t`, \
             perf turns the spaces of names into dots")
    } else {
        Err("expected the titles of the columns")
    }
}

/// When the symbol is the first sort key, perf leaves out a tree's only root.
fn restore_roots(printout: &mut Printout) {
    if printout.columns.first().is_none_or(|column| column.key() != Some(Key::Symbol)) {
        return;
    }
    let printed = std::mem::take(&mut printout.frames);
    for row in printout.rows.iter_mut().filter(|row| !row.frames.is_empty()) {
        let (name, frames, start) =
            (row.cells[0], &printed[row.frames.clone()], printout.frames.len());
        // A tree that names the row has its root, or else leads down to the row from another.
        if frames.iter().all(|frame| frame.name != name) {
            let descendants = frames.len();
            printout.frames.push(PrintedFrame {
                name,
                amount: Amount::default(),
                ending: None,
                descendants,
            });
        }
        printout.frames.extend_from_slice(frames);
        row.frames = start..printout.frames.len();
    }
}
