//! The limit on open descriptors. Every counter is one, on each CPU or thread that it counts.

use pmuscope_core::Errno;

use crate::abi::RLIMIT_NOFILE;
use crate::syscall::syscall;

/// `rlimit64`.
#[derive(Default)]
#[repr(C)]
struct Limits {
    soft: u64,
    hard: u64,
}

/// How many descriptors this process may have open: its soft limit.
pub fn descriptor_limit() -> Result<u64, Errno> {
    Ok(limits()?.soft)
}

/// Raises the soft limit on descriptors to the hard one, and returns it.
///
/// Children inherit it, and it breaks those that use `select`: see
/// [`Command::with_descriptor_limit`](crate::Command::with_descriptor_limit).
pub fn raise_descriptor_limit() -> Result<u64, Errno> {
    set_descriptor_limit(u64::MAX)
}

/// Sets the soft limit as near to `wanted` as the hard one allows, and returns it.
pub(crate) fn set_descriptor_limit(wanted: u64) -> Result<u64, Errno> {
    let old = limits()?;
    let new = Limits { soft: wanted.min(old.hard), ..old };
    if new.soft != old.soft {
        // SAFETY: the kernel reads one `rlimit64`, and is given nowhere to write the old one.
        unsafe { syscall!(prlimit64, 0, RLIMIT_NOFILE, &raw const new, 0) }?;
    }
    Ok(new.soft)
}

fn limits() -> Result<Limits, Errno> {
    let mut limits = Limits::default();
    // SAFETY: the kernel writes one `rlimit64`, and is given no new one to read.
    unsafe { syscall!(prlimit64, 0, RLIMIT_NOFILE, 0, &raw mut limits) }?;
    Ok(limits)
}
