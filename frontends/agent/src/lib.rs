//! Serves a machine's counters, rings, files and processes over standard input and output.
//!
//! This library is the whole of the `pmuscope-agent` program but its entry point. `pmuscope --remote`
//! starts that on a board, and speaks the [`protocol`] with it. It has no tables, planner or
//! formatting, opens no socket, and ends with its link.
//!
//! ```
//! use pmuscope_agent::protocol::{self, Request};
//!
//! let mut bytes = protocol::head(&Request::Ping { tag: 7 }, b"payload").unwrap().to_vec();
//! bytes.extend(b"payload");
//! let frame = protocol::parse::<Request>(&bytes).unwrap().unwrap();
//! assert_eq!((frame.message, frame.payload), (Request::Ping { tag: 7 }, &b"payload"[..]));
//! ```

#![no_std]
#![expect(clippy::large_stack_arrays, reason = "there is no heap")]

#[cfg(test)]
extern crate std;

mod agent;
mod commands;
mod counters;
mod encoding;
mod files;
mod link;
pub mod protocol;
mod rings;
mod slots;
mod streams;
mod sys;

pub use agent::Storage;
use pmuscope_sys::internal::Stream;

const ABOUT: &str = concat!(
    "pmuscope-agent ",
    env!("CARGO_PKG_VERSION"),
    "\nIt takes no arguments. On the other machine, run: pmuscope stat --remote 'ssh BOARD' -- COMMAND\n"
);

/// Serves until the link ends, and returns the exit status. With arguments it only says what it is.
///
/// Each entry of the environment is `NAME=value`.
pub fn run(
    storage: &mut Storage,
    has_arguments: bool,
    environment: &mut dyn Iterator<Item = &[u8]>,
) -> u8 {
    let outcome = if has_arguments {
        Stream::standard_output().write_all(ABOUT.as_bytes())
    } else {
        storage.serve(environment)
    };
    outcome.is_err().into()
}
