//! `pmuscope doctor` on the causes that take a whole machine's settings to bring about.

use std::process::Command;
use std::{fs, thread};

use rustix::thread::{
    CapabilitySet, CapabilitySets, Uid, configure_capability_in_ambient_set, set_capabilities,
    set_keep_capabilities, set_thread_uid,
};

use crate::program::{Printed, output_of};
use crate::user;

pub(crate) const DOCTOR: &str = "doctor --format jsonl";

#[track_caller]
pub(crate) fn assert_cause(printed: &Printed, check: &str, cause: Option<&str>) {
    let row = printed.row(check);
    let is_so = cause.map_or(row["works"] == true, |it| row["cause"].to_string().contains(it));
    assert!(is_so, "{row}");
}

/// Runs the first command that a text gives in backquotes for root to run.
pub(crate) fn follow(advice: &str) {
    let command = advice.split_once("run `").and_then(|(_, rest)| rest.split('`').next());
    let command = command.unwrap_or_else(|| panic!("no command in {advice}"));
    output_of(&command.replace("GROUP", "0"));
}

/// Sees a check fail for this cause, runs the command in its remedy, and sees the check work.
#[track_caller]
pub(crate) fn follow_remedy(doctor: impl Fn() -> Printed, check: &str, cause: &str) {
    let before = doctor();
    assert_cause(&before, check, Some(cause));
    follow(before.row(check)["fix"].as_str().expect("a remedy"));
    assert_cause(&doctor(), check, None);
}

fn as_nobody() -> Printed {
    user::as_nobody(|| Printed::by(DOCTOR))
}

pub(crate) fn with_setting<T>(name: &str, value: &str, body: impl FnOnce() -> T) -> T {
    let path = format!("/proc/sys/kernel/{name}");
    let original = fs::read(&path).unwrap();
    fs::write(&path, value).unwrap();
    let result = body();
    fs::write(&path, original).unwrap();
    result
}

/// Runs `doctor` as `nobody` with just these capabilities, as a systemd unit would.
fn holding(capabilities: CapabilitySet) -> Printed {
    let on_own_thread = thread::spawn(move || {
        set_keep_capabilities(true).unwrap();
        set_thread_uid(Uid::from_raw(user::NOBODY)).unwrap();
        let [effective, permitted, inheritable] = [capabilities; 3];
        set_capabilities(None, CapabilitySets { effective, permitted, inheritable }).unwrap();
        capabilities.iter().for_each(|it| configure_capability_in_ambient_set(it, true).unwrap());
        Printed::by(DOCTOR)
    });
    on_own_thread.join().unwrap()
}

pub(crate) fn root_has_six_counters_that_count_rightly() {
    let printed = Printed::by(&format!("{DOCTOR} --verify"));
    let expected = (Some(0), &6.into());
    assert_eq!((printed.status, &printed.row("armv8_pmuv3")["free_counters"]), expected);
    for check in ["event table", "all counters", "tracepoints", "hardware sampling"] {
        assert_cause(&printed, check, None);
    }
    for event in ["instructions", "page-faults"] {
        assert_eq!(printed.row(event)["right"], true, "{}", printed.row(event));
    }
}

pub(crate) fn each_paranoid_level_forbids_one_thing_more() {
    for level in 0..=3 {
        let cause = format!("perf_event_paranoid is {level}");
        for (check, allowed_at) in [("whole system", 0), ("kernel side", 1), ("a process", 2)] {
            with_setting("perf_event_paranoid", &level.to_string(), || {
                if level > allowed_at {
                    follow_remedy(as_nobody, check, &cause);
                } else {
                    assert_cause(&as_nobody(), check, None);
                }
            });
        }
    }
}

/// Debian's own level asks for more, which is why its remedy does not offer the capability.
pub(crate) fn cap_perfmon_lifts_level_2_and_not_level_3() {
    let at = |level| with_setting("perf_event_paranoid", level, || holding(CapabilitySet::PERFMON));
    assert_cause(&at("2"), "whole system", None);
    assert_cause(&at("3"), "whole system", Some("perf_event_paranoid is 3"));
}

pub(crate) fn settings_are_named() {
    let as_root = || Printed::by(DOCTOR);
    with_setting("perf_user_access", "0", || {
        follow_remedy(as_root, "direct reads", "does not let programs");
    });
    with_setting("kptr_restrict", "2", || {
        follow_remedy(as_root, "kernel symbols", "kptr_restrict is 2");
    });
}

/// An ordinary user needs both settings to be low, or else the capability.
pub(crate) fn kernel_symbols_are_hidden_by_either_setting() {
    for (kptr_restrict, paranoid, cause) in
        [("1", "1", "kptr_restrict is 1"), ("0", "2", "perf_event_paranoid is 2")]
    {
        with_setting("kptr_restrict", kptr_restrict, || {
            with_setting("perf_event_paranoid", paranoid, || {
                assert_cause(&holding(CapabilitySet::SYSLOG), "kernel symbols", None);
                follow_remedy(as_nobody, "kernel symbols", cause);
            });
        });
    }
}

/// `nobody` keeps root's group here.
pub(crate) fn tracefs_is_unmounted_or_unreadable() {
    output_of("umount /sys/kernel/tracing");
    follow_remedy(|| Printed::by(DOCTOR), "tracepoints", "is not mounted");
    with_setting("perf_event_paranoid", "1", || {
        follow_remedy(as_nobody, "tracepoints", "may not read");
    });
    output_of("mount -o remount,mode=700 /sys/kernel/tracing");
}

/// The guest has no `prlimit`, so the shell sets the limits.
pub(crate) fn the_limit_on_descriptors_is_named() {
    let with = |limit| Printed::by_shell(&format!("ulimit -n {limit}; pmuscope {DOCTOR}"));
    assert_cause(&with(24), "descriptors", Some("too few file descriptors"));
    assert_cause(&with(65536), "descriptors", None);
}

pub(crate) fn locked_memory_is_named() {
    let limit = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    rustix::process::setrlimit(rustix::process::Resource::Memlock, limit).unwrap();
    with_setting("perf_event_paranoid", "2", || {
        with_setting("perf_event_mlock_kb", "516", || assert_cause(&as_nobody(), "sampling", None));
        with_setting("perf_event_mlock_kb", "64", || {
            follow_remedy(as_nobody, "sampling", "may lock no more memory");
        });
    });
}

pub(crate) fn counters_that_another_tool_holds_are_not_free() {
    let printed = Printed::by(&format!("stat -a -e r8:D,r8:D -o /dev/null -- pmuscope {DOCTOR}"));
    assert_eq!(printed.row("armv8_pmuv3")["free_counters"], 4);
    assert_cause(&printed, "all counters", Some("another tool"));
}

pub(crate) fn a_saved_machine_lists_and_plans_alike() {
    assert_eq!(Printed::by(&format!("{DOCTOR} --save /tmp/saved")).status, Some(0));
    let [live, saved] = ["", "--machine /tmp/saved"]
        .map(|machine| Printed::by(&format!("list pmu metric --format jsonl {machine}")).entries());
    assert!(!live.is_empty() && live == saved, "{live:?}\n{saved:?}");
    for words in ["plan stat -d -a", "plan topdown"] {
        let [live, saved] = ["", "--machine /tmp/saved"].map(|machine| {
            let words = format!("{words} --format jsonl {machine}");
            Command::new("pmuscope").args(words.split_whitespace()).output().unwrap()
        });
        assert!(live.status.success() && live.stdout == saved.stdout, "{live:?}\n{saved:?}");
    }
}
