//! Waiting for whatever ends a measurement.

use core::marker::PhantomData;
use core::time::Duration;

use pmuscope_core::{Errno, Signal, Wake};

use crate::disposition::{Action, SignalSet};
use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::syscall::syscall;
use crate::{Watch, time};

const STOP_SIGNALS: [Signal; 4] =
    [Signal::INTERRUPT, Signal::TERMINATE, Signal::HANGUP, Signal::QUIT];

/// How often to look at a watched task that cannot wake us.
const POLLING_PERIOD: Duration = Duration::from_millis(50);

const SFD_NONBLOCK: usize = crate::abi::O_NONBLOCK;
const SI_KERNEL: u32 = 0x80;

/// While this lives, `SIGINT`, `SIGTERM`, `SIGHUP`, `SIGQUIT` and `SIGCHLD` are waited for
/// instead of handled.
///
/// A mask belongs to a thread and is inherited, so block before starting any other thread: one
/// that is already running would still take the signals. Dropping this restores everything, and a
/// signal that has not been waited for then has its usual effect.
#[derive(Debug)]
pub struct Signals {
    queue: Fd,
    original_mask: SignalSet,
    /// The action for `SIGCHLD`, if it had to be replaced.
    original_child_action: Option<Action>,
    this_thread_only: PhantomData<*const ()>,
}

impl Signals {
    /// Blocks the signals. One that is ignored, as `SIGHUP` is under `nohup`, stays ignored.
    pub fn block() -> Result<Self, Errno> {
        let mut awaited = SignalSet::default().with(Signal::CHILD);
        for signal in STOP_SIGNALS {
            // Linux queues a blocked signal even if it is ignored.
            if !Action::of(signal)?.ignores() {
                awaited = awaited.with(signal);
            }
        }
        Self::awaiting(awaited)
    }

    /// Blocks no signal, for a program that has handlers of its own. No signal then ends a wait.
    #[doc(hidden)]
    pub fn unblocked() -> Result<Self, Errno> {
        Self::awaiting(SignalSet::default())
    }

    fn awaiting(awaited: SignalSet) -> Result<Self, Errno> {
        let flags = CLOSE_ON_EXEC | SFD_NONBLOCK;
        // SAFETY: the kernel reads one set of the size given.
        let queue =
            unsafe { syscall!(signalfd4, -1_i32, &raw const awaited, SignalSet::SIZE, flags) };
        let signals = Self {
            queue: Fd::returned(queue?),
            original_child_action: Some(Action::of(Signal::CHILD)?)
                .filter(Action::discards_children),
            original_mask: awaited.block()?,
            this_thread_only: PhantomData,
        };
        if signals.original_child_action.is_some() {
            Action::default().install(Signal::CHILD)?;
        }
        Ok(signals)
    }

    /// Sleeps until a signal comes, the watched task ends or the time is up.
    ///
    /// If several have happened they are reported in that order, so that a short timeout cannot
    /// starve the others.
    pub fn wait(&self, timeout: Option<Duration>, watched: Option<&Watch>) -> Result<Wake, Errno> {
        self.wait_or_poll(timeout, watched, [None; 2])
    }

    /// Waits as [`Signals::wait`] does, but the time is also up when one of the `others` can be read.
    #[doc(hidden)]
    pub fn wait_or_poll(
        &self,
        timeout: Option<Duration>,
        watched: Option<&Watch>,
        others: [Option<i32>; 2],
    ) -> Result<Wake, Errno> {
        let mut is_readable = false;
        let start = time::now()?;
        loop {
            if let Some(wake) = self.take_signal()? {
                return Ok(wake);
            }
            if watched.map_or(Ok(false), Watch::has_ended)? {
                return Ok(Wake::TaskEnded);
            }
            let elapsed = time::now()?.saturating_sub(start);
            let remaining = timeout.unwrap_or(Duration::MAX).saturating_sub(elapsed);
            if remaining.is_zero() || is_readable {
                return Ok(Wake::Timeout);
            }
            let pidfd = watched.and_then(Watch::pidfd);
            let must_poll = watched.is_some() && pidfd.is_none();
            let span = if must_poll { remaining.min(POLLING_PERIOD) } else { remaining };
            let descriptors = [Some(self.queue.raw()), pidfd.map(Fd::raw), others[0], others[1]];
            is_readable = Fd::readable(descriptors, span)?[2..].contains(&true);
        }
    }

    /// Whether a signal to stop has come, and has not been waited for. Any thread may ask.
    #[doc(hidden)]
    pub fn is_stop_pending() -> bool {
        STOP_SIGNALS.into_iter().fold(SignalSet::default(), SignalSet::with).is_pending()
    }

    /// Puts back the mask and the action that [`Signals::block`] found.
    pub(crate) fn restore(&self) -> Result<(), Errno> {
        if let Some(action) = &self.original_child_action {
            action.install(Signal::CHILD)?;
        }
        self.original_mask.block_only()
    }

    /// The descriptor that can be read when a signal has come, for a caller that polls by itself.
    #[doc(hidden)]
    pub const fn descriptor(&self) -> i32 {
        self.queue.raw()
    }

    /// The next signal that has come, without waiting.
    #[doc(hidden)]
    pub fn take_signal(&self) -> Result<Option<Wake>, Errno> {
        // `signalfd_siginfo` starts with three 32-bit fields: the signal, an errno and the origin.
        let mut info = [[0; 4]; 32];
        match self.queue.read(info.as_flattened_mut()) {
            Err(Errno::EAGAIN) => return Ok(None),
            result => result?,
        };
        let [number, _, origin, ..] = info;
        let [number, ..] = u32::from_ne_bytes(number).to_le_bytes();
        Ok(Some(match Signal::new(number) {
            Signal::CHILD => Wake::Child,
            signal => {
                // When the terminal hangs up, the kernel tells the session's leader alone.
                let for_us_alone = signal == Signal::HANGUP && leads_session();
                let from_terminal = u32::from_ne_bytes(origin) == SI_KERNEL && !for_us_alone;
                Wake::Stop { signal, from_terminal }
            }
        }))
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        let _ = self.restore();
    }
}

fn leads_session() -> bool {
    // SAFETY: neither call takes any memory.
    unsafe { syscall!(getsid, 0) == syscall!(getpid) }
}
