//! Samples, with the equal ones added up.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};
use std::time::Duration;

use hashbrown::HashMap;

use super::{FrameId, NameId, Trie, ids};

ids!(StackId, TaskId);

pub(crate) type Stacks = Trie<StackId, FrameId>;

/// A thread, for as long as it kept one name.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub(crate) struct Task {
    pub(crate) pid: Option<i32>,
    pub(crate) tid: Option<i32>,
    pub(crate) comm: Option<NameId>,
}

/// All that is kept of a sample, except its weight.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub(crate) task: TaskId,
    pub(crate) cpu: Option<u32>,
    pub(crate) stack: StackId,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight {
    /// Of folded stacks, their lines.
    pub(crate) samples: u64,
    pub(crate) period: f64,
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.period += other.period;
    }
}

impl SubAssign for Weight {
    fn sub_assign(&mut self, part: Self) {
        self.samples -= part.samples;
        self.period = (self.period - part.period).max(0.0);
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        let mut sum = Self::default();
        weights.for_each(|weight| sum += weight);
        sum
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub(crate) origin: Origin,
    pub(crate) weight: Weight,
}

/// The times of the first sample and the last, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeSpan(Option<(u64, u64)>);

impl TimeSpan {
    /// Takes a sample's time, which is 0 if it has none.
    pub(crate) fn add(&mut self, time_ns: u64) {
        if time_ns > 0 {
            let (first, last) = self.0.unwrap_or((time_ns, time_ns));
            self.0 = Some((first.min(time_ns), last.max(time_ns)));
        }
    }

    pub(super) fn duration(self) -> Option<Duration> {
        self.0.map(|(first, last)| Duration::from_nanos(last - first))
    }
}

/// One event's samples while they are read.
#[derive(Debug, Default)]
pub(crate) struct Tallies(HashMap<Origin, Weight>);

impl Tallies {
    pub(crate) fn add(&mut self, origin: Origin, period: f64) {
        *self.0.entry(origin).or_default() += Weight { samples: 1, period };
    }

    /// Those of one thread and CPU are together.
    pub(super) fn into_sorted(self) -> Vec<Tally> {
        let tally = |(origin, weight)| Tally { origin, weight };
        let mut tallies: Vec<_> = self.0.into_iter().map(tally).collect();
        tallies.sort_unstable_by_key(|tally| tally.origin);
        tallies
    }
}
