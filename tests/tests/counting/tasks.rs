//! Commands, processes and threads: when they are counted, and when they are gone.

use pmuscope_core::{ErrorKind, Note, Target, Trust};
use pmuscope_tests::Sim;

use crate::scenario::{SYSTEM, Scenario, THREAD, board, notes, steady_server};

const PID: u32 = 100;
const WORKER: u32 = 101;
const NOBODY: u32 = 999;

fn with_process() -> Sim {
    let sim = steady_server();
    sim.spawn(PID, &[WORKER]);
    sim
}

fn on(target: Target<'_>) -> Scenario<'_> {
    Scenario { events: "instructions", target, ..THREAD }
}

#[test]
fn a_command_is_counted_from_its_exec_to_its_exit() {
    on(Target::Command(PID)).play(with_process, |bench| {
        bench.start().work(300).sim.exec(PID);
        bench.work(200).sim.exit(PID);
        bench.work(400).total();
        assert_eq!(bench.value("instructions"), 200.0);
    });
}

#[test]
fn an_exec_does_not_start_the_counters_of_an_attached_process() {
    let sim = || {
        let sim = board().with_rate(|_, _| 1000.0);
        sim.spawn(PID, &[]);
        sim
    };
    Scenario { events: "{r1,r2}", ..on(Target::Processes(&[PID])) }.play(sim, |bench| {
        bench.sim.exec(PID);
        bench.work(300).start().work(200).total();
        assert_eq!(bench.value("r2"), 200.0);
    });
}

#[test]
fn each_thread_counts_once_however_often_it_is_named() {
    for target in [
        Target::Processes(&[PID, PID]),
        Target::Family(&[PID, NOBODY]),
        Target::Threads(&[WORKER, PID, WORKER]),
    ] {
        on(target).check(with_process, |bench| assert_eq!(bench.value("instructions"), 2000.0));
    }
}

#[test]
fn a_thread_that_ends_keeps_what_it_counted() {
    on(Target::Processes(&[PID])).play(with_process, |bench| {
        bench.start().work(200).sim.exit(WORKER);
        bench.work(300).total();
        let row = bench.row("instructions");
        assert_eq!((row.value(), row.trust()), (Ok(700.0), Trust::Exact));
    });
}

#[test]
fn a_sleeping_task_has_a_true_zero() {
    on(Target::Threads(&[PID])).play(with_process, |bench| {
        bench.sim.place(PID, None);
        bench.start().work(1000).total();
        let row = bench.row("instructions");
        assert_eq!((row.value(), notes(row)), (Ok(0.0), vec![Note::Idle]));
    });
}

#[test]
fn a_vanished_task_is_named() {
    for target in [
        Target::Processes(&[PID, NOBODY]),
        Target::Threads(&[PID, NOBODY]),
        Target::Command(NOBODY),
    ] {
        assert_eq!(on(target).error(with_process).kind(), ErrorKind::TaskGone(NOBODY));
    }
}

/// `/proc` lists a thread of `pid` that has ended by the time that it is opened.
fn with_stale_thread(pid: u32) -> Sim {
    let files = pmuscope_tests::machines::intel_server()
        .with(format!("/proc/{pid}/task/{NOBODY}/comm"), "gone");
    let sim = Sim::new(files, 1).with_rate(|_, _| 1000.0);
    sim.spawn(PID, &[]);
    sim
}

#[test]
fn a_thread_that_ends_while_its_process_is_attached_is_passed_over() {
    on(Target::Processes(&[PID]))
        .check(|| with_stale_thread(PID), |bench| assert_eq!(bench.value("instructions"), 1000.0));
}

#[test]
fn a_process_that_ends_while_it_is_attached_is_named() {
    let error = on(Target::Processes(&[NOBODY])).error(|| with_stale_thread(NOBODY));
    assert_eq!(error.kind(), ErrorKind::TaskGone(NOBODY));
}

#[test]
fn the_target_must_suit_the_scope() {
    let on_cpus = Scenario { events: "cycles", target: Target::CallingThread, ..SYSTEM };
    for scenario in [on(Target::Cpus), on(Target::Threads(&[])), on_cpus] {
        assert_eq!(scenario.error(with_process).kind(), ErrorKind::WrongTarget);
    }
}
