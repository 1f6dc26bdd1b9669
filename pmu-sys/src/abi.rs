//! The numbers on which Linux's architectures differ. MIPS kept those of IRIX.

const IS_MIPS: bool = cfg!(target_arch = "mips");

/// The number on every other architecture, or the one on MIPS.
const fn number(usual: usize, on_mips: usize) -> usize {
    if IS_MIPS { on_mips } else { usual }
}

pub(crate) const O_APPEND: usize = number(0o2000, 0x8);
pub(crate) const O_CREAT: usize = number(0o100, 0x100);
pub(crate) const O_EXCL: usize = number(0o200, 0x400);
pub(crate) const O_NONBLOCK: usize = number(0o4000, 0x80);
pub(crate) const O_LARGEFILE: usize = cfg_select! {
    target_arch = "arm" => 0o400_000,
    target_arch = "x86" => 0o100_000,
    _ => number(0, 0x2000),
};

pub(crate) const MAP_ANONYMOUS: usize = number(0x20, 0x800);
pub(crate) const RLIMIT_NOFILE: usize = number(7, 5);
pub(crate) const SOCK_STREAM: usize = number(1, 2);

pub(crate) const SA_NOCLDWAIT: usize = number(2, 0x1_0000);
pub(crate) const SIG_BLOCK: usize = number(0, 1);
pub(crate) const SIG_SETMASK: usize = number(2, 3);
/// The number of bits in the kernel's `sigset_t`.
pub(crate) const SIGNALS: usize = number(64, 128);

/// The bits of an `ioctl` request that takes no pointer, and of one that reads from the kernel.
pub(crate) const IOC_NONE: usize = number(0, 1 << 29);
pub(crate) const IOC_READ: usize = number(2 << 30, 2 << 29);

/// An error's number as [`Errno`](pmuscope_core::Errno) has it. The first 34 are the same everywhere.
#[allow(dead_code, reason = "some targets make no system calls")]
pub(crate) const fn usual_errno(number: u16) -> u16 {
    match number {
        _ if !IS_MIPS => number,
        78 => 36,   // ENAMETOOLONG
        79 => 75,   // EOVERFLOW
        89 => 38,   // ENOSYS
        90 => 40,   // ELOOP
        122 => 95,  // EOPNOTSUPP
        145 => 110, // ETIMEDOUT
        151 => 116, // ESTALE
        _ => number,
    }
}
