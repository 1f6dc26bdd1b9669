//! The checks of the x86 guests, where every event counts at a rate that the check knows.

pub(crate) mod causes;
pub(crate) mod children;
mod fakepmu;
pub(crate) mod functions;
pub(crate) mod hybrid;
pub(crate) mod intel;
pub(crate) mod level1;
pub(crate) mod witness;
pub(crate) mod work;

use serde_json::Value;

use crate::program::{Printed, value};

/// Runs `pmuscope` with JSON Lines on standard output, on `guest-checks work WORKLOAD`.
fn measure(words: &str, workload: &str) -> Printed {
    Printed::by(&format!("{words} --format jsonl -o - -- guest-checks work {workload}"))
}

/// Asserts that a count is that of an event with this rate, over this time, within 3%.
#[track_caller]
fn assert_count(row: &Value, per_tick: f64, milliseconds: f64) {
    let truth = per_tick * milliseconds * 1e6;
    assert!((value(row) / truth - 1.0).abs() < 0.03, "the truth is {truth} for {row}");
}
