//! Finding dead counters: those that open, run and never count.
//!
//! KVM does that to an event that its filter denies, and QEMU to one that it does not emulate.
//! Only the counts can tell, and only for events that every running program causes.

use super::Aggregation;
use super::count::Count;
use crate::catalog::{EventKind, event_and_modifiers};
use crate::plan::EventId;
use crate::{Flag, Note, Plan};

/// The cycles within which any running core completes an instruction.
const CYCLES_FOR_AN_OPERATION: f64 = 1e5;

/// The cycles within which any core stalls: a small loop may not, but an interrupt flushes the pipeline.
const CYCLES_FOR_A_STALL: f64 = 1e7;

/// Marks each of a location's counts that is 0 although the cycles beside it rule that out.
pub(super) fn mark(plan: &Plan<'_>, aggregation: Aggregation, counts: &mut [Count]) {
    let kind = |id| EventKind::of(plan.name_of(id));
    let is_clock = |id| match kind(id) {
        Some(EventKind::Cycles | EventKind::Slots) => true,
        // One thread may sleep while its core runs.
        Some(EventKind::CoreCycles) => aggregation != Aggregation::Cpu,
        _ => false,
    };
    for id in plan.event_ids() {
        let own = counts[id.index()].estimate;
        if own.value() != Ok(0.0) || own.notes.has(Note::Idle) || own.notes.has(Note::Sampled) {
            continue;
        }
        let shows = |least: f64, clock: EventId| {
            counts[clock.index()].estimate.value().is_ok_and(|it| it * own.running >= least)
                && watch_the_same(plan, id, clock)
                && is_clock(clock)
        };
        let has_run = |least| plan.event_ids().any(|clock| shows(least, clock));
        let is_dead = match kind(id) {
            Some(EventKind::Operations) => has_run(CYCLES_FOR_AN_OPERATION),
            Some(EventKind::Stalls) => has_run(CYCLES_FOR_A_STALL),
            _ => false,
        };
        counts[id.index()].estimate.notes = own.notes.with(Note::DeadCounter, is_dead);
    }
}

/// Whether two events are counted on one PMU, for the same tasks and in the same modes.
fn watch_the_same(plan: &Plan<'_>, a: EventId, b: EventId) -> bool {
    let subject = |id| {
        let heading = plan.event(id).heading;
        let (_, modifiers) = event_and_modifiers(plan.text(heading.name));
        // An imported count has only its name to tell, and a group's modifiers are in no name.
        let named = ['u', 'k', 'h', 'G', 'H', 'I'].map(|letter| modifiers.contains(letter));
        let flags = [Flag::ExcludeUser, Flag::ExcludeKernel, Flag::ExcludeHost];
        let opened = plan.counters_of(id).first();
        let opened = opened.map(|it| (it.cpus, flags.map(|flag| it.attr.has(flag))));
        (plan.text(heading.cgroup), named, opened)
    };
    // An import that names no CPU knows the PMU of `cycles`, and not that of a vendor's event.
    let [own, other] = [a, b].map(|id| plan.text(plan.event(id).heading.pmu));
    (own == other || own.is_empty() && other == "cpu") && subject(a) == subject(b)
}
