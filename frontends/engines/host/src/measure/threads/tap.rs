//! One counter of one root, as it is open on each CPU.

use pmuscope_core::internal::ThreadReading;
use pmuscope_core::{Attr, Descriptor};

/// The copies of a counter. The run knows it by the first one's descriptor.
pub(super) struct Tap<R> {
    pub(super) root: u32,
    pub(super) attr: Attr,
    /// The CPU that the run has bound it to.
    pub(super) cpu: Option<u32>,
    pub(super) copies: Vec<(u32, Descriptor)>,
    /// A ring for each copy, or none at all. Threads that end on different CPUs write to it, and the
    /// kernel keeps only the copies of one counter from doing so at the same time.
    pub(super) rings: Vec<R>,
    pub(super) leader: Descriptor,
    /// If it leads a group, the counters of that in their order, itself first.
    pub(super) group: Vec<Descriptor>,
    /// The same event in the root alone.
    pub(super) twin: Option<Descriptor>,
    /// Its place in a [`Share`](super::ledger::Share). A sampler has none.
    pub(super) slot: Option<usize>,
}

/// The readings of a counter's copies, on their way to being one.
#[derive(Clone, Copy, Default)]
pub(super) struct OverCpus(Option<ThreadReading>);

impl OverCpus {
    /// Each copy is enabled for as long as the threads run anywhere, and runs only on its own CPU.
    pub(super) fn add(&mut self, copy: ThreadReading) {
        self.0 = Some(self.0.map_or(copy, |sum| ThreadReading {
            time_enabled: sum.time_enabled.min(copy.time_enabled),
            ..sum.combined(copy, u64::wrapping_add)
        }));
    }

    /// What one counter that followed the threads would have had.
    ///
    /// The copies are enabled in order, and disabled and read in reverse. All of them count through
    /// the time of the last one, so they run for less than that only if they are multiplexed.
    pub(super) fn total(self) -> ThreadReading {
        let sum = self.0.unwrap_or_default();
        ThreadReading { time_enabled: sum.time_enabled.max(sum.time_running), ..sum }
    }
}
