//! Samples, with the equal ones added up.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};

use super::{FrameId, NameId, Trie, ids};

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
