//! Noticing the end of a task that is not our child.

use core::time::Duration;

use pmuscope_core::Errno;

use crate::fd::Fd;
use crate::files;
use crate::syscall::{syscall, task_id};

const PIDFD_THREAD: usize = crate::abi::O_EXCL;

/// A process or thread whose end wakes [`Signals::wait`](crate::Signals::wait).
///
/// A zombie has ended. Where the kernel can report the end it does so at once (for processes
/// since 5.3, for threads since 6.9); otherwise `/proc` is read twenty times a second.
#[derive(Debug)]
pub struct Watch(Method);

#[derive(Debug)]
enum Method {
    Pidfd(Fd),
    Polling { id: u32, scope: Scope, start_time: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    Process,
    Thread,
}

impl Watch {
    /// Watches for the end of a process's last thread. Fails with `ESRCH` if it is gone.
    pub fn process(pid: u32) -> Result<Self, Errno> {
        Self::by_pidfd(pid, 0).or_else(|_| Self::by_polling(pid, Scope::Process))
    }

    /// Watches for the end of one thread. Fails with `ESRCH` if it is gone.
    pub fn thread(tid: u32) -> Result<Self, Errno> {
        let polling = || Self::by_polling(tid, Scope::Thread);
        // Since 6.15 a main thread's pidfd stays silent for as long as other threads live.
        let is_main_thread = Self::by_pidfd(tid, 0).is_ok();
        if is_main_thread {
            polling()
        } else {
            Self::by_pidfd(tid, PIDFD_THREAD).or_else(|_| polling())
        }
    }

    fn by_pidfd(id: u32, flags: usize) -> Result<Self, Errno> {
        let id = task_id(id)?;
        // SAFETY: no memory is passed. A pidfd is always closed on `exec`.
        let pidfd = unsafe { syscall!(pidfd_open, id, flags) }?;
        Ok(Self(Method::Pidfd(Fd::returned(pidfd))))
    }

    fn by_polling(id: u32, scope: Scope) -> Result<Self, Errno> {
        Ok(Self(Method::Polling { id, scope, start_time: Status::of(id)?.start_time }))
    }

    /// A descriptor that becomes readable at the end, if there is one.
    pub(crate) const fn pidfd(&self) -> Option<&Fd> {
        match &self.0 {
            Method::Pidfd(pidfd) => Some(pidfd),
            Method::Polling { .. } => None,
        }
    }

    /// The number of that descriptor, for a caller that polls by itself.
    #[doc(hidden)]
    pub fn descriptor(&self) -> Option<i32> {
        self.pidfd().map(Fd::raw)
    }

    /// Says whether the task has ended, without waiting.
    pub fn has_ended(&self) -> Result<bool, Errno> {
        match self.0 {
            Method::Pidfd(ref pidfd) => {
                Ok(Fd::readable([Some(pidfd.raw())], Duration::ZERO)? == [true])
            }
            Method::Polling { id, scope, start_time } => match Status::of(id) {
                // Another start time means that the id has passed to a new task.
                Ok(status) => Ok(status.start_time != start_time || status.has_ended(scope)),
                Err(Errno::ESRCH) => Ok(true),
                Err(error) => Err(error),
            },
        }
    }
}

/// What `/proc/ID/stat` says about a task's life.
#[derive(Debug, PartialEq, Eq)]
struct Status {
    is_dead: bool,
    threads: u32,
    start_time: u64,
}

impl Status {
    fn of(id: u32) -> Result<Self, Errno> {
        // `format!` would add a twentieth to the agent.
        let (mut path, mut start, mut rest) = (*b"......0123456789/stat", 16, id);
        while rest > 0 || start == 16 {
            start -= 1;
            (path[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        path[start - 6..start].copy_from_slice(b"/proc/");
        let path = str::from_utf8(&path[start - 6..]).map_err(|_| Errno::EINVAL)?;
        let mut line = [0; 1024];
        match files::read(path, 0, &mut line) {
            Ok(length) => line.get(..length).and_then(Self::parse).ok_or(Errno::EIO),
            Err(Errno::ENOENT) => Err(Errno::ESRCH),
            Err(error) => Err(error),
        }
    }

    /// The state is field 3, the number of threads field 20 and the start time field 22.
    fn parse(line: &[u8]) -> Option<Self> {
        // The name, field 2, is in parentheses but may hold any bytes.
        let after_name = line.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        Some(Self {
            is_dead: matches!(fields.next()?, "Z" | "X"),
            threads: fields.nth(16)?.parse().ok()?,
            start_time: fields.nth(1)?.parse().ok()?,
        })
    }

    /// A main thread that ends early is a zombie while its process lives on.
    fn has_ended(&self, scope: Scope) -> bool {
        self.is_dead && (scope == Scope::Thread || self.threads <= 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EARLY_MAIN_THREAD: &[u8] =
        b"7 (a) R \xff) Z 1 7 7 0 -1 0 9 0 0 0 4 5 0 0 20 0 3 0 812 0\n";

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let expected = Status { is_dead: true, threads: 3, start_time: 812 };
        assert_eq!(Status::parse(EARLY_MAIN_THREAD), Some(expected));
        assert_eq!(Status::parse(b"7 (a) Z 1"), None);
    }

    #[test]
    fn a_process_outlives_its_main_thread() {
        let status = Status::parse(EARLY_MAIN_THREAD).unwrap();
        assert!(status.has_ended(Scope::Thread));
        assert!(!status.has_ended(Scope::Process));
    }
}
