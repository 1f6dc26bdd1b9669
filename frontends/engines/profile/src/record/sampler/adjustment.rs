//! What had to be changed for sampling to work.

use std::fmt;

use pmuscope_core::{Missing, Note};

/// A way in which a recording differs from what was asked for. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adjustment {
    /// The event is not sampled at all.
    LeftOut(Missing),
    /// The kernel refused the event on some CPUs.
    Partial(Missing),
    /// The event has no samples in the kernel.
    UserOnly,
    /// The event has no samples in virtual machines.
    GuestsExcluded,
    /// The event did not fit its weak group.
    LeftGroup,
    /// A metric's event cannot take samples, so a clock in its group reads it.
    OnlyRead,
    /// A group is read with each sample, which this kernel cannot do for a task's children.
    ChildrenNotFollowed,
    /// The frequency was above the kernel's limit, which is this.
    FrequencyLowered(u64),
    /// A clock's period was below the kernel's least, which is this many nanoseconds.
    PeriodRaised(u64),
    /// The depth of call chains was above the kernel's limit, which is this many frames.
    MaxStackLowered(u16),
    /// Locked memory is short.
    BuffersShrunk {
        /// The bytes for each CPU that were wanted.
        from: usize,
        /// Those that it has.
        to: usize,
    },
    /// The kernel does not tell this user where it is loaded.
    KernelHidden,
    /// This user may not sample context switches, so stacks are read from blocked threads.
    OnlyLongWaitsPlaced,
    /// The tracepoint of wake-ups cannot be had.
    WakersUnknown,
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LeftOut(reason) => write!(f, "left out: {reason}"),
            Self::Partial(reason) => write!(f, "not sampled on some CPUs: {reason}"),
            Self::UserOnly => f.write_str("user side only: this user may not sample the kernel"),
            Self::GuestsExcluded => Note::GuestsExcluded.fmt(f),
            Self::LeftGroup => {
                f.write_str("sampled apart from its group, which the kernel refused")
            }
            Self::OnlyRead => f.write_str(
                "it cannot take samples, so a clock reads it; functions that alternate quickly will have no value",
            ),
            Self::ChildrenNotFollowed => f.write_str(
                "its group is read at each sample, so before Linux 6.12 new threads and processes are not followed; -a has them",
            ),
            Self::FrequencyLowered(hertz) => write!(
                f,
                "sampled {hertz} times a second, the most that kernel.perf_event_max_sample_rate allows"
            ),
            Self::PeriodRaised(least) => write!(f, "sampled every {least} ns, the kernel's least"),
            Self::MaxStackLowered(frames) => write!(
                f,
                "call chains have up to {frames} frames, the most that kernel.perf_event_max_stack allows"
            ),
            Self::BuffersShrunk { from, to } => write!(
                f,
                "locked memory is short, so each CPU's buffer is {} KiB and not {} KiB; \
                 `ulimit -l` and kernel.perf_event_mlock_kb set the limit",
                to >> 10,
                from >> 10
            ),
            Self::OnlyLongWaitsPlaced => f.write_str(
                "waits under 10 ms and preemptions will have no stacks: this user may not sample the kernel",
            ),
            Self::WakersUnknown => f.write_str(
                "wakers will have no names: this is a PID namespace, or the tracepoint sched:sched_waking is absent or closed to this user",
            ),
            Self::KernelHidden => f.write_str(
                "the kernel hides its addresses from this user (see kernel.kptr_restrict), \
                 so its samples will have no names",
            ),
        }
    }
}
