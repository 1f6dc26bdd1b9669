//! `--control` and `-D -1`, with a program that leaves its own set-up out.

use pmuscope_tests::needs;

use crate::known_program::{EACH_FAULT, Known};
use crate::run::{Folder, Outcome, sh_in};

/// Makes the pipes, and opens them as the descriptors that the program uses.
const PIPES: &str = "rm -f ctl ack; mkfifo ctl ack; exec 3<>ctl 4<>ack";
const STAT: &str = "pmuscope stat -e page-faults:u --format jsonl -o -";

fn program() -> Option<Known> {
    Known::of(include_str!("control.c"), "-O1 -Wl,-z,now")
}

fn run(known: &Known, line: &str) -> Outcome {
    sh_in(known.folder(), &format!("{PIPES}; {line}"))
}

#[track_caller]
fn assert_only_the_work(faults: f64) {
    assert!((3000.0..3005.0).contains(&faults), "{faults}");
}

#[test]
fn only_what_is_between_the_replies_is_counted() {
    let Some(known) = program() else { return };
    for flags in [
        "-D -1 --control fifo:ctl,ack",
        "--delay=-1 --control fd:3,4 -r 3",
        "-D 10min --control fd:3,4",
        "-D -1 --control fd:3,4 --per-thread",
    ] {
        let outcome = run(&known, &format!("{STAT} {flags} ./known"));
        assert_only_the_work(outcome.value("count", "page-faults:u"));
        assert_eq!(
            (outcome.status, &outcome.row("count", "page-faults:u")["trust"]),
            (0, &"exact".into())
        );
        assert_eq!(outcome.column("timer", "name"), ["duration_time"]);
    }
}

#[test]
fn perf_counts_the_same() {
    let Some(known) = program().filter(|_| needs::perf().is_some()) else { return };
    let perf =
        run(&known, "perf stat -e page-faults:u -x, -D -1 --control fd:3,4 --log-fd 1 ./known");
    assert_only_the_work(perf.text().split(',').next().unwrap().trim().parse().unwrap());
}

#[test]
fn a_pause_is_not_in_the_elapsed_time_and_is_saved() {
    let Some(known) = program() else { return };
    let script = "echo disable >&3; head -c5 <&4 >/dev/null; sleep 0.3";
    let live = run(
        &known,
        &format!("{STAT} -I 50 --summary --save saved --control fd:3,4 sh -c '{script}'"),
    );
    let timers = live.rows("timer");
    let [.., last, total] = &timers[..] else { panic!("{live:#?}") };
    assert!(
        total["value"].as_f64().unwrap() / 1e9 <= last["time"].as_f64().unwrap() - 0.3,
        "{live:#?}"
    );
    live.assert_prints("counting was stopped");
    assert_eq!(run(&known, "pmuscope stat --import saved --format jsonl").text(), live.text());
}

#[test]
fn other_commands_are_refused_and_stop_ends_the_run() {
    let Some(known) = program() else { return };
    let outcome = run(&known, &format!("{STAT} -D -1 --control fd:3,4 ./known more"));
    assert_only_the_work(outcome.value("count", "page-faults:u"));
    outcome.assert_says("'enable page-faults' is refused: single events");
    outcome.assert_says("'snapshot' is refused: the commands are");
    assert_eq!(outcome.status, 143);
}

#[test]
fn record_samples_only_what_is_between_the_replies() {
    let Some(known) = program() else { return };
    for (flags, status) in [
        ("-D -1 --control fifo:ctl,ack ./known", 0),
        ("-D 10min --control fd:3,4 ./known more", 143),
    ] {
        assert_eq!(run(&known, &format!("pmuscope record {EACH_FAULT} {flags}")).status, status);
        let report = run(&known, "pmuscope report --sort dso --format jsonl");
        assert_only_the_work(report.column("profile", "samples")[0].as_f64().unwrap());
        assert_eq!(report.column("entry", "dso")[0], "known");
    }
}

#[test]
fn a_run_that_was_never_enabled_says_so() {
    let Some(known) = program() else { return };
    let outcome =
        run(&known, &format!("{STAT} -D -1 --control fd:0 --timeout 20 sleep 600 </dev/null"));
    assert_eq!(outcome.row("count", "page-faults:u")["trust"], "missing");
    outcome.assert_says("before --control got an `enable`");
    run(&known, "pmuscope record -e page-faults:u -D -1 --control fd:3 --timeout 20 sleep 600")
        .assert_says("before --control got an `enable`");
}

#[test]
fn a_flood_of_commands_whose_replies_are_not_read_holds_nothing_up() {
    let Some(known) = program() else { return };
    let script = "yes ping | head -n 50000 >&3";
    let outcome = run(&known, &format!("{STAT} --control fd:3,4 sh -c '{script}'"));
    assert_eq!(outcome.stderr.matches("nothing reads the replies").count(), 1, "{outcome:#?}");
}

#[test]
fn a_source_that_cannot_work_is_refused_before_the_command_runs() {
    let folder = Folder::with(&[("file", "enable\n")]);
    for (flags, status, cause) in [
        ("-D -1", 2, "needs --control"),
        ("-D -2 --control fd:3", 2, "negative"),
        ("--control ctl", 2, "expected fifo:CTL"),
        ("--control fifo:nowhere", 1, "mkfifo"),
        ("--control fifo:ctl,file", 1, "not a named pipe"),
        ("--control fifo:ctl,./ctl", 2, "another pipe"),
        ("--control fd:5", 1, "descriptor 5 of --control is not open for reading"),
        ("--control fd:3,5", 1, "descriptor 5 of --control is not open for writing"),
        ("--control fd:3,0", 1, "descriptor 0 of --control is not open for writing"),
    ] {
        for command in ["stat", "record"] {
            let line = format!("{PIPES}; pmuscope {command} {flags} echo ran <file 5<&-");
            folder.sh(&line).assert_fails(status, cause);
        }
    }
}
