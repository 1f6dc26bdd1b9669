//! The events that count each kind of miss, on each architecture.

use super::{Miss, Sum};
use crate::model::Unit;

/// The ways to count a miss on x86, the best first: Intel's and then AMD's.
pub(super) fn x86_sums(miss: Miss) -> &'static [Sum] {
    match miss {
        Miss::Branch => &[
            &["br_misp_retired.all_branches"],
            &["br_inst_retired.mispred"],
            &["br_misp_exec.any"],
            &["ex_ret_brn_misp"],
        ],
        // Most Atoms count only the loads that miss, and so have none of these.
        Miss::L1Data => &[
            // Where there is an L0, `l1d.replacement` counts the fills of both levels.
            &["l1d.l1_replacement"],
            &["l1d.replacement"],
            &["l1d.repl"],
            &["l1d_cache.repl"],
            &["ls_any_fills_from_sys.all"],
            &["l1_data_cache_fills_all"],
            &["ls_mab_alloc.loads", "ls_mab_alloc.stores", "ls_mab_alloc.dc_prefetcher"],
        ],
        Miss::L1Code => &[
            &["icache.misses"],
            &["l1i.misses"],
            // What L1 lacks, it asks of L2.
            &["l2_rqsts.all_code_rd"],
            &["ic_cache_fill_l2", "ic_cache_fill_sys"],
        ],
        Miss::L2 => X86_L2,
        Miss::LastLevel => &[
            &["longest_lat_cache.miss"],
            // Only the L3's own PMU sees all of its misses.
            &["l3_lookup_state.l3_miss"],
            &["l3_misses"],
        ],
        Miss::DataWalk => X86_DATA_WALKS,
        Miss::CodeWalk => X86_CODE_WALKS,
        Miss::FirstCodeTlb => &[&["itlb.miss"], &["itlb.misses"]],
        Miss::AnyWalk | Miss::FirstDataTlb => &[],
    }
}

/// The ways to count a miss of L2. AMD counts the misses of demands and of prefetches apart.
const X86_L2: &[Sum] = &[
    &["l2_lines_in.all"],
    &["l2_lines_in.any"],
    &["l2_lines_in.self.any"],
    &["l2_request.miss"],
    &["l2_requests.miss"],
    &[
        "l2_cache_req_stat.ic_dc_miss_in_l2",
        "l2_pf_miss_l2_hit_l3.l1_dc_l2_hwpf",
        "l2_pf_miss_l2_l3.l1_dc_l2_hwpf",
    ],
    &["l2_cache_req_stat.ic_dc_miss_in_l2", "l2_pf_miss_l2_hit_l3.all", "l2_pf_miss_l2_l3.all"],
    &["l2_cache_req_stat.ic_dc_miss_in_l2", "l2_pf_miss_l2_hit_l3", "l2_pf_miss_l2_l3"],
];

const X86_DATA_WALKS: &[Sum] = &[
    &["dtlb_load_misses.walk_completed", "dtlb_store_misses.walk_completed"],
    &["dtlb_misses.walk_completed"],
    &[
        "dtlb_load_misses.walk_completed_4k",
        "dtlb_load_misses.walk_completed_2m_4m",
        "dtlb_load_misses.walk_completed_1gb",
        "dtlb_store_misses.walk_completed_4k",
        "dtlb_store_misses.walk_completed_2m_4m",
        "dtlb_store_misses.walk_completed_1gb",
    ],
    &["page_walks.d_side_walks"],
    &["ls_l1_d_tlb_miss.l2_miss_all"],
    &["ls_l1_d_tlb_miss.all_l2_miss"],
    &["l2_dtlb_misses"],
    // Walks that were begun, where only those for small pages are counted at their end.
    &["dtlb_load_misses.miss_caused_walk", "dtlb_store_misses.miss_caused_walk"],
];

const X86_CODE_WALKS: &[Sum] = &[
    &["itlb_misses.walk_completed"],
    &[
        "itlb_misses.walk_completed_4k",
        "itlb_misses.walk_completed_2m_4m",
        "itlb_misses.walk_completed_1gb",
    ],
    &["page_walks.i_side_walks"],
    &["bp_l1_tlb_miss_l2_tlb_miss.all"],
    &["bp_l1_tlb_miss_l2_miss"],
    &["bp_l1_tlb_miss_l2_tlb_miss"],
    &["itlb_misses.miss_caused_walk"],
];

/// The ways to count a miss on Arm, the best first.
pub(super) fn arm_sums(miss: Miss) -> &'static [Sum] {
    match miss {
        Miss::Branch => &[&["br_mis_pred_retired"], &["br_mis_pred"]],
        Miss::L1Data => &[&["l1d_cache_refill"]],
        Miss::L1Code => &[&["l1i_cache_refill"]],
        Miss::L2 => &[&["l2d_cache_refill"]],
        // A store that misses reads its line, and so is counted too.
        Miss::LastLevel => &[&["ll_cache_miss_rd"]],
        Miss::DataWalk => &[&["dtlb_walk"]],
        Miss::CodeWalk => &[&["itlb_walk"]],
        // A core with one second-level TLB counts it as the data TLB.
        Miss::AnyWalk => &[&["l2d_tlb_refill", "l2i_tlb_refill"], &["l2d_tlb_refill"]],
        Miss::FirstDataTlb => &[&["l1d_tlb_refill"]],
        Miss::FirstCodeTlb => &[&["l1i_tlb_refill"]],
    }
}

/// Whether an Arm core is taken to have an event that its table lacks. A table with neither cycles
/// nor L1 misses, such as the Cortex-A53's, leaves the architecture's events to sysfs. Only the
/// oldest are assumed; where a core lacks one, its metric is missing.
pub(super) fn arm_implies(core: &Unit, name: &str) -> bool {
    const BASIC: [&str; 6] = [
        "br_mis_pred",
        "l1d_cache_refill",
        "l1d_tlb_refill",
        "l1i_cache_refill",
        "l1i_tlb_refill",
        "l2d_cache_refill",
    ];
    !core.has_event("cpu_cycles") && !core.has_event("l1d_cache_refill") && BASIC.contains(&name)
}

/// The ways to count a miss on RISC-V. It standardises no such event, so each vendor has its own
/// names.
pub(super) fn riscv_sums(miss: Miss) -> &'static [Sum] {
    match miss {
        // Andes cannot count indirect jumps, and so has none of these.
        Miss::Branch => &[
            &["branch_direction_misprediction", "branch_target_misprediction"],
            &["inst_branch_mispredict", "inst_jmp_mispredict"],
            &["bpu_br_miss", "indirect_jr_miss", "ret_ins_miss"],
            &["branch_mispredicts"],
        ],
        Miss::L1Data => &[
            &["dcache_miss"],
            &["l1_dcache_read_miss", "l1_dcache_write_miss"],
            &["load_ins_miss_dcache", "store_ins_miss_dcache"],
            &["l1_d_cache_misses"],
        ],
        Miss::L1Code => &[&["icache_miss"], &["l1_icache_miss"], &["l1_i_cache_misses"]],
        Miss::L2 => &[&["load_miss_scache", "store_miss_scache"]],
        Miss::LastLevel => &[&["ll_cache_read_miss", "ll_cache_write_miss"]],
        Miss::DataWalk => &[&["main_dtlb_miss"]],
        Miss::CodeWalk => &[&["main_itlb_miss"]],
        // SiFive's `u` is for "unified", not "micro".
        Miss::AnyWalk => &[&["utlb_miss"], &["jtlb_miss"], &["miss_mmu_stlb"]],
        Miss::FirstDataTlb => &[&["dtlb_miss"], &["miss_dtlb"], &["dtlb_misses"]],
        Miss::FirstCodeTlb => &[&["itlb_miss"], &["itlb_misses"]],
    }
}

/// The ways to count a miss on POWER.
pub(super) fn power_sums(miss: Miss) -> &'static [Sum] {
    match miss {
        Miss::Branch => &[&["pm_br_mpred_cmpl"]],
        Miss::L1Data => &[&["pm_ld_miss_l1", "pm_st_miss_l1"]],
        Miss::L1Code => &[&["pm_l1_icache_miss"]],
        Miss::DataWalk => &[&["pm_dtlb_miss"]],
        // The events of L2 and L3 leave out stores, and POWER9 counts a walk for code once for
        // each level of a radix tree.
        _ => &[],
    }
}

/// The ways to count a miss on IBM Z, whose events named `misses` count cycles.
pub(super) fn z_sums(miss: Miss) -> &'static [Sum] {
    match miss {
        Miss::Branch => &[&["wrong_branch_prediction"]],
        Miss::L1Data => &[&["l1d_dir_writes"]],
        Miss::L1Code => &[&["l1i_dir_writes"]],
        Miss::DataWalk => &[&["dtlb2_writes"]],
        Miss::CodeWalk => &[&["itlb2_writes"]],
        Miss::FirstDataTlb => &[&["dtlb1_writes"]],
        Miss::FirstCodeTlb => &[&["itlb1_writes"]],
        Miss::L2 | Miss::LastLevel | Miss::AnyWalk => &[],
    }
}
