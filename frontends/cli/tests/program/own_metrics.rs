//! `--metrics-file`, and formulas typed in place.

use pmuscope_tests::machines;
use serde_json::{Value, json};

use crate::mistakes::messages;
use crate::run::{Folder, folder_with, sh};

const STAT: &str = "pmuscope stat --format jsonl -o -";

/// A folder with a saved Intel server, and `mine.json` with one entry on each line.
pub(crate) fn folder_with_metrics(entries: &Value) -> Folder {
    let folder = folder_with(&machines::intel_server());
    let lines: Vec<_> = entries.as_array().unwrap().iter().map(Value::to_string).collect();
    folder.write("mine.json", format!("[{}]\n", lines.join(",\n")));
    folder
}

#[test]
fn a_typed_formula_is_computed_from_real_counts() {
    let formulas =
        r"faults_per_ms = page\-faults / (duration_time * 1000), twice = max(faults_per_ms, 0) * 2";
    let outcome = sh(&format!("{STAT} -M '{formulas}' true"));
    let expected =
        outcome.value("count", "page-faults") / outcome.value("count", "duration_time") * 1e6;
    assert!(expected > 0.0);
    assert!((outcome.value("metric", "faults_per_ms") / expected - 1.0).abs() < 1e-9);
    assert_eq!(outcome.value("metric", "twice"), 2.0 * outcome.value("metric", "faults_per_ms"));
}

#[test]
fn a_file_gives_scale_unit_threshold_and_groups() {
    let folder = folder_with_metrics(&json!([{
        "MetricName": "minor_share", "MetricExpr": r"minor\-faults / minor\-faults / 4",
        "ScaleUnit": "100%", "MetricThreshold": "minor_share > 0.2", "MetricGroup": "Mine;Memory",
        "BriefDescription": "Ours",
    }]));
    let counted = folder.sh(&format!("{STAT} --metrics-file mine.json -M mine true"));
    let row = counted.row("metric", "minor_share");
    assert_eq!(json!([row["value"], row["unit"], row["over_threshold"]]), json!([25, "%", true]));

    let listed = folder.sh("pmuscope list --metrics-file mine.json --format jsonl minor_share");
    let row = listed.row("definition", "minor_share");
    assert_eq!(json!([row["groups"], row["description"]]), json!([["Memory", "Mine"], "Ours"]));
}

#[test]
fn a_bad_metric_takes_only_its_users_with_it() {
    let folder = folder_with_metrics(&json!([
        {"MetricName": "insn_per_cycle", "MetricExpr": "instructions /", "MetricGroup": "Mine"},
        {"MetricName": "user", "MetricExpr": "2 * insn_per_cycle", "MetricGroup": "Mine"},
        {"MetricName": "users_user", "MetricExpr": "USER", "MetricGroup": "Mine"},
        {"MetricName": "loop", "MetricExpr": "loop", "MetricGroup": "Mine"},
        {"MetricName": "literal", "MetricExpr": "#nothing", "MetricGroup": "Mine"},
        {"MetricName": "lacking", "MetricExpr": "no_such_event", "MetricGroup": "Mine"},
        {"MetricName": "sound", "MetricExpr": "0 * faults + 1", "MetricGroup": "Mine"},
        {"MetricName": "sound", "MetricExpr": "2", "MetricGroup": "Mine"},
    ]));
    let stat = |list| folder.sh(&format!("{STAT} --metrics-file mine.json -M {list} true"));
    let outcome = stat("Mine");
    assert_eq!(outcome.status, 0);
    assert_eq!(outcome.column("metric", "name"), ["lacking", "sound"]);
    assert_eq!(outcome.column("metric", "value"), [Value::Null, json!(1)]);
    insta::assert_snapshot!(outcome.stderr);
    // The built-in metric of that name must not stand in for the user's.
    stat("insn_per_cycle").assert_fails(1, "insn_per_cycle was left out");
}

#[test]
fn the_nearest_definition_of_a_name_wins() {
    let folder = folder_with_metrics(&json!([
        {"MetricName": "insn_per_cycle", "MetricExpr": "10 * insn_per_cycle"},
        {"MetricName": "typed", "MetricExpr": "cycles"},
    ]));
    let run = |line: &str| folder.sh(&format!("pmuscope {line} --metrics-file mine.json"));
    let eval = run("expr eval insn_per_cycle --set instructions=3 --set cpu-cycles=2");
    assert_eq!(eval.text(), "15\n");
    let plan = run("plan stat --machine machine --format jsonl -M 'typed = branches'");
    let expected = (vec![json!("branches")], String::new());
    assert_eq!((plan.column("counter", "name"), plan.stderr), expected);
}

#[test]
fn a_metric_is_planned_for_each_core_type_unless_it_names_one() {
    let folder = folder_with_metrics(&json!([
        {"MetricName": "cpi", "MetricExpr": "cycles / instructions"},
        {"MetricName": "small", "MetricExpr": "cpi", "Unit": "cpu_atom"},
    ]));
    let plan = |flags| {
        let line = format!("pmuscope plan stat --format jsonl --metrics-file mine.json {flags}");
        folder.sh(&line)
    };
    let pmus = plan("--model alderlake -M cpi,small").column("planned_metric", "pmu");
    assert_eq!(pmus, ["cpu_core", "cpu_atom", "cpu_atom"]);
    plan("--model skylakex -M small").assert_fails(1, "has no PMU cpu_atom");
}

#[test]
fn a_mistake_in_a_typed_formula_is_pointed_at() {
    insta::assert_snapshot!(messages(&[
        "plan stat --machine machine -M 'x = page-faults / 2'",
        "plan stat --machine machine -M 'TopdownL1, x = (cycles'",
        "plan stat --machine machine -M 'cycles / instructions'",
        "plan stat --machine machine -M 'a b = cycles'",
        "plan stat --machine machine -M 'a = b, b = a'",
        "plan stat --machine machine -M 'a = 1' -M 'A = 2'",
        "list --metrics-file nothing.json",
        "list --metrics-file machine/cpuid",
    ]));
}
