//! Laps of a program's own code: what was counted between two reads, less the cost of reading.
//!
//! A [`Stopwatch`] has one region, and a `Nest` the named regions of one thread. Both correct each
//! lap by its [`Column`](column::Column)s, and add it to an [`Account`](account::Account), which any
//! thread may copy as `Laps`. Those are merged, and become `Totals`.

#![expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]

mod account;
mod column;
#[cfg(feature = "alloc")]
mod ledger;
#[cfg(feature = "alloc")]
mod names;
#[cfg(feature = "alloc")]
mod nest;
mod reader;
#[cfg(feature = "alloc")]
mod spread;
mod stopwatch;
mod sum;
#[cfg(feature = "alloc")]
mod totals;

pub use account::Line;
pub use stopwatch::{Stopwatch, StopwatchStorage};
pub use sum::Coverage;
#[cfg(feature = "alloc")]
pub use {
    ledger::Ledger,
    nest::Nest,
    spread::Spread,
    totals::{Laps, Totals, is_proportional},
};
