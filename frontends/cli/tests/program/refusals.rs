//! What the real kernel refuses. The simulated PMU covers the refusals that it cannot be led to.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use pmuscope_tests::needs;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, apply_filter};
use syscalls::Sysno;

use crate::run::{Folder, Outcome, PROGRAM, sh};

/// Runs `stat` as nobody, if this kernel gives such a user the user side alone.
pub(crate) fn unprivileged(arguments: &str) -> Option<Outcome> {
    as_nobody(&format!("stat {arguments}"))
}

/// The same for any command.
pub(crate) fn as_nobody(arguments: &str) -> Option<Outcome> {
    let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
    // The level is the machine's, so a test may not set it. The simulated PMU has them all.
    if !needs::root() || level.trim() != "2" {
        return None;
    }
    // The build's folder may be closed to others.
    let folder = Folder::new();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    let user = "setpriv --reuid 65534 --regid 65534 --clear-groups env XDG_DATA_HOME=/nonexistent";
    Some(folder.sh(&format!("cp '{PROGRAM}' .; {user} ./pmuscope {arguments}")))
}

/// Does `work` under a seccomp filter that answers `perf_event_open` with `errno`.
pub(crate) fn without_perf_events<T: Send>(errno: u32, work: impl FnOnce() -> T + Send) -> T {
    // A filter belongs to the thread that sets it, and to that thread's children.
    let filtered = || {
        let call = [(Sysno::perf_event_open.id().into(), vec![])].into();
        let architecture = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(
            call,
            SeccompAction::Allow,
            SeccompAction::Errno(errno),
            architecture,
        );
        apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
        work()
    };
    std::thread::scope(|scope| scope.spawn(filtered).join().unwrap())
}

#[test]
fn an_unprivileged_user_gets_the_user_side_marked_as_such() {
    let Some(outcome) = unprivileged("--format jsonl -o - -e page-faults,cs -- true") else {
        return;
    };
    let [faults, switches] = &outcome.rows("count")[..] else { panic!("{outcome:#?}") };
    assert!(faults["value"].as_u64().unwrap() > 0);
    assert!(faults["notes"][0].as_str().unwrap().starts_with("user side only"));
    assert!(switches["value"].is_null());
    assert!(switches["notes"][0].as_str().unwrap().contains("perf_event_paranoid is 2"));
}

#[test]
fn whole_cpus_and_other_users_tasks_are_told_apart() {
    let Some(outcome) = unprivileged("-e task-clock -a -- echo ran") else { return };
    outcome.assert_fails(1, "sysctl kernel.perf_event_paranoid=0");
    let Some(outcome) = unprivileged("-e task-clock -p 1 -- echo ran") else { return };
    outcome.assert_fails(1, "run as the task's owner");
}

#[test]
fn a_vanished_process_is_named() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh("true & gone=$!; wait; pmuscope stat -p $gone");
    outcome.assert_fails(1, "it has ended, or never existed");
}

#[test]
fn the_soft_descriptor_limit_is_raised_and_the_hard_one_is_named() {
    if !needs::perf_events() {
        return;
    }
    let stat = format!("pmuscope stat -e {} -- echo ran", ["page-faults:u"; 40].join(","));
    assert_eq!(sh(&format!("ulimit -Sn 20; {stat}")).text(), "ran\n");
    sh(&format!("ulimit -n 20; {stat}")).assert_fails(1, "the counters alone need 40");
}

#[test]
fn hardware_events_are_counted_or_the_lack_of_a_pmu_is_named() {
    if !needs::perf_events() {
        return;
    }
    let outcome = sh("pmuscope stat --format jsonl -o - -e instructions:u,task-clock -- true");
    let row = &outcome.rows("count")[0];
    if needs::hardware_pmu() {
        assert!(outcome.column("count", "value").iter().any(|count| count.as_u64() > Some(1000)));
    } else {
        assert!(row["value"].is_null() && row["notes"][0].as_str().unwrap().contains("support"));
    }
}
