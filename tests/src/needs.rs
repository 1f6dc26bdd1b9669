//! What a test needs from the machine, and skipping it aloud when that is missing.
//!
//! ```
//! if !pmuscope_tests::needs::hardware_pmu() {
//!     return;
//! }
//! ```
//!
//! # Panics
//!
//! With `CI=true` a missing need fails the test instead, unless it is the hardware PMU.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use pmuscope_core::{Attr, Kernel, Subject};
use pmuscope_sys::Linux;

use crate::events::{INSTRUCTIONS, TASK_CLOCK, user_only};

/// The folder of reference data, `shared`, beside the workspace.
#[track_caller]
pub fn shared() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").canonicalize().ok();
    require(folder.is_some(), "the reference data in ../shared");
    folder
}

/// A command that runs a working `perf`, in the C locale.
#[track_caller]
pub fn perf() -> Option<Command> {
    let works = Command::new("perf").arg("version").output().is_ok_and(|run| run.status.success());
    let mut perf = Command::new("perf");
    perf.env("LC_ALL", "C");
    require(works, "perf").then_some(perf)
}

/// Whether a program is installed.
#[track_caller]
#[must_use]
pub fn program(name: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    require(env::split_paths(&path).any(|folder| folder.join(name).is_file()), name)
}

/// Whether this process runs as root.
#[track_caller]
#[must_use]
pub fn root() -> bool {
    require(fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0), "root")
}

/// Whether this process may count its own software events in user mode.
#[track_caller]
#[must_use]
pub fn perf_events() -> bool {
    require(opens(user_only(TASK_CLOCK), Subject::Thread(0), None), "perf_event_open")
}

/// Whether this process may count whole CPUs, with the kernel included.
#[track_caller]
#[must_use]
pub fn system_wide_events() -> bool {
    require(opens(TASK_CLOCK, Subject::Everything, Some(0)), "the right to count whole CPUs")
}

/// Whether this process can count its own instructions. Most build machines cannot.
#[track_caller]
#[must_use]
pub fn hardware_pmu() -> bool {
    let present = opens(user_only(INSTRUCTIONS), Subject::Thread(0), None);
    if !present {
        announce_skip("a hardware PMU");
    }
    present
}

/// Returns `present`. If that is false, it says that the test is skipped for want of `need`.
///
/// # Panics
///
/// Instead of skipping, with `CI=true`.
#[track_caller]
pub fn require(present: bool, need: &str) -> bool {
    if !present {
        assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "CI must provide {need}");
        announce_skip(need);
    }
    present
}

#[track_caller]
fn announce_skip(need: &str) {
    let thread = thread::current();
    let test = thread.name().filter(|&name| name != "main").unwrap_or("a test");
    let line = format!("skipped {test} ({}): it needs {need}\n", Location::caller());
    // The test harness captures `eprintln!`, but not this.
    let _ = io::stderr().write_all(line.as_bytes());
}

fn opens(attr: Attr, subject: Subject<'_>, cpu: Option<u32>) -> bool {
    let linux = Linux::new();
    linux.open(&attr, subject, cpu, None).map(|counter| linux.close(counter)).is_ok()
}
