//! `diff`, `stat --compare` and `--format wide`.

use pmuscope_tests::needs;
use serde_json::{Value, json};

use crate::import::FAULTS;
use crate::run::{Outcome, sh_with};

/// perf's text for ten runs, in which each count has a standard error of 1%.
fn repeats(cycles: u32, instructions: u32) -> String {
    format!(
        " Performance counter stats for './a' (10 runs):\n\n\
         {cycles:>12}      cycles          ( +-  1.00% )\n\
         {instructions:>12}      instructions    ( +-  1.00% )\n\n\
         \x20    1.000 +- 0.010 seconds time elapsed  ( +-  1.00% )\n"
    )
}

fn diff(before: &str, after: &str, flags: &str) -> Outcome {
    sh_with(&[("a", before), ("b", after)], &format!("pmuscope diff a b {flags}"))
}

/// The cycles rise by a tenth, and the instructions by a hundredth.
fn slower(flags: &str) -> Outcome {
    diff(&repeats(1000, 2000), &repeats(1100, 2020), flags)
}

fn cycles(before: &str, after: &str, flags: &str) -> Value {
    diff(before, after, &format!("--format jsonl {flags}")).row("change", "cycles")
}

#[test]
fn the_table_has_the_change_its_interval_and_a_verdict() {
    insta::assert_snapshot!(format!(
        "{}\n{}",
        slower("").text(),
        slower("--format markdown").text()
    ));
}

#[test]
fn perfs_error_is_taken_as_that_of_the_mean() {
    let outcome = slower("--format jsonl");
    let row = outcome.row("change", "cycles");
    assert_eq!((&row["before"], &row["after"]), (&json!(1000.0), &json!(1100.0)));
    // Fieller's bounds, with t = 2.102 for 17.8 degrees of freedom.
    for (field, expected) in [("percent", 10.0), ("low", 6.78), ("high", 13.32)] {
        assert!((row[field].as_f64().unwrap() - expected).abs() < 0.01, "{row}");
    }
    assert_eq!(outcome.column("change", "significant"), [true, false, true, false]);
}

#[test]
fn perfs_csv_needs_the_number_of_runs() {
    let [before, after] = [1000, 1100].map(|count| format!("{count},,cycles,1.00%,9,100.00,,\n"));
    diff(&before, &after, "").assert_prints("--runs N");
    assert_eq!(cycles(&before, &after, "")["significant"], json!(null));
    let expected = slower("--format jsonl").row("change", "cycles");
    assert_eq!(cycles(&before, &after, "--runs 10"), expected);
}

#[test]
fn the_intervals_of_one_run_are_not_repeats() {
    let [before, after] = [100, 200].map(|count| {
        [1, 2, 3].map(|time| format!("{time}.000000000,{count},,cycles,9,100.00,,\n")).concat()
    });
    for flags in ["", "--runs 3"] {
        let row = cycles(&before, &after, flags);
        assert_eq!((&row["before"], &row["after"]), (&json!(300.0), &json!(600.0)));
        assert_eq!((&row["significant"], &row["low"]), (&json!(null), &json!(null)));
    }
    diff(&before, &after, "").assert_prints("cannot tell");
}

#[test]
fn appended_outputs_are_repeats_if_they_have_the_same_events() {
    let output = |count| format!("# started on Monday\n\n{count},,cycles,9,100.00,,\n");
    let [before, after] = [[99, 100, 101], [109, 110, 111]].map(|it| it.map(output).concat());
    let row = cycles(&before, &after, "");
    assert_eq!((&row["before"], &row["significant"]), (&json!(100.0), &json!(true)));

    let mixed = after.replacen("cycles", "faults", 1);
    diff(&before, &mixed, "").assert_fails(1, "b, line 6: this output of perf");
}

#[test]
fn a_limit_that_is_passed_gives_status_3() {
    let cases = [
        ("--fail-above cycles=9", 3),
        ("--fail-above cpu-cycles=9.5%", 3),
        ("--fail-above cycles=11 --fail-above elapsed=0", 0),
        ("--fail-below cycles=1", 0),
        ("--fail-above cycles=11 --fail-below insn_per_cycle=5", 3),
        ("-M 'cpi = cycles / instructions' --fail-above cpi=5", 3),
        ("--fail-above cycle=9", 2),
        ("--fail-above cycles", 2),
        ("-M branch_miss_rate --fail-above branch_miss_rate=5", 1),
    ];
    for (flags, status) in cases {
        let outcome = slower(flags);
        assert_eq!((outcome.status, outcome.stderr.is_empty()), (status, status == 0), "{flags}");
    }
}

#[test]
fn files_with_other_locations_are_compared_with_global() {
    let (total, per_cpu) =
        ("30,,cycles,9,100.00,,\n", "CPU0,20,,cycles,9,100.00,,\nCPU1,40,,cycles,9,100.00,,\n");
    let outcome = diff(total, per_cpu, "");
    assert!(outcome.status == 1 && outcome.stderr.contains("--global"), "{outcome:#?}");
    assert_eq!(cycles(total, per_cpu, "--global")["percent"], 100.0);
}

#[test]
fn recordings_with_repeats_show_a_real_change() {
    if !needs::perf_events() {
        return;
    }
    let stat = "pmuscope stat -r 4 -e faults -o /dev/null --save";
    let line = format!("{stat} a true && {stat} - {FAULTS} | pmuscope diff a - --format jsonl");
    let row = sh_with(&[], &line).row("change", "faults");
    assert!(row["significant"] == true && row["low"].as_f64().unwrap() > 0.0, "{row}");
}

#[test]
fn compare_runs_the_commands_in_turn() {
    if needs::perf_events() {
        let line = "pmuscope stat -r 3 -e faults --compare 'printf a' 'printf b'";
        let outcome = sh_with(&[], line);
        assert_eq!(outcome.text(), "ababab");
        outcome.assert_says("Before: 'printf a' (3 runs)");
    }
}

#[test]
fn compare_finds_more_page_faults() {
    if !needs::perf_events() {
        return;
    }
    let flags = "-r 4 -e faults --format jsonl -o - --fail-above faults=10";
    let outcome = sh_with(&[], &format!("pmuscope stat {flags} --compare true '{FAULTS}'"));
    let row = outcome.row("change", "faults");
    assert_eq!((outcome.status, &row["significant"]), (3, &json!(true)), "{outcome:#?}");
}

#[test]
fn compare_says_which_command_failed() {
    if needs::perf_events() {
        let outcome = sh_with(&[], "pmuscope stat -r 2 -e faults --compare true 'true; exit 7'");
        outcome.assert_fails(7, "'true; exit 7' failed in 2 of 2 runs");
    }
}

#[test]
fn wide_has_fixed_columns_and_leaves_a_missing_value_empty() {
    let file = "\
1.000000000,CPU0,100,,cycles,9,100.00,,
1.000000000,CPU1,<not counted>,,cycles,0,0.00,,
1.000000000,CPU0,250,,instructions,9,100.00,,
1.000000000,CPU1,7,,instructions,9,100.00,,
2.000000000,CPU1,30,,instructions,9,100.00,,
2.000000000,CPU0,<not counted>,,instructions,0,0.00,,
2.000000000,CPU1,10,,cycles,9,100.00,,
2.000000000,CPU0,20,,cycles,9,100.00,,
";
    let expected = "\
time,location,cycles,instructions,insn_per_cycle
1.000000000,CPU0,100,250,2.5
1.000000000,CPU1,,7,
2.000000000,CPU0,20,,
2.000000000,CPU1,10,30,3
";
    assert_eq!(
        sh_with(&[("in", file)], "pmuscope stat --import in --format wide").text(),
        expected
    );
}

#[test]
fn wide_keeps_every_name_as_text_and_apart() {
    let names = ["=SUM(A1)", "@x", "cpu/event=1,umask=2/", "time", "cs", "cs"];
    let file = names.map(|name| format!("{{\"counter-value\" : \"1\", \"event\" : \"{name}\"}}\n"));
    let outcome = sh_with(&[("in", &file.concat())], "pmuscope stat --import in --format wide");
    let mut reader = csv::Reader::from_reader(outcome.text().as_bytes());
    let expected = ["'=SUM(A1)", "'@x", "cpu/event=1,umask=2/", "time #2", "cs", "cs #2"];
    assert_eq!(reader.headers().unwrap().iter().skip(2).collect::<Vec<_>>(), expected);
}
