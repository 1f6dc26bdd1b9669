//! `report`'s page and flame graph, and `diff` of two profiles.

use std::fs;

use pmuscope_tests::needs;
use serde_json::json;

use crate::run::{Outcome, sh_in, sh_with};

const OLD: &str = "main;parse;lex 400\nmain;parse 100\nmain;eval;eval 490\nmain;gone 10\n";
const NEW: &str = "main;parse;lex 200\nmain;parse 100\nmain;eval;eval 880\nmain;a|b<<(int) 20\n";
const COUNTS: &str = "1500,,cycles,1000,100.00,,\n";
const PRINTED: &str = "Event: cpu-cycles (type 0, config 0)\nSamples: 100\nEvent count: 1000\n\n\
    Overhead  Symbol\n60.00%    lex\n30.00%    eval\n";

fn sh(line: &str) -> Outcome {
    sh_with(&[("old", OLD), ("new", NEW), ("counts", COUNTS), ("printed", PRINTED)], line)
}

/// `perf script` text with so many samples of each event, period and function.
fn script(samples: &[(usize, &str, u32, &str)]) -> String {
    let lines = |&(count, event, period, name): &(usize, &str, u32, &str)| {
        format!("a 1 1.000000: {period} {event}:\n\t1000 {name} (/a)\n\t2000 main (/a)\n\n")
            .repeat(count)
    };
    samples.iter().map(lines).collect()
}

fn diff(before: &str, after: &str, flags: &str) -> Outcome {
    sh_with(&[("a", before), ("b", after)], &format!("pmuscope diff a b --format jsonl {flags}"))
}

#[test]
fn a_side_that_lacks_symbols_is_warned_of() {
    let (named, stripped) = ("main;lex 6\nmain 4\n", "main;[unknown] 6\nmain 4\n");
    diff(named, stripped, "").assert_says("b: 60% of it has no symbol, against 0%");
    assert_eq!(diff(stripped, stripped, "").stderr, "");
}

#[test]
fn totals_that_are_far_apart_bring_the_advice_to_normalize() {
    let (short, long) = ("main;lex 6\nmain 4\n", "main;lex 600\nmain 400\n");
    let warning = diff(long, short, "").stderr;
    assert!(warning.contains("before is 100 times the total after"), "{warning}");
    assert!(warning.ends_with("compare shares with --normalize\n"), "{warning}");
    assert_eq!([diff(long, short, "--normalize").stderr, diff(OLD, NEW, "").stderr], ["", ""]);
}

#[test]
fn a_large_fix_is_not_taken_for_less_work() {
    for (slow, fast) in [
        ("main;find 990\nmain 10\n", "main;find 20\n"),
        ("main;find 500\nmain;copy 450\nmain;lex 50\n", "main;find 9\nmain;lex 55\n"),
    ] {
        assert_eq!([diff(slow, fast, "").stderr, diff(fast, slow, "").stderr], ["", ""]);
    }
}

#[test]
fn the_table_has_the_gains_and_then_the_losses() {
    let flags = ["--period 1", "--format markdown --children", "--normalize --period 1"];
    let tables = flags.map(|flags| sh(&format!("pmuscope diff old new {flags}")).text().to_owned());
    insta::assert_snapshot!(tables.join("\n"));
}

#[test]
fn the_interval_comes_from_the_samples_and_not_from_their_periods() {
    let before = script(&[(100, "cycles", 1000, "lex"), (1, "cycles", 100_000, "wait")]);
    let after = script(&[(200, "cycles", 1000, "lex"), (2, "cycles", 100_000, "wait")]);
    let outcome = diff(&before, &after, "");
    let lex = outcome.row("change", "lex");
    assert_eq!((&lex["before"], &lex["after"]), (&json!(100_000.0), &json!(200_000.0)));
    // The odds at the ends of Wilson's interval for 200 of 300, with the correction for continuity.
    for (field, expected) in [("percent", 100.0), ("low", 56.4), ("high", 156.1)] {
        assert!((lex[field].as_f64().unwrap() - expected).abs() < 0.5, "{lex}");
    }
    assert_eq!(outcome.column("change", "name"), ["lex", "wait", "cycles"]);
    assert_eq!(outcome.column("change", "significant"), [true, false, false]);
}

#[test]
fn folded_stacks_have_no_verdict_until_a_samples_weight_is_given() {
    let row = diff(OLD, NEW, "").row("change", "lex");
    let expected = [&json!(-50.0), &json!(null), &json!(null)];
    assert_eq!([&row["percent"], &row["low"], &row["significant"]], expected);
    assert_eq!(diff(OLD, NEW, "--period 1").row("change", "lex")["significant"], true);
    assert_eq!(diff(OLD, NEW, "--period 100").row("change", "lex")["significant"], false);
}

#[test]
fn what_a_printed_report_leaves_out_is_not_zero() {
    let outcome = diff(PRINTED, &PRINTED.replace("eval", "parse").replace("1000", "2000"), "");
    assert_eq!(outcome.row("change", "lex")["percent"], 100.0);
    assert_eq!(outcome.row("change", "eval")["after"], json!(null));
}

#[test]
fn events_pair_by_name_and_unlike_ones_compare_as_shares() {
    let (cycles, faults) = ((1, "cycles", 10, "lex"), (1, "faults", 1, "lex"));
    let (both, swapped) = (script(&[cycles, faults]), script(&[faults, cycles, cycles]));
    let first = diff(&both, &swapped, "");
    assert_eq!(first.row("change", "cycles")["percent"], 100.0);
    first.assert_says("only cycles is compared");
    assert_eq!(diff(&both, &swapped, "-e faults").row("change", "lex")["percent"], 0.0);

    let unlike = diff(&script(&[cycles]), &script(&[faults]), "");
    assert_eq!(unlike.column("change", "unit"), ["%"]);
    unlike.assert_says("shares of the totals");
}

#[test]
fn limits_judge_functions_and_the_total() {
    for (flags, status) in [
        ("--fail-above eval=50", 3),
        ("--fail-above eval=80 --fail-above lex=0", 0),
        ("--fail-below lex=40 --format flamegraph", 3),
        ("--fail-above total=19", 3),
        ("--fail-above 'a|b<<=1000'", 3),
        ("--fail-above evil=5", 2),
    ] {
        assert_eq!(sh(&format!("pmuscope diff old new {flags}")).status, status, "{flags}");
    }
}

#[test]
fn the_kind_is_told_from_the_content_of_a_pipe_too() {
    let piped = sh("gzip <new | pmuscope diff old - --format jsonl");
    assert_eq!(piped.text(), sh("pmuscope diff old new --format jsonl").text());
}

#[test]
fn what_cannot_be_done_is_refused_with_its_cause() {
    let lines = [
        ("diff old counts", 1),
        ("diff counts old", 1),
        ("diff old new --runs 5", 2),
        ("diff counts counts --format flamegraph", 2),
        ("diff counts counts --children", 2),
        ("diff printed printed --children", 1),
        ("diff printed printed --format flamegraph", 1),
        ("diff old new -e cycles", 1),
        ("report printed --format flamegraph", 1),
    ];
    let refusal =
        |(line, status)| format!("$ {line}\n{}", sh(&format!("pmuscope {line}")).failure(status));
    insta::assert_snapshot!(lines.map(refusal).concat());
}

#[test]
fn each_kind_of_profile_makes_a_page_and_does_not_differ_from_itself() {
    let Some(shared) = needs::shared() else { return };
    let folders = [
        "folded",
        "known-stacks",
        "perf-data",
        "perf-report-text",
        "perf-script",
        "simpleperf-data",
        "simpleperf-text",
    ];
    for folder in folders.map(|name| shared.join("profiles").join(name)) {
        let files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path());
        let is_small = |file: &std::path::PathBuf| file.metadata().unwrap().len() < 40_000;
        let mut files: Vec<_> =
            files.filter(|it| it.extension() != Some("tsv".as_ref())).filter(is_small).collect();
        files.sort();
        for file in files.iter().take(2).map(|file| file.display()) {
            let page = sh_in(&folder, &format!("pmuscope report '{file}' --format html"));
            assert!(page.text().ends_with("</html>\n"), "{file}");
            let same = sh_in(&folder, &format!("pmuscope diff '{file}' '{file}' --format jsonl"));
            let changes = same.column("change", "percent");
            assert!(!changes.is_empty() && changes.iter().all(|it| it == 0.0), "{file}: {same:?}");
        }
    }
}
