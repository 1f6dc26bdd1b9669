//! Cortex cores, Neoverse N1 and E1, Fujitsu's, and cores that are in no table.
//!
//! Level 1 takes four general counters, in slots or in cycles. Refilling the pipeline after a wrong
//! prediction counts as `frontend_bound`. Early Neoverse N2 cores overcount `stall_slot_frontend`,
//! and no such correction is made for any Cortex core. The A53's level 1 takes nine events, and so
//! two groups, and its wrong predictions show in `other_fetch_stalls`.

use pmuscope_core::Category;
use pmuscope_expr::{Expr, event, max};

use super::{BACKEND, BAD_SPECULATION, BUSY, Breakdown, FRONTEND, RETIRING, sum};
use crate::model::Unit;

/// The models, the best first.
pub(super) fn models(core: &Unit) -> Vec<Breakdown> {
    vec![
        with_causes(by_slots(), core),
        with_causes(by_cycles(), core),
        cortex_a53(),
        cortex_a9(),
        by_stalls(),
    ]
}

/// The share of level 1 that the model in cycles gives a category.
pub(in crate::topdown) fn share_of_cycles(category: Category) -> Option<Expr> {
    let name = match category {
        Category::Frontend => FRONTEND,
        Category::BadSpeculation => BAD_SPECULATION,
        Category::Backend => BACKEND,
        Category::Retiring => RETIRING,
        Category::Other => return None,
    };
    by_cycles().roots().find(|root| root.name == name).map(|root| root.share.clone())
}

fn cycles() -> Expr {
    event("cpu_cycles")
}

/// The tree from counts of slots. A slot is stalled or used, so the core's width is not needed. Not
/// every core reports it.
fn by_slots() -> Breakdown {
    Breakdown::of(sum(&["stall_slot_frontend", "stall_slot_backend", "op_spec"]))
        .root(FRONTEND, event("stall_slot_frontend"))
        .root(BAD_SPECULATION, event("op_spec") - event("op_retired"))
        .root(BACKEND, event("stall_slot_backend"))
        .root(RETIRING, event("op_retired"))
}

/// The tree from cycles. Those that are not stalled are divided as their instructions are: kept or
/// thrown away.
fn by_cycles() -> Breakdown {
    let busy = || cycles() - event("stall_frontend") - event("stall_backend");
    // Counts from different time slices may have more instructions retired than issued.
    let kept = || event("inst_retired") / max(event("inst_spec"), event("inst_retired"));
    Breakdown::of(cycles())
        .root(FRONTEND, event("stall_frontend"))
        .root(BAD_SPECULATION, busy() * (1 - kept()))
        .root(BACKEND, event("stall_backend"))
        .root(RETIRING, busy() * kept())
}

/// The tree from stall cycles. Without a count of speculative instructions, every cycle that is not
/// stalled is taken to retire.
fn by_stalls() -> Breakdown {
    Breakdown::of(cycles())
        .root(FRONTEND, event("stall_frontend"))
        .root(BACKEND, event("stall_backend"))
        .remaining_root(RETIRING)
}

/// Adds the levels below the first. Their events count cycles in which every slot is stalled, and
/// so fit under either kind of level 1.
fn with_causes(level_1: Breakdown, core: &Unit) -> Breakdown {
    let model = level_1.then_of(cycles());
    if core.has_event("stall_backend_ld") {
        in_order_back_end(in_order_front_end(model))
    } else if core.has_event("stall_backend_membound") {
        architectural_causes(model)
    } else {
        model
            .child(FRONTEND, "flush_stalls", event("stall_frontend_flush"))
            .remainder(FRONTEND, "supply_stalls", event("stall_frontend_flush"))
            .child(BACKEND, "beyond_l2_bound", event("stall_backend_mem"))
            .remainder(BACKEND, "core_or_cache_bound", event("stall_backend_mem"))
    }
}

/// Adds the front end's causes on a Cortex-A55 or A510.
fn in_order_front_end(model: Breakdown) -> Breakdown {
    let misses = sum(&["stall_frontend_cache", "stall_frontend_tlb"]);
    model
        .child(FRONTEND, "icache_misses", event("stall_frontend_cache"))
        .child(FRONTEND, "itlb_misses", event("stall_frontend_tlb"))
        .remainder(FRONTEND, "other_fetch_stalls", misses)
}

fn in_order_back_end(model: Breakdown) -> Breakdown {
    let memory = || sum(&["stall_backend_ld", "stall_backend_st"]);
    let model = model
        .child(BACKEND, "memory_bound", memory())
        .remainder(BACKEND, "core_bound", memory())
        .child("memory_bound", "load_bound", event("stall_backend_ld"))
        .child("memory_bound", "store_bound", event("stall_backend_st"))
        .child("load_bound", "dcache_misses", event("stall_backend_ld_cache"))
        .child("load_bound", "dtlb_load", event("stall_backend_ld_tlb"))
        .child("store_bound", "store_buffer_full", event("stall_backend_st_stb"))
        .child("store_bound", "dtlb_store", event("stall_backend_st_tlb"));
    let model = interlocks(model, "stall_backend_ilock_agu", "stall_backend_ilock_fpu");
    interlocks(model, "stall_backend_ilock_addr", "stall_backend_ilock_vpu")
}

fn interlocks(model: Breakdown, address: &str, floating_point: &str) -> Breakdown {
    let others = event("stall_backend_ilock") - event(address) - event(floating_point);
    model
        .children("core_bound", &[("address_stalls", address), ("fp_stalls", floating_point)])
        .child("core_bound", "other_dependency_stalls", others)
}

/// The causes that later versions of the architecture define.
fn architectural_causes(model: Breakdown) -> Breakdown {
    let model = model
        .child(FRONTEND, "fetch_misses", event("stall_frontend_membound"))
        .remainder(FRONTEND, "other_fetch_stalls", event("stall_frontend_membound"))
        .child(BACKEND, "memory_bound", event("stall_backend_membound"))
        .remainder(BACKEND, "core_bound", event("stall_backend_membound"))
        .child(BACKEND, BUSY, event("stall_backend_busy"))
        .child("fetch_misses", "code_l2_hit", event("stall_frontend_l1i"))
        .child("fetch_misses", "code_l2_miss", event("stall_frontend_mem"))
        .child("fetch_misses", "itlb_misses", event("stall_frontend_tlb"))
        .child("other_fetch_stalls", "flush_stalls", event("stall_frontend_flush"))
        .child("other_fetch_stalls", "prediction_stalls", event("stall_frontend_flow"))
        .child("memory_bound", "l2_bound", event("stall_backend_l1d"))
        .child("memory_bound", "beyond_l2_bound", event("stall_backend_mem"))
        .child("memory_bound", "dtlb_stalls", event("stall_backend_tlb"))
        .child("memory_bound", "store_bound", event("stall_backend_st"))
        .child("core_bound", "register", event("stall_backend_rename"));
    interlocks(model, "stall_backend_ilock_addr", "stall_backend_ilock_vpu")
}

/// The tree of the Cortex-A53 and the A32 to A35, which have events for causes and none for totals.
fn cortex_a53() -> Breakdown {
    let other_fetch = ["other_iq_dep_stall", "decode_dep_stall"];
    let memory = || sum(&["ld_dep_stall", "st_dep_stall"]);
    let core = || sum(&["agu_dep_stall", "simd_dep_stall", "other_interlock_stall"]);
    Breakdown::of(cycles())
        .root(FRONTEND, sum(&["ic_dep_stall", "iutlb_dep_stall"]) + sum(&other_fetch))
        .root(BACKEND, memory() + core())
        .remaining_root(RETIRING)
        .child(FRONTEND, "icache_misses", event("ic_dep_stall"))
        .child(FRONTEND, "itlb_misses", event("iutlb_dep_stall"))
        .child(FRONTEND, "other_fetch_stalls", sum(&other_fetch))
        .child(BACKEND, "memory_bound", memory())
        .child(BACKEND, "core_bound", core())
        .child("memory_bound", "load_bound", event("ld_dep_stall"))
        .child("memory_bound", "store_bound", event("st_dep_stall"))
        .child("core_bound", "address_stalls", event("agu_dep_stall"))
        .child("core_bound", "fp_stalls", event("simd_dep_stall"))
        .child("core_bound", "other_dependency_stalls", event("other_interlock_stall"))
}

/// The tree of the Cortex-A9, which counts the cycles in which it issues nothing.
fn cortex_a9() -> Breakdown {
    let data_tlb = || sum(&["dutlb_dep_stall", "dtlb_dep_stall"]);
    let memory = || sum(&["dc_dep_stall", "write_stall"]) + data_tlb();
    Breakdown::of(event("cycles"))
        .root(FRONTEND, event("issue_empty"))
        .root(BACKEND, event("issue_none") - event("issue_empty"))
        .remaining_root(RETIRING)
        .child(FRONTEND, "icache_misses", event("ic_dep_stall"))
        .child(FRONTEND, "itlb_misses", sum(&["iutlb_dep_stall", "itlb_dep_stall"]))
        .child(BACKEND, "memory_bound", memory())
        .remainder(BACKEND, "core_bound", memory())
        .child("memory_bound", "dcache_misses", event("dc_dep_stall"))
        .child("memory_bound", "store_bound", event("write_stall"))
        .child("memory_bound", "dtlb_stalls", data_tlb())
        .child("core_bound", "fence_stalls", event("dmb_stall"))
}
