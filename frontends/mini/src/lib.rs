//! `list`, `stat` and `topdown` for boards, with no `std`, no libc and no heap.
//!
//! This library is the whole of the `pmuscope-mini` program but its entry point.
//!
//! ```
//! let arguments = [c"pmuscope-mini", c"list", c"page-faults"];
//! assert_eq!(pmuscope_mini::run(&mut arguments.into_iter(), &mut [].into_iter()), 0);
//! ```

#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

mod args;
mod capacity;
mod list;
mod measure;
mod output;
mod own_metrics;
mod printer;
mod request;
mod saver;

use core::ffi::CStr;

use pmuscope_core::{Catalog, Machine};
use pmuscope_sys::Linux;

use args::{Args, Verb};
pub use capacity::Storage;
use output::{Destination, Failure, Output};

const LINUX: Linux = Linux::new();

/// Runs the program, and returns its exit status. The first argument is the program's own name.
///
/// Each entry of the environment is `NAME=value`, and is only passed on to a measured command.
pub fn run<'a>(
    arguments: &mut dyn Iterator<Item = &'a CStr>,
    environment: &mut dyn Iterator<Item = &'a CStr>,
) -> u8 {
    run_in(&mut Storage::new(), arguments, environment)
}

/// Runs the program as [`run`] does, in storage that need not be on the stack.
pub fn run_in<'a>(
    storage: &mut Storage,
    arguments: &mut dyn Iterator<Item = &'a CStr>,
    environment: &mut dyn Iterator<Item = &'a CStr>,
) -> u8 {
    dispatch(storage, arguments, environment).unwrap_or_else(Failure::status)
}

fn dispatch<'a>(
    Storage { machine, plan, counting, metrics }: &mut Storage,
    arguments: &mut dyn Iterator<Item = &'a CStr>,
    environment: &mut dyn Iterator<Item = &'a CStr>,
) -> Result<u8, Failure> {
    let mut words = capacity::Words::new();
    let argument_count = keep(&mut words, arguments)?;
    keep(&mut words, environment)?;
    let (arguments, environment) = words.split_at(argument_count);
    let args = &Args::parse(arguments.get(1..).unwrap_or_default())?;
    if let Some(text) = args.reply {
        return Output::open(Destination::StandardOutput, false)?
            .emit(&mut |out| out.write_str(text))
            .map(|()| 0);
    }
    let machine = Machine::discover_in(&LINUX, machine)?;
    let mut definitions = own_metrics::Definitions::new();
    own_metrics::load(args, metrics, &mut definitions)?;
    let catalog = Catalog::new(&machine).with_metrics(&mut definitions);
    match args.verb {
        Verb::List => list::run(args, catalog).map(|()| 0),
        Verb::Stat | Verb::Topdown => request::run(args, environment, catalog, plan, counting),
    }
}

/// Appends `more` to `words`, and returns their new number.
fn keep<'a>(
    words: &mut capacity::Words<'a>,
    more: &mut dyn Iterator<Item = &'a CStr>,
) -> Result<usize, Failure> {
    for word in more {
        words.push(word).map_err(|_| Failure::full(capacity::WORDS, "arguments and variables"))?;
    }
    Ok(words.len())
}
