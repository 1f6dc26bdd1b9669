//! What the events that level 1 rests on count, told by their names so that imported counts have it too.

/// The kinds of event whose counts can be checked against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventKind {
    /// The cycles in which the counted thread ran.
    Cycles,
    /// The cycles in which any thread of its core ran.
    CoreCycles,
    /// The issue slots of the counted thread's cycles.
    Slots,
    /// All instructions or operations that are issued or retired.
    Operations,
    /// All stalls of the front end, the back end or both.
    Stalls,
}

/// The events of each kind. Intel's `topdown-*` are rounded to 1/255 of the slots, and so can be 0.
const NAMES: [(EventKind, &str); 5] = [
    (
        EventKind::Cycles,
        "cycles cpu-cycles cpu_cycles ls_not_halted_cyc cpu_clk_unhalted.thread \
         cpu_clk_unhalted.thread_p cpu_clk_unhalted.core cpu_clk_unhalted.core_p",
    ),
    (EventKind::CoreCycles, "cpu_clk_unhalted.thread_any"),
    (EventKind::Slots, "slots topdown.slots topdown.slots_p"),
    (
        EventKind::Operations,
        "instructions inst_retired inst_spec op_retired op_spec inst_retired.any \
         inst_retired.any_p uops_issued.any uops_retired.retire_slots uops_retired.slots \
         uops_retired.all uops_retired.any topdown_retiring.all topdown_retiring.all_p \
         ex_ret_instr ex_ret_ops ex_ret_cops uops_dispatched de_src_op_disp.all",
    ),
    (
        EventKind::Stalls,
        "stalled-cycles-frontend stalled-cycles-backend stall_frontend stall_backend stall_slot \
         stall_slot_frontend stall_slot_backend idq_uops_not_delivered.core idq_bubbles.core \
         topdown.backend_bound_slots topdown_fe_bound.all topdown_fe_bound.all_p \
         topdown_be_bound.all topdown_be_bound.all_p de_dis_uop_queue_empty_di0 \
         de_no_dispatch_per_slot.no_ops_from_frontend de_no_dispatch_per_slot.backend_stalls",
    ),
];

impl EventKind {
    /// The kind of the event that a row names. One with a term such as `cmask` has none.
    pub(crate) fn of(name: &str) -> Option<Self> {
        let (event, _) = event_and_modifiers(name);
        let has_event = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(event));
        NAMES.iter().find(|(_, names)| has_event(names)).map(|&(kind, _)| kind)
    }
}

/// Takes apart `event:u`, `pmu/event/u` and older perf's `pmu/event:u/`.
pub(crate) fn event_and_modifiers(name: &str) -> (&str, &str) {
    let rest = name.split_once('/').map_or(name, |(_, rest)| rest);
    let (event, modifiers) = rest.split_once([':', '/']).unwrap_or((rest, ""));
    (event, modifiers.trim_matches([':', '/']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_event_has_its_kind() {
        for name in ["cycles:u", "cpu_core/cycles/u", "cpu_core/cycles:u/", "cpu/cycles/:u"] {
            assert_eq!(event_and_modifiers(name), ("cycles", "u"));
        }
        assert_eq!(EventKind::of("cpu_core/UOPS_ISSUED.ANY/"), Some(EventKind::Operations));
        assert_eq!(EventKind::of("cpu/UOPS_ISSUED.ANY,cmask=6/"), None);
    }
}
