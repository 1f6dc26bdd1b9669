//! The kernel's time structures and its monotonic clock.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::syscall::syscall;

const CLOCK_MONOTONIC: i32 = 1;

/// `timespec` in the native word size. It holds only spans and uptimes, so 2038 is no concern.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Timespec {
    seconds: usize,
    nanoseconds: usize,
}

impl From<Duration> for Timespec {
    fn from(span: Duration) -> Self {
        // The kernel's field is signed.
        let seconds = isize::try_from(span.as_secs()).unwrap_or(isize::MAX).cast_unsigned();
        Self { seconds, nanoseconds: span.subsec_nanos() as usize }
    }
}

/// `timeval` in the native word size.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Timeval {
    seconds: usize,
    microseconds: usize,
}

impl From<Timeval> for Duration {
    fn from(span: Timeval) -> Self {
        Self::from_secs(span.seconds as u64)
            .saturating_add(Self::from_micros(span.microseconds as u64))
    }
}

/// The time since boot, not counting suspension. It takes a system call.
pub fn now() -> Result<Duration, Errno> {
    read_clock(CLOCK_MONOTONIC)
}

pub(crate) fn read_clock(clock: i32) -> Result<Duration, Errno> {
    let mut time = Timespec::default();
    // SAFETY: the kernel writes one `timespec`, which `time` is.
    unsafe { syscall!(clock_gettime, clock, &raw mut time) }?;
    Ok(Duration::from_secs(time.seconds as u64)
        .saturating_add(Duration::from_nanos(time.nanoseconds as u64)))
}

/// Sleeps for `span`, or until a signal handler runs.
pub(crate) fn sleep(span: Duration) {
    let span = Timespec::from(span);
    // SAFETY: the kernel reads one `timespec`, and is given nowhere to write the remainder.
    let _ = unsafe { syscall!(nanosleep, &raw const span, 0) };
}
