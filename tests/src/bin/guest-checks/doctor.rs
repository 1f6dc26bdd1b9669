//! `pmuscope doctor` on the causes that take a whole machine's settings to bring about.

use std::process::Command;
use std::{fs, thread};

use rustix::thread::{
    CapabilitySet, CapabilitySets, Uid, configure_capability_in_ambient_set, set_capabilities,
    set_keep_capabilities, set_thread_uid,
};

use crate::program::Printed;
use crate::user;

pub(crate) const DOCTOR: &str = "doctor --format jsonl";

#[track_caller]
pub(crate) fn assert_cause(printed: &Printed, check: &str, cause: Option<&str>) {
    let row = printed.row(check);
    let is_so = cause.map_or(row["works"] == true, |it| row["cause"].to_string().contains(it));
    assert!(is_so, "{row}");
}

fn with_setting<T>(name: &str, value: &str, body: impl FnOnce() -> T) -> T {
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
    assert_eq!(
        (printed.status, &printed.row("armv8_pmuv3")["free_counters"]),
        (Some(0), &6.into())
    );
    for check in ["event table", "all counters", "tracepoints", "hardware sampling"] {
        assert_cause(&printed, check, None);
    }
    for event in ["instructions", "page-faults"] {
        assert_eq!(printed.row(event)["right"], true, "{}", printed.row(event));
    }
}

pub(crate) fn each_paranoid_level_forbids_one_thing_more() {
    for level in 0..=3 {
        let nothing = || holding(CapabilitySet::empty());
        let printed = with_setting("perf_event_paranoid", &level.to_string(), nothing);
        let cause = format!("perf_event_paranoid is {level}");
        for (check, allowed_at) in [("whole system", 0), ("kernel side", 1), ("a process", 2)] {
            assert_cause(&printed, check, (level > allowed_at).then_some(&cause));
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
    let with = |name, value| with_setting(name, value, || Printed::by(DOCTOR));
    assert_cause(&with("kptr_restrict", "2"), "kernel symbols", Some("kptr_restrict is 2"));
    assert_cause(&with("kptr_restrict", "1"), "kernel symbols", None);
    assert_cause(&with("perf_user_access", "0"), "direct reads", Some("does not let programs"));
    assert_cause(&with("perf_user_access", "1"), "direct reads", None);
}

pub(crate) fn locked_memory_is_named() {
    let limit = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    rustix::process::setrlimit(rustix::process::Resource::Memlock, limit).unwrap();
    let with = |kib| with_setting("perf_event_mlock_kb", kib, || holding(CapabilitySet::empty()));
    let [short, usual] = with_setting("perf_event_paranoid", "2", || ["64", "516"].map(with));
    assert_cause(&short, "sampling", Some("may lock no more memory"));
    assert_cause(&usual, "sampling", None);
}

pub(crate) fn counters_that_another_tool_holds_are_not_free() {
    let printed = Printed::by(&format!("stat -a -e r8:D,r8:D -o /dev/null -- pmuscope {DOCTOR}"));
    assert_eq!(printed.row("armv8_pmuv3")["free_counters"], 4);
    assert_cause(&printed, "all counters", Some("no counter"));
}

pub(crate) fn a_saved_machine_lists_and_plans_alike() {
    assert_eq!(Printed::by(&format!("{DOCTOR} --save /tmp/saved")).status, Some(0));
    for words in ["list pmu metric", "plan stat -d -a", "plan topdown"] {
        let [live, saved] = ["", "--machine /tmp/saved"].map(|machine| {
            let words = format!("{words} --format jsonl {machine}");
            Command::new("pmuscope").args(words.split_whitespace()).output().unwrap()
        });
        assert!(live.status.success() && live.stdout == saved.stdout, "{live:?}\n{saved:?}");
    }
}
