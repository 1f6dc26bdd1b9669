//! Telling apart the counts of a run's threads.
//!
//! A new thread inherits its parent's counters, and a read gives only the sum of them all. With
//! `inherit_stat` the kernel also writes each copy's count to a ring, but only as its thread ends, and
//! only for a counter that is bound to one CPU. So a [`Splitter`] stands between the run and the
//! kernel, and opens each counter once for every CPU. The run sees their sum, and works as ever.
//!
//! A *root* is a thread that the counters were opened on. Its own count is the total less those of
//! its descendants, once they have all ended.

mod family;
mod kernel;
mod ledger;
mod records;
mod splitter;
mod tap;

use std::time::Duration;

use pmuscope_core::{Descriptor, Kernel, Snapshot};

pub use splitter::Splitter;

/// How often the rings are emptied.
pub(super) const DRAINING_PERIOD: Duration = Duration::from_millis(10);

/// A kernel that can tell which threads its counts are of. It serves one run at a time.
pub trait SplitsThreads: Kernel {
    /// Forgets the run before, whose counters have been closed.
    fn reset(&self);

    /// Gets ready once the run has opened everything. `readings` says where each of the plan's
    /// counters is in a snapshot.
    fn prepare(&self, readings: &[(Descriptor, usize)]);

    /// Empties the rings.
    fn drain(&self);

    /// The most CPU time that ending threads have spent on their copies of the counters, if no more
    /// than `most_exits` have ended.
    fn cost_of_exits(&self, most_exits: u64) -> Duration;

    /// Gives a snapshot that has just been read the threads of the interval that it ends.
    fn split_interval(&self, snapshot: &mut Snapshot<'_>);

    /// Gives the last snapshot the threads of the whole run, and returns notes for the user.
    fn split_total(&self, snapshot: &mut Snapshot<'_>) -> Vec<String>;
}
