//! The laps of one region.

use core::time::Duration;

use super::Coverage;
use super::account::{Account, Lap, Line};
use super::column::{Column, TRIALS};
use super::reader::{Reader, Reading};
use crate::storage::storage;
use crate::{Capacity, Counters, Error, Kernel, Plan, Snapshot};

storage! {
    /// Room for a [`Stopwatch`] without an allocator.
    pub struct StopwatchStorage lends StopwatchLists {
        columns: [Column; Readings] = "readings",
        at_start: [Reading; Readings] = "readings",
        latest: [Reading; Readings] = "readings",
        lines: [Line; Readings] = "readings",
    }
}

/// Running counters, and their sums over the laps of one region. A lap allocates nothing.
#[derive(Debug)]
pub struct Stopwatch<'s, K: Kernel> {
    reader: Reader<'s, K>,
    lists: StopwatchLists<'s>,
    is_started: bool,
}

impl<'s, K: Kernel> Stopwatch<'s, K> {
    /// Starts the counters, and measures their baseline. Allocates.
    #[cfg(feature = "alloc")]
    pub fn new(
        counters: Counters<'s, K>,
        plan: &Plan<'_>,
        clock: fn() -> Duration,
    ) -> Result<Self, Error> {
        Self::with_lists(
            Reader::start(counters, plan, clock)?,
            plan,
            StopwatchLists::growing(),
            true,
        )
    }

    /// Does the same in lent storage, which keeps no single laps.
    pub fn new_in<C: Capacity>(
        counters: Counters<'s, K>,
        plan: &Plan<'_>,
        clock: fn() -> Duration,
        storage: &'s mut StopwatchStorage<C>,
    ) -> Result<Self, Error> {
        Self::with_lists(Reader::start(counters, plan, clock)?, plan, storage.lend(), false)
    }

    fn with_lists(
        reader: Reader<'s, K>,
        plan: &Plan<'_>,
        mut lists: StopwatchLists<'s>,
        keeps_laps: bool,
    ) -> Result<Self, Error> {
        let len = lists.columns.extend(reader.columns(plan))?.range().len();
        for readings in [&mut lists.at_start, &mut lists.latest] {
            readings.extend(core::iter::repeat_n(Reading::default(), len))?;
        }
        lists.lines.extend((0..Account::lines(len, keeps_laps)).map(|_| Line::default()))?;

        let mut stopwatch = Self { reader, lists, is_started: false };
        for _ in 0..TRIALS {
            stopwatch.start();
            stopwatch.stop();
            let StopwatchLists { columns, latest, .. } = &mut stopwatch.lists;
            columns.iter_mut().zip(latest.iter()).for_each(|(column, &lap)| column.add_trial(lap));
        }
        stopwatch.lists.columns.iter_mut().for_each(Column::settle_lap);
        stopwatch.reset();
        Ok(stopwatch)
    }

    /// Begins a lap, unless one has begun.
    #[inline(always)]
    pub fn start(&mut self) {
        if !core::mem::replace(&mut self.is_started, true) {
            self.reader.read(&self.lists.columns, &mut self.lists.at_start);
        }
    }

    /// Ends the lap, if one has begun.
    #[inline(always)]
    pub fn stop(&mut self) {
        if core::mem::take(&mut self.is_started) {
            self.reader.read(&self.lists.columns, &mut self.lists.latest);
            self.lists.add_lap();
        }
    }

    /// Forgets every lap, and abandons one that has begun.
    pub fn reset(&mut self) {
        self.is_started = false;
        self.lists.account().clear();
        self.lists.columns.iter().for_each(Column::forget_loss);
    }

    /// How many laps have ended.
    pub fn count(&self) -> u64 {
        self.lists.account().laps()
    }

    /// The kernel that the counters are open in.
    pub fn kernel(&self) -> &K {
        self.reader.counters.kernel()
    }

    /// Fills `snapshot` with the sums of the laps, or fails if it has no room.
    pub fn sum_up(
        &self,
        plan: &Plan<'_>,
        coverage: Coverage,
        snapshot: &mut Snapshot<'_>,
    ) -> Result<(), Error> {
        let balances = self.lists.columns.iter().zip(self.lists.account().balances());
        let mut sums = balances.map(|(column, it)| column.sum(it.inclusive.0, it.inclusive.1));
        snapshot.set_laps(plan, &mut sums, coverage)
    }

    /// A copy of the laps. Allocates.
    #[cfg(feature = "alloc")]
    pub fn laps(&self) -> super::Laps {
        super::Laps::copy_of(self.lists.account(), &self.lists.columns, || {})
    }
}

impl StopwatchLists<'_> {
    #[inline]
    fn account(&self) -> Account<'_> {
        Account::new(&self.lines, self.columns.len())
    }

    /// Turns the latest readings into those of the lap, and adds that to the others.
    fn add_lap(&mut self) {
        let starts = self.columns.iter().zip(self.at_start.iter());
        for (latest, (column, &start)) in self.latest.iter_mut().zip(starts) {
            *latest = column.net(*latest - start, 1);
        }
        self.account().add_lap(Lap { net: &self.latest, spans: 1 });
    }
}
