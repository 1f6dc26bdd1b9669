//! Where a made-up program's slots go, and the events that each vendor's core would count for it.

use std::array;
use std::time::Duration;

/// A profile, and for how long the program keeps to it.
pub(super) type Phase = (Profile, Duration);

/// The leaves of level 2, which add up to 1: fetch latency and bandwidth, mispredictions and other
/// clears, memory and core, and light and heavy operations.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Profile(pub(super) [f64; 8]);

pub(super) const MEMORY: Profile = Profile([0.04, 0.03, 0.03, 0.01, 0.60, 0.09, 0.18, 0.02]);
pub(super) const FETCH: Profile = Profile([0.45, 0.10, 0.05, 0.01, 0.08, 0.06, 0.22, 0.03]);
pub(super) const BRANCHES: Profile = Profile([0.10, 0.04, 0.42, 0.02, 0.07, 0.08, 0.24, 0.03]);
pub(super) const COMPUTE: Profile = Profile([0.02, 0.04, 0.02, 0.01, 0.07, 0.48, 0.32, 0.04]);

/// The part of the memory stalls that is for loads from DRAM.
const DRAM: f64 = 0.7;

impl Profile {
    /// The mean over time.
    pub(super) fn mean(phases: &[Phase]) -> Self {
        let total: f64 = phases.iter().map(|(_, span)| span.as_secs_f64()).sum();
        let sum =
            |leaf| phases.iter().map(|(it, span)| it.0[leaf] * span.as_secs_f64()).sum::<f64>();
        Self(array::from_fn(|leaf: usize| sum(leaf) / total))
    }

    /// The true share of a node of any vendor, if the profile tells it.
    pub(super) fn share(self, node: &str) -> Option<f64> {
        let [latency, bandwidth, mispredicts, clears, memory, core, light, heavy] = self.0;
        Some(match node.trim_start_matches("tma_") {
            "frontend_bound" => latency + bandwidth,
            "fetch_latency" | "frontend_bound_latency" | "frontend_mem_bound" => latency,
            "fetch_bandwidth" | "frontend_bound_bandwidth" | "frontend_core_bound" => bandwidth,
            "bad_speculation" => mispredicts + clears,
            "branch_mispredicts" | "bad_speculation_mispredicts" => mispredicts,
            "machine_clears" | "bad_speculation_pipeline_restarts" => clears,
            "backend_bound" => memory + core,
            "memory_bound" | "backend_bound_memory" | "backend_mem_bound" => memory,
            "core_bound" | "backend_bound_cpu" | "backend_core_bound" => core,
            "dram_bound" => DRAM * memory,
            "retiring" => light + heavy,
            "light_operations" | "retiring_fastpath" => light,
            "heavy_operations" | "retiring_microcode" => heavy,
            _ => return None,
        })
    }

    /// How often an event happens in a cycle of `width` slots.
    ///
    /// Each rate is linear in the shares, so the true tree of a run is the mean of its phases.
    #[expect(clippy::match_same_arms, reason = "the arms go vendor by vendor")]
    pub(super) fn per_cycle(self, event: &str, width: f64) -> f64 {
        let [latency, bandwidth, mispredicts, clears, memory, core, light, heavy] = self.0;
        let (frontend, wasted) = (latency + bandwidth, mispredicts + clears);
        let (backend, retiring) = (memory + core, light + heavy);
        match event {
            "cpu_cycles" | "ls_not_halted_cyc" => 1.0,
            "cpu_clk_unhalted.thread" | "cpu_clk_unhalted.thread_any" => 1.0,
            "cpu_clk_unhalted.distributed" => 1.0,
            "cpu_clk_unhalted.ref_xclk" => 0.01,

            "slots" | "topdown.slots" | "topdown.slots_p" => width,
            "topdown-fe-bound" | "idq_uops_not_delivered.core" => width * frontend,
            "topdown-fetch-lat" => width * latency,
            "idq_uops_not_delivered.cycles_0_uops_deliv.core" => latency,
            "topdown-bad-spec" => width * wasted,
            "topdown-br-mispredict" | "topdown.br_mispredict_slots" => width * mispredicts,
            "topdown-be-bound" | "topdown.backend_bound_slots" => width * backend,
            "topdown-mem-bound" | "topdown.memory_bound_slots" => width * memory,
            "topdown-retiring" | "uops_retired.retire_slots" | "uops_retired.slots" => {
                width * retiring
            }
            "topdown-heavy-ops" | "uops_retired.heavy" => width * heavy,
            "uops_issued.any" | "uops_executed.thread" => width * (retiring + wasted),
            "inst_retired.any" => width * light,
            "br_misp_retired.all_branches" => mispredicts / 20.0,
            "machine_clears.count" => clears / 20.0,
            "int_misc.clears_count" => wasted / 19.0,
            "cycle_activity.stalls_mem_any" | "exe_activity.bound_on_loads" => 0.95 * memory,
            "exe_activity.bound_on_stores" => 0.05 * memory,
            "cycle_activity.stalls_total" => 0.95 * memory + 0.5 * core,
            "exe_activity.1_ports_util" => 0.5 * core,
            "memory_activity.stalls_l1d_miss" => 0.88 * memory,
            "memory_activity.stalls_l2_miss" => 0.84 * memory,
            "memory_activity.stalls_l3_miss" => DRAM * memory,
            "icache_data.stalls" => 0.6 * latency,
            "icache_tag.stalls" | "int_misc.clear_resteer_cycles" => 0.15 * latency,
            "idq.mite_cycles_any" | "idq.dsb_cycles_any" => bandwidth,
            "arith.div_active" | "resource_stalls.scoreboard" => 0.1 * core,
            "mem_uop_retired.any" => 0.4 * width * retiring,
            "br_inst_retired.all_branches" => 0.15 * width * retiring,
            "inst_retired.macro_fused" => 0.1 * width * retiring,

            "de_no_dispatch_per_slot.no_ops_from_frontend" => width * frontend,
            "cpu/de_no_dispatch_per_slot.no_ops_from_frontend,cmask=0x6/" => latency,
            "de_no_dispatch_per_slot.backend_stalls" => width * backend,
            "de_src_op_disp.all" => width * (retiring + wasted),
            "ex_ret_ops" => width * retiring,
            "ex_ret_ucode_ops" => width * heavy,
            "ex_ret_brn_misp" => mispredicts / 20.0,
            "resyncs_or_nc_redirects" => clears / 20.0,
            "ex_no_retire.not_complete" => backend,
            "ex_no_retire.load_not_complete" => memory,

            "stall_slot" => width * (frontend + backend),
            "stall_slot_frontend" => width * frontend,
            "stall_slot_backend" => width * backend,
            "op_spec" | "inst_spec" => width * (retiring + wasted),
            "op_retired" | "inst_retired" => width * retiring,
            "stall_frontend" => frontend,
            "stall_frontend_membound" => latency,
            "stall_frontend_cpubound" => bandwidth,
            "stall_backend" | "stall_backend_busy" => backend,
            "stall_backend_membound" => memory,
            "stall_backend_cpubound" => core,
            _ => 0.0,
        }
    }
}
