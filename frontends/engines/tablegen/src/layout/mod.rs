//! What each CPU's driver publishes in sysfs, which the vendors' data does not say.
//!
//! A layout lets a CPU that is not at hand be planned for. A real machine's sysfs is always
//! preferred, and uncore PMUs have no layout. None was captured from hardware:
//!
//! - Those of the oracle's machines equal sysfs trees reconstructed from the Linux 7.2 drivers.
//! - POWER's `event` field, Zen 2's aliases and the Atoms' `topdown-*` aliases were compared with
//!   the drivers' source.
//! - For other formats, a test encodes every core event. That checks names and widths, but not
//!   positions.
//! - Intel's counter counts are from `counter.json`, or from the counters that events list.
//! - Other aliases and counter counts, threads for each core, and Arm's `slots` other than the N2's
//!   were not checked. RISC-V and Arm chips may be built with other numbers of counters.

mod arm;
mod x86;

use crate::model::{Model, core_type};

/// The name of a file in `format/` or `events/`, and its content.
type File = (&'static str, &'static str);

/// `PERF_TYPE_RAW`, which a machine's main core PMU has on most architectures.
const RAW_TYPE: u32 = 4;
/// The first of the types that a kernel hands out as drivers register.
const DYNAMIC_TYPE: u32 = 10;

/// One PMU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) name: &'static str,
    pub(crate) pmu_type: u32,
    pub(crate) is_core: bool,
    pub(crate) formats: Vec<File>,
    pub(crate) aliases: Vec<File>,
    pub(crate) general_counters: u8,
    pub(crate) fixed_counters: u8,
    pub(crate) threads_per_core: u8,
    pub(crate) slots: Option<u8>,
}

impl Layout {
    /// The only core PMU of a CPU without SMT.
    fn cpu(general_counters: u8, fixed_counters: u8) -> Self {
        Self {
            name: "cpu",
            pmu_type: RAW_TYPE,
            is_core: true,
            formats: Vec::new(),
            aliases: Vec::new(),
            general_counters,
            fixed_counters,
            threads_per_core: 1,
            slots: None,
        }
    }

    /// x86's free-running registers, which take no counter, after these core PMUs.
    fn msr_after(cores: &[Self]) -> Self {
        let last_type = cores.iter().map(|core| core.pmu_type).fold(DYNAMIC_TYPE, u32::max);
        Self { is_core: false, ..Self::cpu(0, 0) }
            .named("msr", last_type + 1)
            .formats(&[("event", "config:0-63")])
            .aliases(&[("tsc", "event=0x00"), ("aperf", "event=0x01"), ("mperf", "event=0x02")])
    }

    fn named(self, name: &'static str, pmu_type: u32) -> Self {
        Self { name, pmu_type, ..self }
    }

    fn counters(self, general_counters: u8, fixed_counters: u8) -> Self {
        Self { general_counters, fixed_counters, ..self }
    }

    fn threads(self, threads_per_core: u8) -> Self {
        Self { threads_per_core, ..self }
    }

    /// Adds formats, which replace any of their names.
    fn formats(self, formats: &[File]) -> Self {
        Self { formats: overlay(self.formats, formats), ..self }
    }

    /// Adds aliases, which replace any of their names.
    fn aliases(self, aliases: &[File]) -> Self {
        Self { aliases: overlay(self.aliases, aliases), ..self }
    }
}

fn overlay(mut files: Vec<File>, newer: &[File]) -> Vec<File> {
    files.retain(|(name, _)| newer.iter().all(|(newer, _)| newer != name));
    files.extend(newer);
    files.sort_unstable();
    files
}

/// The PMUs of a CPU that has this model, core types first.
///
/// A design that is not known here gets the layout of its vendor's newest.
pub(crate) fn of(architecture: &str, cpu_id: &str, model: &Model) -> Vec<Layout> {
    let mut layouts = match architecture {
        "x86" if cpu_id.contains("Intel") => x86::intel(model),
        "x86" => x86::amd(&model.design),
        "arm64" => vec![arm::layout(cpu_id, model)],
        "riscv" => vec![riscv(&model.design)],
        "powerpc" => vec![power(&model.design)],
        "s390" => vec![ibm_z(&model.design)],
        _ => Vec::new(),
    };
    for layout in layouts.iter_mut().filter(|layout| layout.is_core) {
        if let Some(&counts) = model.counts.get(core_type(layout.name)) {
            (layout.general_counters, layout.fixed_counters) = counts;
        }
    }
    layouts
}

/// A RISC-V core, after Linux's `drivers/perf/riscv_pmu_sbi.c`.
fn riscv(model: &str) -> Layout {
    let general_counters = match model {
        "bullet" | "bullet-07" | "bullet-0d" => 2,
        "p550" | "ax45" => 4,
        "c900-legacy" => 16,
        _ => 6,
    };
    // The fixed counters are `cycle` and `instret`.
    Layout::cpu(general_counters, 2)
        .formats(&[("event", "config:0-55"), ("firmware", "config:62-63")])
}

/// POWER, after Linux's `arch/powerpc/perf`.
fn power(model: &str) -> Layout {
    const ON_ANY_COUNTER: &[File] = &[("cpu-cycles", "event=0x1e"), ("instructions", "event=0x02")];
    const ON_FIXED_COUNTERS: &[File] =
        &[("cpu-cycles", "event=0x600f4"), ("instructions", "event=0x500fa")];

    let (event, aliases, threads) = match model {
        "compat" => ("config:0-19", ON_FIXED_COUNTERS, 8),
        "power8" => ("config:0-49", ON_ANY_COUNTER, 8),
        "power9" => ("config:0-51", ON_ANY_COUNTER, 4),
        _ => ("config:0-59", ON_FIXED_COUNTERS, 8),
    };
    Layout::cpu(4, 2)
        .threads(threads)
        .formats(&[("event", event), ("pmcxsel", "config:0-7"), ("pmc", "config:16-19")])
        .aliases(aliases)
}

/// IBM Z, after Linux's `arch/s390/kernel/perf_cpum_cf.c`.
fn ibm_z(model: &str) -> Layout {
    let threads = if matches!(model, "cf_z10" | "cf_z196" | "cf_zec12") { 1 } else { 2 };
    // Every event has a counter of its own, so no group is too large.
    Layout::cpu(u8::MAX, 0)
        .named("cpum_cf", DYNAMIC_TYPE)
        .threads(threads)
        .formats(&[("event", "config:0-63")])
}
