//! Counting a command, another process, a cgroup and CPUs.

use std::process::Command;
use std::time::Duration;

use pmuscope_region::{Aggregation, ErrorKind, Missing, Request};
use pmuscope_tests::{Server, needs};

use crate::work::value;

const SPAN: Duration = Duration::from_millis(50);

#[test]
fn a_command_is_counted_with_its_children_and_keeps_its_status() {
    if !needs::perf_events() {
        return;
    }
    let request = Request::new("page-faults", "");
    let faults = |script| {
        let counts = request.count_command(&["sh", "-c", script]).unwrap();
        assert!(counts.to_string().contains("Counts for 'sh'") && counts.status() == Some(7));
        value(&counts.results().unwrap(), "page-faults").unwrap()
    };
    assert!(faults("for i in 1 2 3 4 5 6; do env true; done; exit 7") > 3.0 * faults("exit 7"));
}

#[test]
fn a_command_that_cannot_run_is_named() {
    let failure = |words: &[&str]| Request::new("faults", "").count_command(words).unwrap_err();
    let absent = r#"cannot run the command: no such file or directory (ENOENT): "no-such-program""#;
    assert_eq!(failure(&["no-such-program"]).to_string(), absent);
    for words in [&[][..], &["a\0b"]] {
        assert!(matches!(failure(words).kind(), ErrorKind::CannotRun { status: 126, .. }));
    }
}

#[test]
fn a_process_is_counted_until_the_limit_or_its_end() {
    if !needs::perf_events() {
        return;
    }
    let request = Request::new("task-clock,duration_time", "");
    let mut busy =
        Command::new("timeout").args(["2", "sh", "-c", "while :; do :; done"]).spawn().unwrap();
    let [limited, whole] = [Some(SPAN), None].map(|limit| {
        let counts = request.count_process(busy.id(), limit).unwrap();
        value(&counts.results().unwrap(), "duration_time").unwrap()
    });
    assert!(busy.try_wait().unwrap().is_some() && limited >= 5e7 && whole > 0.0);
    let gone = request.count_process(busy.id(), None).unwrap_err();
    assert_eq!(gone.kind(), ErrorKind::TaskGone(busy.id()));
}

#[test]
fn a_process_is_counted_with_the_children_that_it_has_already() {
    if !needs::perf_events() {
        return;
    }
    let (server, request) = (Server::start(), Request::new("task-clock", ""));
    let counts = request.count_process(server.id(), Some(10 * SPAN)).unwrap();
    assert!(value(&counts.results().unwrap(), "task-clock").unwrap() > 10.0, "{counts}");
}

#[test]
fn cpus_and_cgroups_are_counted_for_a_time() {
    if !needs::system_wide_events() {
        return;
    }
    let request = Request::new("cpu-clock", "");
    let counts = request.count_cpus("0", SPAN).unwrap();
    let by_cpu = counts.results_by(Aggregation::Cpu).unwrap();
    assert!(value(&by_cpu, "cpu-clock").unwrap() >= 50.0);
    assert!(by_cpu.rows().next().unwrap().to_string().starts_with("CPU0 cpu-clock: "));
    assert_eq!(request.count_cpus("8000", SPAN).unwrap_err().kind(), ErrorKind::NoSuchCpu(8000));

    let of_cgroup = |name| {
        let counts = Request::new("context-switches", "").count_cgroup(name, SPAN).unwrap();
        value(&counts.results().unwrap(), "context-switches")
    };
    assert!(of_cgroup("/").unwrap() > 0.0);
    assert_eq!(of_cgroup("no-such-cgroup"), Err(Missing::NoSuchCgroup));
}
