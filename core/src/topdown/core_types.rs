//! How the work was divided among a machine's core types, and which of them no tree speaks for.

use core::fmt;
use core::ops::Range;

use super::Topdown;
use crate::catalog::EventKind;
use crate::{Missing, Note, Pmu, Results, Row};

/// A core type that has no tree or no values, on a machine that has others.
///
/// It prints as a sentence without its full stop.
#[derive(Clone, Copy, Debug)]
pub struct LeftOut<'b> {
    pmu: &'b str,
    reason: Missing,
    work_share: Option<f64>,
}

impl<'b> LeftOut<'b> {
    /// The name of its PMU.
    pub fn pmu(self) -> &'b str {
        self.pmu
    }

    /// Why it has no values.
    pub fn reason(self) -> Missing {
        self.reason
    }

    /// The core type's share of all types' cycles, from 0 to 1. `None` if nothing was counted on it.
    pub fn work_share(self) -> Option<f64> {
        self.work_share
    }
}

impl fmt::Display for LeftOut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.work_share {
            Some(share) => write!(f, "{} did {:.1}% of the work", self.pmu, 100.0 * share)?,
            None => write!(f, "{} did an unknown share of the work", self.pmu)?,
        }
        match self.reason {
            Missing::NoTopdownTree => f.write_str(", and has no tree"),
            reason => write!(f, ", and its tree has no values ({reason})"),
        }
    }
}

impl Topdown<'_> {
    /// The core types that have no tree or no values in `results`, but for those that did not run.
    #[doc(hidden)]
    pub fn left_out<'b>(
        &'b self,
        results: &'b Results<'b>,
    ) -> impl Iterator<Item = LeftOut<'b>> + Clone {
        let applies = self.plan.machine.is_hybrid() && !self.is_empty() && results.is_of(self.plan);
        self.plan.machine.core_pmus().filter(move |_| applies).filter_map(move |core| {
            let is_counted = self.plan.is_imported()
                || core.cpus().as_slice().iter().any(|&cpu| self.plan.is_in_scope(cpu));
            let reason = self.missing_on(results, core).filter(|_| is_counted)?;
            let work_share = self.work_share(results, 0..results.location_count(), core);
            (work_share != Some(0.0)).then_some(LeftOut { pmu: core.name(), reason, work_share })
        })
    }

    /// Why no node has a value anywhere in `results`, if none has.
    ///
    /// A plan that has no node is judged by its other metrics.
    pub fn missing(&self, results: &Results<'_>) -> Option<Missing> {
        if !results.is_of(self.plan) {
            return Some(Missing::NotStarted);
        }
        if self.is_empty() {
            return first_reason(&mut results.metrics());
        }
        let mut reason = Missing::NoTopdownTree;
        for core in self.plan.machine.core_pmus() {
            let own = self.missing_on(results, core)?;
            // A core type that did not run only divides by zero, which tells the least.
            if own != Missing::NoTopdownTree
                && matches!(reason, Missing::NoTopdownTree | Missing::DivisionByZero)
            {
                reason = own;
            }
        }
        Some(reason)
    }

    fn missing_on(&self, results: &Results<'_>, core: Pmu<'_>) -> Option<Missing> {
        let nodes = self.lists.nodes.iter().filter(|node| node.pmu == core.id());
        let rows = nodes.flat_map(|node| {
            (0..results.location_count()).map(|at| results.metric_at(at, node.metric))
        });
        let rows = rows.filter(|row| row.is_shown());
        // A remainder such as `max(1 - rest, 0)` is 0 even if the rest divides by zero.
        let has_no_whole = rows.clone().any(|row| row.value() == Err(Missing::DivisionByZero));
        first_reason(&mut rows.filter(|row| !(has_no_whole && row.value() == Ok(0.0))))
    }

    /// A core type's part of all types' [work](Self::work) at some locations.
    pub(super) fn work_share(
        &self,
        results: &Results<'_>,
        locations: Range<usize>,
        core: Pmu<'_>,
    ) -> Option<f64> {
        let by_cycles = self.compares_cycles(results);
        let total = |core| {
            let parts = locations.clone().filter_map(|at| self.work(results, at, core, by_cycles));
            parts.reduce(|sum, part| sum + part)
        };
        let all: f64 = self.plan.machine.core_pmus().filter_map(total).sum();
        Some(total(core)? / all).filter(|share| share.is_finite())
    }

    /// Whether there are several core types, and each that has counts has one of cycles.
    pub(super) fn compares_cycles(&self, results: &Results<'_>) -> bool {
        let has_cycles = |core| {
            let mut own = self.counts_on(results, 0, core).peekable();
            own.peek().is_none() || own.any(is_cycles)
        };
        self.plan.machine.is_hybrid() && self.plan.machine.core_pmus().all(has_cycles)
    }

    /// A core type's cycles, or else its largest count, which is of cycles or slots.
    pub(super) fn work(
        &self,
        results: &Results<'_>,
        location: usize,
        core: Pmu<'_>,
        by_cycles: bool,
    ) -> Option<f64> {
        let own = self.counts_on(results, location, core);
        let amount = |row: Row<'_>| {
            let value = row.value().ok().filter(|_| !by_cycles || is_cycles(row))?;
            // perf scales a task's count up as if it had run on this type all the time.
            let is_inflated = row.note_set().has(Note::ScaledAcrossCoreTypes);
            Some(value * row.running().filter(|_| is_inflated).unwrap_or(1.0))
        };
        own.filter_map(amount).reduce(f64::max)
    }

    fn counts_on<'b>(
        &'b self,
        results: &'b Results<'b>,
        location: usize,
        core: Pmu<'b>,
    ) -> impl Iterator<Item = Row<'b>> {
        let is_only_type = !self.plan.machine.is_hybrid();
        let counts = self.plan.event_ids().map(move |id| results.count_at(location, id));
        counts.filter(move |row| match row.pmu() {
            None | Some("cpu") => is_only_type,
            Some(pmu) => pmu == core.name(),
        })
    }
}

fn is_cycles(row: Row<'_>) -> bool {
    EventKind::of(row.name()) == Some(EventKind::Cycles)
}

/// The reason of the first row, unless some row has a value.
fn first_reason(rows: &mut dyn Iterator<Item = Row<'_>>) -> Option<Missing> {
    let mut first = None;
    for row in rows {
        first.get_or_insert(row.value().err()?);
    }
    first.or(Some(Missing::NoTopdownTree))
}
