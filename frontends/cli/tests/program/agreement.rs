//! Our counts beside the real perf's. Where a count varies from run to run, both watch one run.

use std::sync::{Mutex, PoisonError};

use pmuscope_tests::needs;

use crate::run::{Folder, MOUNT_TRACEFS, Outcome};

/// `ionice` calls it once, and little else on a machine ever does.
const SYSCALL: &str = "syscalls:sys_enter_ioprio_get";
const CALLS: f64 = 100.0;
/// A tree of processes that make such calls, and fault, sleep and compute.
const WORKLOAD: &str = "for i in $(seq 100); do ionice >/dev/null; sleep 0.001; done";

const VARYING: [&str; 3] = ["page-faults", "task-clock", "context-switches"];

/// Counting the whole system would see another test's workload.
static WORKLOAD_IS_RUNNING: Mutex<()> = Mutex::new(());

struct Counts {
    ours: Outcome,
    perf: String,
}

impl Counts {
    /// Runs a script, with tracefs mounted for it alone, in which `$OURS` and `$PERF` count.
    fn of(script: &str) -> Option<Self> {
        needs::perf().filter(|_| needs::root() && needs::system_wide_events())?;
        let folder = Folder::new();
        let can_mount = folder.sh(&format!("unshare -m sh -c '{MOUNT_TRACEFS}'")).status == 0;
        needs::require(can_mount, "tracefs").then_some(())?;

        let events = format!("-e {},{SYSCALL},syscalls:sys_enter_execve", VARYING.join(","));
        let script = format!(
            "set -e; {MOUNT_TRACEFS}
            OURS='pmuscope stat --format jsonl -o - {events}'
            PERF='env LC_ALL=C perf stat -x , -o perf.csv {events}'
            {script}"
        );
        folder.write("script", script);
        folder.write("workload", WORKLOAD);
        let _alone = WORKLOAD_IS_RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let ours = folder.sh("unshare -m sh script");
        ours.text();
        Some(Self { ours, perf: folder.read("perf.csv") })
    }

    fn by_perf(&self, event: &str) -> f64 {
        let mut lines = self.perf.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let fields = lines.find(|fields| fields.get(2) == Some(&event)).expect(&self.perf);
        fields[0].parse().expect(&self.perf)
    }

    /// One count for each time that `$OURS` ended.
    fn by_us<const RUNS: usize>(&self, event: &str) -> [f64; RUNS] {
        let rows = self.ours.rows("count").into_iter().filter(|row| row["name"] == event);
        let values: Vec<_> = rows.filter_map(|row| row["value"].as_f64()).collect();
        values.try_into().unwrap_or_else(|_| panic!("{event}: {:#?}", self.ours))
    }

    #[track_caller]
    fn assert_within(&self, share: f64, event: &str) {
        let ([ours], perf) = (self.by_us(event), self.by_perf(event));
        assert!(ours > 0.0 && (ours - perf).abs() <= share * perf, "{event}: {ours}, perf {perf}");
    }

    /// For a script that counts with us, inside that with perf, and inside that with us again.
    #[track_caller]
    fn assert_perf_is_between_us(&self) {
        assert_eq!((self.by_us(SYSCALL), self.by_perf(SYSCALL)), ([CALLS; 2], CALLS));
        for event in VARYING {
            let ([inner, outer], perf) = (self.by_us(event), self.by_perf(event));
            assert!(
                0.0 < inner && inner <= perf && perf <= outer,
                "{event}: {inner} {perf} {outer}"
            );
        }
    }
}

#[test]
fn an_attached_process_and_its_children_agree_exactly() {
    // The process sleeps on a FIFO while the two tools attach, and again while they read.
    let script = r#"
        mkfifo go done never
        sh -c 'read _ <go; sh workload; echo >done; read _ <never' & held=$!
        trap 'kill $held' EXIT
        echo "until grep -q 'wait_for_partner\|fifo_open' /proc/$held/wchan; do :; done" >idle
        echo 'echo >go; read _ <done; sleep 0.2; . ./idle' >release
        . ./idle
        $PERF -p $held -- $OURS -p $held -- sh release"#;
    let Some(counts) = Counts::of(script) else { return };
    assert_eq!(counts.by_us(SYSCALL), [CALLS]);
    for event in [SYSCALL, "page-faults", "context-switches"] {
        counts.assert_within(0.0, event);
    }
    // The two clocks are not switched at one instant.
    counts.assert_within(0.02, "task-clock");
}

#[test]
fn counting_starts_at_exec_as_it_does_in_perf() {
    // With one environment and fixed addresses, both runs fault alike.
    let command = "/usr/bin/env -i PATH=/usr/bin:/bin setarch -R sh workload";
    let script = format!("$PERF -- {command}; $OURS -- {command}");
    let Some(counts) = Counts::of(&script) else { return };
    counts.assert_within(0.0, "syscalls:sys_enter_execve");
    counts.assert_within(0.0, SYSCALL);
    counts.assert_within(0.02, "page-faults");
}

#[test]
fn a_process_tree_agrees() {
    let Some(counts) = Counts::of("$OURS -- $PERF -- $OURS -- sh workload") else { return };
    counts.assert_perf_is_between_us();
    // All that perf has over the inner count is one start of our program.
    for event in VARYING {
        let [inner, _] = counts.by_us(event);
        assert!(inner > 0.8 * counts.by_perf(event), "{event}: {inner} in {}", counts.perf);
    }
}

#[test]
fn the_whole_system_agrees() {
    let Some(counts) = Counts::of("$OURS -a -- $PERF -a -- $OURS -a -- sh workload") else {
        return;
    };
    counts.assert_perf_is_between_us();
}
