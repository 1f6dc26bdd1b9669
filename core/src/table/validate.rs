//! Checks every cell of a table, in time proportional to its length.

use core::fmt;

use super::directory::{Entry, word_at};
use super::format::{
    DIRECTORY_AT, Holds, LENGTH_AT, LONGEST_NAME, MAGIC, Section, VERSION, VERSION_AT,
};
use super::row::{Row, Run, compare_names, text, text_count};

pub(super) fn validate(table: &[u8]) -> Result<(), Cause> {
    type Check = fn(&[u8], Section) -> bool;
    // Each check relies on every section having passed the ones before it.
    const CHECKS: [(Check, Damage); 5] = [
        (dimensions_fit, Damage::Dimensions),
        (runs_are_in_bounds, Damage::Runs),
        (values_are_in_range, Damage::Value),
        (texts_are_utf8, Damage::Text),
        (names_are_searchable, Damage::Names),
    ];

    check_header(table)?;
    for (passes, damage) in CHECKS {
        if let Some(&section) = Section::ALL.iter().find(|&&section| !passes(table, section)) {
            return Err(Cause::Damaged(section, damage));
        }
    }
    Ok(())
}

fn check_header(table: &[u8]) -> Result<(), Cause> {
    let version = word_at(table, VERSION_AT);
    let length = word_at(table, LENGTH_AT) as usize;
    if !table.starts_with(MAGIC) {
        Err(Cause::NotATable)
    } else if table.len() < DIRECTORY_AT {
        Err(Cause::Truncated)
    } else if version != VERSION {
        Err(Cause::Version(version))
    } else if table.len() < length {
        Err(Cause::Truncated)
    } else if table.len() > length {
        Err(Cause::TrailingBytes)
    } else {
        Ok(())
    }
}

/// No width may be zero, so the table's length bounds every count.
fn dimensions_fit(table: &[u8], section: Section) -> bool {
    let entry = Entry::of(table, section);
    let fits = |at: u32, count: u32, width: u64| {
        u64::from(at) + (u64::from(count) * width).div_ceil(8) <= table.len() as u64
    };
    let allowed = |column| match section {
        _ if column >= section.columns().len() => 0..=0,
        Section::Bytes => 8..=8,
        _ => 1..=64,
    };
    entry.column_widths().iter().enumerate().all(|(column, width)| allowed(column).contains(width))
        && (1..=32).contains(&entry.run_end_width())
        && fits(entry.rows_at(), entry.row_count(), entry.row_width())
        && fits(entry.run_ends_at(), entry.run_count(), entry.run_end_width().into())
        && (section != Section::Root || entry.row_count() == 1)
}

fn runs_are_in_bounds(table: &[u8], section: Section) -> bool {
    let entry = Entry::of(table, section);
    let mut runs = (0..entry.run_count()).map(|run| entry.run(run));
    runs.all(|rows| rows.start <= rows.end && rows.end <= entry.row_count())
}

fn values_are_in_range(table: &[u8], section: Section) -> bool {
    let entry = Entry::of(table, section);
    section.columns().iter().enumerate().all(|(column, &holds)| {
        let mut cells = (0..entry.row_count()).map(|row| entry.cell(row, column));
        let count = match holds {
            Holds::AtMost(largest) => {
                // Spares the texts and other columns that are too narrow to go wrong.
                let widest = u64::MAX >> (64 - entry.column_widths()[column]);
                return widest <= largest || cells.all(|cell| cell <= largest);
            }
            Holds::RowOf(target) => Entry::of(table, target).row_count(),
            Holds::RunOf(target) => Entry::of(table, target).run_count(),
            Holds::Text => text_count(table),
        };
        cells.all(|cell| cell < count.into())
    })
}

fn texts_are_utf8(table: &[u8], section: Section) -> bool {
    section != Section::Bytes || (0..text_count(table)).all(|index| text(table, index).is_some())
}

fn names_are_searchable(table: &[u8], section: Section) -> bool {
    let is_searchable = |run| {
        let mut names = Run::new(table, section, run).map(Row::name);
        let last = names.try_fold("", |previous, name| {
            (name.len() <= LONGEST_NAME && compare_names(previous, name).is_lt()).then_some(name)
        });
        last.is_some()
    };
    !matches!(section, Section::EventLists | Section::Metrics)
        || (0..Entry::of(table, section).run_count()).all(is_searchable)
}

/// Why some bytes are not a table. The message names the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableError(pub(super) Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    NotATable,
    Version(u32),
    Truncated,
    TrailingBytes,
    Damaged(Section, Damage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Damage {
    Dimensions,
    Runs,
    Value,
    Text,
    Names,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Cause::NotATable => f.write_str("not a pmuscope event table"),
            Cause::Version(found) => {
                write!(f, "the table has format version {found}, and this build reads {VERSION}")
            }
            Cause::Truncated => f.write_str("the table is cut short"),
            Cause::TrailingBytes => f.write_str("there are bytes after the end of the table"),
            Cause::Damaged(section, damage) => {
                let damage = match damage {
                    Damage::Dimensions => "impossible dimensions",
                    Damage::Runs => "a list that is out of bounds",
                    Damage::Value => "a value that is out of range",
                    Damage::Text => "text that is not UTF-8",
                    Damage::Names => "names that are too long or out of order",
                };
                write!(f, "the table is damaged: its {section:?} section has {damage}")
            }
        }
    }
}

impl core::error::Error for TableError {}
