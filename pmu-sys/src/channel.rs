//! One end of a pipe or socket that another program shares.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::fd::Fd;
use crate::syscall::{syscall, uninterrupted};

const F_GETFD: usize = 1;
const F_GETFL: usize = 3;
const FD_CLOEXEC: usize = 1;
const O_ACCMODE: usize = 3;
const O_RDONLY: usize = 0;
const O_WRONLY: usize = 1;

/// A copy of a file descriptor that never waits, and leaves the flags that it shares as they are.
#[derive(Debug)]
pub struct Channel {
    copy: Fd,
    access: usize,
}

impl Channel {
    /// Copies a descriptor that the caller has opened.
    pub fn copy_of(descriptor: i32) -> Result<Self, Errno> {
        let copy = Fd::copy_of(descriptor)?;
        Ok(Self { access: control(copy.raw(), F_GETFL)? & O_ACCMODE, copy })
    }

    /// Copies a descriptor that this program was started with. Fails with `EBADF` for any other.
    pub fn inherited(descriptor: i32) -> Result<Self, Errno> {
        // One that is closed on `exec` has been opened since, and belongs to some other code.
        let is_inherited = control(descriptor, F_GETFD)? & FD_CLOEXEC == 0;
        if is_inherited { Self::copy_of(descriptor) } else { Err(Errno::EBADF) }
    }

    /// The number of the copy, to wait on.
    pub fn raw(&self) -> i32 {
        self.copy.raw()
    }

    /// Whether it was opened for reading.
    pub fn can_read(&self) -> bool {
        self.access != O_WRONLY
    }

    /// Whether it was opened for writing.
    pub fn can_write(&self) -> bool {
        self.access != O_RDONLY
    }

    /// Reads once, and returns the number of bytes. Fails with `EAGAIN` if it would have to wait.
    pub fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        let [is_ready] = Fd::readable([Some(self.raw())], Duration::ZERO)?;
        if is_ready { self.copy.read(buffer) } else { Err(Errno::EAGAIN) }
    }

    /// Writes a few bytes at once. Fails with `EAGAIN` if it would have to wait.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Errno> {
        if !self.copy.is_writable()? {
            return Err(Errno::EAGAIN);
        }
        // SAFETY: the kernel reads only `bytes`.
        uninterrupted(|| unsafe { syscall!(write, self.raw(), bytes.as_ptr(), bytes.len()) })
            .map(drop)
    }
}

fn control(descriptor: i32, command: usize) -> Result<usize, Errno> {
    // SAFETY: none of the commands above takes memory, or changes the descriptor.
    unsafe { syscall!(fcntl, descriptor, command, 0) }
}
