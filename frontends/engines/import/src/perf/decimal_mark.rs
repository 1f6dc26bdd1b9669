//! Settles whether `1.234 msec` is about one millisecond or over a thousand.

use super::entry::Punctuation;
use super::grid::Grid;
use super::number::Ambiguity;
use crate::Error;
use crate::lines::Line;

#[derive(Debug, Default)]
pub(super) struct DecimalMark {
    given: Option<char>,
    shown: Option<char>,
    /// The block's rows that were read as thousands, each with its separator.
    ambiguous_rows: Vec<(usize, Ambiguity)>,
    /// The error to give if nothing shows the decimal mark.
    unsettled: Option<Error>,
}

impl DecimalMark {
    pub(super) fn new(given: Option<char>) -> Self {
        Self { given, ..Self::default() }
    }

    pub(super) fn known(&self) -> Option<char> {
        self.given.or(self.shown)
    }

    pub(super) fn learn(&mut self, mark: Option<char>) {
        self.shown = self.shown.or(mark);
    }

    pub(super) fn note_row(&mut self, row: usize, punctuation: Punctuation, line: Line<'_>) {
        self.learn(punctuation.shown);
        let Some(ambiguity @ Ambiguity { separator, .. }) = punctuation.ambiguity else { return };
        self.ambiguous_rows.push((row, ambiguity));
        if self.known().is_none() && self.unsettled.is_none() {
            let error = line.error(format!(
                "nothing shows whether `{separator}` is the decimal mark here or separates \
                 thousands: expected --decimal-mark to say"
            ));
            self.unsettled = Some(error.with_hint("add `--decimal-mark .` or `--decimal-mark ,`"));
        }
    }

    /// Corrects the block's ambiguous rows, now that all of it has been seen.
    pub(super) fn settle(&mut self, grid: &mut Grid) -> Result<(), Error> {
        let (mark, unsettled) = (self.known(), self.unsettled.take());
        for (row, ambiguity) in
            self.ambiguous_rows.drain(..).filter(|(_, it)| Some(it.separator) == mark)
        {
            let reading = grid.reading(row);
            reading.value = reading.value.map(|value| value / 10_f64.powi(ambiguity.digits.into()));
        }
        match (unsettled, mark) {
            (Some(error), None) => Err(error),
            _ => Ok(()),
        }
    }

    /// Forgets the mark that was shown, since the next output may come from another locale.
    pub(super) fn forget(&mut self) {
        *self = Self::new(self.given);
    }
}
