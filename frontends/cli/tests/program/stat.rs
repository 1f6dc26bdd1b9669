//! What `stat` counts, for how long, and how it ends.

use std::fs;
use std::process::{Child, Stdio};

use pmuscope_tests::needs;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{Folder, Outcome, PROGRAM, command, sh, wait_until};

const STAT: &str = "pmuscope stat --format jsonl -o -";

/// Counts in the background, and returns once the counted command has made the file `started`.
fn start(folder: &Folder, arguments: &[&str]) -> Child {
    let mut stat = command("env");
    // A shell's background jobs inherit an ignored SIGINT, and the tests may be one.
    stat.args(["--default-signal=INT", PROGRAM]);
    stat.args(["stat", "--format", "jsonl", "-o", "-", "-e", "page-faults"]).args(arguments);
    let child = stat.current_dir(folder.path()).stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.path().join("started").exists());
    child
}

#[test]
fn with_no_events_named_it_counts_what_it_can_and_derives_metrics() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("{STAT} -- true"));
    assert!(outcome.column("count", "value").iter().all(Value::is_number), "{outcome:#?}");
    assert!(outcome.stderr.lines().count() <= 1, "{outcome:#?}");
    let elapsed_ms = outcome.value("timer", "duration_time") / 1e6;
    let expected = outcome.value("count", "task-clock") / elapsed_ms;
    assert!((outcome.value("metric", "CPUs_utilized") / expected - 1.0).abs() < 1e-9);
}

#[test]
fn the_exit_status_is_the_commands() {
    if !needs::perf_events() {
        return;
    }
    for (command, status, said) in [
        ("true", 0, "page-faults"),
        ("sh -c 'exit 7'", 7, "page-faults"),
        ("sh -c 'kill -KILL $$'", 137, "was killed by SIGKILL"),
        ("/", 126, "cannot run '/'"),
        ("no-such-program", 127, "cannot run 'no-such-program'"),
    ] {
        sh(&format!("pmuscope stat -e page-faults -- {command}")).assert_fails(status, said);
    }
}

#[test]
fn the_command_keeps_its_streams_its_flags_and_its_limits() {
    if !needs::perf_events() {
        return;
    }
    let line = "ulimit -Sn 100; echo in | pmuscope stat sh -c 'cat; ulimit -n; echo $0' -e";
    assert_eq!(sh(line).text(), "in\n100\n-e\n");
    let descriptors = "sh -c 'ls /proc/$$/fd'";
    assert_eq!(sh(&format!("pmuscope stat {descriptors}")).text(), sh(descriptors).text());
}

#[test]
fn intervals_add_up_to_the_total() {
    if !needs::perf_events() {
        return;
    }
    let work = "sh -c 'for i in 1 2 3 4; do sleep 0.02; done'";
    let outcome = sh(&format!("{STAT} -e page-faults -I 10ms --summary -- {work}"));
    let (totals, intervals): (Vec<_>, Vec<_>) =
        outcome.rows("count").into_iter().partition(|row| row["time"].is_null());
    let sum = |rows: &[Value]| rows.iter().map(|row| row["value"].as_f64().unwrap()).sum::<f64>();
    assert!(intervals.len() > 1 && intervals.is_sorted_by_key(|row| row["time"].as_f64()));
    assert_eq!((totals.len(), sum(&totals)), (1, sum(&intervals)));
}

#[test]
fn repeating_runs_the_command_that_often_and_gives_a_spread() {
    if !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    let outcome = folder.sh(&format!("{STAT} -e task-clock -r 3 sh -c 'echo >>runs'"));
    assert_eq!(folder.read("runs"), "\n\n\n");
    assert!(outcome.row("count", "task-clock")["stddev"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_run_that_ends_within_the_delay_has_no_count() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("{STAT} -e task-clock -D 1min -- true"));
    let row = outcome.row("count", "task-clock");
    assert_eq!((&row["value"], &row["trust"]), (&Value::Null, &json!("missing")));
    outcome.assert_says("before the delay");
}

#[test]
fn a_timeout_ends_the_command_and_keeps_the_counts() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("{STAT} -e task-clock --timeout 0.1s -- sleep 600"));
    assert_eq!(outcome.status, 128 + 15);
    assert!(outcome.value("timer", "duration_time") >= 1e8);
    assert!(outcome.value("count", "task-clock") > 0.0);
}

#[test]
fn an_interrupt_prints_the_results_so_far() {
    if !needs::perf_events() {
        return;
    }
    let folder = Folder::new();
    let stat = start(&folder, &["sh", "-c", ": >started; exec sleep 600"]);
    sh(&format!("kill -INT {}", stat.id())).text();
    let outcome = Outcome::from(stat.wait_with_output().unwrap());
    assert_eq!(outcome.status, 128 + 2);
    assert!(outcome.rows("count")[0]["value"].as_f64().unwrap() > 0.0);
}

#[test]
fn counting_an_attached_task_ends_when_the_task_does() {
    if !needs::perf_events() {
        return;
    }
    for flag in ["-p", "-t"] {
        // The task ends once the first interval shows that it is being counted.
        let outcome = sh(&format!(
            "sleep 600 & task=$!
            {STAT} -e task-clock -I 10 {flag} $task | {{ read -r _; kill $task; cat; }}"
        ));
        assert!(!outcome.rows("timer").is_empty(), "{outcome:#?}");
    }
}

#[test]
fn a_closed_pipe_ends_a_run_with_no_command_quietly() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh(&format!("{STAT} -e task-clock -I 5 -p $$ | head -n 1"));
    assert_eq!((outcome.text().lines().count(), outcome.stderr.as_str()), (1, ""));
}

#[test]
fn whole_cpus_are_divided_as_asked() {
    if !needs::system_wide_events() {
        return;
    }
    for (flags, location) in [
        ("-C 0", "all"),
        ("-C 0 -A", "CPU0"),
        ("-C 0 --per-socket", "S"),
        ("-C 0 --per-core", "-C"),
    ] {
        let outcome = sh(&format!("{STAT} -e cpu-clock {flags} --timeout 50"));
        let locations = outcome.column("count", "location");
        assert!(matches!(&locations[..], [only] if only.as_str().unwrap().contains(location)));
        assert!(outcome.value("count", "cpu-clock") >= 50.0, "{outcome:#?}");
    }
    let online: usize = sh("getconf _NPROCESSORS_ONLN").text().trim().parse().unwrap();
    assert_eq!(sh(&format!("{STAT} -e cpu-clock -aA -- true")).rows("count").len(), online);
}

#[test]
fn a_cgroup_counts_its_own_tasks_alone() {
    if !needs::root() || !needs::system_wide_events() {
        return;
    }
    let find = "grep -m1 ' cgroup .*perf_event' /proc/mounts || grep -m1 ' cgroup2 ' /proc/mounts";
    let mount = sh(find).stdout;
    let made = mount.split(' ').nth(1).map(|root| [TempDir::new_in(root), TempDir::new_in(root)]);
    let Some([Ok(busy), Ok(empty)]) = made else {
        needs::require(false, "the right to make cgroups");
        return;
    };
    let [busy, empty] = [busy.keep(), empty.keep()];
    let [busy_name, empty_name] = [&busy, &empty].map(|path| path.file_name().unwrap().display());
    let outcome = sh(&format!(
        "{STAT} -e page-faults,page-faults -G {busy_name},{empty_name} -- \
         sh -c 'echo $$ >{}/cgroup.procs; sleep 0.01; ls >/dev/null'",
        busy.display()
    ));
    for cgroup in [&busy, &empty] {
        wait_until(|| fs::remove_dir(cgroup).is_ok());
    }
    let values = outcome.column("count", "value");
    assert!(values[0].as_f64().unwrap() > 0.0 && values[1] == 0, "{outcome:#?}");
}
