//! An owned file descriptor.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::syscall::{int, syscall, uninterrupted};
use crate::time::Timespec;

/// `O_CLOEXEC`, which is also `SOCK_CLOEXEC` and `SFD_CLOEXEC`.
pub(crate) const CLOSE_ON_EXEC: usize = 0o2_000_000;

const F_DUPFD_CLOEXEC: usize = 1030;
const POLLIN: i16 = 1;
const POLLOUT: i16 = 4;

/// `pollfd`.
#[repr(C)]
struct Poll {
    fd: i32,
    wanted: i16,
    happened: i16,
}

/// A descriptor that is closed when dropped.
#[derive(Debug)]
pub(crate) struct Fd(i32);

impl Fd {
    /// Takes over a descriptor that nothing else will close.
    pub(crate) const fn own(raw: i32) -> Self {
        Self(raw)
    }

    /// Takes over the descriptor that a system call has just returned.
    pub(crate) const fn returned(result: usize) -> Self {
        Self(int(result))
    }

    /// Copies a descriptor. The copy is closed on `exec`.
    pub(crate) fn copy_of(descriptor: i32) -> Result<Self, Errno> {
        // SAFETY: no memory is passed, and the original stays as it is.
        unsafe { syscall!(fcntl, descriptor, F_DUPFD_CLOEXEC, 0) }.map(Self::returned)
    }

    pub(crate) const fn raw(&self) -> i32 {
        self.0
    }

    /// Reads once, and returns the number of bytes.
    pub(crate) fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        // SAFETY: the kernel writes at most `buffer.len()` bytes, all within `buffer`.
        uninterrupted(|| unsafe { syscall!(read, self.0, buffer.as_mut_ptr(), buffer.len()) })
    }

    /// Sleeps until one of `descriptors` can be read, and says which can.
    ///
    /// It gives up after `timeout`, or sooner if a signal handler runs.
    pub(crate) fn readable<const N: usize>(
        descriptors: [Option<i32>; N],
        timeout: Duration,
    ) -> Result<[bool; N], Errno> {
        Self::poll(descriptors, POLLIN, timeout)
    }

    /// Whether a short write would not have to wait.
    pub(crate) fn is_writable(&self) -> Result<bool, Errno> {
        Ok(Self::poll([Some(self.0)], POLLOUT, Duration::ZERO)? == [true])
    }

    fn poll<const N: usize>(
        descriptors: [Option<i32>; N],
        wanted: i16,
        timeout: Duration,
    ) -> Result<[bool; N], Errno> {
        // The kernel passes over a negative descriptor.
        let mut polls = descriptors.map(|fd| Poll { fd: fd.unwrap_or(-1), wanted, happened: 0 });
        let mut timeout = Timespec::from(timeout);
        // SAFETY: the kernel updates `N` of `pollfd` and one `timespec`, and is given no mask.
        match unsafe { syscall!(ppoll, polls.as_mut_ptr(), N, &raw mut timeout, 0, 0) } {
            Err(Errno::EINTR) => Ok([false; N]),
            result => result.map(|_| polls.map(|poll| poll.happened != 0)),
        }
    }
}

impl Drop for Fd {
    fn drop(&mut self) {
        // SAFETY: no memory is passed, and the descriptor is ours. Linux frees it even on error.
        let _ = unsafe { syscall!(close, self.0) };
    }
}
