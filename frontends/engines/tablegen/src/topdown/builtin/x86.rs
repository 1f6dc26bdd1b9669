//! Intel's and AMD's cores.
//!
//! Zen 3's masks for dispatched operations are those that libpfm4 gives as matching the retired
//! count. On Zen 1 to 3 the back end is the remainder, so it also takes the slots of a partly
//! supplied cycle, and those that the core's other thread used.

use pmuscope_expr::{Expr, event, max};

use super::{BACKEND, BAD_SPECULATION, Breakdown, FRONTEND, RETIRING, sum};

const ATOM_FETCH_LATENCY: &[(&str, &str)] = &[
    ("icache_misses", "topdown_fe_bound.icache"),
    ("itlb_misses", "topdown_fe_bound.itlb_miss"),
    ("itlb_misses", "topdown_fe_bound.itlb"),
    ("branch_detect", "topdown_fe_bound.branch_detect"),
    ("branch_resteer", "topdown_fe_bound.branch_resteer"),
];

const ATOM_FETCH_BANDWIDTH: &[(&str, &str)] = &[
    ("cisc", "topdown_fe_bound.cisc"),
    ("decode", "topdown_fe_bound.decode"),
    ("predecode", "topdown_fe_bound.predecode"),
    ("other_fb", "topdown_fe_bound.other"),
];

const ATOM_SPECULATION: &[(&str, &str)] = &[
    ("branch_mispredicts", "topdown_bad_speculation.mispredict"),
    ("machine_clears", "topdown_bad_speculation.machine_clears"),
];

const ATOM_BACK_END: &[(&str, &str)] = &[
    ("mem_scheduler", "topdown_be_bound.mem_scheduler"),
    ("non_mem_scheduler", "topdown_be_bound.non_mem_scheduler"),
    ("register", "topdown_be_bound.register"),
    ("reorder_buffer", "topdown_be_bound.reorder_buffer"),
    ("serialization", "topdown_be_bound.serialization"),
    ("allocation_restriction", "topdown_be_bound.alloc_restrictions"),
];

const MEMORY_STALLS: &[(&str, &str)] = &[
    ("l1_bound", "memory_stalls.l1"),
    ("l2_bound", "memory_stalls.l2"),
    ("l3_bound", "memory_stalls.l3"),
    ("dram_bound", "memory_stalls.mem"),
    ("store_bound", "exe_activity.bound_on_stores"),
];

/// The models for Intel's cores that have top-down events but no metrics, the newest first.
pub(super) fn intel() -> Vec<Breakdown> {
    vec![
        big_core(),
        atom("all_p"),
        atom("all"),
        goldmont(),
        silvermont("cpu_clk_unhalted.core"),
        silvermont("cpu_clk_unhalted.thread"),
    ]
}

/// The tree of Panther Lake. General counters have these events, so they need no `slots` group.
fn big_core() -> Breakdown {
    Breakdown::of(event("topdown.slots_p"))
        .root(FRONTEND, event("idq_bubbles.core"))
        .root(BACKEND, event("topdown.backend_bound_slots"))
        .root(RETIRING, event("uops_retired.slots"))
        .remaining_root(BAD_SPECULATION)
        .child(BAD_SPECULATION, "branch_mispredicts", event("topdown.br_mispredict_slots"))
        .remainder(BAD_SPECULATION, "machine_clears", event("topdown.br_mispredict_slots"))
        .child(BACKEND, "memory_bound", event("topdown.memory_bound_slots"))
        .remainder(BACKEND, "core_bound", event("topdown.memory_bound_slots"))
        .remainder(RETIRING, "light_operations", event("uops_retired.heavy"))
        .child(RETIRING, "heavy_operations", event("uops_retired.heavy"))
        .then_of(event("cpu_clk_unhalted.thread"))
        .child(FRONTEND, "fetch_latency", event("idq_bubbles.fetch_latency"))
        .remainder(FRONTEND, "fetch_bandwidth", event("idq_bubbles.fetch_latency"))
        .children("memory_bound", MEMORY_STALLS)
}

/// The tree of Tremont and later. Each slot is in one of four counts, so the core's width is not
/// needed.
fn atom(total: &str) -> Breakdown {
    let [frontend, speculation, backend, retiring] =
        ["fe_bound", "bad_speculation", "be_bound", "retiring"]
            .map(|it| format!("topdown_{it}.{total}"));
    let model = Breakdown::of(sum(&[&frontend, &speculation, &backend, &retiring]))
        .root(FRONTEND, event(&frontend))
        .root(BAD_SPECULATION, event(&speculation))
        .root(BACKEND, event(&backend))
        .root(RETIRING, event(&retiring))
        .children(BAD_SPECULATION, ATOM_SPECULATION)
        .children(BACKEND, ATOM_BACK_END);
    atom_front_end(model)
}

fn atom_front_end(model: Breakdown) -> Breakdown {
    // Tremont has the parts but not their totals.
    let bandwidth = || sum(&ATOM_FETCH_BANDWIDTH.iter().map(|it| it.1).collect::<Vec<_>>());
    model
        .child(FRONTEND, "fetch_latency", event("topdown_fe_bound.frontend_latency"))
        .remainder(FRONTEND, "fetch_latency", bandwidth())
        .child(FRONTEND, "fetch_bandwidth", event("topdown_fe_bound.frontend_bandwidth"))
        .child(FRONTEND, "fetch_bandwidth", bandwidth())
        .children("fetch_latency", ATOM_FETCH_LATENCY)
        .children("fetch_bandwidth", ATOM_FETCH_BANDWIDTH)
}

/// The tree of Goldmont, which is three slots wide. With the back end as the remainder, level 1
/// fits the four counters.
fn goldmont() -> Breakdown {
    let discarded = event("uops_issued.any") - event("uops_retired.any");
    Breakdown::of(3 * event("cpu_clk_unhalted.core"))
        .root(FRONTEND, event("uops_not_delivered.any"))
        .root(BAD_SPECULATION, discarded + event("issue_slots_not_consumed.recovery"))
        .root(RETIRING, event("uops_retired.any"))
        .remaining_root(BACKEND)
}

/// The tree of Silvermont and Knights Landing, which are two slots wide. Stalls are counted in
/// whole cycles.
fn silvermont(cycles: &str) -> Breakdown {
    Breakdown::of(2 * event(cycles))
        .root(RETIRING, event("uops_retired.all"))
        .then_of(event(cycles))
        .root(FRONTEND, event("no_alloc_cycles.not_delivered"))
        .root(BAD_SPECULATION, event("no_alloc_cycles.mispredicts"))
        .remaining_root(BACKEND)
}

const ZEN_WIDTH: i32 = 6;

/// What dispatch can run out of, in the spellings of each generation.
const ZEN_SHORTAGES: &[(&str, &str)] = &[
    ("load_queue_full", "de_dis_dispatch_token_stalls1.load_queue_rsrc_stall"),
    ("load_queue_full", "de_dis_dispatch_token_stalls1.load_queue_token_stall"),
    ("store_buffer_full", "de_dis_dispatch_token_stalls1.store_queue_rsrc_stall"),
    ("store_buffer_full", "de_dis_dispatch_token_stalls1.store_queue_token_stall"),
    ("reorder_buffer", "de_dis_dispatch_token_stalls2.retire_token_stall"),
    ("reorder_buffer", "de_dis_dispatch_token_stalls0.retire_token_stall"),
    ("register", "de_dis_dispatch_token_stalls1.int_phy_reg_file_rsrc_stall"),
    ("register", "de_dis_dispatch_token_stalls1.int_phy_reg_file_token_stall"),
    ("fp_registers_full", "de_dis_dispatch_token_stalls1.fp_reg_file_rsrc_stall"),
    ("fp_scheduler_full", "de_dis_dispatch_token_stalls1.fp_sch_rsrc_stall"),
];

/// The models for Zen 1 to 3, the newest first. They divide the dispatch stage's slots, as AMD does
/// for Zen 4.
pub(super) fn amd() -> Vec<Breakdown> {
    // Integer and floating-point operations. The table's masks lack bit 7, and so count operations
    // as IBS does; with it they count them as `ex_ret_ops` does.
    let zen_3_dispatched = sum(&["cpu/event=0xab,umask=0x88/", "cpu/event=0xab,umask=0x84/"]);
    vec![
        zen("de_dis_uop_queue_empty_di0", zen_3_dispatched, "ex_ret_ops"),
        zen("de_dis_uop_queue_empty_di0", event("uops_dispatched"), "ex_ret_cops"),
        zen("ic_fetch_stall.ic_stall_dq_empty", event("uops_dispatched"), "ex_ret_cops"),
    ]
}

/// The tree of a Zen core. The back end is the remainder: its stalls have a dozen events, which
/// overlap, and no total.
fn zen(starved_cycles: &str, dispatched: Expr, retired: &str) -> Breakdown {
    let cycles = || event("ls_not_halted_cyc");
    Breakdown::of(ZEN_WIDTH * cycles())
        // Operations may be fused between the two counts.
        .root(BAD_SPECULATION, max(dispatched - event(retired), 0))
        .root(RETIRING, event(retired))
        .then_of(cycles())
        .root(FRONTEND, event(starved_cycles))
        .remaining_root(BACKEND)
        .children(BACKEND, ZEN_SHORTAGES)
}
