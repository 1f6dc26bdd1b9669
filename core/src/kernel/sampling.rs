//! What sampling asks of an operating system besides counters and files.

use super::{Descriptor, Errno, Kernel, SampleAttr, Subject};
use crate::Clock;

/// The system calls behind sampling. The [`Kernel`] starts, reads and closes what they open.
///
/// Its [`Clock`] is `CLOCK_MONOTONIC`.
pub trait Sampling: Kernel + Clock {
    /// A ring buffer that [`Sampling::map_ring`] made. Dropping it unmaps it.
    type Ring: SampleRing;

    /// The machine's architecture: `x86_64`, `aarch64`, `arm` or `riscv64`.
    fn architecture(&self) -> &'static str;

    /// The bytes in a page of its memory.
    fn page_size(&self) -> usize;

    /// Whether the caller runs on this machine, and so can open its programs and libraries itself.
    fn is_local(&self) -> bool;

    /// Opens an event that writes records, as [`Kernel::open`] opens a counter.
    fn open_sampled(
        &self,
        attr: &SampleAttr,
        subject: Subject<'_>,
        cpu: u32,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno>;

    /// The id by which an open event's records name it.
    fn event_id(&self, event: Descriptor) -> Result<u64, Errno>;

    /// Maps a ring for the events of one CPU. `capacity` is a power of two, and at least a page.
    /// `owner` is an event that does nothing, and gives the ring its clock and when it wakes.
    ///
    /// Fails with `EPERM` if this user may not lock that much memory.
    fn map_ring(&self, owner: &SampleAttr, cpu: u32, capacity: usize) -> Result<Self::Ring, Errno>;

    /// Has an event, and its children's copies of it, write to the ring of its CPU.
    fn attach(&self, event: Descriptor, ring: &Self::Ring) -> Result<(), Errno>;

    /// Opens a descriptor that ends [`Processes::wait_for_input`](crate::Processes::wait_for_input)
    /// each time that one of `rings` [wakes](SampleAttr::waking_after).
    fn watch_rings(
        &self,
        rings: &mut dyn Iterator<Item = &Self::Ring>,
    ) -> Result<Descriptor, Errno>;

    /// Waits until the rings show all that has been written so far. Those behind a link lag.
    fn flush_rings(&self) {}
}

/// The records of any number of events on one CPU, in the order of their writing.
///
/// The kernel never overwrites what has not been drained. When the ring is full it drops records,
/// and says so in the next one that fits.
pub trait SampleRing {
    /// Shows `take` the whole records that have come since the last call, and frees their room.
    ///
    /// They come in two pieces, which may part in the middle of a record.
    fn drain<T>(&mut self, take: impl FnOnce([&[u8]; 2]) -> T) -> T;
}
