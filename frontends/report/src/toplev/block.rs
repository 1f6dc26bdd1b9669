//! What every layout is given: its options, the rows of one interval or total, and the descriptions
//! that have been printed.

use alloc::collections::BTreeSet;
use alloc::string::String;
use core::fmt::{self, Write};
use core::time::Duration;

use pmuscope_format::plain;

use super::row::Row;

/// What a layout includes. Everything starts off.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Options {
    /// The text of the version line, without its `# `.
    pub version: Option<String>,
    /// `--no-mux`: the human and columns layouts leave out the running percentage.
    pub hides_mux: bool,
    /// `--abbrev`: the human and columns layouts shorten a path that the row above shares.
    pub abbreviates: bool,
    /// Whether rows start with the end of their interval, or with `SUMMARY`.
    pub has_timestamps: bool,
    /// Whether rows have a location. Those of the global section never do.
    pub has_locations: bool,
    /// `--split-output`: each section goes to a file of its own, and has no title.
    pub is_split: bool,
}

pub(super) const SUMMARY: &str = "SUMMARY";

pub(super) struct Block<'b> {
    pub(super) options: &'b Options,
    /// The end of an interval, or `None` for a total.
    pub(super) time: Option<Duration>,
    pub(super) rows: &'b [Row<'b>],
    /// The locations that its section has had so far, or `None` if it has no locations.
    pub(super) locations: Option<&'b BTreeSet<String>>,
    pub(super) needs_heading: bool,
}

impl<'b> Block<'b> {
    pub(super) fn labels(&self) -> impl Iterator<Item = &'b str> {
        self.locations.into_iter().flatten().map(String::as_str)
    }
}

/// The width of a description. With the tab before it, a line fits 80 columns.
const LINE_WIDTH: usize = 72;

/// The names whose descriptions have been printed, which happens once in a run.
#[derive(Debug, Default)]
pub(super) struct Descriptions {
    described: BTreeSet<String>,
}

impl Descriptions {
    /// The row's description, unless it has been taken before.
    pub(super) fn take<'r>(&mut self, row: &Row<'r>) -> Option<&'r str> {
        if row.description.is_empty() || self.described.contains(row.name) {
            return None;
        }
        self.described.insert(row.name.into());
        Some(row.description)
    }

    /// Writes the indented lines that follow a row.
    pub(super) fn write_below(&mut self, out: &mut dyn Write, row: &Row<'_>) -> fmt::Result {
        let Some(description) = self.take(row) else { return Ok(()) };
        description.lines().try_for_each(|line| write_wrapped(out, line))?;
        if row.sampling_events.is_empty() {
            return Ok(());
        }
        writeln!(out, "\tSampling events:  {}", plain(row.sampling_events))
    }
}

fn write_wrapped(out: &mut dyn Write, line: &str) -> fmt::Result {
    let mut used = 0;
    for word in line.split_whitespace() {
        let width = word.chars().count();
        let (before, start) = match used {
            0 => ("\t", 0),
            _ if used + 1 + width > LINE_WIDTH => ("\n\t", 0),
            _ => (" ", used + 1),
        };
        write!(out, "{before}{}", plain(word))?;
        used = start + width;
    }
    out.write_str(if used == 0 { "" } else { "\n" })
}
