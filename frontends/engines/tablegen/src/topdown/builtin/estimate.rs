//! Arm cores that count no stalls, such as the Cortex-A72.
//!
//! The share that retires is measured. The rest is divided by what the misses that were counted
//! typically cost, and no estimate may take more than is left.
//!
//! The costs were not measured. Misses that overlap with work, as prefetched ones do, make the
//! memory's share too high.

use pmuscope_expr::{Expr, event, max, min};

use super::{BACKEND, BAD_SPECULATION, Breakdown, FRONTEND, RETIRING};
use crate::model::Unit;

const MEMORY: &str = "estimated_memory_bound";

/// Typical costs in cycles, in round figures. A chip's own may be half or twice as much.
const L2_HIT: i32 = 20;
const L2_MISS: i32 = 150;
const TLB_REFILL: i32 = 10;

/// The instructions that a core can finish in a cycle, and the cycles that a wrong prediction costs.
fn pipeline(design: &str) -> Option<(i32, i32)> {
    match design {
        "cortex-a15" | "cortex-a57-a72" => Some((3, 15)),
        "cortex-a8" | "cortex-a17" | "cortex-a73" => Some((2, 12)),
        "cortex-a5" | "cortex-a7" => Some((2, 8)),
        _ => None,
    }
}

pub(super) fn model(design: &str, core: &Unit) -> Option<Breakdown> {
    let (width, penalty) = pipeline(design)?;
    let cycles = || event("cycles");
    let mut discarded = penalty * event("br_mis_pred");
    if core.has_event("inst_spec") {
        // A branch that waits for a load is found out late, and much more is thrown away.
        discarded = max(discarded, (event("inst_spec") - event("inst_retired")) / width);
    }
    let starved = L2_HIT * event("l1i_cache_refill");
    let left_by =
        |nodes: &[&str]| nodes.iter().fold(Expr::from(1), |rest, node| rest - event(node));
    let level_1 = Breakdown::of(cycles())
        .root(RETIRING, event("inst_retired") / width)
        .with(BAD_SPECULATION, None, min(discarded / cycles(), left_by(&[RETIRING])))
        .with(FRONTEND, None, min(starved / cycles(), left_by(&[RETIRING, BAD_SPECULATION])))
        .with(BACKEND, None, left_by(&[RETIRING, BAD_SPECULATION, FRONTEND]));
    Some(with_memory(level_1))
}

/// Divides the back end. Misses overlap, so each kind gets its part of what they can have cost in all.
fn with_memory(model: Breakdown) -> Breakdown {
    let costs = [
        ("l2_bound", L2_HIT * event("l1d_cache_refill")),
        ("beyond_l2_bound", L2_MISS * event("l2d_cache_refill")),
        ("dtlb_stalls", TLB_REFILL * event("l1d_tlb_refill")),
    ];
    let total = costs[0].1.clone() + costs[1].1.clone() + costs[2].1.clone();
    let model = model
        .with(MEMORY, Some(BACKEND), min(total.clone() / event("cycles"), event(BACKEND)))
        .with("estimated_core_bound", Some(BACKEND), event(BACKEND) - event(MEMORY));
    costs.into_iter().fold(model, |model, (name, cost)| {
        model.with(name, Some(MEMORY), event(MEMORY) * cost / max(total.clone(), 1))
    })
}
