//! A task's `stat` file in `/proc`.

use core::time::Duration;

use crate::Kernel;
use crate::storage::short_text;

/// The unit of the file's times, on every architecture that we run on.
const TICK: Duration = Duration::from_millis(10);

/// `PF_EXITING`.
const EXITING: u32 = 4;

/// The fields that tell a task's ancestry and CPU time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskStat {
    /// The id of the task's parent.
    pub parent: u32,
    pub(crate) is_exiting: bool,
    /// The CPU time in user mode and in the kernel.
    pub cpu_time: Duration,
    /// When the task started, in ticks since boot.
    pub(crate) start_time: u64,
}

impl TaskStat {
    /// Reads the state of a process, with the time of all its threads. `None` if it is gone or hidden.
    pub fn of_process(kernel: &dyn Kernel, pid: u32) -> Option<Self> {
        Self::read(kernel, format_args!("/proc/{pid}/stat"))
    }

    /// Reads the state of one thread. `None` if it is gone or hidden.
    pub(crate) fn of_thread(kernel: &dyn Kernel, tid: u32) -> Option<Self> {
        Self::read(kernel, format_args!("/proc/{tid}/task/{tid}/stat"))
    }

    /// When the task started, as a time since boot.
    pub fn started(&self) -> Duration {
        Duration::from_millis(self.start_time.saturating_mul(TICK.subsec_millis().into()))
    }

    fn read(kernel: &dyn Kernel, path: core::fmt::Arguments<'_>) -> Option<Self> {
        let mut line = [0; 512];
        let len = kernel.read_file(&short_text::<48>(path)?, &mut line).ok()?;
        Self::parse(line.get(..len)?)
    }

    /// The parent is field 4, the flags are 9, the CPU times 14 and 15, and the start time is 22.
    fn parse(line: &[u8]) -> Option<Self> {
        // The name, field 2, is in parentheses but may hold any bytes.
        let after_name = line.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_ascii_whitespace();
        Some(Self {
            parent: fields.nth(1)?.parse().ok()?,
            is_exiting: fields.nth(4)?.parse::<u32>().ok()? & EXITING != 0,
            cpu_time: TICK * fields.nth(4)?.parse().ok()? + TICK * fields.next()?.parse().ok()?,
            start_time: fields.nth(6)?.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_fields() {
        let line = b"12 (a) S 99 \xff) R 7 12 12 0 -1 4194308 9 0 0 0 45 5 0 0 20 0 3 0 812 0\n";
        let cpu_time = Duration::from_millis(500);
        let expected = TaskStat { parent: 7, is_exiting: true, cpu_time, start_time: 812 };
        assert_eq!(TaskStat::parse(line), Some(expected));
        assert_eq!(TaskStat::parse(b"7 (a) Z 1"), None);
    }
}
