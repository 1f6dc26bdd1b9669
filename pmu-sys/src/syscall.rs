//! The one way into the kernel.

use pmuscope_core::Errno;

/// Whether this target makes real system calls. If not, each fails with `ENOSYS`.
pub const IS_SUPPORTED: bool = entry::IS_REAL;

pub(crate) use entry::syscall;

cfg_select! {
    all(
        any(target_os = "linux", target_os = "android"),
        any(
            all(target_arch = "x86_64", target_pointer_width = "64"),
            target_arch = "x86",
            all(any(target_arch = "aarch64", target_arch = "arm"), target_endian = "little"),
            target_arch = "riscv64",
            target_arch = "mips",
        ),
    ) => {
        pub(crate) mod entry {
            use super::Errno;

            pub(super) const IS_REAL: bool = true;

            /// Makes the named system call. Each argument is an integer or a pointer.
            macro_rules! syscall {
                ($name:ident $(, $argument:expr)* $(,)?) => {
                    syscalls::syscall!(syscalls::Sysno::$name $(, $argument)*)
                        .map_err($crate::syscall::entry::errno)
                };
            }
            pub(crate) use syscall;

            #[inline]
            pub(crate) fn errno(error: syscalls::Errno) -> Errno {
                let number = u16::try_from(error.into_raw()).map(crate::abi::usual_errno);
                number.map_or(Errno::EINVAL, Errno::new)
            }
        }
    }
    _ => {
        pub(crate) mod entry {
            use super::Errno;

            pub(super) const IS_REAL: bool = false;

            /// Takes what the real one does, so that the rest of the crate is the same everywhere.
            macro_rules! syscall {
                ($name:ident $(, $argument:expr)* $(,)?) => {
                    $crate::syscall::entry::refuse(($($argument,)*))
                };
            }
            pub(crate) use syscall;

            /// It is `unsafe` only because what it stands in for is.
            pub(crate) unsafe fn refuse<T>(_arguments: T) -> Result<usize, Errno> {
                Err(Errno::ENOSYS)
            }
        }
    }
}

/// Maps the first `len` bytes of a file, or new memory, and returns the address.
pub(crate) fn map(file: i32, len: usize, protection: usize, flags: usize) -> Result<usize, Errno> {
    // SAFETY: the kernel chooses an address that is not in use, and no caller asks for a fixed one.
    unsafe {
        cfg_select! {
            target_pointer_width = "32" => syscall!(mmap2, 0, len, protection, flags, file, 0),
            _ => syscall!(mmap, 0, len, protection, flags, file, 0),
        }
    }
}

/// Repeats a call for as long as a signal handler interrupts it.
pub(crate) fn uninterrupted<T>(mut call: impl FnMut() -> Result<T, Errno>) -> Result<T, Errno> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

/// A task's id as the kernel takes it. Negative ids mean "all" or "a group", so none may wrap.
pub(crate) fn task_id(id: u32) -> Result<i32, Errno> {
    i32::try_from(id).map_err(|_| Errno::ESRCH)
}

/// The result of a call that returns a C `int`, such as a descriptor or a process id.
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "it was an int")]
pub(crate) const fn int(result: usize) -> i32 {
    result as i32
}
