//! The one way into the kernel.

use pmuscope_core::Errno;

/// Makes the named system call. Each argument is an integer or a pointer.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)* $(,)?) => {
        syscalls::syscall!(syscalls::Sysno::$name $(, $argument)*).map_err($crate::syscall::errno)
    };
}
pub(crate) use syscall;

#[inline]
pub(crate) fn errno(error: syscalls::Errno) -> Errno {
    u16::try_from(error.into_raw()).map_or(Errno::EINVAL, Errno::new)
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
