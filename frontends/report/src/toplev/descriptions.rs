//! Descriptions, each of which is printed once in a run.

use alloc::collections::BTreeSet;
use alloc::string::String;
use core::fmt::{self, Write};

use pmuscope_format::plain;

use super::Row;

/// The width of a description. With the tab before it, a line fits 80 columns.
const LINE_WIDTH: usize = 72;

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
