//! All that the core asks of an operating system.

mod attr;
mod files;
mod link;
mod raw_attr;
mod sample_attr;
mod sampling;

use core::fmt::{self, Write};

pub use attr::{Attr, Flag, Rate, Stacks};
pub use files::Files;
pub(crate) use files::field;
#[cfg(feature = "alloc")]
pub use files::{cgroup_in, perf_event_hierarchy};
pub use link::{Link, Step, When};
pub(crate) use link::{complete, control_at, link_of};
pub use raw_attr::{AttrWords, RawAttr, read_format, sample_type};
pub use sample_attr::SampleAttr;
pub use sampling::{SampleRing, Sampling};

use crate::Errno;

/// The system calls behind counting.
///
/// Linux, a saved machine and a simulated PMU all implement it, and everything above it is the
/// same code for each. Methods take `&self` because they stand for system calls: the state is the
/// kernel's, not the caller's.
pub trait Kernel {
    /// Opens a counter, as `perf_event_open(2)` does, in the group of `leader` if there is one.
    ///
    /// With no `cpu` the counter follows its subject from CPU to CPU.
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno>;

    /// Opens a member that samples at the rate of `attr`, and has the kernel read the whole group
    /// with each sample. The samples are thrown away.
    ///
    /// Intel's `topdown-*` events need this to stay right across context switches. Where it fails,
    /// as it does by default, their rows say so.
    fn open_group_reader(
        &self,
        _attr: &Attr,
        _subject: Subject<'_>,
        _cpu: Option<u32>,
        _leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        Err(Errno::EOPNOTSUPP)
    }

    /// Reads a whole group and returns the number of words written.
    ///
    /// The words are the number of members, `time_enabled`, `time_running`, and each member's
    /// value in the order of opening. A pinned group that lost its counters gives no words.
    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno>;

    /// Starts or stops a group, and the copies of it that children have inherited.
    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno>;

    /// Closes a counter.
    fn close(&self, descriptor: Descriptor);

    /// Reads as much of a file as fits in `buffer`, and returns that length.
    ///
    /// Paths are absolute, under `/sys` or `/proc`.
    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno>;

    /// Reads as [`Kernel::read_file`] does, from `offset` on, in a file anywhere.
    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        if offset == 0 { self.read_file(path, buffer) } else { Err(Errno::EOPNOTSUPP) }
    }

    /// Calls `visit` with each name in a directory but `.` and `..`, in any order.
    ///
    /// `visit` may call this kernel again.
    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno>;

    /// Says what the CPU tells about itself. Arm and RISC-V are identified from files instead.
    fn identify_cpu(&self) -> CpuIdentity {
        CpuIdentity::default()
    }

    /// The link that takes batches and schedules. `None` if each call is carried out as it is made.
    fn link(&self) -> Option<&dyn Link> {
        None
    }

    /// The CPU time that the caller's process has used in other threads, where that is known.
    #[doc(hidden)]
    fn time_of_other_threads(&self) -> Option<core::time::Duration> {
        None
    }
}

impl<K: Kernel + ?Sized> Kernel for &K {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        (**self).open(attr, subject, cpu, leader)
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        (**self).open_group_reader(attr, subject, cpu, leader)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        (**self).read(leader, words)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        (**self).control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        (**self).close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        (**self).read_file(path, buffer)
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        (**self).read_file_at(path, offset, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        (**self).list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        (**self).identify_cpu()
    }

    fn link(&self) -> Option<&dyn Link> {
        (**self).link()
    }

    fn time_of_other_threads(&self) -> Option<core::time::Duration> {
        (**self).time_of_other_threads()
    }
}

/// Whose activity a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// The thread with this id. 0 is the calling thread.
    Thread(u32),
    /// Whatever runs on the counter's CPU.
    Everything,
    /// What the cgroup with this directory runs on the counter's CPU.
    Cgroup(&'a str),
}

/// What [`Kernel::control`] does to a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// Starts counting.
    Enable,
    /// Stops counting. Values and times are kept.
    Disable,
}

/// A [`Kernel`]'s handle on an open counter. On Linux it is a file descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor(i32);

impl Descriptor {
    /// Wraps the number by which a kernel knows the counter.
    pub const fn new(raw: i32) -> Self {
        Self(raw)
    }

    /// The number given to [`Descriptor::new`].
    pub const fn raw(self) -> i32 {
        self.0
    }
}

/// What a CPU says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuIdentity {
    id: heapless::String<96>,
    tsc_hz: Option<u64>,
    virtualized: bool,
}

impl CpuIdentity {
    /// A CPU with an identifier in perf's form, such as `GenuineIntel-6-55-4`.
    ///
    /// One of more than 96 bytes matches no CPU, and is dropped.
    pub fn new(id: impl fmt::Display) -> Self {
        let mut identity = Self::default();
        if write!(identity.id, "{id}").is_err() {
            identity.id.clear();
        }
        identity
    }

    /// Sets the frequency of the time-stamp counter, where it is known.
    #[must_use]
    pub fn with_tsc_hz(self, tsc_hz: Option<u64>) -> Self {
        Self { tsc_hz, ..self }
    }

    /// Sets whether the CPU is known to run under a hypervisor.
    #[must_use]
    pub fn with_virtualized(self, virtualized: bool) -> Self {
        Self { virtualized, ..self }
    }

    /// The identifier, which is empty if the CPU is unknown.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The frequency of the time-stamp counter.
    pub fn tsc_hz(&self) -> Option<u64> {
        self.tsc_hz
    }

    /// Whether the CPU is known to run under a hypervisor.
    pub fn is_virtualized(&self) -> bool {
        self.virtualized
    }
}
