//! Output for a program that has no `std`.

use core::ffi::CStr;
use core::mem::ManuallyDrop;

use pmuscope_core::Errno;

use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::files::AT_FDCWD;
use crate::syscall::{syscall, uninterrupted};

/// `O_WRONLY | O_CREAT | O_TRUNC`.
const REPLACE: usize = 0o1101;
const O_LARGEFILE: usize = if cfg!(target_arch = "arm") { 0o400_000 } else { 0 };
const READ_WRITE_FOR_ALL: usize = 0o666;

/// Somewhere to write, with no buffer. A file is closed on drop.
#[derive(Debug)]
pub struct Stream(Kind);

#[derive(Debug)]
enum Kind {
    Standard(ManuallyDrop<Fd>),
    File(Fd),
}

impl Stream {
    /// Standard output.
    pub const fn standard_output() -> Self {
        Self(Kind::Standard(ManuallyDrop::new(Fd::own(1))))
    }

    /// Standard error.
    pub const fn standard_error() -> Self {
        Self(Kind::Standard(ManuallyDrop::new(Fd::own(2))))
    }

    /// Creates a file, or empties one that exists. It is closed on `exec`.
    pub fn create(path: &CStr) -> Result<Self, Errno> {
        let (path, flags) = (path.as_ptr(), REPLACE | O_LARGEFILE | CLOSE_ON_EXEC);
        // SAFETY: the kernel only reads the path, which is terminated and outlives the call.
        uninterrupted(|| unsafe { syscall!(openat, AT_FDCWD, path, flags, READ_WRITE_FOR_ALL) })
            .map(|file| Self(Kind::File(Fd::returned(file))))
    }

    /// Writes all of `bytes`.
    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Errno> {
        let raw = match &self.0 {
            Kind::Standard(descriptor) => descriptor.raw(),
            Kind::File(descriptor) => descriptor.raw(),
        };
        while !bytes.is_empty() {
            // SAFETY: the kernel reads only `bytes`.
            let count =
                uninterrupted(|| unsafe { syscall!(write, raw, bytes.as_ptr(), bytes.len()) })?;
            bytes = bytes.get(count..).filter(|_| count > 0).ok_or(Errno::EIO)?;
        }
        Ok(())
    }
}
