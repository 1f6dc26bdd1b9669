//! Intel's own format, on small sources. `tests/vendors.rs` compares its real files with Linux's.

use serde_json::{Value, json};

use super::entries::{core, terms};
use super::{MAPFILE, read, refusal};
use crate::Architecture;

const HEADING: &str =
    "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name";

fn events(entries: &Value) -> String {
    json!({"Header": {}, "Events": entries}).to_string()
}

#[test]
fn each_set_of_files_that_is_there_makes_a_model() {
    let mapfile = format!(
        "{HEADING}
        GenuineIntel-18-7,V1,/NEW/newlake_small_core.json,hybridcore,0x20,0x1,Atom
        GenuineIntel-18-7,V1,/NEW/newlake_big_core.json,hybridcore,0x40,0x1,Core
        GenuineIntel-18-7,V1,/NEW/newlake_uncore.json,uncore,,,
        GenuineIntel-18-8,V1,/NEW/newlake_small_core.json,core,,,
        GenuineIntel-18-9,V1,/NEW/newlake_small_core.json,core,,,
        GenuineIntel-18-A,V1,/OLD/absent_core.json,core,,,"
    );
    let small = events(&json!([
        {"EventName": "A", "EventCode": "1", "Counter": "0,1,2,3,4"},
        {"EventName": "INST_RETIRED.ANY", "Counter": "Fixed counter 0"},
    ]));
    let big = events(&json!([{"EventName": "OFFCORE_RESPONSE:request=A:response=B"}]));
    let read = read(&[
        ("perfmon/mapfile.csv", &mapfile),
        ("perfmon/NEW/newlake_small_core.json", &small),
        ("perfmon/NEW/newlake_big_core.json", &big),
    ]);
    assert!(read.rules.iter().map(|it| &it.model).eq(["newlake", "newlake-2", "newlake-2"]));
    assert!(read.models[0].units.get("cpu_core").unwrap().has_event("offcore_response.a.b"));
    let atom = &read.rules[0].layouts[1];
    assert_eq!((atom.name, atom.general_counters, atom.fixed_counters), ("cpu_atom", 5, 1));
}

#[test]
fn linux_describes_the_cpus_that_both_know() {
    let mapfile =
        "GenuineIntel-6-F0,V1,/a/same_core.json,core\nGenuineIntel-6-F1,V1,/a/new_core.json,core";
    let json = events(&json!([{"EventName": "OF_INTEL"}]));
    let read = read(&[
        MAPFILE,
        ("x86/futurelake/a.json", "[]"),
        ("perfmon/mapfile.csv", mapfile),
        ("perfmon/a/same_core.json", &json),
        ("perfmon/a/new_core.json", &json),
    ]);
    assert!(read.models.iter().map(|it| &it.name).eq(["futurelake", "new"]));
    assert!(read.models[0].units.0.is_empty());
}

#[test]
fn files_that_make_no_model_are_refused() {
    let mapfile = ("perfmon/mapfile.csv", "GenuineIntel-6-F0,V1,/a/b_core.json,core");
    assert!(refusal(&[mapfile]).contains("none of these files"));
    assert_eq!(
        refusal(&[mapfile, ("perfmon/a/b_core.json", "{}")]),
        "perfmon/a/b_core.json: expected a list of Events"
    );
}

/// A CPU with the event `A.B`, an uncore file and a file of metrics.
fn with(uncore: &Value, metrics: &Value) -> Architecture {
    let mapfile =
        ["core", "uncore", "metrics"].map(|it| format!("GenuineIntel-6-F0,V1,/x_{it}.json,{it}"));
    read(&[
        ("perfmon/mapfile.csv", &mapfile.join("\n")),
        ("perfmon/x_core.json", &events(&json!([{"EventName": "A.B"}]))),
        ("perfmon/x_uncore.json", &events(uncore)),
        ("perfmon/x_metrics.json", &json!({"Metrics": metrics}).to_string()),
    ])
}

#[test]
fn a_filter_with_a_value_is_set_or_else_its_event_is_left_out() {
    let entry = |name, filter, value| json!({"EventName": name, "Unit": "CHA", "EventCode": "0x35", "Filter": filter, "FILTER_VALUE": value});
    let uncore = [
        entry("SET", "Filter1", "0x33"),
        entry("FREE", "CBoFilter[3:0]", "0"),
        entry("ODD", "Filter9", "1"),
    ];
    let read = with(&json!(uncore), &json!([]));
    let events = read.models[0].units.get("uncore_cha").unwrap().events.values();
    assert!(events.map(terms).eq(["event=0x35", "event=0x35,config1=0x3300000000"]));
    assert!(read.left_out().next().unwrap().to_string().contains("(ODD), field FILTER_VALUE"));
}

#[test]
fn a_metric_is_respelt_or_else_left_out_by_name() {
    let metric = |name, event| {
        json!({
            "MetricName": name, "LegacyName": name, "Category": "TMA", "Level": 1, "UnitOfMeasure": "percent",
            "Events": [{"Name": event, "Alias": "a"}],
            "Constants": [{"Name": "HYPERTHREADING_ON", "Alias": "smt_on"}],
            "Formula": "100 * ( a / 2e3 if smt_on else a )",
            "Threshold": {"Formula": "a > 15", "ThresholdMetrics": [{"Alias": "a", "Value": name}]},
        })
    };
    let read = with(&json!([]), &json!([metric("Retiring", "A.B:c2:e1"), metric("Odd", "A.B:zz")]));
    let retiring = &core(&read).metrics["tma_retiring"];
    let count = r"cpu@A.B\,cmask\=0x2\,edge\=0x1@";
    assert_eq!(retiring.formula, format!("100 * ({count} / 2000 if #SMT_on else {count}) / 100"));
    assert_eq!(retiring.threshold.as_deref(), Some("100 * tma_retiring > 15"));
    assert_eq!(core(&read).tree[0].name, "tma_retiring");
    assert!(
        read.left_out()
            .next()
            .unwrap()
            .to_string()
            .ends_with("(Odd), field Formula: `A.B:zz` is not known")
    );
}
