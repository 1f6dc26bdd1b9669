//! The trees that the vendors' metrics make.

use super::Share::{OfParent, OfWhole};
use super::{Branch, Share};
use crate::data::{self, without_prefix};
use crate::model::{Metric, Unit};

const LEVEL_1_GROUPS: [&str; 2] = ["TopdownL1", "PipelineL1"];

/// The nodes that overlap their siblings. They estimate a latency that is partly hidden behind what
/// those count.
const OVERLAPPING: [&str; 3] = ["tma_l2_hit_latency", "tma_l3_hit_latency", "tma_store_latency"];

/// The branches of Intel's and AMD's trees, in which a node is in the group `PARENT_group`.
pub(super) fn by_groups(core: &Unit) -> Vec<Branch> {
    let mut branches: Vec<_> = core
        .metrics
        .iter()
        .filter_map(|(name, metric)| grouped_branch(core, name, metric))
        .collect();
    branches.sort_by_cached_key(rank);
    branches
}

fn grouped_branch(core: &Unit, name: &str, metric: &Metric) -> Option<Branch> {
    let is_root = metric.groups.iter().any(|group| LEVEL_1_GROUPS.contains(&group.as_str()));
    // These summarise the tree, and some releases put them in its groups.
    let is_summary = ["tma_info_", "tma_bottleneck_"].iter().any(|it| name.starts_with(it));
    let parent = if is_root { None } else { Some(parent(core, metric)?) };
    let overlaps = OVERLAPPING.contains(&name);
    (!is_summary).then(|| Branch { name: name.to_owned(), parent, share: Share::OfWhole, overlaps })
}

/// The first parent that the metric's groups name and the core has.
fn parent(core: &Unit, metric: &Metric) -> Option<String> {
    let named = metric.groups.iter().filter_map(|group| group.strip_suffix("_group"));
    // Sandy Bridge has a child of `tma_l1_bound`, but not the node itself.
    let adoptive = named.clone().filter(|&name| name == "tma_l1_bound").map(|_| "tma_memory_bound");
    named.chain(adoptive).map(str::to_ascii_lowercase).find(|name| core.metrics.contains_key(name))
}

/// The place among its siblings. Those that are not listed come last.
fn rank(branch: &Branch) -> usize {
    let mut families = data::entries(include_str!("../../data/topdown/order.txt"));
    let parent = branch.parent.as_deref().map(without_prefix);
    let siblings = families.find(|&(name, _)| Some(name) == parent).map_or("", |(_, list)| list);
    let name = without_prefix(&branch.name);
    siblings.split_whitespace().position(|sibling| sibling == name).unwrap_or(usize::MAX)
}

/// A parent, what its children are shares of, and the children.
type Siblings = (&'static str, Share, &'static [&'static str]);

const ARM_ROOTS: [&str; 6] = [
    "frontend_bound",
    "bad_speculation",
    "slots_lost_misspeculation_fraction",
    "backend_bound",
    "retiring",
    "retired_fraction",
];

/// Neoverse N3 and V3, NVIDIA's T410, and what the C1 cores have in common with them.
const NEOVERSE: &[Siblings] = &[
    ("frontend_bound", OfParent, &["frontend_mem_bound", "frontend_core_bound"]),
    ("frontend_mem_bound", OfParent, &["frontend_mem_cache_bound", "frontend_mem_tlb_bound"]),
    ("frontend_mem_cache_bound", OfParent, &["frontend_cache_l1i_bound"]),
    ("frontend_mem_cache_bound", OfParent, &["frontend_cache_l2i_bound"]),
    ("frontend_core_bound", OfParent, &["frontend_core_flush_bound", "frontend_core_flow_bound"]),
    ("backend_bound", OfParent, &["backend_mem_bound", "backend_core_bound", "backend_busy_bound"]),
    ("backend_mem_bound", OfParent, &["backend_mem_cache_bound", "backend_mem_tlb_bound"]),
    ("backend_mem_bound", OfParent, &["backend_mem_store_bound"]),
    ("backend_mem_cache_bound", OfParent, &["backend_cache_l1d_bound", "backend_cache_l2d_bound"]),
    ("backend_core_bound", OfParent, &["backend_core_rename_bound"]),
];

const AMPERE: &[Siblings] = &[
    ("frontend_bound", OfWhole, &["frontend_latency", "frontend_bandwidth"]),
    ("frontend_latency", OfWhole, &["i_cache_miss_rate", "i_tlb_miss_rate", "stall_recovery_rate"]),
    ("slots_lost_misspeculation_fraction", OfWhole, &["branch_mispredict", "other_miss_pred"]),
    ("backend_bound", OfWhole, &["backend_memory", "backend_core"]),
    ("backend_memory", OfWhole, &["d_cache_miss_rate", "d_tlb_miss_rate"]),
    ("d_cache_miss_rate", OfWhole, &["d_cache_l2_miss_rate"]),
    ("backend_core", OfWhole, &["stall_ixu_sched_rate", "stall_fsu_sched_rate"]),
    ("backend_core", OfWhole, &["stall_rob_id_rate", "stall_lob_id_rate", "stall_sob_id_rate"]),
];

const HISILICON: &[Siblings] = &[
    ("frontend_bound", OfWhole, &["fetch_latency_bound", "fetch_bandwidth_bound"]),
    ("fetch_latency_bound", OfWhole, &["idle_by_icache_miss", "idle_by_itlb_miss"]),
    ("fetch_latency_bound", OfWhole, &["bp_misp_flush", "ooo_flush", "sp_flush"]),
    ("bad_speculation", OfWhole, &["branch_mispredicts", "machine_clears"]),
    ("branch_mispredicts", OfParent, &["indirect_branch", "push_branch", "pop_branch"]),
    ("branch_mispredicts", OfParent, &["other_branch"]),
    ("machine_clears", OfParent, &["nuke_flush", "other_flush"]),
    ("backend_bound", OfWhole, &["memory_bound", "core_bound"]),
    ("memory_bound", OfWhole, &["l1_bound", "l2_bound", "mem_bound", "store_bound"]),
    ("core_bound", OfWhole, &["divider", "fsu_stall", "exe_ports_util"]),
    ("core_bound", OfWhole, &HISILICON_DISPATCH_STALLS),
];

/// The stalls that are counted at dispatch, while their siblings add up to the parent at execution.
const HISILICON_DISPATCH_STALLS: [&str; 5] =
    ["sync_stall", "rob_stall", "ptag_stall", "saveopq_stall", "pc_buffer_stall"];

/// The branches of every Arm vendor, whose groups do not name a node's parent.
///
/// The parents follow from what the formulas compute. Utilisations are no part of a breakdown, and
/// are left out. Below level 1 the vendors' names differ, so a core's metrics choose its own.
pub(super) fn of_arm() -> Vec<Branch> {
    let roots = ARM_ROOTS.iter().map(|name| arm_branch(name, None, OfWhole));
    let families = [NEOVERSE, AMPERE, HISILICON].into_iter().flatten();
    let children = families.flat_map(|&(parent, share, children)| {
        children.iter().map(move |name| arm_branch(name, Some(parent), share))
    });
    roots.chain(children).collect()
}

fn arm_branch(name: &str, parent: Option<&str>, share: Share) -> Branch {
    // The issue queues fill up whether it is memory or the core that holds their operations back.
    let overlaps = name == "backend_busy_bound" || HISILICON_DISPATCH_STALLS.contains(&name);
    Branch { name: name.to_owned(), parent: parent.map(str::to_owned), share, overlaps }
}
