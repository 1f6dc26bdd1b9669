//! Signal numbers and names.

use core::fmt;

/// The standard signals from 1 up, which x86, Arm and RISC-V number alike.
#[cfg(not(target_arch = "mips"))]
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT \
                     CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
#[cfg(target_arch = "mips")]
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM USR1 \
                     USR2 CHLD PWR WINCH URG IO STOP TSTP CONT TTIN TTOU VTALRM PROF XCPU XFSZ";

/// A signal. It displays as `SIGSEGV`, or as `signal 40` if it has no name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signal(u8);

impl Signal {
    /// `SIGHUP`: the terminal has gone.
    pub const HANGUP: Self = Self(1);
    /// `SIGINT`: Ctrl-C.
    pub const INTERRUPT: Self = Self(2);
    /// `SIGQUIT`: Ctrl-\\.
    pub const QUIT: Self = Self(3);
    /// `SIGKILL`, which cannot be caught.
    pub const KILL: Self = Self(9);
    /// `SIGPIPE`: a write that nobody will read.
    pub const PIPE: Self = Self(13);
    /// `SIGTERM`: a request to end.
    pub const TERMINATE: Self = Self(15);
    /// `SIGCHLD`: a child has ended, stopped or continued.
    pub const CHILD: Self = Self(if cfg!(target_arch = "mips") { 18 } else { 17 });

    /// The signal with this number, from 1 to 64.
    pub const fn new(number: u8) -> Self {
        Self(number)
    }

    /// The signal's number, from 1 to 64.
    pub const fn number(self) -> u8 {
        self.0
    }

    /// The status that a shell gives a command which it killed.
    pub const fn status(self) -> u8 {
        self.0.saturating_add(128)
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.split(' ').nth(usize::from(self.0).wrapping_sub(1)) {
            Some(name) => write!(f, "SIG{name}"),
            None => write!(f, "signal {}", self.0),
        }
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;

    #[test]
    fn standard_signals_have_names_and_the_rest_numbers() {
        let names = [1, 11, 17, 31, 32].map(|number| Signal(number).to_string());
        assert_eq!(names, ["SIGHUP", "SIGSEGV", "SIGCHLD", "SIGSYS", "signal 32"]);
    }
}
