use core::time::Duration;

use super::Outcome;
use crate::catalog::Timer;
use crate::plan::Fingerprint;
use crate::storage::storage;
use crate::trust::Notes;
use crate::{Capacity, Error, GivenCount, Missing, Note, Plan};

storage! {
    /// Room for a [`Snapshot`] without an allocator.
    pub struct SnapshotStorage lends SnapshotLists {
        cells: [Cell; Readings] = "readings",
        sliced: [Sliced; Slices] = "readings in slices",
    }
}

/// One counter's reading on one CPU, summed over the threads that it is open on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub(crate) value: u64,
    pub(crate) time_enabled: u64,
    pub(crate) time_running: u64,
    /// The time for which a witness ran and the counter did not. A note says why.
    pub(crate) time_missed: u64,
    pub(crate) outcome: Outcome,
}

impl Cell {
    pub(crate) const fn new(outcome: Outcome) -> Self {
        Self { value: 0, time_enabled: 0, time_running: 0, time_missed: 0, outcome }
    }

    #[inline]
    pub(super) fn add(&mut self, value: u64, time_enabled: u64, time_running: u64) {
        self.value = self.value.wrapping_add(value);
        self.time_enabled = self.time_enabled.wrapping_add(time_enabled);
        self.time_running = self.time_running.wrapping_add(time_running);
    }

    #[inline]
    pub(crate) fn lose(&mut self, reason: Missing) {
        self.outcome = self.outcome.and(Err(reason));
    }

    pub(crate) fn miss(&mut self, time: u64, cause: Note) {
        self.time_missed = self.time_missed.saturating_add(time);
        self.outcome = self.outcome.map(|notes| notes.with(cause, true));
    }
}

/// What one counter gained in some threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadReading {
    /// The count, before any scaling.
    pub value: u64,
    /// The nanoseconds for which they ran while it was enabled.
    pub time_enabled: u64,
    /// The nanoseconds of that in which it counted.
    pub time_running: u64,
}

impl ThreadReading {
    /// Applies `operation` to each pair of fields.
    #[must_use]
    pub fn combined(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            value: operation(self.value, other.value),
            time_enabled: operation(self.time_enabled, other.time_enabled),
            time_running: operation(self.time_running, other.time_running),
        }
    }
}

/// Where the counters were in their starting and stopping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Phase {
    pub(crate) starts: u64,
    pub(crate) is_counting: bool,
}

/// The raw counts of a plan at one moment, from the start of counting.
///
/// [`Counters::read`](crate::Counters::read) fills it, and [`Results`](crate::Results) makes rows
/// of it. A [`Run`](crate::Run) adds the times; without one, the caller does after each read.
#[derive(Debug)]
pub struct Snapshot<'s> {
    pub(crate) lists: SnapshotLists<'s>,
    pub(crate) times: [Option<Duration>; Timer::ALL.len()],
    /// The part of the elapsed time in which counting was paused. `duration_time` leaves it out.
    pub(crate) paused: Duration,
    /// What a reader should know of the elapsed time, if that is a sum of laps.
    pub(crate) elapsed_notes: Notes,
    pub(crate) phase: Phase,
    #[cfg(feature = "alloc")]
    pub(crate) split: Option<super::Split>,
    /// The fingerprint of the plan whose counters filled the snapshot.
    pub(crate) fingerprint: Fingerprint,
    imported: Imported<'s>,
    slices: usize,
}

/// What another tool's output has in place of readings.
#[derive(Clone, Copy, Debug, Default)]
struct Imported<'s> {
    counts: &'s [GivenCount],
    runs: Option<u32>,
    elapsed_error: Option<f64>,
}

impl<'s> Snapshot<'s> {
    /// An empty snapshot. It allocates when it is first filled.
    #[cfg(feature = "alloc")]
    pub fn new() -> Self {
        Self::with_lists(SnapshotLists::growing())
    }

    /// An empty snapshot in lent storage.
    pub fn new_in<C: Capacity>(storage: &'s mut SnapshotStorage<C>) -> Self {
        Self::with_lists(storage.lend())
    }

    /// A snapshot for a plan of [`Planner::set_given`](crate::Planner::set_given).
    ///
    /// `counts` has those of all events for the first place, then for the next. They are the means
    /// of `runs`, where that is known.
    #[cfg(feature = "alloc")]
    pub fn given(counts: &'s [GivenCount], runs: Option<u32>) -> Self {
        Self { imported: Imported { counts, runs, elapsed_error: None }, ..Self::new() }
    }

    fn with_lists(lists: SnapshotLists<'s>) -> Self {
        Self {
            lists,
            times: Default::default(),
            paused: Duration::ZERO,
            elapsed_notes: Notes::default(),
            phase: Phase::default(),
            #[cfg(feature = "alloc")]
            split: None,
            fingerprint: Fingerprint::default(),
            imported: Imported::default(),
            slices: 0,
        }
    }

    /// Sets `duration_time`, the wall-clock time from the start of counting.
    pub fn set_elapsed(&mut self, elapsed: Duration) {
        self.times[Timer::Elapsed as usize] = Some(elapsed);
    }

    /// What [`Snapshot::set_elapsed`] has set since the last read.
    pub fn elapsed(&self) -> Option<Duration> {
        self.time(Timer::Elapsed)
    }

    /// Sets `user_time` and `system_time`, as waiting for a command gives them.
    pub fn set_cpu_times(&mut self, user: Duration, system: Duration) {
        self.times[Timer::User as usize] = Some(user);
        self.times[Timer::System as usize] = Some(system);
    }

    /// Whether it has the readings of this plan's counters.
    pub(crate) fn is_of(&self, plan: &Plan<'_>) -> bool {
        (self.cells().len(), self.fingerprint)
            == (plan.outline.cells as usize, plan.outline.fingerprint)
    }

    pub(crate) fn imported_counts(&self) -> &[GivenCount] {
        self.imported.counts
    }

    pub(crate) fn imported_runs(&self) -> Option<u32> {
        self.imported.runs
    }

    pub(crate) fn imported_time(&self, timer: Timer) -> Option<GivenCount> {
        let time = GivenCount::new(Ok(self.time(timer)?.as_nanos() as f64));
        let error = self.imported.elapsed_error.filter(|_| timer == Timer::Elapsed);
        Some(error.map_or(time, |share| time.with_relative_error(share)))
    }

    /// The slices of each reading. Empty unless [`Snapshot::end_slice`] was called.
    pub(crate) fn sliced(&self) -> &[Sliced] {
        &self.lists.sliced
    }

    pub(crate) fn cells(&self) -> &[Cell] {
        &self.lists.cells
    }

    pub(crate) fn cells_mut(&mut self) -> &mut [Cell] {
        &mut self.lists.cells
    }

    pub(crate) fn time(&self, timer: Timer) -> Option<Duration> {
        self.times[timer as usize]
    }

    /// A timer's value. Unlike the elapsed time of an interval's end, it leaves out the pauses.
    pub(crate) fn counted_time(&self, timer: Timer) -> Option<Duration> {
        let paused = if timer == Timer::Elapsed { self.paused } else { Duration::ZERO };
        Some(self.time(timer)?.saturating_sub(paused))
    }

    /// Whether the counters were stopped all the time from `earlier` to this.
    pub(crate) fn stood_still_since(&self, earlier: &Snapshot<'_>) -> bool {
        self.phase == earlier.phase && !self.phase.is_counting
    }

    /// Starts the cells again from `base`, which has the outcomes and the counts of closed groups.
    #[inline]
    pub(super) fn reset(&mut self, base: &[Cell], phase: Phase) -> Result<&mut [Cell], Error> {
        (self.times, self.phase) = (Default::default(), phase);
        if self.lists.cells.len() != base.len() {
            self.lists.cells.truncate(0);
            self.lists.cells.extend(base.iter().copied())?;
        }
        for (cell, base) in self.lists.cells.iter_mut().zip(base) {
            *cell = *base;
        }
        Ok(&mut self.lists.cells)
    }
}

#[doc(hidden)]
impl Snapshot<'_> {
    /// Takes what was counted between the last call and the latest read as one slice of the run.
    ///
    /// Read into one snapshot every 10 ms or so and call this, and the rows get a
    /// [`Row::multiplexing_error`](crate::Row::multiplexing_error). Each run needs a snapshot that
    /// has no slices yet. Fails if the storage is too small.
    pub fn end_slice(&mut self) -> Result<(), Error> {
        let SnapshotLists { cells, sliced } = &mut self.lists;
        sliced.extend((sliced.len()..cells.len()).map(|_| Sliced::default()))?;
        for (cell, own) in cells.iter().zip(sliced.iter_mut()) {
            own.add(cell, self.slices);
        }
        self.slices = self.slices.wrapping_add(1);
        Ok(())
    }

    /// Becomes the same as a snapshot that was read from counters, or fails if there is no room.
    pub fn copy_from(&mut self, other: &Snapshot<'_>) -> Result<(), Error> {
        (self.times, self.phase, self.slices) = (other.times, other.phase, other.slices);
        (self.fingerprint, self.paused) = (other.fingerprint, other.paused);
        #[cfg(feature = "alloc")]
        self.split.clone_from(&other.split);
        self.lists.cells.truncate(0);
        self.lists.sliced.truncate(0);
        self.lists.cells.extend(other.cells().iter().copied())?;
        self.lists.sliced.extend(other.sliced().iter().copied()).map(drop)
    }

    /// Takes from the snapshot of another [part](crate::Plan::parts) what only that one counted.
    pub fn add_part(&mut self, other: &Snapshot<'_>) {
        let pairs = self.lists.cells.iter_mut().zip(other.cells());
        pairs
            .filter(|(own, _)| own.outcome == Err(Missing::NotStarted))
            .for_each(|(own, other)| *own = *other);
    }

    /// Sets the standard error of an imported `duration_time`, as a share of it.
    pub fn set_elapsed_error(&mut self, share: f64) {
        self.imported.elapsed_error = Some(share);
    }
}

#[cfg(feature = "alloc")]
impl Default for Snapshot<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// How many batches the changes are dealt into.
pub(crate) const BATCHES: usize = 16;

/// The number of time slices that set the first trend, and so give no change.
pub(crate) const SLICES_OF_A_TREND: u64 = 2;

/// How a [`Cell`]'s rate changed from one time slice to the next, which tells what it missed between.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sliced {
    /// How often its rate was taken.
    pub(crate) slices: u64,
    /// The changes of each batch. A change is the count by which a slice, scaled up, differs from the
    /// trend of the two before.
    pub(crate) changes: [i64; BATCHES],
    /// The value, `time_enabled` and `time_running` at the end of the last time slice.
    mark: [u64; 3],
    /// Events in a nanosecond, in the time slice before that and in that one.
    rates: [f64; 2],
}

impl Sliced {
    #[cfg(feature = "replay")]
    pub(crate) fn recorded(slices: u64, changes: [i64; BATCHES]) -> Self {
        Self { slices, changes, ..Self::default() }
    }

    /// Ends the run's time slice of this number at this reading, unless there is too little of one.
    fn add(&mut self, cell: &Cell, number: usize) {
        let now = [cell.value, cell.time_enabled, cell.time_running];
        let [value, enabled, running] =
            [0, 1, 2].map(|at| now[at].wrapping_sub(self.mark[at]) as f64);
        // The rate of a sliver is mostly noise, so it waits for the rest of its time slice.
        let due = enabled * cell.time_running as f64 / cell.time_enabled as f64;
        if cell.outcome.is_err() || running == 0.0 || running < due / 2.0 {
            return;
        }
        let ([older, old], rate) = (self.rates, value / running);
        if self.slices >= SLICES_OF_A_TREND {
            #[expect(clippy::cast_possible_truncation, reason = "it is a count, and it saturates")]
            let change = ((rate - 2.0 * old + older) * enabled) as i64;
            // Neighbouring changes share time slices. So that their batches still vary independently,
            // the odd ones take every other change with the opposite sign.
            let (pass, batch) = (number / BATCHES, number % BATCHES);
            let change =
                if pass % 2 == 1 && batch % 2 == 1 { change.wrapping_neg() } else { change };
            self.changes[batch] = self.changes[batch].wrapping_add(change);
        }
        (self.slices, self.mark, self.rates) = (self.slices + 1, now, [old, rate]);
    }
}
