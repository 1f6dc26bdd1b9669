//! Finding tables, models, units, events and metrics.

use super::{ARM64, architectures, cpu, model_for, models, unit, unvalidated};
use crate::table::{
    ARCHITECTURES, COMMON, DEFAULT_CORE, Model, Table, TableEvent, TableMetric, Unit,
};

#[test]
fn linked_tables_are_valid() {
    for bytes in ARCHITECTURES.iter().chain([&COMMON]) {
        assert_eq!(Table::from_bytes(bytes).err(), None);
    }
}

#[test]
fn features_choose_the_linked_tables() {
    let features = [
        ("x86", cfg!(feature = "x86")),
        ("arm64", cfg!(feature = "arm64")),
        ("riscv", cfg!(feature = "riscv")),
        ("powerpc", cfg!(feature = "powerpc")),
        ("s390", cfg!(feature = "s390")),
    ];
    let enabled = features.into_iter().filter_map(|(name, is_on)| is_on.then_some(name));
    assert!(Table::builtin().map(Table::architecture).eq(enabled));
}

#[test]
fn tables_name_their_source() {
    assert!(architectures().all(|table| table.source().starts_with("Linux ")));
}

#[test]
fn identifiers_select_their_models() {
    for (cpu_id, name) in [
        ("GenuineIntel-6-55-4", "skylakex"),
        ("GenuineIntel-6-55-B", "cascadelakex"),
        ("GenuineIntel-6-8F-8", "sapphirerapids"),
        ("GenuineIntel-6-8F", "sapphirerapids"),
        ("AuthenticAMD-25-21-0", "amdzen3"),
        ("AuthenticAMD-25-1-1", "amdzen3"),
        ("AuthenticAMD-25-11-1", "amdzen4"),
        ("0x00000000410fd490", "neoverse-n2-v2"),
        ("0x412fd050", "cortex-a55"),
        ("0x410fc075", "cortex-a7"),
        ("0x411fd8b2", "c1-pro"),
        ("0x410fd841", "neoverse-v3"),
        ("GenuineIntel-18-3-1", "novalake"),
        ("0x489-0x8000000000000007-0x4210427", "bullet"),
        ("0x004e1202", "power9"),
        ("0x00ffffff", "compat"),
        ("IBM,8561,703,T01,3.6,002f", "cf_z15"),
    ] {
        assert_eq!(model_for(cpu_id).map(Model::name), Some(name), "{cpu_id}");
    }
}

#[test]
fn partial_matches_select_nothing() {
    let unknown =
        ["", "GenuineIntel-6-8", "GenuineIntel-6-8F0-1", "xGenuineIntel-6-8F", "0x410fdfff"];
    for cpu_id in unknown {
        assert_eq!(model_for(cpu_id).map(Model::name), None, "{cpu_id}");
    }
}

#[test]
fn a_stepping_that_decides_the_model_is_not_guessed() {
    assert!(model_for("GenuineIntel-6-55").is_none());
}

#[test]
fn every_model_can_be_asked_for_by_name() {
    for model in models() {
        assert_eq!(cpu(model.name()).name(), model.name());
    }
    assert_eq!(cpu("cortex-a72").name(), "cortex-a57-a72");
    assert!(unvalidated(ARM64).cpu_names().any(|it| it == ("neoverse-n2", "0x00000000410fd490")));
}

#[test]
fn every_name_is_found_in_any_case() {
    for unit in cpu("alderlake").units().chain(Table::common().units()) {
        for event in unit.events() {
            let found = unit.event(&event.name().to_ascii_uppercase());
            assert_eq!(found.map(TableEvent::name), Some(event.name()));
        }
        for metric in unit.metrics() {
            let found = unit.metric(&metric.name().to_ascii_uppercase());
            assert_eq!(found.map(TableMetric::name), Some(metric.name()));
        }
    }
}

#[test]
fn near_names_are_not_found() {
    let core = unit(cpu("skylakex"), DEFAULT_CORE);
    for name in ["", "inst_retired", "inst_retired.any_", "~"] {
        assert!(core.event(name).is_none() && core.metric(name).is_none(), "{name}");
    }
}

#[test]
fn system_units_match_whole_identifiers() {
    let accepting = |identifier| {
        let units = unvalidated(ARM64).system_units();
        units.filter(move |unit| unit.accepts_identifier(identifier)).map(Unit::pmu)
    };
    assert!(accepting("43c02").eq(["arm_cmn"]));
    assert!(accepting("i.MX8MP").eq(["imx8_ddr"]));
    assert_eq!(accepting("i.MX8MPX").chain(accepting("043c")).count(), 0);
    assert!(unit(cpu("skylakex"), "uncore_imc").accepts_identifier("anything"));
}
