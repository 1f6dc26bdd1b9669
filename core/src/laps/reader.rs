//! Reading all of a plan's counters, at each end of a lap.

use core::ops::{Add, AddAssign, Sub, SubAssign};
use core::time::Duration;

use super::column::Column;
use crate::counters::Sink;
use crate::{Counters, Errno, Error, Kernel, Missing, Plan};

/// A count and its times, or a difference of two. Its arithmetic wraps, so it may be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    pub(super) value: u64,
    pub(super) enabled: u64,
    pub(super) running: u64,
}

macro_rules! wrapping {
    ($($operator:ident::$method:ident, $assigning:ident::$assign:ident = $wrapping:ident;)*) => {$(
        impl $operator for Reading {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self {
                    value: self.value.$wrapping(other.value),
                    enabled: self.enabled.$wrapping(other.enabled),
                    running: self.running.$wrapping(other.running),
                }
            }
        }

        impl $assigning for Reading {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

wrapping! {
    Add::add, AddAssign::add_assign = wrapping_add;
    Sub::sub, SubAssign::sub_assign = wrapping_sub;
}

/// Counters that run from their opening on, and the wall clock if a row needs it.
#[derive(Debug)]
pub(super) struct Reader<'s, K: Kernel> {
    pub(super) counters: Counters<'s, K>,
    /// Gives the last column. It takes a system call.
    clock: Option<fn() -> Duration>,
    /// Whether a reading is the sum of several counters, as of a process's threads.
    adds_up: bool,
}

impl<'s, K: Kernel> Reader<'s, K> {
    pub(super) fn start(
        mut counters: Counters<'s, K>,
        plan: &Plan<'_>,
        clock: fn() -> Duration,
    ) -> Result<Self, Error> {
        counters.start()?;
        let adds_up = counters.shares_cells();
        Ok(Self { counters, clock: plan.needs_elapsed().then_some(clock), adds_up })
    }

    /// A column for each of a snapshot's cells, and one for the clock.
    pub(super) fn columns(&self, plan: &Plan<'_>) -> impl Iterator<Item = Column> {
        let of_clock = self.clock.map(|_| Column::new(Ok(crate::trust::Notes::default()), true));
        // What a shared unit counts during a read is not the cost of that read.
        let is_shared = |cell| {
            plan.lists.counters.iter().any(|it| !it.follows_tasks() && it.cells().contains(&cell))
        };
        let outcomes = self.counters.outcomes().enumerate();
        outcomes.map(move |(cell, outcome)| Column::new(outcome, !is_shared(cell))).chain(of_clock)
    }

    /// Fills a reading for each column. A failure is left in the columns that it spoils.
    #[inline(always)]
    pub(super) fn read(&mut self, columns: &[Column], readings: &mut [Reading]) {
        // Clearing them would be the largest part of our cost, so it is done only where it is needed.
        let adds_up = self.adds_up;
        if adds_up {
            readings.fill(Reading::default());
        }
        if let (Some(clock), Some(last)) = (self.clock, readings.last_mut()) {
            last.value = clock().as_nanos().try_into().unwrap_or(u64::MAX);
        }
        if self.counters.read_into(&mut Filling { columns, readings, adds_up }).is_err() {
            for column in columns {
                column.lose(Missing::Refused(Errno::ENOLINK));
            }
        }
    }
}

struct Filling<'f> {
    columns: &'f [Column],
    readings: &'f mut [Reading],
    adds_up: bool,
}

impl Sink for Filling<'_> {
    #[inline]
    fn add(&mut self, cell: usize, value: u64, enabled: u64, running: u64) {
        if let Some(reading) = self.readings.get_mut(cell) {
            let read = Reading { value, enabled, running };
            if self.adds_up { *reading += read } else { *reading = read }
        }
    }

    fn lose(&mut self, cell: usize, reason: Missing) {
        self.columns[cell].lose(reason);
    }
}
