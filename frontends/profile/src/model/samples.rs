//! Samples, with the equal ones added up.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::{NameId, ids};

ids!(StackId, TaskId);

/// A thread, for as long as it kept one name.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub(crate) struct Task {
    pub(crate) pid: Option<i32>,
    pub(crate) tid: Option<i32>,
    pub(crate) comm: Option<NameId>,
}

/// All that is kept of a sample, except its weight.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Origin {
    pub(crate) task: TaskId,
    pub(crate) cpu: Option<u32>,
    pub(crate) stack: StackId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub(crate) origin: Origin,
    pub(crate) samples: u64,
    pub(crate) period: f64,
}

/// One event's samples while they are read.
#[derive(Debug, Default)]
pub(crate) struct Tallies(IndexMap<Origin, (u64, f64), DefaultHashBuilder>);

impl Tallies {
    pub(crate) fn add(&mut self, origin: Origin, period: f64) {
        let (samples, sum) = self.0.entry(origin).or_default();
        *samples += 1;
        *sum += period;
    }

    pub(super) fn into_vec(self) -> Vec<Tally> {
        let tally = |(origin, (samples, period))| Tally { origin, samples, period };
        self.0.into_iter().map(tally).collect()
    }
}
