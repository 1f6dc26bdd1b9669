//! From the sums of laps to a snapshot, with the notes that they earn.

use core::time::Duration;

use super::reader::Reading;
use crate::counters::{Cell, Outcome, Phase};
use crate::trust::Notes;
use crate::{Error, Note, Plan, Snapshot};

/// The CPU time of other threads that is not worth a note. The clocks are not read at one instant.
const NEGLIGIBLE: Duration = Duration::from_micros(250);

/// What one column counted in some laps, of one thread or of several.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub(super) outcome: Outcome,
    pub(super) net: Reading,
    /// The least count that can be told from the baseline.
    pub(super) doubt: u64,
}

impl Sum {
    /// A sum over only some of the threads would be wrong, so one's failure decides for all.
    #[cfg(feature = "alloc")]
    pub(super) fn merge(&mut self, other: &Self) {
        self.outcome = self.outcome.and_then(|notes| Ok(notes.union(other.outcome?)));
        self.net += other.net;
        self.doubt = self.doubt.saturating_add(other.doubt);
    }

    fn cell(self) -> Cell {
        let Reading { value, enabled, running } = self.net;
        let [value, time_enabled, time_running] =
            [value, enabled, running].map(|it| u64::try_from(it.cast_signed()).ok());
        let is_short = value.is_none_or(|value| value < self.doubt);
        Cell {
            value: value.unwrap_or(0),
            time_enabled: time_enabled.unwrap_or(0),
            time_running: time_running.unwrap_or(0),
            ..Cell::new(self.outcome.map(|notes| notes.with(Note::ShortLaps, is_short)))
        }
    }
}

/// Whose work some laps counted, and what the witnesses say of the rest.
#[derive(Clone, Copy, Debug)]
pub enum Coverage {
    /// That of the thread which ran each.
    Threads {
        /// The CPU time of the process's other threads, since the counters were opened.
        others: Duration,
        /// The part of that which was in no region.
        uncounted: Duration,
    },
    /// That of the whole process.
    Process {
        /// Whether threads kept starting while the counters were being opened.
        may_miss_threads: bool,
        /// Whether the laps are of several threads.
        may_overlap: bool,
    },
}

impl Coverage {
    /// One thread, with no witness.
    pub const THREAD: Self = Self::Threads { others: Duration::ZERO, uncounted: Duration::ZERO };

    /// The notes for laps that took this much CPU time.
    fn notes(self, own: Duration) -> Notes {
        match self {
            Self::Threads { others, uncounted } => {
                let did_most = uncounted > own.max(NEGLIGIBLE);
                Notes::default()
                    .with(Note::OneThread, true)
                    .with(Note::UncountedThreads, did_most)
                    .with(Note::OtherThreadsRan, !did_most && others > NEGLIGIBLE.max(own / 10))
            }
            Self::Process { may_miss_threads, may_overlap } => Notes::default()
                .with(Note::MissedThreads, may_miss_threads)
                .with(Note::OverlappingLaps, may_overlap),
        }
    }
}

/// The CPU time of the laps: the longest that any counter of a task was enabled.
pub(super) fn cpu_time(plan: &Plan<'_>, enabled: &dyn Fn(usize) -> u64) -> Duration {
    let of_tasks = plan.lists.counters.iter().filter(|counter| counter.follows_tasks());
    Duration::from_nanos(of_tasks.map(|it| enabled(it.first_cell as usize)).max().unwrap_or(0))
}

impl Snapshot<'_> {
    /// Becomes the sums of some laps: one for each cell, and then perhaps the clock's.
    pub(super) fn set_laps(
        &mut self,
        plan: &Plan<'_>,
        sums: &mut dyn Iterator<Item = Sum>,
        coverage: Coverage,
    ) -> Result<(), Error> {
        self.fingerprint = plan.outline.fingerprint;
        (self.times, self.phase) = (Default::default(), Phase { starts: 1, is_counting: false });
        self.lists.cells.truncate(0);
        self.lists.cells.extend(sums.take(plan.outline.cells as usize).map(Sum::cell))?;
        if let Some(Cell { value, outcome: Ok(notes), .. }) = sums.next().map(Sum::cell) {
            self.set_elapsed(Duration::from_nanos(value));
            self.elapsed_notes = notes;
        }
        let notes = coverage.notes(cpu_time(plan, &|cell| self.cells()[cell].time_enabled));
        for counter in plan.lists.counters.iter().filter(|counter| counter.follows_tasks()) {
            for cell in &mut self.cells_mut()[counter.cells()] {
                cell.outcome = cell.outcome.map(|own| own.union(notes));
            }
        }
        Ok(())
    }
}
