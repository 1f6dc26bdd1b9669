//! What a run asks of an operating system besides counters: a clock, and processes.

mod command;
mod signal;
mod stat;

use core::time::Duration;

pub use command::Command;
pub use signal::Signal;
pub use stat::TaskStat;

use crate::{Descriptor, Errno};

/// A monotonic clock.
pub trait Clock {
    /// The time since some fixed moment.
    fn now(&self) -> Duration;
}

/// The system calls that start processes and wait for them. Deadlines are times of its [`Clock`].
pub trait Processes: Clock {
    /// A process that [`Processes::hold`] started.
    type Child: Process;
    /// A handle on a task that is not our child, by which [`Processes::wait_until`] notices its end.
    type Watch;

    /// Forks a process that waits just before `exec`, so that counters can be opened on it.
    fn hold(&self, command: &Command<'_>) -> Result<Self::Child, Errno>;

    /// Watches for the end of a process's last thread. Fails with `ESRCH` if it is gone.
    fn watch_process(&self, pid: u32) -> Result<Self::Watch, Errno>;

    /// Watches for the end of one thread. Fails with `ESRCH` if it is gone.
    fn watch_thread(&self, tid: u32) -> Result<Self::Watch, Errno>;

    /// Sleeps until a signal comes, the watched task ends or the deadline passes.
    fn wait_until(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Self::Watch>,
    ) -> Result<Wake, Errno>;

    /// Sleeps as [`Processes::wait_until`] does, but times out early when one of the
    /// [watched rings](crate::Sampling::watch_rings) fills, or the file descriptor `input` can be read.
    fn wait_for_input(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Self::Watch>,
        _rings: Option<Descriptor>,
        _input: Option<i32>,
    ) -> Result<Wake, Errno> {
        self.wait_until(deadline, watched)
    }
}

/// A child process, which is held before `exec` until it is released.
///
/// If it is dropped while held, it ends without running its command.
pub trait Process {
    /// The process id.
    fn id(&self) -> u32;

    /// Lets it `exec`, and returns once it has. The error is that of `exec`.
    fn release(&mut self) -> Result<(), Errno>;

    /// Sends it a signal, unless it has been reaped.
    fn signal(&self, signal: Signal) -> Result<(), Errno>;

    /// Says how it ended, if it has, without waiting. It may be asked again.
    fn try_wait(&mut self) -> Result<Option<Exit>, Errno>;
}

/// The reason that a wait returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wake {
    /// The time is up.
    Timeout,
    /// Some child ended, stopped or continued. [`Process::try_wait`] tells which.
    Child,
    /// This process was asked to stop.
    Stop {
        /// `SIGINT`, `SIGTERM`, `SIGHUP` or `SIGQUIT`.
        signal: Signal,
        /// The terminal sent it to the whole foreground group, so a child has had it too.
        from_terminal: bool,
    },
    /// The watched task has ended.
    TaskEnded,
}

/// How a child ended, and what it and the descendants that it waited for had used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    code: u8,
    signal: Option<Signal>,
    user_time: Duration,
    system_time: Duration,
    pub(crate) page_faults: u64,
    pub(crate) context_switches: u64,
    pub(crate) peak_resident_kib: u64,
    lifetime: Option<Duration>,
}

impl Exit {
    /// The end of a child that exited with `code` or was killed by `signal`, and used nothing.
    pub fn new(code: u8, signal: Option<Signal>) -> Self {
        Self { code, signal, ..Self::default() }
    }

    /// Sets the CPU time spent in user mode and in the kernel.
    #[must_use]
    pub const fn with_cpu_times(self, user_time: Duration, system_time: Duration) -> Self {
        Self { user_time, system_time, ..self }
    }

    /// Sets the numbers of page faults and context switches, each of both kinds.
    #[must_use]
    pub const fn with_faults_and_switches(self, page_faults: u64, context_switches: u64) -> Self {
        Self { page_faults, context_switches, ..self }
    }

    /// Sets the most memory that any one of the processes had resident.
    #[must_use]
    pub const fn with_peak_resident_kib(self, peak_resident_kib: u64) -> Self {
        Self { peak_resident_kib, ..self }
    }

    /// Sets the time from its release to its end, where the news of either takes time to arrive.
    #[must_use]
    pub const fn with_lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// The time from its release to its end. `None` if the caller's own clock tells that as well.
    pub const fn lifetime(&self) -> Option<Duration> {
        self.lifetime
    }

    /// Its page faults, its context switches, and its peak resident size in KiB.
    #[doc(hidden)]
    pub const fn usage(&self) -> [u64; 3] {
        [self.page_faults, self.context_switches, self.peak_resident_kib]
    }

    /// The status as a shell gives it: the exit code, or 128 plus the signal's number.
    pub fn status(&self) -> u8 {
        self.signal.map_or(self.code, Signal::status)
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
}
