//! What happened between two snapshots, or from the start to one.

use core::time::Duration;

use crate::counters::{BATCHES, Cell};
use crate::plan::Timer;
use crate::trust::Notes;
use crate::{Missing, Snapshot};

#[derive(Clone, Copy)]
pub(super) struct Period<'p> {
    pub(super) earlier: Option<&'p Snapshot<'p>>,
    pub(super) later: &'p Snapshot<'p>,
    /// A batch of slices to take as if no group had had a turn in it.
    pub(super) without: Option<usize>,
}

/// A [`Cell`] over a period.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) value: f64,
    pub(super) time_enabled: u64,
    pub(super) time_running: u64,
    pub(super) notes: Notes,
}

impl Period<'_> {
    /// A gauge is a level, so its earlier value is not taken off.
    pub(super) fn reading(self, cell: usize, is_gauge: bool) -> Result<Reading, Missing> {
        let later = self.later.cells()[cell];
        let notes = later.outcome?;
        if self.earlier.is_some_and(|earlier| self.later.stood_still_since(earlier)) {
            return Err(Missing::Stopped);
        }
        let earlier = self.earlier.map(|snapshot| snapshot.cells()[cell]);
        let earlier = earlier.filter(|cell| cell.outcome != Err(Missing::NotStarted));
        let value = match earlier {
            // Signed, so that a count which ran backwards shows, and one that wrapped is right.
            Some(earlier) if !is_gauge => {
                earlier.outcome.map(|_| later.value.wrapping_sub(earlier.value).cast_signed())?
                    as f64
            }
            _ => later.value as f64,
        };
        let earlier = earlier.unwrap_or(Cell::new(later.outcome));
        Ok(Reading {
            value,
            time_enabled: later.time_enabled.saturating_sub(earlier.time_enabled),
            time_running: later.time_running.saturating_sub(earlier.time_running),
            notes,
        })
    }

    pub(super) fn less_batch(self, cell: usize, reading: Reading) -> Reading {
        let Some((value, time)) = self.without.and_then(|batch| self.gain(cell, batch)) else {
            return reading;
        };
        Reading {
            value: reading.value - value as f64,
            time_running: reading.time_running.saturating_sub(time),
            ..reading
        }
    }

    /// A bit for each batch in which anything was counted.
    pub(super) fn filled_batches(self) -> u32 {
        let is_filled = |&batch: &usize| {
            (0..self.later.batches().len())
                .any(|cell| self.gain(cell, batch).is_some_and(|(_, time)| time > 0))
        };
        (0..BATCHES).filter(is_filled).map(|batch| 1 << batch).sum()
    }

    /// A cell's count and running time in one batch.
    fn gain(self, cell: usize, batch: usize) -> Option<(u64, u64)> {
        let at = |it: &Snapshot<'_>| {
            it.batches().get(cell).map(|it| (it.values[batch], it.times_running[batch]))
        };
        let (later, earlier) = (at(self.later)?, self.earlier.and_then(at).unwrap_or_default());
        Some((later.0.wrapping_sub(earlier.0), later.1.wrapping_sub(earlier.1)))
    }

    pub(super) fn nanoseconds(self, timer: Timer) -> Result<f64, Missing> {
        let start = self.earlier.map_or(Some(Duration::ZERO), |earlier| earlier.time(timer));
        let (start, end) = start.zip(self.later.time(timer)).ok_or(Missing::NotTimed)?;
        Ok(end.saturating_sub(start).as_nanos() as f64)
    }
}
