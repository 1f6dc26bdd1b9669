//! A view's samples, stack by stack.

use super::selection::sample_cell;
use super::{Selection, View};
use crate::model::Tally;
use crate::{Cell, Key, StackFrame};

/// The samples that have one stack, thread and CPU.
#[derive(Clone, Copy, Debug)]
pub struct SampledStack<'v, 'p> {
    selection: &'v Selection<'p>,
    tally: &'v Tally,
}

impl<'p> View<'p> {
    /// The samples that pass the filters. A printed report has none.
    pub fn stacks(&self) -> impl Iterator<Item = SampledStack<'_, 'p>> {
        self.selection().into_iter().flat_map(|selection| {
            selection.tallies.iter().map(move |tally| SampledStack { selection, tally })
        })
    }
}

impl<'p> SampledStack<'_, 'p> {
    /// The frames, the innermost first.
    pub fn frames(self) -> impl Iterator<Item = StackFrame<'p>> {
        let code = &self.selection.profile.code;
        self.selection.stacks.values(self.tally.origin.stack).map(|id| code.stack_frame(id))
    }

    /// The samples' command, process, thread or CPU. For other keys it is [`Cell::Unknown`].
    pub fn cell(self, key: Key) -> Cell<'p> {
        sample_cell(self.selection.profile, self.tally.origin, key)
    }

    /// The number of samples.
    pub fn samples(self) -> u64 {
        self.tally.weight.samples
    }

    /// The sum of their periods.
    pub fn period(self) -> f64 {
        self.tally.weight.period
    }
}
