//! What goes wrong around a run: its children, its disk and its reader.

use pmuscope_tests::needs;
use serde_json::Value;

use crate::run::{EXAMPLE, Outcome, sh, sh_with};

const STACKS: (&str, &str) = ("stacks", "main;lex 3\nmain 1\n");
const COUNTS: (&str, &str) = ("counts", "7,,cs,9,100.00,,\n");

/// Each command that prints results.
const WRITERS: [&str; 12] = [
    "list",
    "tables",
    "doctor",
    "plan stat",
    "expr eval 1",
    "expr promql insn_per_cycle",
    "stat --import counts",
    "topdown --import $EXAMPLE",
    "report stacks",
    "report stacks --format html",
    "diff counts counts",
    "diff stacks stacks",
];

fn with_inputs(line: &str) -> Outcome {
    sh_with(&[STACKS, COUNTS], &format!("cp '{EXAMPLE}' example; EXAMPLE=example; {line}"))
}

#[test]
fn a_full_disk_is_an_error_in_every_command() {
    for command in WRITERS {
        for output in [">", "-o "] {
            let outcome = with_inputs(&format!("pmuscope {command} {output}/dev/full"));
            assert!(outcome.failure(1).contains("No space left"), "{command}: {outcome:?}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    for command in WRITERS.into_iter().chain(["--help", "report --help"]) {
        let closed = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-";
        let outcome = with_inputs(&format!("{closed}; pmuscope {command} >&4"));
        let usual = with_inputs(&format!("pmuscope {command}"));
        assert!(usual.stderr.starts_with(&outcome.stderr), "{command}: {outcome:?}");
        assert!(matches!(outcome.status, 0 | 141), "{command}: {outcome:?}");
    }
}

#[test]
fn thousands_of_children_are_all_counted_and_sampled() {
    if !needs::perf_events() {
        return;
    }
    let forks = "sh -c 'i=0; while [ $((i += 1)) -le 2000 ]; do (:); done'";
    let stat = "pmuscope stat -e '{page-faults,task-clock}:u' -I 10 --summary --format jsonl -o -";
    let counts = sh(&format!("{stat} {forks}")).rows("count");
    assert!(counts.iter().all(|row| row["value"].is_number()), "{counts:?}");
    assert!(counts[counts.len() - 2]["value"].as_u64() > Some(2000));

    let record = format!("pmuscope record -q -e page-faults:u -c 1 -m 16M {forks}");
    let processes = sh_with(&[], &format!("{record}; pmuscope report -s pid --format jsonl"));
    assert_eq!(processes.rows("entry").len(), 2001);
}

#[test]
fn a_child_that_crashes_keeps_its_counts_and_its_samples() {
    if !needs::perf_events() {
        return;
    }
    let crash = "-e page-faults:u sh -c 'ulimit -c 0; kill -SEGV $$'";
    let counted = sh(&format!("pmuscope stat --format jsonl -o - {crash}"));
    assert!(counted.status == 139 && counted.value("count", "page-faults:u") > 0.0, "{counted:?}");
    let record = format!("pmuscope record -c 1 {crash}; [ $? = 139 ] && pmuscope report");
    sh_with(&[], &record).assert_prints("page-faults:u");
}

/// Every count of a recording is moved up, so that it passes 2⁶⁴ in its second interval.
#[test]
fn a_counter_that_wraps_gives_the_same_interval() {
    let recording = include_str!("../../../../tests/data/recording-v1.jsonl");
    let moved = recording.lines().map(|line| {
        let mut row: Value = serde_json::from_str(line).unwrap();
        if let Some(value) = row["value"].as_u64() {
            row["value"] = value.wrapping_sub(if row["cpu"] == 0 { 501 } else { 1001 }).into();
        }
        row.to_string() + "\n"
    });
    let second_interval = |text: &str| {
        let rows = sh_with(&[("file", text)], "pmuscope stat --import file --format jsonl");
        rows.rows("count").into_iter().filter(|row| row["time"] == 2).collect::<Vec<_>>()
    };
    assert!(!second_interval(recording).is_empty());
    assert_eq!(second_interval(&moved.collect::<String>()), second_interval(recording));
}
