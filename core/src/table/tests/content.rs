//! What events and metrics say.

use pmuscope_expr::Constraint;

use super::std::collections::HashSet;
use super::{ARM64, COMMON, X86, architectures, cpu, event, metric, unit, unvalidated};
use crate::table::entries::CounterSet;
use crate::table::{DEFAULT_CORE, Model, Table, TableEvent, TableMetric, Unit};

#[test]
fn events_give_their_terms() {
    let skylake = cpu("skylakex");
    let encodes = |name, terms: &[_]| event(skylake, name).terms().eq(terms.iter().copied());
    assert!(encodes("inst_retired.any", &[("event", 0xc0)]));
    assert!(encodes("cpu_clk_unhalted.ref_tsc", &[("event", 0), ("umask", 3)]));
    assert!(encodes(
        "frontend_retired.dsb_miss",
        &[("event", 0xc6), ("umask", 1), ("frontend", 0x11)]
    ));
    assert!(event(cpu("bullet"), "fw_set_timer").terms().eq([("config", 1 << 63 | 5)]));
}

#[test]
fn events_give_their_details() {
    let load = event(cpu("broadwell"), "mem_load_uops_retired.l2_hit");
    assert_eq!((load.topic(), load.scale(), load.unit()), ("cache", 1.0, ""));
    assert_eq!(load.counters(), Some(CounterSet { general: 0b1111, fixed: None }));
    assert_eq!((load.sample_period(), load.retirement_latency()), (Some(100_003), None));
    assert!(load.has_erratum() && load.is_precise() && !load.is_deprecated());

    let cycles = event(cpu("cortex-a55"), "cpu_cycles");
    assert_eq!((cycles.counters(), cycles.sample_period()), (None, None));
    assert!(!cycles.has_erratum() && !cycles.is_precise());

    assert!(event(cpu("skylakex"), "unc_h_xsnp_resp.core_rsps_fwdm").is_deprecated());
    let mut events = cpu("graniterapids").units().flat_map(Unit::events);
    assert!(events.any(|event| event.retirement_latency() == Some(41.96)));
}

#[test]
fn fixed_counters_start_at_zero_on_old_and_new_cores() {
    for name in ["nehalemep", "silvermont", "sapphirerapids"] {
        let counters = event(cpu(name), "inst_retired.any").counters();
        assert_eq!(counters, Some(CounterSet { general: 0, fixed: Some(0) }), "{name}");
    }
}

#[test]
fn metrics_give_their_details() {
    let frontend = metric(cpu("skylakex"), "tma_frontend_bound");
    assert_eq!(frontend.formula(), "IDQ_UOPS_NOT_DELIVERED.CORE / tma_info_thread_slots");
    assert_eq!(frontend.threshold(), Some("tma_frontend_bound > 0.15"));
    assert_eq!((frontend.scale(), frontend.unit()), (100.0, "%"));
    assert_eq!(frontend.constraint(), None);
    assert!(frontend.groups().any(|group| group == "TopdownL1"));
    assert!(frontend.sample_with().eq(["frontend_retired.latency_ge_4"]));
}

#[test]
fn every_constraint_is_told_apart() {
    let metrics = unvalidated(X86).models().flat_map(Model::units).flat_map(Unit::metrics);
    let constraints: HashSet<_> = metrics.map(TableMetric::constraint).collect();
    assert_eq!(constraints.len(), 5);
    assert_eq!(metric(Table::common(), "CPUs_utilized").constraint(), Some(Constraint::NoGroup));
}

#[test]
fn common_model_has_generic_cache_and_software_events() {
    let common = Table::common();
    assert!(common.units().map(Unit::pmu).eq([DEFAULT_CORE, "software"]));
    let core = unit(common, DEFAULT_CORE);
    assert_eq!(core.events().filter(|event| event.topic() == "legacy cache").count(), 32);
    assert_eq!(core.metrics().count(), 17);

    let misses = event(common, "l1-dcache-store-misses");
    assert_eq!(misses.name(), "L1-dcache-store-misses");
    assert!(misses.terms().eq([("legacy-cache-config", 0x1_0100)]));
    assert!(event(common, "cycles").terms().eq([("legacy-hardware-config", 0)]));
    let clock = event(common, "task-clock");
    assert!(clock.terms().eq([("config", 1)]));
    assert_eq!((clock.scale(), clock.unit()), (1e-6, "msec"));
}

fn descriptions(unit: Unit<'_>) -> impl Iterator<Item = Option<&str>> {
    unit.events().map(TableEvent::description).chain(unit.metrics().map(TableMetric::description))
}

#[test]
fn committed_tables_have_no_descriptions() {
    for table in architectures().chain([unvalidated(COMMON)]) {
        let units = table.models().flat_map(Model::units).chain(table.system_units());
        assert!(units.flat_map(descriptions).all(|text| text.is_none()), "{table:?}");
    }
}

#[test]
fn tables_stay_within_their_budgets() {
    for (table, budget) in [(COMMON, 4_500), (ARM64, 133_000), (X86, 1_200_000)] {
        assert!(table.len() <= budget, "{:?} has {} bytes", unvalidated(table), table.len());
    }
}
