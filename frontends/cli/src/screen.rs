//! What the commands that take over the terminal share.

use std::fs::File;
use std::io::{self, IsTerminal};

use pmuscope_host::{Failure, Progress};
use pmuscope_tui::{Departure, Look};

/// Whether a browser has a terminal to draw on, and one to read keys from.
///
/// Keys come from standard input, or else from the controlling terminal, which a process lacks
/// under `setsid` or on a bare console.
pub(crate) fn is_available() -> bool {
    let opens_controlling = || File::options().read(true).write(true).open("/dev/tty").is_ok();
    io::stdout().is_terminal() && (io::stdin().is_terminal() || opens_controlling())
}

/// The number of columns of standard output, if it is a terminal.
pub(crate) fn width() -> Option<usize> {
    io::stdout().is_terminal().then(pmuscope_tui::terminal_width).flatten()
}

/// Runs a browser, and returns the exit status.
pub(crate) fn show(
    is_ascii: bool,
    run: impl FnOnce(Look) -> io::Result<Departure>,
) -> Result<u8, Failure> {
    Progress::end();
    let look = Look::from_environment();
    match run(if is_ascii { look.in_ascii() } else { look }) {
        Ok(Departure::Signal(number)) => Ok(128 + number),
        Ok(_) => Ok(0),
        Err(error) => Err(Failure::cannot(format_args!("cannot use the terminal: {error}"))),
    }
}
