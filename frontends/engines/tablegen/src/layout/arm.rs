//! Arm's PMUs, after Linux's `drivers/perf/arm_pmuv3.c` and `arm_v7_pmu.c`.

use super::{DYNAMIC_TYPE, File, Layout};
use crate::model::{DEFAULT_CORE, Model};

/// The common events that some formulas read although their tables do not define them. The driver
/// publishes every one that a core has.
const COMMON_EVENTS: &[File] = &[
    ("br_mis_pred", "event=0x0010"),
    ("inst_spec", "event=0x001b"),
    ("l1d_cache_refill", "event=0x0003"),
    ("l1d_tlb_refill", "event=0x0005"),
    ("l1i_cache_refill", "event=0x0001"),
    ("l1i_tlb_refill", "event=0x0002"),
    ("l2d_cache_refill", "event=0x0017"),
    ("l2i_cache", "event=0x0027"),
    ("l2i_cache_refill", "event=0x0028"),
    ("l2i_tlb_refill", "event=0x002e"),
    ("l2i_tlb", "event=0x0030"),
];

const CPU_CYCLES: File = ("cpu_cycles", "event=0x0011");

/// The PMUs of the Armv7 cores, which are named after them.
const ARMV7_PMUS: [&str; 6] = [
    "armv7_cortex_a5",
    "armv7_cortex_a7",
    "armv7_cortex_a8",
    "armv7_cortex_a9",
    "armv7_cortex_a15",
    "armv7_cortex_a17",
];

pub(super) fn layout(midr: &str, model: &Model) -> Layout {
    let as_armv7 = format!("armv7_{}", model.design.replace('-', "_"));
    match ARMV7_PMUS.into_iter().find(|&name| name == as_armv7) {
        Some(name) => Layout::cpu(4, 1)
            .named(name, DYNAMIC_TYPE)
            .formats(&[("event", "config:0-7")])
            .aliases(&[CPU_CYCLES]),
        None => version_3(midr, model),
    }
}

fn version_3(midr: &str, model: &Model) -> Layout {
    let general_counters = match model.design.as_str() {
        "a64fx" | "monaka" => 8,
        "ampereone" | "ampereonex" => 10,
        "hip08" => 12,
        _ => 6,
    };
    let threads = match model.design.as_str() {
        "cortex-a65-e1" | "cortex-a65ae" => 2,
        "thunderx2" => 4,
        _ => 1,
    };
    let slots = if reads(model, "#slots") { slots(midr, &model.design) } else { None };
    let mut aliases = COMMON_EVENTS.to_vec();
    let has_event = |name| model.units.get(DEFAULT_CORE).is_some_and(|core| core.has_event(name));
    aliases.retain(|(name, _)| !has_event(name) && reads(model, name));
    // The one fixed counter counts cycles.
    Layout { slots, ..Layout::cpu(general_counters, 1) }
        .named("armv8_pmuv3_0", DYNAMIC_TYPE)
        .threads(threads)
        .formats(&[
            ("event", "config:0-15"),
            ("long", "config1:0"),
            ("rdpmc", "config1:1"),
            ("threshold_count", "config1:2"),
            ("threshold_compare", "config1:3-4"),
            ("threshold", "config1:5-16"),
        ])
        .aliases(&[CPU_CYCLES, ("inst_retired", "event=0x0008")])
        .aliases(&aliases)
}

/// Whether a name occurs in any of a model's formulas.
fn reads(model: &Model, name: &str) -> bool {
    let mut metrics = model.units.0.values().flat_map(|unit| unit.metrics.values());
    metrics.any(|metric| metric.formula.to_ascii_lowercase().contains(name))
}

/// The operations that the core can dispatch in a cycle. It stands in for a guest's `caps/slots`,
/// so none is guessed for a model that is not known here.
fn slots(midr: &str, model: &str) -> Option<u8> {
    match model {
        "neoverse-n2-v2" if midr.ends_with("d490") => Some(5),
        "neoverse-n3" => Some(5),
        "neoverse-n2-v2" | "neoverse-v1" => Some(8),
        "neoverse-v3" => Some(10),
        "ampereone" | "ampereonex" => Some(4),
        _ => None,
    }
}
