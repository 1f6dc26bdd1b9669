//! `pmuscope record` on the real driver's overflow interrupt, read back by `pmuscope report`.

use std::fs;
use std::hint::black_box;
use std::process::Command;

use serde_json::Value;

use crate::pipeline::instruction_counters;
use crate::program::Printed;
use crate::{known_loop, user};

const LENGTH: u64 = 200_000_000;
const PERIOD: u64 = 1_000_000;
const LOOP: &str = "guest_checks::known_loop::spin";

#[inline(never)]
pub(crate) fn outer(length: u64) {
    inner(black_box(length));
    black_box(());
}

#[inline(never)]
fn inner(length: u64) {
    known_loop::spin(length);
    black_box(());
}

/// The names of the events that have samples or counts in a file, which is then removed.
pub(crate) fn events_recorded_in(path: &str) -> Vec<String> {
    let rows = Printed::by(&format!("report -i {path} --format jsonl")).rows;
    fs::remove_file(path).unwrap();
    let events = rows.iter().filter(|row| row["kind"] == "profile" && row["period"] != 0);
    events.map(|row| row["name"].as_str().unwrap().to_owned()).collect()
}

/// A file that `record` has made of the loop.
struct Recorded {
    path: String,
    said: String,
}

impl Recorded {
    fn with(flags: &str) -> Self {
        let path = format!("/tmp/{}.data", std::process::id());
        let words = format!("record -o {path} {flags} -- guest-checks nest {LENGTH}");
        let output = Command::new("pmuscope").args(words.split_whitespace()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        print!("{said}");
        assert!(output.status.success() && !said.contains("lost") && !said.contains("cpu-clock"));
        Self { path, said }
    }

    fn entries(&self, flags: &str) -> Vec<Value> {
        let printed = Printed::by(&format!("report -i {} --format jsonl {flags}", self.path));
        printed.rows.into_iter().filter(|row| row["kind"] == "entry").collect()
    }

    /// A field of `symbol`'s entry in each event.
    fn of(&self, symbol: &str, field: &str) -> Vec<u64> {
        let entries = self.entries("--sort sym").into_iter().filter(|row| row["symbol"] == symbol);
        entries.map(|row| row[field].as_u64().unwrap()).collect()
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        fs::remove_file(&self.path).unwrap();
    }
}

#[track_caller]
fn assert_near(found: &[u64], expected: u64, events: usize) {
    let is_near = |found: &u64| found.abs_diff(expected) <= expected / 50;
    assert!(found.len() == events && found.iter().all(is_near), "{found:?}, not {expected}");
}

pub(crate) fn cycles_fall_in_the_loop() {
    let recorded = Recorded::with(&format!("-e cycles:u -c {PERIOD}"));
    assert_near(&recorded.of(LOOP, "samples"), LENGTH / PERIOD, 1);
    assert_near(&recorded.of(LOOP, "self"), LENGTH, 1);
}

pub(crate) fn cycles_are_the_default_also_for_an_ordinary_user() {
    user::unprivileged(2, || {
        let recorded = Recorded::with("-g");
        assert!(recorded.said.contains("user side only") && recorded.said.contains("of cycles"));
        assert_near(&recorded.of(LOOP, "self"), LENGTH, 1);
    });
}

/// The loop has no frame of its own, so its caller is only in the link register.
pub(crate) fn both_stack_modes_find_the_callers() {
    for mode in ["fp", "dwarf"] {
        let recorded = Recorded::with(&format!("-e cycles:u -c {PERIOD} --call-graph {mode}"));
        let names = ["inner", "outer"].map(|name| format!("guest_checks::sampling::{name}"));
        for name in names.into_iter().chain(["main".to_owned()]) {
            assert_near(&recorded.of(&name, "children"), LENGTH, 1);
        }
    }
}

pub(crate) fn the_whole_system_has_the_kernels_names() {
    let recorded = Recorded::with("-a -g -e cycles -c 100000");
    assert_near(&recorded.of(LOOP, "self"), LENGTH, 1);
    assert!(recorded.of("el0t_64_sync_handler", "children")[0] > 0);
}

pub(crate) fn a_group_is_read_with_its_leader() {
    let recorded = Recorded::with(&format!("-e {{cycles,instructions}}:uS -c {PERIOD}"));
    assert_near(&recorded.of(LOOP, "self"), LENGTH, 2);
}

pub(crate) fn a_weak_group_is_broken_up() {
    let recorded =
        Recorded::with(&format!("-e {{cycles:u,{}}}:W -c {PERIOD}", instruction_counters(7)));
    assert_eq!(recorded.said.matches("sampled apart from its group").count(), 1);
    assert!(recorded.of(LOOP, "samples")[0] > 0);
}

/// The loop runs in two children, and the guest takes a cycle for each instruction.
pub(crate) fn the_functions_instructions_add_up_to_the_count() {
    let command = format!("sh -c 'guest-checks nest {LENGTH} & guest-checks nest {LENGTH}; wait'");
    let counted = Printed::by_shell(&format!(
        "pmuscope stat -e instructions:u --format jsonl -o - -- {command}"
    ));
    let total = counted.row("instructions:u")["value"].as_f64().unwrap();
    let report = "pmuscope report -i /tmp/metrics.data --format jsonl -s sym; rm /tmp/metrics.data";
    let Printed { rows, .. } = Printed::by_shell(&format!(
        "pmuscope record -M insn_per_cycle:u -o /tmp/metrics.data -- {command}; {report}"
    ));
    let of_kind = |kind| rows.iter().filter(move |row| row["kind"] == kind);
    let event =
        of_kind("profile").find(|row| row["name"].as_str().unwrap().starts_with("inst")).unwrap();
    let entries = of_kind("entry").filter(|row| row["event"] == event["event"]);
    let sum: f64 = entries.map(|row| row["self"].as_f64().unwrap()).sum();
    let ipc = of_kind("metric").find(|row| row["symbol"] == LOOP).unwrap();
    println!("the functions have {sum} instructions of {total}, and the loop has {ipc}");
    assert!((sum / total - 1.0).abs() < 0.05);
    assert!((ipc["value"].as_f64().unwrap() - 1.0).abs() < 0.1 && ipc["trust"] == "scaled");
}

pub(crate) fn a_clock_reads_events_that_take_no_samples() {
    let Printed { rows, .. } = Printed::by_shell(&format!(
        "pmuscope record -M insn_per_cycle:u -o /tmp/read.data -- guest-checks nest {LENGTH}
         pmuscope report -i /tmp/read.data --format jsonl -s sym -S {LOOP}; rm /tmp/read.data"
    ));
    let ipc = rows.iter().find(|row| row["kind"] == "metric").unwrap();
    assert!((ipc["value"].as_f64().unwrap() - 1.0).abs() < 0.02, "{ipc}");
    let entries = rows.iter().filter(|row| row["kind"] == "entry");
    let counts: Vec<_> = entries.map(|row| row["self"].as_u64().unwrap()).collect();
    println!("the loop has {counts:?}");
    // The guest takes a cycle for each instruction. The other two events are the clocks.
    assert_near(&[counts[1], counts[3]], LENGTH, 2);
}
