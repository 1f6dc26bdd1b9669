//! The rules, on small sources. `tests/everyday.rs` has the values on real models.

use crate::Source;
use crate::model::Metric;

/// The metrics of a model with these entries, each with its PMU.
fn metrics(architecture: &str, entries: &str) -> Vec<(String, Metric)> {
    let paths = [format!("{architecture}/mapfile.csv"), format!("{architecture}/new/a.json")];
    let files = [(&*paths[0], "0x410fd000,v1,new,core"), (&*paths[1], entries)];
    let units = Source::from_files(files).read().unwrap().remove(0).models.remove(0).units;
    let with_pmu = units.0.into_iter().flat_map(|((pmu, _), unit)| {
        unit.metrics.into_values().map(move |metric| (pmu.clone(), metric))
    });
    with_pmu.collect()
}

fn names(architecture: &str, events: &[&str]) -> Vec<String> {
    let entries: Vec<_> = events.iter().map(|it| format!(r#"{{"EventName": "{it}"}}"#)).collect();
    let metrics = metrics(architecture, &format!("[{}]", entries.join(",")));
    metrics.into_iter().map(|(_, metric)| metric.name).collect()
}

#[test]
fn part_of_a_sum_gives_no_metric() {
    assert_eq!(names("riscv", &["l1_dcache_read_miss", "icache_miss"]), ["l1i_cache_mpki"]);
}

#[test]
fn first_level_tlb_only_stands_in_for_walks() {
    let events = ["cpu_cycles", "dtlb_walk", "l1d_tlb_refill", "l1i_tlb_refill", "l2d_tlb_refill"];
    assert_eq!(names("arm64", &events), ["dtlb_mpki", "l1i_tlb_mpki"]);
}

#[test]
fn deprecated_and_ambiguous_events_are_passed_over() {
    let entries = r#"[{"EventName": "L1D.REPLACEMENT", "Deprecated": 1},
        {"EventName": "PAGE_WALKS.D_SIDE_CYCLES", "UMask": 1},
        {"EventName": "PAGE_WALKS.D_SIDE_WALKS", "UMask": 1},
        {"EventName": "PAGE_WALKS.I_SIDE_CYCLES", "UMask": 2},
        {"EventName": "PAGE_WALKS.I_SIDE_WALKS", "UMask": 2, "EdgeDetect": 1}]"#;
    let [(_, only)] = &metrics("x86", entries)[..] else { panic!() };
    assert_eq!(only.name, "itlb_mpki");
}

#[test]
fn each_core_type_uses_its_own_events() {
    let entries = r#"[{"EventName": "L2_REQUEST.MISS", "Unit": "cpu_atom"},
        {"EventName": "L2_REQUEST.MISS", "Unit": "cpu_core"},
        {"EventName": "L2_LINES_IN.ALL", "Unit": "cpu_core"},
        {"EventName": "UNC_M_TOTAL_DATA", "Unit": "iMC"}]"#;
    let formulas: Vec<_> = (metrics("x86", entries).iter())
        .map(|(pmu, metric)| format!("{pmu}: {}", metric.formula))
        .collect();
    let expected = [
        "cpu_atom: 1000 * l2_request.miss / instructions",
        "cpu_core: 1000 * l2_lines_in.all / instructions",
        "default_core: unc_m_total_data * 32 / 1000000 / duration_time",
    ];
    assert_eq!(formulas, expected);
}

#[test]
fn vendors_metric_keeps_its_formula_and_joins_only_with_our_unit() {
    let entries = r#"[{"EventName": "CPU_CYCLES"}, {"EventName": "DTLB_WALK"},
        {"EventName": "ITLB_WALK"},
        {"MetricName": "dtlb_mpki", "MetricExpr": "A", "ScaleUnit": "1MPKI", "MetricGroup": "G"},
        {"MetricName": "itlb_mpki", "MetricExpr": "B", "ScaleUnit": "100%"}]"#;
    let [(_, same), (_, other)] = &metrics("arm64", entries)[..] else { panic!() };
    assert_eq!((&*same.formula, same.groups.join(";")), ("A", "G;Everyday".to_owned()));
    assert_eq!((&*other.formula, other.groups.len()), ("B", 0));
}
