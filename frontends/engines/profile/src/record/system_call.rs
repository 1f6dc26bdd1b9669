//! Where a blocked thread is, by its `/proc/PID/task/TID/syscall`.

use super::existing::hex;

/// What the `syscall` file of a blocked thread says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockedCall {
    /// The number of the system call. `None` if the thread is in none, as during a page fault.
    pub number: Option<usize>,
    /// The call's arguments.
    pub arguments: Vec<u64>,
    /// The user side's stack pointer.
    pub sp: u64,
    /// The user side's instruction pointer, which is 0 for a kernel thread.
    pub ip: u64,
}

impl BlockedCall {
    /// Reads the file's line. `None` if the thread is running.
    pub fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let number = words.next()?.parse().ok();
        let mut arguments: Vec<_> = words.map(hex).collect::<Option<_>>()?;
        let (ip, sp) = (arguments.pop()?, arguments.pop()?);
        Some(Self { number, arguments, sp, ip })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registers_are_last_with_a_call_or_without() {
        let parts =
            |line| BlockedCall::parse(line).map(|it| (it.number, it.arguments, it.sp, it.ip));
        assert_eq!(parts("7 0x1 0x2 0xf0 0x40\n"), Some((Some(7), vec![1, 2], 0xf0, 0x40)));
        assert_eq!(parts("-1 0xf0 0x40\n"), Some((None, vec![], 0xf0, 0x40)));
        assert_eq!(parts("running\n"), None);
    }
}
