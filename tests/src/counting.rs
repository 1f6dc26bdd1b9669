//! Counting a plan on the simulated PMU, for tests that only look at the results.

#![expect(clippy::missing_panics_doc, reason = "any error of the core fails the test")]

use std::time::Duration;

use pmuscope_core::{Aggregation, Counters, Kernel, Plan, Results, Snapshot, Target};

use crate::Sim;

/// Opens a plan's counters, counts for `span`, and returns the totals.
#[track_caller]
pub fn count<'p>(sim: &Sim, plan: &'p Plan<'p>, target: Target<'_>, span: Duration) -> Results<'p> {
    totals(plan, &read_after(sim, Counters::open(sim, plan, target).unwrap(), span))
}

/// Starts the counters, lets `span` pass, and reads them.
#[track_caller]
pub fn read_after(
    sim: &Sim,
    mut counters: Counters<'_, impl Kernel>,
    span: Duration,
) -> Snapshot<'static> {
    let mut snapshot = Snapshot::new();
    counters.start().unwrap();
    sim.advance(span);
    counters.read(&mut snapshot).unwrap();
    snapshot.set_elapsed(span);
    snapshot
}

/// The results of a snapshot, added up over all CPUs.
#[track_caller]
pub fn totals<'p>(plan: &'p Plan<'p>, snapshot: &Snapshot<'_>) -> Results<'p> {
    let mut results = Results::new(plan, Aggregation::All).unwrap();
    results.evaluate(snapshot).unwrap();
    results
}
