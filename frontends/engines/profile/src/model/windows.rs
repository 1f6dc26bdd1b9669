//! What a group that is read at each sample counted from one sample to the next.

use std::ops::Range;

use super::TallyId;
use crate::SampleValue;

/// The windows of one group, in time order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Windows {
    pub(crate) all: Vec<ReadWindow>,
    /// The rises of the members, each by its number in the recording.
    pub(crate) rises: Vec<SampleValue>,
}

/// The time between two reads of the same counters.
#[derive(Clone, Debug)]
pub(crate) struct ReadWindow {
    pub(crate) end_ns: u64,
    /// The position of the leader's tally that has the sample at its end.
    pub(crate) tally: TallyId,
    /// The position of the window that ends where it starts.
    pub(crate) previous: Option<usize>,
    /// Its part of [`Windows::rises`]. That of the member which took the sample is the first.
    pub(crate) rises: Range<usize>,
}

impl Windows {
    /// Adds a window, and returns its position.
    pub(crate) fn add<'r>(
        &mut self,
        end_ns: u64,
        tally: TallyId,
        previous: Option<usize>,
        rises: impl Iterator<Item = &'r SampleValue>,
    ) -> usize {
        let start = self.rises.len();
        self.rises.extend(rises);
        self.all.push(ReadWindow { end_ns, tally, previous, rises: start..self.rises.len() });
        self.all.len() - 1
    }
}
