//! What happened between two snapshots, or from the start to one.

use core::time::Duration;

use crate::catalog::Timer;
use crate::counters::{Cell, SLICES_OF_A_TREND, ThreadReading};
use crate::trust::Notes;
use crate::{Missing, Note, Snapshot};

/// The loss, as one part in this many, below which a pinned group is scaled and not suspect.
const LOSS_PARTS: u64 = 50;

#[derive(Clone, Copy)]
pub(super) struct Period<'p> {
    pub(super) earlier: Option<&'p Snapshot<'p>>,
    pub(super) later: &'p Snapshot<'p>,
    /// A batch of changes to add to the counts, to see how far that moves the rows.
    pub(super) disturbance: Option<usize>,
    /// The threads that it is narrowed to.
    pub(super) threads: Option<Threads<'p>>,
}

/// Some of the threads in a period, by a reading for each cell.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "threads need an allocator"))]
pub(super) enum Threads<'t> {
    One(&'t [ThreadReading]),
    AllBut(&'t [ThreadReading]),
}

/// A [`Cell`] over a period.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) value: f64,
    pub(super) time_enabled: u64,
    pub(super) time_running: u64,
    pub(super) time_missed: u64,
    pub(super) notes: Notes,
}

impl<'p> Period<'p> {
    pub(super) fn new(earlier: Option<&'p Snapshot<'p>>, later: &'p Snapshot<'p>) -> Self {
        Self { earlier, later, disturbance: None, threads: None }
    }

    /// A cell's reading over the period. A gauge is a level, so its earlier value is not taken off.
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
        let time_enabled = later.time_enabled.saturating_sub(earlier.time_enabled);
        // The notes of time that was missed are of the whole run, and this period may have been whole.
        let time_missed = later.time_missed.saturating_sub(earlier.time_missed);
        let notes = match time_missed {
            0 => notes
                .without(Note::LostCounter)
                .without(Note::Detached)
                .without(Note::CpuWasOffline),
            missed if missed < time_enabled / LOSS_PARTS => notes.without(Note::LostCounter),
            _ => notes,
        };
        let time_running = later.time_running.saturating_sub(earlier.time_running);
        let notes = if self.is_of_one_thread() { notes } else { notes.without(Note::LateStarts) };
        let whole = Reading { value, time_enabled, time_running, time_missed, notes };
        Ok(match self.threads.filter(|_| cfg!(feature = "alloc")) {
            None => whole,
            Some(Threads::One(own)) => {
                let ThreadReading { value, time_enabled, time_running } = own[cell];
                Reading { value: value as f64, time_enabled, time_running, ..whole }
            }
            Some(Threads::AllBut(known)) => Reading {
                value: value - known[cell].value as f64,
                time_enabled: time_enabled.saturating_sub(known[cell].time_enabled),
                time_running: time_running.saturating_sub(known[cell].time_running),
                time_missed,
                notes: notes.with(Note::Unsplit, true),
            },
        })
    }

    /// Whether it is narrowed to one thread.
    pub(super) fn is_of_one_thread(self) -> bool {
        cfg!(feature = "alloc") && matches!(self.threads, Some(Threads::One(_)))
    }

    /// The value of a multiplexed reading, with the disturbance added.
    pub(super) fn disturbed(self, cell: usize, reading: Reading) -> f64 {
        let Some(batch) = self.disturbance else { return reading.value };
        match self.gain(cell, batch) {
            Some((slices, change)) if slices > SLICES_OF_A_TREND => {
                let share = reading.time_running as f64 / reading.time_enabled as f64;
                reading.value + change as f64 * share
            }
            // With nothing to tell its error by, all of the count is in doubt.
            _ if batch == 0 => 2.0 * reading.value,
            _ => reading.value,
        }
    }

    /// The most time slices that any multiplexed counter had.
    pub(super) fn slices(self) -> u64 {
        let waited = |&cell: &usize| {
            self.reading(cell, false).is_ok_and(|it| it.time_running < it.time_enabled)
        };
        let cells = (0..self.later.sliced().len()).filter(waited);
        cells.filter_map(|cell| Some(self.gain(cell, 0)?.0)).max().unwrap_or(0)
    }

    /// A cell's time slices, and its changes in one batch.
    fn gain(self, cell: usize, batch: usize) -> Option<(u64, i64)> {
        let at = |it: &Snapshot<'_>| it.sliced().get(cell).map(|it| (it.slices, it.changes[batch]));
        let (later, earlier) = (at(self.later)?, self.earlier.and_then(at).unwrap_or_default());
        Some((later.0.saturating_sub(earlier.0), later.1.wrapping_sub(earlier.1)))
    }

    pub(super) fn nanoseconds(self, timer: Timer) -> Result<f64, Missing> {
        let start = self.earlier.map_or(Some(Duration::ZERO), |it| it.counted_time(timer));
        let (start, end) = start.zip(self.later.counted_time(timer)).ok_or(Missing::NotTimed)?;
        Ok(end.saturating_sub(start).as_nanos() as f64)
    }
}
