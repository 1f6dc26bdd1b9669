//! How a plan is sampled.

use pmuscope_sys::Stacks;

/// What all of a [`Sampler`](crate::Sampler)'s events share.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub(crate) stacks: Stacks,
    pub(crate) buffer_bytes: Option<usize>,
    pub(crate) follows_children: bool,
}

impl Options {
    /// No stacks, buffers that suit the events, and the children of tasks followed.
    pub fn new() -> Self {
        Self { stacks: Stacks::None, buffer_bytes: None, follows_children: true }
    }

    /// Gives each sample its call stack.
    #[must_use]
    pub fn with_stacks(self, stacks: Stacks) -> Self {
        Self { stacks, ..self }
    }

    /// Sets the size of each CPU's buffer. It is rounded up to a power of two that holds a sample.
    #[must_use]
    pub fn with_buffer_bytes(self, bytes: usize) -> Self {
        Self { buffer_bytes: Some(bytes), ..self }
    }

    /// Says whether the threads and processes that a task starts are sampled too.
    #[must_use]
    pub fn with_children(self, follows_children: bool) -> Self {
        Self { follows_children, ..self }
    }

    /// perf's unwinder reads the rules through the mappings of data.
    pub(crate) fn needs_data_mappings(&self) -> bool {
        matches!(self.stacks, Stacks::Copied { .. })
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
