//! How a child ended.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::Signal;
use crate::syscall::{syscall, uninterrupted};
use crate::time::Timeval;

const WNOHANG: usize = 1;

/// `rusage`.
#[derive(Default)]
#[repr(C)]
struct Usage {
    user_time: Timeval,
    system_time: Timeval,
    rest: [usize; 14],
}

/// How a child ended, and the CPU time that it and the descendants it waited for had used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    code: u8,
    signal: Option<Signal>,
    user_time: Duration,
    system_time: Duration,
}

impl Exit {
    /// The status as a shell gives it: the exit code, or 128 plus the signal's number.
    pub fn status(&self) -> u8 {
        self.signal.map_or(self.code, |signal| 128 + signal.number())
    }

    /// The signal that killed the child, if one did.
    pub const fn signal(&self) -> Option<Signal> {
        self.signal
    }

    /// The time spent in user mode.
    pub const fn user_time(&self) -> Duration {
        self.user_time
    }

    /// The time spent in the kernel.
    pub const fn system_time(&self) -> Duration {
        self.system_time
    }

    /// Reaps the child if it has ended.
    pub(crate) fn poll(pid: i32) -> Result<Option<Self>, Errno> {
        Self::reap(pid, WNOHANG)
    }

    /// Waits for the child to end, and reaps it.
    pub(crate) fn wait(pid: i32) -> Result<Self, Errno> {
        Self::reap(pid, 0)?.ok_or(Errno::ECHILD)
    }

    fn reap(pid: i32, options: usize) -> Result<Option<Self>, Errno> {
        let (mut status, mut usage) = (0_i32, Usage::default());
        // SAFETY: the kernel writes one `int` and one `rusage`.
        let reaped = uninterrupted(|| unsafe {
            syscall!(wait4, pid, &raw mut status, options, &raw mut usage)
        })?;
        let [signal_and_core_dump, code, ..] = status.to_le_bytes();
        let signal = signal_and_core_dump & 0x7f;
        Ok((reaped != 0).then(|| Self {
            code,
            signal: (signal != 0).then_some(Signal(signal)),
            user_time: usage.user_time.into(),
            system_time: usage.system_time.into(),
        }))
    }
}
