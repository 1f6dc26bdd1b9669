//! How fast each event counts in the guest, in events for each tick of the TSC.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::vendor::{Encoding, Vendor};

const ANY_THREAD: u64 = 1 << 21;

/// The bytes of `PERF_METRICS` that `fakepmu.c` starts with.
const SHARES: [(&str, f64); 8] = [
    ("topdown-retiring", 51.0),
    ("topdown-bad-spec", 17.0),
    ("topdown-fe-bound", 34.0),
    ("topdown-be-bound", 153.0),
    ("topdown-heavy-ops", 10.0),
    ("topdown-br-mispredict", 12.0),
    ("topdown-fetch-lat", 20.0),
    ("topdown-mem-bound", 102.0),
];

/// A program that waits for DRAM. Each CPU has some of these events.
const MEMORY_BOUND: &[(&str, f64)] = &[
    ("br_inst_retired.all_branches", 0.5),
    ("br_misp_retired.all_branches", 0.005),
    ("cpu_clk_unhalted.distributed", 1.0),
    ("cycle_activity.stalls_l1d_miss", 0.8),
    ("cycle_activity.stalls_l2_miss", 0.75),
    ("cycle_activity.stalls_l3_miss", 0.7),
    ("cycle_activity.stalls_mem_any", 0.9),
    ("cycle_activity.stalls_total", 1.0),
    ("de_no_dispatch_per_slot.backend_stalls", 7.2),
    ("de_no_dispatch_per_slot.no_ops_from_frontend", 1.2),
    ("de_no_dispatch_per_slot.smt_contention", 0.6),
    ("de_src_op_disp.all", 3.0),
    ("ex_no_retire.load_not_complete", 0.8),
    ("ex_no_retire.not_complete", 1.0),
    ("ex_ret_brn", 0.5),
    ("ex_ret_brn_misp", 0.005),
    ("ex_ret_ops", 2.4),
    ("exe_activity.bound_on_loads", 0.9),
    ("idq_uops_not_delivered.core", 0.4),
    ("memory_activity.stalls_l1d_miss", 0.8),
    ("memory_activity.stalls_l2_miss", 0.75),
    ("memory_activity.stalls_l3_miss", 0.7),
    ("offcore_requests_outstanding.cycles_with_data_rd", 0.8),
    ("topdown_bad_speculation.all", 0.5),
    ("topdown_be_bound.all", 6.0),
    ("topdown_fe_bound.all", 1.0),
    ("topdown_retiring.all", 2.5),
    ("uops_issued.any", 1.0),
    ("uops_retired.retire_slots", 0.8),
];

pub(super) struct Rates {
    is_amd: bool,
    /// The slots in each tick, which has two cycles.
    slots: f64,
    chosen: BTreeMap<Encoding, f64>,
}

impl Rates {
    pub(super) fn of_memory_bound_program(cpu: &str, vendor: &Vendor) -> Self {
        let mut chosen = BTreeMap::new();
        for (name, rate) in MEMORY_BOUND {
            for (pmu, _) in vendor.events.keys().filter(|(_, event)| event == name) {
                chosen.extend(vendor.encode(pmu, name, &[]).map(|encoding| (encoding, *rate)));
            }
        }
        let slots = match cpu {
            "skylakex" => 8.0,
            "icelakex" => 10.0,
            _ => 12.0,
        };
        Self { is_amd: vendor.is_amd, slots, chosen }
    }

    /// Shell commands that put these rates in force.
    pub(super) fn script(&self) -> String {
        let mut script = String::new();
        for (Encoding { select, extra }, rate) in &self.chosen {
            let millionths = rate * 1e6;
            _ = writeln!(script, "echo rate {select:x} {extra:x} {millionths:.0} > /proc/fakepmu");
        }
        script
    }

    /// The rate of one of the events that stand for a byte of `PERF_METRICS`.
    pub(super) fn of_share(&self, name: &str) -> Option<f64> {
        let (_, share) = SHARES.into_iter().find(|(known, _)| *known == name)?;
        Some(self.slots * share / 255.0)
    }

    /// An event's rate: the chosen one, or else what `default_rate` in `fakepmu.c` gives.
    pub(super) fn of(&self, encoding: Encoding) -> f64 {
        if let Some(rate) = self.chosen.get(&encoding) {
            return *rate;
        }
        let Encoding { select, extra } = encoding;
        match (self.is_amd, select & !ANY_THREAD) {
            (true, 0x76) | (false, 0x3c | 0x200) => 2.0,
            (false, 0x300 | 0x13c) => 1.0,
            (false, 0x400 | 0x1a4) => self.slots,
            (false, 0x100 | 0x1c0) => 3.0,
            _ if select == 0xc0 => 3.0,
            _ => {
                let mixed = select.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(extra);
                let hash = mixed.wrapping_mul(0xd6e8_feb8_6659_fd93);
                (10_000 + (hash >> 32) % 90_000) as f64 / 1e6
            }
        }
    }
}
