//! What the commands print, a module for each. For `report` and `annotate`, see [`profile`](crate::profile).

pub mod doctor;
pub mod expr;
pub mod list;
pub mod stat;
pub mod tables;
pub mod topdown;
pub mod why;

use std::fmt::{self, Write};

use crate::{JsonLines, Layout};

/// Writes what was assumed of the machine, if anything was, before results in text or JSON Lines.
pub fn write_assumptions(out: &mut dyn Write, note: Option<&str>, is_jsonl: bool) -> fmt::Result {
    match note {
        Some(note) if is_jsonl => JsonLines.write_note(out, &note),
        Some(note) => writeln!(out, "Note: {note}.\n"),
        None => Ok(()),
    }
}
