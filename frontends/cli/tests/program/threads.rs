//! `stat --per-thread`, on programs whose threads take known numbers of page faults.

use std::collections::BTreeMap;

use pmuscope_tests::needs;

use crate::known_program::Known;
use crate::run::{Outcome, sh, sh_in};

const STAT: &str = "pmuscope stat --per-thread -e '{page-faults:u,task-clock,minor-faults:u}' -o -";
const FAMILY: [(&str, u64); 4] = [("a,b-1\u{1b}", 3), ("child", 4), ("known", 1), ("worker", 2)];

fn program() -> Option<Known> {
    Known::of(include_str!("threads.c"), "-O1")
}

fn run(known: &Known, line: &str) -> Outcome {
    sh_in(known.folder(), line)
}

/// The location, the name and the count of each row of an event, in the total or else in the intervals.
fn counts(outcome: &Outcome, event: &str, is_total: bool) -> Vec<(String, String, u64)> {
    let rows = outcome.rows("count").into_iter();
    let rows = rows.filter(|row| row["name"] == event && row["time"].is_null() == is_total);
    rows.map(|row| {
        assert_eq!(row["trust"], "exact", "{row}");
        let location = row["location"].as_str().unwrap();
        let name = row["comm"].as_str().unwrap_or(location);
        (location.to_owned(), name.to_owned(), row["value"].as_u64().unwrap())
    })
    .collect()
}

/// Asserts the thousands of faults by name. Starting a thread takes a few more.
#[track_caller]
fn assert_thousands(outcome: &Outcome, expected: &[(&str, u64)]) {
    for event in ["page-faults:u", "minor-faults:u"] {
        let counts = counts(outcome, event, true);
        let found: BTreeMap<_, _> = counts.iter().map(|it| (it.1.as_str(), it.2 / 200)).collect();
        let expected: BTreeMap<_, _> =
            expected.iter().map(|&(name, thousands)| (name, 5 * thousands)).collect();
        assert_eq!(found, expected, "{outcome:#?}");
    }
}

fn sum(outcome: &Outcome, is_total: bool) -> u64 {
    counts(outcome, "page-faults:u", is_total).iter().map(|it| it.2).sum()
}

/// The faults of all threads together, by the recording `saved`.
fn total(known: &Known) -> u64 {
    sum(&run(known, "pmuscope stat --import saved --global --summary --format jsonl"), true)
}

#[test]
fn a_commands_threads_and_children_each_have_their_counts_and_add_up() {
    let Some(known) = program() else { return };
    for pinned in ["", "taskset -c $(grep -Po 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status)"] {
        let live =
            run(&known, &format!("{pinned} {STAT} --format jsonl --save saved ./known family"));
        assert_thousands(&live, &FAMILY);
        assert!(counts(&live, "page-faults:u", true).iter().all(|it| it.0.starts_with("TID")));
        assert_eq!(sum(&live, true), total(&known));
        assert_eq!(run(&known, "pmuscope stat --import saved --format jsonl").text(), live.text());
    }
}

#[test]
fn an_ordinary_user_gets_the_same_even_with_no_memory_of_their_own_to_lock() {
    let Some(known) = program().filter(|_| needs::root() && needs::program("setpriv")) else {
        return;
    };
    let nobody = "setpriv --reuid 65533 --regid 65533 --clear-groups env -u XDG_DATA_HOME";
    let line = format!("cp $(command -v pmuscope) .; chmod 755 .; ulimit -l 0; {nobody} ./{STAT}");
    assert_thousands(&run(&known, &format!("{line} --format jsonl ./known family")), &FAMILY);
}

#[test]
fn names_are_shown_as_perf_shows_them_and_stay_text() {
    let Some(known) = program() else { return };
    run(&known, &format!("{STAT} --save saved ./known family")).assert_prints(" a,b-1\\u{1b}-");
    run(&known, "pmuscope stat --import saved -j").assert_prints("{\"thread\" : \"worker-");
    let csv = run(&known, "pmuscope stat --import saved -x, | tee perf.csv");
    csv.assert_prints("\nworker-");
    let again = run(&known, "pmuscope stat --import perf.csv --per-thread --format jsonl");
    assert_eq!(sum(&again, true), total(&known));
    run(&known, "pmuscope diff saved saved").assert_prints("page-faults");
}

#[test]
fn intervals_add_up_to_the_total_which_has_every_thread() {
    let Some(known) = program() else { return };
    let live =
        run(&known, &format!("{STAT} -I 2 --summary --format jsonl --save saved ./known family"));
    assert_thousands(&live, &FAMILY);
    assert_eq!([sum(&live, false), sum(&live, true)], [total(&known); 2]);
    assert_eq!(run(&known, "pmuscope stat --import saved --format jsonl").text(), live.text());
}

#[test]
fn a_process_has_its_old_and_new_threads_and_one_that_goes_on_is_among_the_others() {
    let Some(known) = program() else { return };
    let script = format!(
        "mkfifo go done; ./known attached & cat done; \
         {STAT} --format jsonl --save saved -p $! -- sh -c ': >go; cat done'; kill $!"
    );
    let live = run(&known, &script);
    assert_thousands(&live, &[("a,b-1\u{1b}", 3), ("early", 2), ("known", 1), ("other", 4)]);
    live.assert_says("the rows of `other` have 1 thread still running at the end\n");
    assert_eq!(sum(&live, true), total(&known));
}

#[test]
fn thousands_of_short_threads_each_have_a_row() {
    let Some(known) = program() else { return };
    let live = run(&known, &format!("{STAT} --format jsonl --save saved ./known many 1500"));
    let counts = counts(&live, "page-faults:u", true);
    assert_eq!((counts.len(), sum(&live, true)), (1501, total(&known)), "{}", live.stderr);
    assert!(counts.iter().all(|it| it.2 >= 5 && it.1 == "known"));
}

#[test]
fn the_time_that_threads_take_to_close_many_counters_is_not_taken_for_a_loss() {
    let Some(known) = program() else { return };
    let events = ["minor-faults:u"; 100].join(",");
    run(&known, &format!("{STAT} -x, -e {events} --save saved ./known many 300")).text();
    assert!(total(&known) > 1500);
}

#[test]
fn counts_that_found_no_room_in_a_ring_are_among_the_others() {
    let Some(known) = program() else { return };
    let live = run(&known, &format!("{STAT} --format jsonl --save saved ./known unheard 8000"));
    live.assert_says("faster than they could be followed");
    let counts = counts(&live, "page-faults:u", true);
    let [threads @ .., (other, _, faults)] = &counts[..] else { panic!("{live:#?}") };
    assert!(other == "other" && *faults >= 5 * (8001 - threads.len() as u64), "{other} {faults}");
    assert_eq!(sum(&live, true), total(&known));
}

#[test]
fn a_damaged_recording_is_refused_and_a_short_one_does_not_pass_an_interval_for_the_run() {
    let Some(known) = program() else { return };
    run(&known, &format!("{STAT} -I 1 --save saved ./known family")).text();
    let edited = |script| {
        run(
            &known,
            &format!("sed '{script}' saved | pmuscope stat --import - --summary --format jsonl"),
        )
    };
    edited("0,/thread_reading/{//d}").assert_says("the rest of the thread's readings");
    edited("/\"kind\":\"thread\"/d").assert_says("a thread before its readings");
    let cut = counts(&edited("/\"kind\":\"total\"/,$d"), "page-faults:u", true);
    assert_eq!(cut, [("other".into(), "other".into(), total(&known))]);
}

#[test]
fn what_has_no_threads_to_tell_apart_is_refused() {
    for (flags, cause) in [
        ("stat --per-thread -a true", "-A divides those of CPUs"),
        ("stat --per-thread -r 2 true", "each run has other threads"),
        ("stat --per-thread --compare true true", "each run has other threads"),
        ("stat --per-thread --per-core true", "cannot be used with"),
        (
            "plan topdown --model skylakex --per-thread --no-multiplex true",
            "each run has other threads",
        ),
        ("plan topdown --model skylakex --per-core true", "add -a or --core"),
    ] {
        sh(&format!("pmuscope {flags}")).assert_fails(2, cause);
    }
    if needs::perf_events() {
        sh("pmuscope stat -e page-faults --save - true | pmuscope stat --import - --per-thread")
            .assert_fails(2, "saved without --per-thread");
    }
}
