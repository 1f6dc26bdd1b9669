//! toplev's names, from those of the tables and of files.

use pmuscope_core::Aggregation;
use pmuscope_host::toplev_names::{MetricLabel, node_area, node_path, node_unit};
use pmuscope_report::toplev::split_path;

use crate::records::Record;
use crate::samples::Samples;

fn node(path: &[&str], category: &str) -> String {
    format!("{} | {} | {}", node_area(path, category), node_path(path), node_unit(path))
}

fn metric(name: &str, unit: Option<&str>) -> String {
    let label = MetricLabel::new(name, unit);
    format!("{} | {} | {}", label.area, label.name, label.unit)
}

/// The tables have toplev's names in lower case, after a prefix.
fn derived(record: &Record) -> String {
    let name = record.name.to_lowercase();
    if !record.is_node() {
        let area = record.area.to_lowercase().replace('.', "_");
        return metric(&format!("tma_{area}_{name}"), None);
    }
    let path: Vec<_> = name.split('.').map(|name| format!("tma_{name}")).collect();
    let category = name.split('.').next().unwrap().trim_end_matches("_bound");
    node(&path.iter().map(String::as_str).collect::<Vec<_>>(), category)
}

#[test]
fn every_name_area_and_unit_of_the_samples_is_derived() {
    let Some(samples) = Samples::find() else { return };
    for record in samples.human_records().iter().filter(|record| record.name != "MUX") {
        assert_eq!(derived(record), format!("{} | {} | {}", record.area, record.name, record.unit));
    }
}

#[test]
fn other_nodes_follow_the_rule() {
    let named = [
        node(&["backend_bound", "backend_bound_memory"], "backend"),
        node(&["backend_bound", "backend_bound_cpu"], "backend"),
        node(&["frontend_bound"], "frontend"),
        node(&["smt_contention"], "other"),
        node(&["tma_backend_bound", "tma_resource_bound", "tma_mem_scheduler"], "backend"),
        node(&["tma_backend_bound", "tma_memory_bound", "tma_l1_bound", "tma_fb_full"], "backend"),
        node(&["\u{e9}__x"], ""),
    ];
    insta::assert_snapshot!(named.join("\n"));
}

#[test]
fn other_metrics_follow_the_rule() {
    let named = [
        metric("tma_info_memory_tlb_load_stlb_mpki", None),
        metric("tma_info_bad_spec_ipmispredict", None),
        metric("tma_info_core_core_clks", None),
        metric("tma_info_system_time", None),
        metric("tma_bottleneck_big_code", None),
        metric("l1d_miss_rate", Some("%")),
        metric("insn_per_cycle", Some("")),
        metric("tma_info_x", None),
    ];
    insta::assert_snapshot!(named.join("\n"));
}

#[test]
fn a_split_file_keeps_its_folder_and_its_extensions() {
    for (path, split) in [
        ("a.csv", "a-core.csv"),
        ("a", "a-core"),
        ("./a", "./a-core"),
        ("runs.d/a.b.csv", "runs.d/a.b-core.csv"),
        ("a.csv.gz", "a-core.csv.gz"),
        ("a.zst", "a-core.zst"),
        (".hidden", ".hidden-core"),
    ] {
        assert_eq!(split_path(path, Aggregation::Core), split);
    }
}
