//! Samples, with the equal ones added up.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::{FrameId, Id, NameId, Trie, Windows, ids};

ids!(StackId, TallyId, TaskId);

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

/// What a thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    /// It has a CPU.
    Running,
    /// It could run, and has no CPU. Linux before 4.17 reports this as [`Waiting`](Self::Waiting).
    Runnable,
    /// It sleeps or is blocked.
    Waiting,
}

impl ThreadState {
    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Runnable => "runnable",
            Self::Waiting => "waiting",
        }
    }
}

/// One sample, with its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) time_ns: u64,
    pub(crate) period: u64,
    /// The position of the tally that it is part of.
    pub(crate) tally: TallyId,
    pub(crate) state: ThreadState,
}

/// One event's samples while they are read.
#[derive(Debug, Default)]
pub(crate) struct Tallies {
    weights: IndexMap<Origin, Weight, DefaultHashBuilder>,
    moments: Vec<Moment>,
    pub(crate) windows: Windows,
}

impl Tallies {
    pub(crate) fn add(&mut self, origin: Origin, period: f64) -> TallyId {
        let entry = self.weights.entry(origin);
        let tally = TallyId::new(entry.index());
        *entry.or_default() += Weight { samples: 1, period };
        tally
    }

    /// Adds a sample, and keeps its time and its thread's state if they are given.
    pub(crate) fn add_at(
        &mut self,
        origin: Origin,
        period: u64,
        when: Option<(u64, ThreadState)>,
    ) -> TallyId {
        let tally = self.add(origin, period as f64);
        if let Some((time_ns @ 1.., state)) = when {
            self.moments.push(Moment { time_ns, period, tally, state });
        }
        tally
    }

    /// Those of one thread and CPU are together.
    pub(super) fn into_sorted(self) -> (Vec<Tally>, Vec<Moment>, Windows) {
        let Self { weights, mut moments, mut windows } = self;
        let is_referred_to = !moments.is_empty() || !windows.all.is_empty();
        let origins: Vec<_> = weights.keys().copied().filter(|_| is_referred_to).collect();
        let tally = |(origin, weight)| Tally { origin, weight };
        let mut tallies: Vec<_> = weights.into_iter().map(tally).collect();
        tallies.sort_unstable_by_key(|tally| tally.origin);
        let position = |origin| TallyId::new(tallies.partition_point(|it| it.origin < origin));
        let positions: Vec<_> = origins.into_iter().map(position).collect();
        let of_windows = windows.all.iter_mut().map(|window| &mut window.tally);
        for tally in moments.iter_mut().map(|moment| &mut moment.tally).chain(of_windows) {
            *tally = positions[tally.index()];
        }
        (tallies, moments, windows)
    }
}
