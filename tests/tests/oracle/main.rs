//! The core's answers, held against what perf 7.2 gave on seven machines.
//!
//! Each row either agrees with perf or falls under a named rule that asserts what we do instead.
//! `docs/differences-from-perf.md` has the reasons.

mod encodings;
mod expressions;
mod listing;
mod metrics;
mod recorded;
mod tally;
