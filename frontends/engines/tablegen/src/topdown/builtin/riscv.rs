//! RISC-V cores, each of which has its vendor's own stall events.
//!
//! The trees are in cycles, and `retiring` is the rest. None has `bad_speculation`, because these
//! cores count wrong predictions but not the cycles that they cost.

use pmuscope_expr::{Expr, event, max};

use super::{BACKEND, Breakdown, FRONTEND, RETIRING, sum};
use crate::model::Unit;

/// Pairs of a node and the event that counts its cycles.
type Causes = &'static [(&'static str, &'static str)];

const SIFIVE_FRONT_END: Causes =
    &[("icache_busy", "icache_blocked"), ("itlb_misses", "itlb_miss_stall")];

const SIFIVE_BACK_END: Causes = &[
    ("dcache_busy", "dcache_blocked"),
    ("dtlb_stalls", "dtlb_miss_stall"),
    ("long_latency_stalls", "longlatency_interlock"),
    ("address_stalls", "addressgen_interlock"),
    ("multiply_divide_stalls", "integer_mul_div_interlock"),
    ("fp_stalls", "fp_interlock"),
    ("csr_stalls", "csr_interlock"),
];

const ANDES_FRONT_END: Causes =
    &[("icache_misses", "cycle_wait_icache_fill"), ("itlb_misses", "cycle_wait_itlb_fill")];

const ANDES_BACK_END: Causes =
    &[("dcache_misses", "cycle_wait_dcache_fill"), ("dtlb_stalls", "pipe_stall_cycle_dtlb_miss")];

pub(super) fn models(core: &Unit) -> Vec<Breakdown> {
    let others = [
        andes(),
        t_head(),
        // StarFive's Dubhe, and OpenHW's CVA6.
        by_stalls(event("ibuf_noval_id_rdy"), event("ibuf_val_id_nordy")),
        by_stalls(event("instruction_fetch_empty"), event("pipeline_stall")),
    ];
    sifive(core).into_iter().chain(others).collect()
}

fn by_stalls(frontend: Expr, backend: Expr) -> Breakdown {
    Breakdown::of(event("cycles"))
        .root(FRONTEND, frontend)
        .root(BACKEND, backend)
        .remaining_root(RETIRING)
}

fn sifive(core: &Unit) -> Option<Breakdown> {
    let model = by_stalls(any_of(core, SIFIVE_FRONT_END)?, any_of(core, SIFIVE_BACK_END)?);
    // An only child would repeat its parent.
    let front_end = if core.has_event("itlb_miss_stall") { SIFIVE_FRONT_END } else { &[] };
    Some(model.children(FRONTEND, front_end).children(BACKEND, SIFIVE_BACK_END))
}

/// One event for the cycles with any of the causes that the core has.
///
/// This vendor's events of one class are bits of a mask. So level 1 fits two counters, and a cycle with
/// two causes counts once.
fn any_of(core: &Unit, causes: Causes) -> Option<Expr> {
    let known: Vec<_> = causes.iter().filter(|(_, name)| core.has_event(name)).collect();
    if let [(_, only)] = known[..] {
        return Some(event(only));
    }
    let terms =
        known.iter().filter_map(|(_, name)| core.events.get(*name)).flat_map(|it| &it.terms);
    let codes = terms.filter(|(term, _)| term == "event").map(|&(_, code)| code);
    Some(event(&format!("cpu/event={:#x}/", codes.reduce(|mask, code| mask | code)?)))
}

fn andes() -> Breakdown {
    let total = |causes: Causes| sum(&causes.iter().map(|it| it.1).collect::<Vec<_>>());
    by_stalls(total(ANDES_FRONT_END), total(ANDES_BACK_END))
        .children(FRONTEND, ANDES_FRONT_END)
        .children(BACKEND, ANDES_BACK_END)
}

/// The tree of the C910, on which a stall at either end spreads to the other, and both events count
/// it. The cycles that must have been counted twice are set apart, since nothing tells which end
/// caused them.
fn t_head() -> Breakdown {
    const WIDEST: i32 = 3;
    let [fetch, decode] = ["ifu_stalled_cycle", "idu_stalled_cycle"].map(event);
    let fewest_busy = event("instructions") / WIDEST;
    let twice = max(fetch.clone() + decode.clone() + fewest_busy - event("cycles"), 0);
    Breakdown::of(event("cycles"))
        .root(FRONTEND, fetch - twice.clone())
        .root(BACKEND, decode - twice.clone())
        .root("unattributed_stalls", twice)
        .remaining_root(RETIRING)
        .child(BACKEND, "fence_stalls", event("sync_stall"))
}
