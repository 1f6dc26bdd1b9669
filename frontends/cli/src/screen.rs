//! What the commands that take over the terminal share.

use std::io;

use pmuscope_tui::{Departure, Look};

use crate::failure::Failure;

/// Runs a browser, and returns the exit status.
pub(crate) fn show(
    is_ascii: bool,
    run: impl FnOnce(Look) -> io::Result<Departure>,
) -> Result<u8, Failure> {
    let look = Look::from_environment();
    match run(if is_ascii { look.in_ascii() } else { look }) {
        Ok(Departure::Signal(number)) => Ok(128 + number),
        Ok(_) => Ok(0),
        Err(error) => Err(Failure::cannot(format_args!("cannot use the terminal: {error}"))),
    }
}
