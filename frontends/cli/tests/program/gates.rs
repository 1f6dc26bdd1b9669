//! A limit never passes on evidence that is not there.

use pmuscope_tests::needs;
use serde_json::json;

use crate::run::{Outcome, sh_with};

const SAVE: &str = "pmuscope stat -r 2 -e task-clock -o /dev/null --save";
const FORMATS: [&str; 3] = ["text", "markdown", "jsonl"];

/// Compares a recording of `true` with `b`, which the script makes.
fn gate(script: &str, format: &str) -> Outcome {
    let diff = format!("pmuscope diff a b --fail-above task-clock=1e9 --format {format}");
    sh_with(&[], &format!("{SAVE} a -- true; {script}; {diff}"))
}

/// Compares profiles in which `eval` has these weights.
fn profiles(before: &[u32], after: &[u32], flags: &str) -> Outcome {
    let write = |side: &str, weights: &[u32]| {
        let files = weights.iter().enumerate();
        let files = files.map(|(run, weight)| format!("echo 'main;eval {weight}' >{side}{run};"));
        files.collect::<Vec<_>>().concat()
    };
    let (before, after) = (write("a", before), write("b", after));
    sh_with(&[], &format!("{before}{after} pmuscope diff a? --versus b? --period 1 {flags}"))
}

#[test]
fn a_run_that_failed_or_was_cut_short_is_suspect_in_every_format() {
    for (script, reason) in [
        (format!("{SAVE} b -- false"), "after: the command failed, with the status 1"),
        (format!("{SAVE} b -- sh -c 'kill -KILL $$'"), "with the status 137"),
        ("sed '$d' a >b".to_owned(), "after: the recording stops short"),
    ] {
        for format in FORMATS {
            let outcome = gate(&script, format);
            assert_eq!(outcome.status, 1, "{outcome:#?}");
            let says = |text: &str| outcome.stdout.contains(text);
            assert!(says(reason) && says("suspect"), "{outcome:#?}");
        }
    }
}

#[test]
fn the_profile_of_a_run_that_failed_or_was_cut_short_is_suspect() {
    if !needs::perf_events() {
        return;
    }
    let record = "pmuscope record -q -e page-faults:u -c 1 -o";
    let gate = |script: &str| {
        let diff = "pmuscope diff a b --fail-above page-faults:u=1e9";
        sh_with(&[], &format!("{record} a true; {script}; {diff}"))
    };
    assert_eq!(gate(&format!("{record} b true")).status, 0);
    for (script, reason) in [
        (format!("{record} b sh -c 'kill -KILL $$'"), "b: its command failed, with the status 137"),
        (format!("{record} - true | head -c -4 >b"), "b: it is truncated"),
    ] {
        let outcome = gate(&script);
        assert_eq!(outcome.status, 1, "{outcome:#?}");
        assert!(outcome.stdout.contains(reason), "{outcome:#?}");
    }
}

#[test]
fn a_command_that_a_timeout_ended_has_not_failed() {
    let outcome = gate(&format!("{SAVE} b --timeout 50 -- sleep 10"), "text");
    assert_eq!(outcome.status, 0, "{outcome:#?}");
}

#[test]
fn a_contender_that_fails_is_not_judged() {
    let compare = "pmuscope stat -r 2 -e task-clock --compare true 'sh -c \"exit 7\"'";
    let outcome =
        sh_with(&[], &format!("{compare} --fail-above task-clock=1e9 -o - --format jsonl"));
    assert_eq!(outcome.status, 1, "{outcome:#?}");
    assert!(outcome.stdout.contains("failed in 2 of 2 runs"), "{outcome:#?}");
}

#[test]
fn a_function_that_lost_its_name_has_not_lost_its_weight() {
    let files = [
        ("named", "main;eval 100\nmain;lex 900\n"),
        ("stripped", "main;[unknown] 300\nmain;lex 900\n"),
        ("removed", "main;[unknown] 10\nmain;lex 900\n"),
    ];
    let diff = |words: &str| sh_with(&files, &format!("pmuscope diff {words}"));
    for format in FORMATS.iter().chain(&["flamegraph"]) {
        let outcome = diff(&format!("named stripped --fail-above eval=10 --format {format}"));
        assert_eq!(outcome.status, 1, "{outcome:#?}");
        assert!(outcome.stdout.contains("after: it may be among the samples"), "{outcome:#?}");
    }
    let row = diff("named stripped --format jsonl").row("change", "eval");
    assert_eq!((&row["before"], &row["after"]), (&json!(100.0), &json!(null)));
    assert_eq!(diff("stripped named --fail-below eval=10").status, 1);
    assert_eq!(diff("named stripped --fail-above lex=10").status, 0);
    assert_eq!(diff("named removed --fail-above eval=10").status, 0);
}

#[test]
fn several_profiles_a_side_allow_for_the_noise_from_run_to_run() {
    let row = |before, after| profiles(before, after, "--format jsonl").row("change", "eval");
    let single = row(&[10_000], &[12_000]);
    assert_eq!((&single["significant"], &single["noise"]), (&json!(true), &json!("sampling")));
    let noisy = row(&[8_000, 10_000, 12_000], &[10_000, 12_000, 14_000]);
    assert_eq!((&noisy["before"], &noisy["after"]), (&json!(10_000.0), &json!(12_000.0)));
    assert_eq!((&noisy["significant"], &noisy["noise"]), (&json!(false), &json!("runs")));
    // Fieller's bounds, with t = 2.776 for 4 degrees of freedom.
    for (field, expected) in [("low", -20.88), ("high", 88.37)] {
        assert!((noisy[field].as_f64().unwrap() - expected).abs() < 0.01, "{noisy}");
    }
    assert_eq!(row(&[9_900, 10_000, 10_100], &[11_900, 12_000, 12_100])["significant"], true);
    assert_eq!(row(&[1, 1, 1], &[2, 2, 2])["significant"], false);
}

#[test]
fn only_a_significant_change_fails_if_that_is_asked() {
    let status = |after, flags| {
        profiles(&[9_900, 10_000, 10_100], after, &format!("--fail-above eval=5 {flags}")).status
    };
    let (noisy, steady) = (&[9_000, 12_000, 15_000], &[11_900, 12_000, 12_100]);
    profiles(&[9_900, 10_000, 10_100], noisy, "--fail-above eval=5 -o /dev/null")
        .assert_fails(3, "--only-significant");
    assert_eq!(status(noisy, "--only-significant"), 0);
    assert_eq!(status(steady, "--only-significant"), 3);
}

#[test]
fn a_change_that_cannot_be_tested_does_not_pass_as_not_significant() {
    let files = [("a", "100,,cycles,1,100.00,,\n"), ("b", "200,,cycles,1,100.00,,\n")];
    let outcome = sh_with(&files, "pmuscope diff a b --fail-above cycles=5 --only-significant");
    assert_eq!(outcome.status, 1, "{outcome:#?}");
    outcome.assert_says("measure with -r 5 or more");
}
