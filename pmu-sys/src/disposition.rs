//! What the kernel does with a signal: its action, and the thread's mask.

use pmuscope_core::Errno;

use crate::Signal;
use crate::abi::{SA_NOCLDWAIT, SIG_BLOCK, SIG_SETMASK, SIGNALS};
use crate::syscall::syscall;

const SIG_IGN: usize = 1;
const WORD_BITS: usize = usize::BITS as usize;

/// The kernel's `sigaction`: either the default one, or one that the kernel has handed out.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Action {
    #[cfg(target_arch = "mips")]
    flags: usize,
    handler: usize,
    #[cfg(not(target_arch = "mips"))]
    flags: usize,
    /// The mask and, on x86 and Arm, a restorer. They are only ever handed back.
    rest: [usize; 4],
}

impl Action {
    pub(crate) fn of(signal: Signal) -> Result<Self, Errno> {
        let mut action = Self::default();
        // SAFETY: the kernel writes one `sigaction`, and `Action` is as large as any.
        unsafe { syscall!(rt_sigaction, signal.number(), 0, &raw mut action, SignalSet::SIZE) }?;
        Ok(action)
    }

    pub(crate) fn install(&self, signal: Signal) -> Result<(), Errno> {
        // SAFETY: the kernel reads one `sigaction`. If it names a handler, then this program had
        // installed that handler before.
        unsafe { syscall!(rt_sigaction, signal.number(), &raw const *self, 0, SignalSet::SIZE) }
            .map(drop)
    }

    pub(crate) const fn ignores(&self) -> bool {
        self.handler == SIG_IGN
    }

    /// Whether, as the action for `SIGCHLD`, it has the kernel discard children's exit statuses.
    pub(crate) const fn discards_children(&self) -> bool {
        self.ignores() || self.flags & SA_NOCLDWAIT != 0
    }
}

/// The kernel's `sigset_t`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub(crate) struct SignalSet([usize; SIGNALS / WORD_BITS]);

impl SignalSet {
    pub(crate) const SIZE: usize = size_of::<Self>();

    pub(crate) const fn with(mut self, signal: Signal) -> Self {
        let bit = signal.number() as usize - 1;
        self.0[bit / WORD_BITS] |= 1 << (bit % WORD_BITS);
        self
    }

    /// Whether one of these signals is blocked, and has come.
    pub(crate) fn is_pending(self) -> bool {
        let mut pending = Self::default();
        // SAFETY: the kernel writes one set of the size given.
        let _ = unsafe { syscall!(rt_sigpending, &raw mut pending, Self::SIZE) };
        self.0.iter().zip(pending.0).any(|(wanted, pending)| wanted & pending != 0)
    }

    /// Adds these signals to the thread's mask, and returns the mask as it was.
    pub(crate) fn block(self) -> Result<Self, Errno> {
        self.change_mask(SIG_BLOCK)
    }

    /// Makes these signals the thread's whole mask.
    pub(crate) fn block_only(self) -> Result<(), Errno> {
        self.change_mask(SIG_SETMASK).map(drop)
    }

    fn change_mask(self, how: usize) -> Result<Self, Errno> {
        let mut old = Self::default();
        // SAFETY: the kernel reads one set and writes another, both of the size given.
        unsafe { syscall!(rt_sigprocmask, how, &raw const self, &raw mut old, Self::SIZE) }?;
        Ok(old)
    }
}
