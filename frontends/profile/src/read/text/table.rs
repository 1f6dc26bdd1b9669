//! The rows of a printed report, cut into cells where the columns start.

use super::drawing::amount;
use crate::model::{Code, PrintedRow, Printout};
use crate::{Amount, Column, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Meaning {
    Own,
    Children,
    Samples,
    Symbol,
    Cell,
}

#[derive(Debug)]
pub(super) struct Table {
    /// Each with the byte at which it starts.
    columns: Vec<(usize, Meaning)>,
    /// Whether a symbol has `[.] ` or `[k] ` before it.
    has_modes: bool,
}

impl Table {
    /// Also gives `printout` its columns.
    pub(super) fn new(
        titles: &str,
        starts: &[usize],
        has_modes: bool,
        printout: &mut Printout,
    ) -> Self {
        let mut column = |title| match title {
            "Overhead" | "Self" | "Period" | "EventCount" | "SelfEventCount" => Meaning::Own,
            "Children" | "AccEventCount" => Meaning::Children,
            "Sample" | "Samples" => Meaning::Samples,
            _ => {
                let column = Column::titled(title);
                let meaning =
                    if column.key() == Some(Key::Symbol) { Meaning::Symbol } else { Meaning::Cell };
                printout.columns.push(column);
                meaning
            }
        };
        let meanings = cut(titles, starts.iter().copied()).map(&mut column);
        Self { columns: starts.iter().copied().zip(meanings).collect(), has_modes }
    }

    /// The byte after the first column.
    pub(super) fn end_of_first(&self) -> usize {
        self.columns.get(1).map_or(usize::MAX, |&(start, _)| start)
    }

    pub(super) fn row(&self, line: &str, code: &mut Code) -> Result<PrintedRow, &'static str> {
        let mut row = PrintedRow::default();
        let starts = self.columns.iter().map(|&(start, _)| start);
        let splits_a_word =
            |start: usize| line.as_bytes().get(start.wrapping_sub(1)).is_some_and(|&it| it != b' ');
        if starts.clone().skip(1).any(splits_a_word) {
            return Err("expected a row whose cells are under the titles");
        }
        for (cell, &(_, meaning)) in cut(line, starts).zip(&self.columns) {
            // The members of a group follow their leader in the same cell.
            let first = cell.split(' ').next().unwrap_or_default();
            match meaning {
                Meaning::Own => add(&mut row.own, first)?,
                Meaning::Children => add(&mut row.children, first)?,
                Meaning::Samples => {
                    row.samples = Some(first.parse().or(Err("expected a number of samples"))?);
                }
                Meaning::Symbol
                    if self.has_modes && matches!(cell.as_bytes(), [b'[', _, b']', b' ', ..]) =>
                {
                    row.is_kernel = Some(cell.starts_with("[k]"));
                    row.cells.push(code.names.intern(cell[4..].trim_start()));
                }
                Meaning::Symbol | Meaning::Cell => row.cells.push(code.names.intern(cell)),
            }
        }
        Ok(row)
    }
}

fn cut(line: &str, starts: impl Iterator<Item = usize> + Clone) -> impl Iterator<Item = &str> {
    let ends = starts.clone().skip(1).chain([line.len()]);
    let cell =
        |(start, end)| line.get(line.floor_char_boundary(start)..line.floor_char_boundary(end));
    starts.zip(ends).map(move |range| cell(range).unwrap_or_default().trim())
}

/// A percentage and a period may each have a column.
fn add(known: &mut Amount, cell: &str) -> Result<(), &'static str> {
    let more =
        amount(cell).ok_or("expected a row with its percentages and counts under their titles")?;
    *known =
        Amount { period: more.period.or(known.period), percent: more.percent.or(known.percent) };
    Ok(())
}

/// Where the runs of text start that two or more spaces keep apart.
pub(super) fn starts(line: &str) -> Vec<usize> {
    let bytes = line.as_bytes();
    let is_start = |&at: &usize| {
        bytes[at] != b' ' && bytes[at.saturating_sub(2)..at].iter().all(|&it| it == b' ')
    };
    (0..bytes.len()).filter(is_start).collect()
}
