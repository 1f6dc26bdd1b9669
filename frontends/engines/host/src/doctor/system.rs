//! What an examination asks of a machine beyond its [`Kernel`].

use std::num::NonZeroUsize;

use pmuscope_core::{Attr, Clock, CpuList, Errno, Kernel, Plan};

/// A machine that can be examined: the [running](super::Live) one, or a simulated one.
pub trait System {
    /// Its kernel, which has to honour [`Attr::rate`](pmuscope_core::Attr::rate).
    fn kernel(&self) -> &dyn Kernel;

    /// Its clock.
    fn clock(&self) -> &dyn Clock;

    /// Keeps the calling thread on some of `cpus`. False if it may run on none.
    fn move_to(&self, cpus: CpuList<'_>) -> bool;

    /// Does a known amount of work on the calling thread.
    fn run(&self, workload: Workload) -> Result<(), Errno>;

    /// Maps a buffer for samples on each of `cpus` at once, and lets go of them.
    fn map_buffers(&self, cpus: CpuList<'_>, bytes: usize) -> Result<(), Errno>;

    /// Whether an event that opens gives a sample while the calling thread is busy on one of `cpus`.
    fn takes_samples(&self, attr: &Attr, cpus: CpuList<'_>) -> Result<bool, Errno>;

    /// Whether the calling thread can read the plan's counters with no system call.
    fn reads_directly(&self, plan: &Plan<'_>) -> bool;

    /// How many descriptors a process can have, once it has raised its soft limit.
    fn descriptor_limit(&self) -> Result<u64, Errno>;
}

/// Work whose counts are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Workload {
    /// This many laps of two instructions, of which one is a branch.
    Laps(NonZeroUsize),
    /// The first touch of this many pages.
    Pages(usize),
}
