//! Choosing models, naming CPUs, giving them layouts, and what reaches the bytes of a table.

use pmuscope_core::Table;

use super::{EVENTS, MAPFILE, pack, read, read_entries};
use crate::model::Metric;
use crate::{Descriptions, Source};

#[test]
fn patterns_match_whole_identifiers() {
    for (pattern, matching, others) in [
        ("a(b|cd)?e", ["ae", "abe", "acde"], ["a", "abcde", "aee"]),
        ("^x[[:xdigit:]]{2,3}$", ["x0f", "xFFF", "x99"], ["x0", "x0000", "x0g"]),
        ("(ab)+c*", ["ab", "ababcc", "abc"], ["", "aba", "c"]),
        ("i.*j{2,}", ["ijj", "i,é,jjj", "ijjj"], ["ij", "jj", "ijjk"]),
    ] {
        let mapfile = format!("{pattern},v1,futurelake,core");
        let bytes = pack(&read(&[(MAPFILE.0, &mapfile), (EVENTS, "[]")]));
        let table = Table::from_bytes(&bytes).unwrap();
        assert_eq!(matching.map(|id| table.model_for(id).is_some()), [true; 3], "{pattern}");
        assert_eq!(others.map(|id| table.model_for(id).is_some()), [false; 3], "{pattern}");
    }
}

#[test]
fn new_model_gets_an_identifier_that_earlier_lines_do_not_take() {
    let mapfile = "AuthenticAMD-27-[0-7],v1,early,core\nAuthenticAMD-27-[0-9]+,v1,late,core";
    let read = read(&[(MAPFILE.0, mapfile), ("x86/early/a.json", "[]"), ("x86/late/a.json", "[]")]);
    let bytes = pack(&read);
    let names: Vec<_> = Table::from_bytes(&bytes).unwrap().cpu_names().collect();
    assert_eq!(names, [("early", "AuthenticAMD-27-0"), ("late", "AuthenticAMD-27-8")]);
    assert!(read.rules[1].layouts[0].formats.contains(&("event", "config:0-7,32-35")));
}

#[test]
fn new_intel_model_gets_the_newest_layout() {
    let read = read_entries("[]");
    let core = &read.rules[0].layouts[0];
    assert_eq!((core.name, core.general_counters), ("cpu", 10));
    assert!(core.formats.contains(&("umask", "config:8-15,40-47")));
}

#[test]
fn vendors_counts_replace_ours_without_the_phantom_fixed_counter() {
    let counts = r#"[{"Unit": "core", "CountersNumFixed": "4", "CountersNumGeneric": 12},
                     {"Unit": "iMC", "CountersNumFixed": "1", "CountersNumGeneric": "4"}]"#;
    let events = r#"[{"EventName": "INST_RETIRED.ANY", "Counter": "Fixed counter 1"}]"#;
    let read = read(&[MAPFILE, (EVENTS, events), ("x86/futurelake/counter.json", counts)]);
    let core = &read.rules[0].layouts[0];
    assert_eq!((core.general_counters, core.fixed_counters), (12, 3));
}

#[test]
fn arm_layout_publishes_what_formulas_read_and_the_table_lacks() {
    let entries = r#"[{"EventName": "BR_MIS_PRED", "EventCode": "0x10"},
                      {"EventName": "CPU_CYCLES", "EventCode": "0x11"},
                      {"MetricName": "m", "MetricExpr": "BR_MIS_PRED / INST_SPEC"}]"#;
    let read =
        read(&[("arm64/mapfile.csv", "0x410fd000,v1,v/m,core"), ("arm64/v/m/a.json", entries)]);
    let aliases: Vec<_> = read.rules[0].layouts[0].aliases.iter().map(|(name, _)| *name).collect();
    assert_eq!(aliases, ["cpu_cycles", "inst_retired", "inst_spec"]);
}

#[test]
fn system_entries_make_a_unit_for_each_identifier() {
    let entries = r#"[{"EventName": "A", "Unit": "imx8_ddr", "Compat": "one"},
                      {"EventName": "B", "Unit": "imx8_ddr", "Compat": "two"},
                      {"EventName": "C", "Unit": "imx8_ddr", "Compat": "one"}]"#;
    let read = read(&[("arm64/mapfile.csv", ""), ("arm64/vendor/soc/sys/ddr.json", entries)]);
    let sizes: Vec<_> = read.system.units.0.values().map(|unit| unit.events.len()).collect();
    assert_eq!(sizes, [2, 1]);
}

const DESCRIBED: &str = r#"[
    {"EventName": "A", "BriefDescript6ion": "The vendor on A"},
    {"EventName": "INST_RETIRED.ANY", "BriefDescription": "The vendor on instructions"},
    {"MetricName": "m", "MetricExpr": "A", "PublicDescription": "The vendor on m"}
]"#;

fn contains(table: &[u8], text: &str) -> bool {
    table.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn vendors_words_stay_out_unless_asked_for() {
    assert!(!contains(&pack(&read_entries(DESCRIBED)), "vendor"));
    let table = read_entries(DESCRIBED).pack(Descriptions::WithVendors).unwrap();
    assert!(contains(&table, "The vendor on A") && contains(&table, "The vendor on m"));
}

#[test]
fn a_text_inside_another_is_stored_once_and_read_back() {
    let names = ["zq.long.name", "zq.long", "long.name", "zq", "é.long"];
    let entries = names.map(|name| format!(r#"{{"EventName": "{name}"}}"#));
    let bytes = pack(&read_entries(&format!("[{}]", entries.join(","))));
    assert_eq!(bytes.windows(2).filter(|window| window == b"zq").count(), 1);
    let model = Table::from_bytes(&bytes).unwrap().models().next().unwrap();
    assert!(names.iter().all(|name| model.has_event(name)));
}

#[test]
fn order_of_files_byte_order_mark_and_line_endings_change_nothing() {
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (mapfile, events) = (from_windows(MAPFILE.1), from_windows(DESCRIBED));
    let table = pack(&read(&[(EVENTS, &events), (MAPFILE.0, &mapfile)]));
    assert_eq!(table, pack(&read_entries(DESCRIBED)));
}

#[test]
fn models_with_the_same_events_share_them() {
    let entries =
        (0..100).map(|code| format!(r#"{{"EventName": "E{code}", "EventCode": {code}}}"#));
    let json = format!("[{}]", entries.collect::<Vec<_>>().join(","));
    let mapfile = format!("{}GenuineIntel-6-F0,v1,twin,core", MAPFILE.1);
    let twins =
        read(&[(MAPFILE.0, &mapfile), (EVENTS, &json), ("x86/twin/virtual-memory.json", &json)]);
    assert!(pack(&twins).len() < pack(&read_entries(&json)).len() + 50);
}

#[test]
fn metrics_can_be_added_before_packing() {
    let mut architecture = read_entries(DESCRIBED);
    let mut metric = Metric::new("ours", "A / 7").with_scale(100.0, "% of A");
    (metric.groups, metric.threshold) = (vec!["Added".into()], Some("ours > 1".into()));
    metric.description.own = Some("Mine".into());
    architecture.models[0].units.get_or_add("default_core", None).add_metric(metric);
    let table = pack(&architecture);
    for text in ["A / 7", "% of A", "Added", "ours > 1", "Mine"] {
        assert!(contains(&table, text), "{text}");
    }
}

#[test]
fn unknown_data_is_not_passed_off_as_a_release() {
    let source = Source::from_files([MAPFILE, (EVENTS, DESCRIBED)]);
    let named = |source: Source| {
        Table::from_bytes(&pack(&source.read().unwrap()[0])).unwrap().source().to_owned()
    };
    assert!(named(source.clone()).starts_with("pmu-events "));
    assert_eq!(named(source.with_name("Linux 9.9")), "Linux 9.9");
}
