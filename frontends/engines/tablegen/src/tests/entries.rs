//! From JSON to events, metrics and top-down trees.

use pmuscope_expr::Constraint;

use super::{MAPFILE, read, read_entries};
use crate::Architecture;
use crate::model::{Counters, DEFAULT_CORE, Event, Unit};

pub(super) fn core(architecture: &Architecture) -> &Unit {
    architecture.models[0].units.get(DEFAULT_CORE).unwrap()
}

fn event(fields: &str) -> Event {
    core(&read_entries(&format!(r#"[{{"EventName": "A", {fields}}}]"#))).events["a"].clone()
}

pub(super) fn terms(event: &Event) -> String {
    let terms = event.terms.iter().map(|(name, value)| format!("{name}={value:#x}"));
    terms.collect::<Vec<_>>().join(",")
}

#[test]
fn fields_become_terms() {
    for (fields, expected) in [
        (r#""EventCode": "0XB7, 0xBB", "UMask": "16", "Invert": "0""#, "event=0xb7,umask=0x10"),
        (r#""UMask": 3, "SampleAfterValue": "7""#, "event=0x0,umask=0x3"),
        (r#""EventCode": "2", "ExtSel": "1""#, "event=0x102"),
        (r#""ConfigCode": "0""#, "config=0x0"),
        (r#""EventidCode": "4", "NodeType": "5""#, "eventid=0x4,type=0x5"),
        (r#""MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x11""#, "event=0x0,offcore_rsp=0x11"),
        (r#""UMask": "0x01", "UMaskExt": "0x80", "Equal": "1""#, "event=0x0,eq=0x1,umask=0x8001"),
        (r#""UMask": "0", "UMaskExt": "1", "Unit": "cpu""#, "event=0x0,umask=0x100"),
        (
            r#""UMask": "1,2", "MSRIndex": "0x3E0,0x3E1", "MSRValue": "9""#,
            "event=0x0,umask=0x1,config1=0x9",
        ),
        (r#""NewFlag": "0", "NewNote": "Text""#, "event=0x0"),
        (r#""MSRIndex": "0x3F6""#, "event=0x0"),
        (r#""Filter": "filter_opc=0x187,filter_nc=1""#, "event=0x0,filter_opc=0x187,filter_nc=0x1"),
    ] {
        assert_eq!(terms(&event(fields)), expected);
    }
}

#[test]
fn an_event_that_cannot_be_encoded_is_left_out_by_name() {
    for (fields, field) in [
        (r#""UMaskExt2": "0x01""#, "UMaskExt2"),
        (r#""MSRIndex": "0x123""#, "MSRIndex"),
        (r#""UMaskExt": "0x80", "Unit": "CHA""#, "UMaskExt"),
    ] {
        let read =
            read_entries(&format!(r#"[{{"EventName": "A"}}, {{"EventName": "B", {fields}}}]"#));
        let [reason] = read.left_out().collect::<Vec<_>>()[..] else { panic!("{fields}") };
        assert!(reason.to_string().contains(&format!("entry 2 (B), field {field}: ")), "{reason}");
        assert!(read.models[0].units.0.values().flat_map(|it| it.events.keys()).eq(["a"]));
    }
}

#[test]
fn architectural_names_ignore_their_codes() {
    let read = read_entries(r#"[{"EventName": "CPU_CLK_UNHALTED.THREAD_ANY", "UMask": "2"}]"#);
    assert_eq!(terms(&core(&read).events["cpu_clk_unhalted.thread_any"]), "event=0x3c,any=0x1");
}

#[test]
fn scale_ends_where_its_number_does() {
    for (text, factor, unit) in
        [("6.1E-5MiB", 6.1e-5, "MiB"), ("4", 4.0, ""), ("2events", 2.0, "events")]
    {
        let scale = event(&format!(r#""ScaleUnit": "{text}""#)).scale;
        assert_eq!((scale.factor, scale.unit.as_str()), (factor, unit));
    }
}

#[test]
fn counters_are_general_or_fixed() {
    for (text, general, fixed) in
        [("0,2,3", 0b1101, None), ("Fixed counter 3", 0, Some(3)), ("FIXED", 0, Some(0))]
    {
        assert_eq!(event(&format!(r#""Counter": "{text}""#)).counters, Counters { general, fixed });
    }
}

#[test]
fn topic_comes_from_the_file_name() {
    assert_eq!(event(r#""EventCode": "1""#).topic, "virtual memory");
}

#[test]
fn units_take_their_drivers_names() {
    let units = ["iMC", "CBO", "L3PMC", "cpu_lowpower", "hisi_sccl,ddrc"];
    let entries = units.map(|unit| format!(r#"{{"EventName": "A", "Unit": "{unit}"}}"#));
    let read = read_entries(&format!("[{}]", entries.join(",")));
    let pmus: Vec<_> = read.models[0].units.0.keys().map(|(pmu, _)| pmu).collect();
    assert_eq!(pmus, ["amd_l3", "cpu_lowpower", "hisi_sccl,ddrc", "uncore_cbox", "uncore_imc"]);
}

#[test]
fn one_entry_can_be_an_event_and_a_metric() {
    let read = read_entries(r#"[{"EventName": "A", "MetricName": "Twice", "MetricExpr": "2*A"}]"#);
    assert!(core(&read).has_event("A"));
    assert_eq!(core(&read).metrics["twice"].name, "Twice");
}

#[test]
fn standard_entries_keep_their_encoding_and_take_other_changes() {
    let standard = r#"[
        {"EventName": "A", "EventCode": "1"},
        {"MetricName": "m", "MetricExpr": "A", "MetricGroup": "G"}
    ]"#;
    let citing = r#"[
        {"ArchStdEvent": "a", "EventCode": "2", "Errata": "E1"},
        {"ArchStdEvent": "m", "MetricExpr": "A / 2", "MetricGroup": ""}
    ]"#;
    let read = read(&[MAPFILE, ("x86/std.json", standard), ("x86/futurelake/a.json", citing)]);
    let (event, metric) = (&core(&read).events["a"], &core(&read).metrics["m"]);
    assert_eq!((terms(event).as_str(), event.has_erratum), ("event=0x1", true));
    assert_eq!((metric.formula.as_str(), metric.groups.join(";").as_str()), ("A / 2", "G"));
}

#[test]
fn first_metric_of_a_name_wins_in_file_order() {
    let read = read(&[
        MAPFILE,
        ("x86/futurelake/b.json", r#"[{"MetricName": "m", "MetricExpr": "2"}]"#),
        ("x86/futurelake/a.json", r#"[{"MetricName": "m", "MetricExpr": "1"}]"#),
        ("x86/futurelake/metricgroups.json", r#"{"G": "A group"}"#),
    ]);
    assert_eq!(core(&read).metrics["m"].formula, "1");
}

#[test]
fn group_inside_a_metric_name_is_split_off() {
    let read = read_entries(
        r#"[{"MetricName": "G;m", "MetricExpr": "1", "MetricGroup": "H;;I",
             "MetricConstraint": "NO_NMI_WATCHDOG"}]"#,
    );
    let metric = &core(&read).metrics["m"];
    assert_eq!(metric.groups, ["G", "H", "I"]);
    assert_eq!(metric.constraint, Some(Constraint::NoWatchdog));
}

#[test]
fn sampling_events_lose_a_suffix_only_if_that_makes_them_events() {
    let read = read_entries(
        r#"[{"MetricName": "m", "MetricExpr": "1",
             "PublicDescrition": "Slow. Sample with: A.X_PS;B_PS, C_PS. Related metrics: n"},
            {"EventName": "A.X"}, {"EventName": "B"}, {"EventName": "B_PS"}]"#,
    );
    assert_eq!(core(&read).metrics["m"].sample_with, ["a.x", "b_ps"]);
}

/// The names and levels of the tree that metrics in these groups make.
fn tree(metrics: &[(&str, &str)]) -> Vec<String> {
    let entries = metrics.iter().map(|(name, groups)| {
        format!(r#"{{"MetricName": "{name}", "MetricExpr": "1", "MetricGroup": "{groups}"}}"#)
    });
    let architecture = read_entries(&format!("[{}]", entries.collect::<Vec<_>>().join(",")));
    core(&architecture).tree.iter().map(|node| format!("{} {}", node.level, node.name)).collect()
}

#[test]
fn a_new_node_follows_its_known_siblings() {
    let metrics = [
        ("tma_backend_bound", "TopdownL1"),
        ("tma_accelerator_bound", "TopdownL2;tma_L2_group;tma_backend_bound_group"),
        ("tma_memory_bound", "TopdownL2;tma_L2_group;tma_backend_bound_group"),
    ];
    let expected = ["1 tma_backend_bound", "2 tma_memory_bound", "2 tma_accelerator_bound"];
    assert_eq!(tree(&metrics), expected);
}

#[test]
fn a_node_with_two_parents_comes_once() {
    let metrics = [
        ("tma_retiring", "TopdownL1"),
        ("tma_frontend_bound", "TopdownL1"),
        ("tma_both", "tma_absent_group;tma_retiring_group;tma_frontend_bound_group"),
    ];
    assert_eq!(tree(&metrics), ["1 tma_frontend_bound", "1 tma_retiring", "2 tma_both"]);
}

#[test]
fn orphans_loops_and_summaries_are_no_nodes() {
    let metrics = [
        ("tma_retiring", "TopdownL1;tma_retiring_group"),
        ("tma_info_thread_slots", "TopdownL1"),
        ("tma_orphan", "TopdownL3;tma_absent_group"),
        ("tma_hen", "tma_egg_group"),
        ("tma_egg", "tma_hen_group"),
    ];
    assert_eq!(tree(&metrics), ["1 tma_retiring"]);
}
