//! The `expr` commands.

use pmuscope_tests::machines;
use serde_json::{Value, json};

use crate::mistakes::messages;
use crate::own_metrics::folder_with_metrics;
use crate::run::{folder_with, sh};

#[track_caller]
fn check(arguments: &str, expected: &str) {
    assert_eq!(sh(&format!("pmuscope expr {arguments}")).text(), format!("{expected}\n"));
}

#[test]
fn eval_prints_one_number_in_full() {
    check("eval '1 / 3'", "0.3333333333333333");
    check("eval '-2 * 3'", "-6");
    check("eval '-1 * 0'", "0");
    check("eval 'a / b' --set a=1 --set b=1e3 --set a=250 --set unused=1", "0.25");
    check("eval '#NUM_CPUS * 2' --set '#num_cpus=48'", "96");
}

#[test]
fn a_name_that_is_set_ends_at_the_last_equals_sign() {
    let formula = r"'cpu@event\=0x3c\,any\=1@ + page\-faults'";
    check(&format!("eval {formula} --set cpu@event=0x3c,any=1@=5 --set page-faults=2"), "7");
    check(&format!("eval {formula} --set cpu/event=0x3c,any=1/=5 --set ' PAGE-FAULTS = 2'"), "7");
    check("eval 'cycles:h - cycles:H' --set cycles:h=5 --set cycles:H=2", "3");
}

#[test]
fn eval_says_why_there_is_no_number() {
    check("eval 'max(cs, 1)'", "missing: no value for cs; give one with --set");
    check("eval 'a / b' --set a=1 --set b=0", "missing: division by zero, or a number too large");
    check("eval 'cs if 0 else 2'", "2");
    sh("pmuscope expr eval instrucions").assert_says("did you mean instructions?");
}

#[test]
fn eval_asks_the_machine_about_metrics_and_events() {
    let folder = folder_with(&machines::intel_server());
    let eval = |arguments: &str| {
        let line = format!("pmuscope expr eval --machine machine {arguments}");
        folder.sh(&line).text().trim().to_owned()
    };
    let counts = "--set IDQ_UOPS_NOT_DELIVERED.CORE=100 --set CPU_CLK_UNHALTED.THREAD_ANY=200";
    // Before its scale of 100.
    assert_eq!(eval(&format!("tma_frontend_bound {counts}")), "0.25");
    assert_eq!(eval("'source_count(UNC_M_CAS_COUNT.RD)'"), "2");
    assert_eq!(eval("'has_event(cycles) + 2 * has_event(a) + 4 * has_event(b)' --set b=9"), "5");
}

#[test]
fn core_types_that_disagree_need_choosing_between() {
    let eval = |arguments| sh(&format!("pmuscope expr eval --model alderlake {arguments}"));
    let formula = "'has_event(TOPDOWN_BE_BOUND.ALL)'";
    eval(formula.to_owned()).assert_fails(2, "--pmu cpu_atom gives 1");
    assert_eq!(eval(format!("{formula} --pmu cpu_core")).text(), "0\n");
    assert_eq!(eval(format!("{formula} --pmu atom")).text(), "1\n");
}

#[test]
fn a_metric_that_no_formula_can_spell_is_found_by_its_name() {
    let outcome = sh("pmuscope expr eval --model alderlake --format jsonl \
                      tma_info_bottleneck_%_ifetch_miss_bound_cycles \
                      --set cpu_atom/MEM_BOUND_STALLS.IFETCH/=1 \
                      --set cpu_atom/CPU_CLK_UNHALTED.CORE/=4");
    assert_eq!(outcome.column("value", "value"), [25.0]);
}

#[test]
fn formulas_are_printed_on_one_line() {
    check(r"fmt '((a\-b))+(2.0*c)/(d*e)'", r"a\-b + 2 * c / (d * e)");
    check("fmt -- --a", "--a");
    check("simplify '(a + 0) * (2 * 3) + 0 * b + 0 * slots'", "a * 6 + 0 * slots");
    check(
        "python 'a if #smt_on else b'",
        r##"Select(Event(r"a"), Literal("#smt_on"), Event(r"b"))"##,
    );
    check("fmt --format jsonl a+b", r#"{"kind":"formula","text":"a + b"}"#);
}

#[test]
fn bad_input_gets_a_located_error() {
    let deep = format!("expr simplify '{}1'", "(".repeat(5000));
    let transcript = messages(&[
        "expr fmt 'a >= b'",
        "expr python '(a'",
        "expr eval '1 % 0.5'",
        "expr eval '1 + #num_cpu'",
        "expr eval a --set a=1,000",
        "expr eval a --set a",
        "expr eval a --machine machine --pmu cup",
        "expr fmt --width",
        "expr explain --machine machine tma_frontend_bund",
        "expr rewrite nothing.json",
        &deep,
    ]);
    insta::assert_snapshot!(transcript.replace(&deep, "expr simplify '(((...1'"));
}

#[test]
fn explain_opens_each_metric_once_and_marks_untaken_branches() {
    insta::assert_snapshot!(sh("pmuscope expr explain tma_backend_bound --model skylakex").text());
}

#[test]
fn explain_tells_programs_what_each_node_is() {
    let outcome = sh("pmuscope expr explain --format jsonl --model cortex-a53 \
                      'mine = insn_per_cycle * #num_cpus + (gone if has_event(gone) else 0)'");
    let brief = |row: &Value| json!([row["depth"], row["name"], row["role"], row["needed"]]);
    let nodes: Vec<_> = outcome.rows("node").iter().map(brief).collect();
    let expected = json!([
        [0, "mine", "metric", true],
        [1, "insn_per_cycle", "metric", true],
        [2, "instructions", "event", true],
        [2, "cpu-cycles", "event", true],
        [1, "#num_cpus", "constant", true],
        [1, "gone", "unknown", false],
        [1, "has_event(gone)", "constant", true],
    ]);
    assert_eq!(json!(nodes), expected);
}

#[test]
fn rewrite_changes_only_formulas_and_may_replace_its_input() {
    let folder = folder_with_metrics(&json!([
        {"MetricName": "ipc", "MetricExpr": "instructions / cycles", "Comment": "kept"},
        {"MetricName": "same", "MetricExpr": "INSTRUCTIONS / CYCLES"},
        {"MetricName": "bad", "MetricExpr": "1 +"},
        {"MetricName": "cpi", "MetricExpr": "1 / (instructions / cycles)"},
    ]));
    let read = || folder.read("mine.json");
    let expected =
        read().replace("INSTRUCTIONS / CYCLES", "ipc").replace("(instructions / cycles)", "ipc");
    let outcome = folder.sh("pmuscope expr rewrite mine.json");
    assert_eq!(outcome.text(), expected);
    outcome.assert_says("metric bad");
    folder.sh("pmuscope expr rewrite mine.json -o mine.json").text();
    assert_eq!(read(), expected);
}

#[test]
fn check_names_the_file_and_the_metric_and_points_at_each_fault() {
    let folder = folder_with_metrics(&json!([
        {"MetricName": "sound", "MetricExpr": "tma_retiring * 2", "MetricThreshold": "sound > 1"},
        {"MetricName": "syntax", "MetricExpr": "cycles >= 2"},
        {"MetricName": "user_of_syntax", "MetricExpr": "syntax"},
        {"MetricName": "a", "MetricExpr": "1 + b"},
        {"MetricName": "b", "MetricExpr": "2 * A"},
        {"MetricName": "user_of_cycle", "MetricExpr": "a"},
        {"MetricName": "SOUND", "MetricExpr": "1"},
        {"MetricName": "typos", "MetricExpr": "page-faults / instrucions + #num_cpu"},
        {"MetricName": "field", "MetricExpr": "cpu@evnt\\=1@", "MetricThreshold": "fild > 1"},
        {"MetricName": "guarded", "MetricExpr": "gone if has_event(gone) else 0"},
        {"MetricName": "unguarded", "MetricExpr": "1 if #smt_on else gone"},
        {"MetricName": "itself", "MetricExpr": "itself + 1"},
        {"MetricName": "cycles", "MetricExpr": "cycles / 1e9"},
        {"MetricName": "elsewhere", "MetricExpr": "cycles", "Unit": "cpu_atom"},
        {"MetricExpr": "1"},
    ]));
    let outcome = folder.sh("pmuscope expr check mine.json --machine machine");
    assert_eq!(outcome.status, 1);
    insta::assert_snapshot!(outcome.stdout + &outcome.stderr);

    let outcome = folder.sh("pmuscope expr check mine.json --format jsonl");
    let problem =
        outcome.rows("problem").into_iter().find(|row| row["metric"] == "syntax").unwrap();
    let expected = json!(["mine.json", 7, 9]);
    assert_eq!(json!([problem["file"], problem["start"], problem["end"]]), expected);
}

#[test]
fn check_allows_a_chain_of_64_and_no_more() {
    let check = |links: usize| {
        let link =
            |it| json!({"MetricName": format!("m{it}"), "MetricExpr": format!("m{} + 1", it + 1)});
        let last = json!({"MetricName": format!("m{links}"), "MetricExpr": "cs"});
        let folder = folder_with_metrics(&(0..links).map(link).chain([last]).collect());
        folder.sh("pmuscope expr check mine.json")
    };
    assert!(check(64).text().starts_with("no faults in 65 metrics"));
    assert!(check(65).stdout.contains("metric m0, field MetricExpr: the limit is 64"));
}
