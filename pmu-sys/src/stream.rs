//! Output for a program that has no `std`.

use core::ffi::CStr;
use core::mem::ManuallyDrop;

use pmuscope_core::Errno;

use crate::abi::{O_APPEND, O_CREAT, O_LARGEFILE};
use crate::fd::{CLOSE_ON_EXEC, Fd};
use crate::files::AT_FDCWD;
use crate::syscall::{syscall, uninterrupted};

const O_WRONLY: usize = 1;
const WRITE: usize = O_WRONLY | O_CREAT | O_APPEND;
const READ_WRITE_FOR_ALL: usize = 0o666;
const READ_WRITE_FOR_OWNER: usize = 0o600;

const AT_SYMLINK_NOFOLLOW: usize = 0x100;
const STATX_TYPE_AND_UID: usize = 0x9;
const FILE_TYPE: u32 = 0o170_000;
const LINK: u32 = 0o120_000;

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

    /// A copy of a descriptor that the caller has opened.
    pub fn copy_of(descriptor: i32) -> Result<Self, Errno> {
        Fd::copy_of(descriptor).map(|copy| Self(Kind::File(copy)))
    }

    /// Reads once, and returns the number of bytes.
    pub fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.descriptor().read(buffer)
    }

    fn descriptor(&self) -> &Fd {
        match &self.0 {
            Kind::Standard(descriptor) => descriptor,
            Kind::File(descriptor) => descriptor,
        }
    }

    /// Opens a file to write at its end, and creates it if need be. It is closed on `exec`.
    ///
    /// Fails with `EACCES` if the name is a link that belongs to neither root nor this user.
    pub fn open(path: &CStr, is_private: bool) -> Result<Self, Errno> {
        if is_foreign_link(path) {
            return Err(Errno::EACCES);
        }
        let (path, flags) = (path.as_ptr(), WRITE | O_LARGEFILE | CLOSE_ON_EXEC);
        let mode = if is_private { READ_WRITE_FOR_OWNER } else { READ_WRITE_FOR_ALL };
        // SAFETY: the kernel only reads the path, which is terminated and outlives the call.
        uninterrupted(|| unsafe { syscall!(openat, AT_FDCWD, path, flags, mode) })
            .map(|file| Self(Kind::File(Fd::returned(file))))
    }

    /// Empties a regular file, and if it `is_private` keeps others from reading it.
    ///
    /// Anything else, such as a pipe or a standard stream, is left as it is.
    pub fn empty(&self, is_private: bool) {
        let Kind::File(file) = &self.0 else { return };
        // SAFETY: neither call takes any memory. The first fails for all but a regular file.
        unsafe {
            if syscall!(ftruncate, file.raw(), 0).is_ok() && is_private {
                let _ = syscall!(fchmod, file.raw(), READ_WRITE_FOR_OWNER);
            }
        }
    }

    /// Writes all of `bytes`.
    pub fn write_all(&self, mut bytes: &[u8]) -> Result<(), Errno> {
        let raw = self.descriptor().raw();
        while !bytes.is_empty() {
            // SAFETY: the kernel reads only `bytes`.
            let count =
                uninterrupted(|| unsafe { syscall!(write, raw, bytes.as_ptr(), bytes.len()) })?;
            bytes = bytes.get(count..).filter(|_| count > 0).ok_or(Errno::EIO)?;
        }
        Ok(())
    }
}

fn is_foreign_link(path: &CStr) -> bool {
    // `statx` has the owner at byte 20, and the mode in the 16 bits at byte 28.
    let mut status = [0_u32; 64];
    let (path, buffer) = (path.as_ptr(), status.as_mut_ptr());
    // SAFETY: the kernel reads the path, and writes one `statx`, which is as large as `status`.
    let (found, user) = unsafe {
        let user = cfg_select! {
            any(target_arch = "arm", target_arch = "x86") => syscall!(geteuid32),
            _ => syscall!(geteuid),
        };
        (syscall!(statx, AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE_AND_UID, buffer), user)
    };
    let mode = if cfg!(target_endian = "big") { status[7] >> 16 } else { status[7] };
    let owner = status[5] as usize;
    found.is_ok() && mode & FILE_TYPE == LINK && owner != 0 && Ok(owner) != user
}
