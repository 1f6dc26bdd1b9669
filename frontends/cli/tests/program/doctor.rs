//! `doctor` on the real kernel. Each cause is made in a child's own filter, limits or mounts.

use pmuscope_tests::needs;

use crate::refusals::{as_nobody, without_perf_events};
use crate::run::{MOUNT_TRACEFS, Outcome, sh, sh_with};

const DOCTOR: &str = "pmuscope doctor --format jsonl";

#[track_caller]
fn assert_fails(outcome: &Outcome, check: &str, cause: &str, fix: &str) {
    let row = outcome.row("check", check);
    let has = |field: &str, text| row[field].as_str().is_some_and(|it| it.contains(text));
    assert!(outcome.status == 0 && has("cause", cause) && has("fix", fix), "{row}");
}

/// Runs a line of shell that has mounts of its own.
fn with_own_mounts(line: &str) -> Option<Outcome> {
    let works = needs::root() && needs::require(sh("unshare -m true").status == 0, "unshare");
    works.then(|| sh_with(&[("script", line)], "unshare -m sh -e script"))
}

#[test]
fn root_may_do_all_that_needs_no_hardware() {
    let Some(outcome) = with_own_mounts(&format!("{MOUNT_TRACEFS}; {DOCTOR}")) else { return };
    for check in ["a process", "kernel side", "whole system", "tracepoints", "sampling"] {
        assert_eq!(outcome.row("check", check)["works"], true, "{outcome:#?}");
    }
    assert_eq!(outcome.row("check", "hardware events")["works"], needs::hardware_pmu());
}

#[test]
fn an_ordinary_user_is_told_the_level_that_each_thing_needs() {
    let Some(outcome) = as_nobody("doctor --format jsonl") else { return };
    assert_eq!(outcome.row("check", "a process")["works"], true);
    assert_fails(&outcome, "kernel side", "perf_event_paranoid is 2", "paranoid=1`");
    assert_fails(&outcome, "whole system", "perf_event_paranoid is 2", "paranoid=0`");
}

#[test]
fn every_command_names_a_seccomp_filter_whichever_error_it_gives() {
    for errno in [1, 38] {
        let lines = [DOCTOR, "pmuscope stat -e cs true", "pmuscope serve -e cs --listen 0"];
        let [doctor, others @ ..] = without_perf_events(errno, || lines.map(sh));
        assert_fails(&doctor, "a process", "a seccomp filter", "--cap-add PERFMON");
        let cause = doctor.row("check", "a process")["cause"].clone();
        assert!(
            others.iter().all(|it| it.failure(1).contains(cause.as_str().unwrap())),
            "{others:#?}"
        );
    }
}

#[test]
fn tracefs_that_is_absent_is_told_from_one_that_is_closed() {
    let hide = "mount -t tmpfs -o mode=0 none /sys/kernel/tracing
                mount -t tmpfs none /sys/kernel/debug || true";
    let Some(absent) = with_own_mounts(&format!("{hide}; {DOCTOR}")) else { return };
    assert_fails(&absent, "tracepoints", "is not mounted", "mount -t tracefs");
    let powerless = "setpriv --bounding-set -dac_override,-dac_read_search";
    let closed = with_own_mounts(&format!("{hide}; {powerless} {DOCTOR}")).unwrap();
    assert_fails(&closed, "tracepoints", "may not read", "remount");
}

#[test]
fn only_a_low_hard_limit_on_descriptors_is_a_fault() {
    assert_eq!(sh(&format!("ulimit -Sn 20; {DOCTOR}")).row("check", "descriptors")["works"], true);
    assert_fails(&sh(&format!("ulimit -n 20; {DOCTOR}")), "descriptors", "too few", "prlimit");
}

#[test]
fn page_faults_are_verified_on_any_machine() {
    if needs::perf_events() {
        let outcome = sh(&format!("{DOCTOR} --verify"));
        assert_eq!(outcome.row("verification", "page-faults")["right"], true, "{outcome:#?}");
    }
}

#[test]
fn a_saved_machine_lists_and_plans_as_the_live_one_does() {
    let line = "mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing
        pmuscope doctor --save saved > /dev/null
        # What cannot be opened is found out only on the machine itself.
        entries() { sed 's/,\"refused\":.*//'; }
        for words in 'list --format jsonl' 'plan stat -ddd -a' 'plan stat -e sched:* -M Everyday'; do
            pmuscope $words | entries > live
            pmuscope $words --machine saved | entries | diff live -
            wc -l < live
        done";
    let Some(outcome) = with_own_mounts(line) else { return };
    assert!(outcome.text().lines().all(|lines| lines.parse::<u32>().unwrap() > 5), "{outcome:#?}");
}

#[test]
fn a_folder_that_holds_something_is_not_saved_into() {
    let outcome = sh_with(&[("cpuid", "mine")], "pmuscope doctor --save . || cat cpuid");
    assert!(outcome.stdout == "mine" && outcome.stderr.contains("not empty"), "{outcome:#?}");
}
