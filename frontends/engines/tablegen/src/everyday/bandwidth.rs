//! Traffic to memory, as its controllers count it.
//!
//! A core's own events will not do: they miss prefetches and write-backs, or count beats on a bus
//! whose width the data does not give.

use pmuscope_expr::{Expr, event};

use super::{Definition, Sum, add_up};

const READ: Definition = definition("memory_bandwidth_read");
const WRITE: Definition = definition("memory_bandwidth_write");
const TOTAL: Definition = definition("memory_bandwidth_total");

/// The events of one kind of memory controller.
struct Controller {
    reads: Sum,
    writes: Sum,
    bytes_per_count: i32,
}

/// The kinds of controller. The first that a model has is used.
const CONTROLLERS: [Controller; 5] = [
    // Intel's servers.
    Controller {
        reads: &["unc_m_cas_count.rd"],
        writes: &["unc_m_cas_count.wr"],
        bytes_per_count: 64,
    },
    Controller {
        reads: &["unc_m_cas_count_sch0.rd", "unc_m_cas_count_sch1.rd"],
        writes: &["unc_m_cas_count_sch0.wr", "unc_m_cas_count_sch1.wr"],
        bytes_per_count: 64,
    },
    // Intel's clients. Those that count data must do so, because their commands vary in size.
    Controller { reads: &["unc_m_rd_data"], writes: &["unc_m_wr_data"], bytes_per_count: 32 },
    Controller {
        reads: &["unc_mc0_rdcas_count_freerun", "unc_mc1_rdcas_count_freerun"],
        writes: &["unc_mc0_wrcas_count_freerun", "unc_mc1_wrcas_count_freerun"],
        bytes_per_count: 64,
    },
    // AMD.
    Controller { reads: &["umc_cas_cmd.rd"], writes: &["umc_cas_cmd.wr"], bytes_per_count: 64 },
];

/// The event of Intel's newest clients, which counts both directions together, 32 bytes at a time.
const BOTH_DIRECTIONS: &str = "unc_m_total_data";

/// The metrics that the events which pass `has` can give.
pub(super) fn formulas(has: impl Fn(&str) -> bool) -> Vec<(Definition, Expr)> {
    let by_direction = CONTROLLERS.iter().find_map(|controller| {
        let (reads, writes) = (add_up(controller.reads, &has)?, add_up(controller.writes, &has)?);
        let counts = [(READ, reads.clone()), (WRITE, writes.clone()), (TOTAL, reads + writes)];
        Some(
            counts.map(|(definition, count)| (definition, rate(count, controller.bytes_per_count))),
        )
    });
    match by_direction {
        Some(metrics) => metrics.into(),
        None if has(BOTH_DIRECTIONS) => vec![(TOTAL, rate(event(BOTH_DIRECTIONS), 32))],
        None => Vec::new(),
    }
}

fn rate(count: Expr, bytes_per_count: i32) -> Expr {
    count * bytes_per_count / 1e6 / event("duration_time")
}

const fn definition(name: &'static str) -> Definition {
    Definition { name, unit: "MB/s" }
}
