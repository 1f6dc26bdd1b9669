//! Level 1 is within 3 points of the truth, on each type of core, however the task is scheduled.
//!
//! Three quarters of a task with phases are bound by the front end, and they come last. Shares that
//! stop moving after many context switches would therefore name the back end.

use std::process::{Command, Stdio};

use pmuscope_core::{Catalog, Machine, Planner, Scope};
use pmuscope_region::{Direct, Region};
use pmuscope_sys::Linux;
use rustix::thread::{CpuSet, sched_setaffinity};
use serde_json::{Value, json};

use super::fakepmu::{self, LEVEL_1, Phase};
use super::work;
use crate::program::{Printed, value};
use crate::user;

const TOLERANCE_IN_POINTS: f64 = 3.0;
/// The error of multiplexing falls with the length.
const NAPS: &str = "naps 2000";

/// Where the tool runs. The task is on the first CPU of its type of core.
#[derive(Clone, Copy)]
enum Tool {
    OnTheSameCpu,
    OnAnotherCpu,
}

/// A core PMU, with the first of its two CPUs.
#[derive(Clone, Copy)]
struct CoreType {
    pmu: &'static str,
    cpu: usize,
}

impl CoreType {
    fn all() -> Vec<Self> {
        fakepmu::reset();
        if fakepmu::model() == "alderlake" {
            vec![Self { pmu: "cpu_core", cpu: 0 }, Self { pmu: "cpu_atom", cpu: 2 }]
        } else {
            vec![Self { pmu: "cpu", cpu: 0 }]
        }
    }

    /// Runs `command`, which is a program and its first words, and checks level 1 in what it prints.
    fn check(self, command: &str, tool: Tool, workload: &str) -> Printed {
        let Self { pmu, cpu } = self;
        move_to(match tool {
            Tool::OnTheSameCpu => cpu,
            Tool::OnAnotherCpu => cpu + 1,
        });
        let (program, words) = command.split_once(' ').unwrap();
        let task = format!("taskset -c {cpu} guest-checks work {workload}");
        let printed =
            Printed::by_program(program, &format!("{words} --format jsonl -o - -- {task}"));
        assert_eq!(printed.status, Some(0));
        assert_near(&printed.rows, pmu, printed.row("truth"));
        printed
    }

    /// The same, and checks the bottleneck too.
    fn check_topdown(self, program: &str, tool: Tool, workload: &str) {
        let printed = self.check(&format!("{program} topdown"), tool, workload);
        assert_true_bottleneck(&printed, self.pmu);
    }
}

fn move_to(cpu: usize) {
    let mut set = CpuSet::new();
    set.set(cpu);
    sched_setaffinity(None, &set).unwrap();
}

fn is_of(row: &Value, pmu: &str) -> bool {
    row["pmu"].as_str().is_none_or(|own| own == pmu)
}

/// The row of a node, whose name may leave out Intel's prefix.
#[track_caller]
pub(super) fn node<'r>(rows: &'r [Value], pmu: &str, name: &str) -> &'r Value {
    let is_named = |row: &Value| row["name"] == name || row["name"] == format!("tma_{name}");
    let found = rows.iter().find(|row| row["kind"] == "metric" && is_named(row) && is_of(row, pmu));
    found.unwrap_or_else(|| panic!("no {name} of {pmu} in {}", json!(rows)))
}

#[track_caller]
pub(super) fn assert_near(rows: &[Value], pmu: &str, truth: &Value) {
    let (mut worst, mut widest) = (0.0_f64, 0.0_f64);
    for name in LEVEL_1 {
        let (row, truth) = (node(rows, pmu, name), truth[name].as_f64().unwrap());
        let error = (value(row) - truth).abs();
        assert!(error < TOLERANCE_IN_POINTS, "the truth is {truth:.1} for {row}");
        worst = worst.max(error);
        if let (Some(low), Some(high)) = (row["low"].as_f64(), row["high"].as_f64()) {
            widest = widest.max(100.0 * (high - low));
        }
    }
    println!("{pmu}: off by at most {worst:.2} points, with intervals up to {widest:.1} wide");
}

/// The verdict must be the largest node of level 1, or one under it.
#[track_caller]
pub(super) fn assert_true_bottleneck(printed: &Printed, pmu: &str) {
    let verdict = printed.rows.iter().find(|row| row["kind"] == "verdict" && is_of(row, pmu));
    let verdict = verdict.expect("a verdict");
    assert_eq!(verdict["verdict"], "bottleneck", "{verdict}");
    let mut named = node(&printed.rows, pmu, verdict["node"].as_str().unwrap());
    while let Some(parent) = named["parent"].as_str() {
        named = node(&printed.rows, pmu, parent);
    }
    let share = |name: &str| printed.row("truth")[name].as_f64().unwrap();
    let largest = LEVEL_1.into_iter().max_by(|a, b| share(a).total_cmp(&share(b))).unwrap();
    assert_eq!(named, node(&printed.rows, pmu, largest), "{verdict}");
}

pub(crate) fn steady() {
    for core in CoreType::all() {
        core.check_topdown("pmuscope", Tool::OnAnotherCpu, "steady 300");
    }
}

/// The agent is in the same guest, whose clock stands still for nobody.
pub(crate) fn through_an_agent() {
    for core in CoreType::all() {
        let [local, remote] = ["", "--remote env"].map(|flags| {
            core.check(
                &format!("pmuscope topdown -l 2 -v {flags}"),
                Tool::OnAnotherCpu,
                "steady 300",
            )
        });
        assert_true_bottleneck(&remote, core.pmu);
        let tree = |printed: &Printed| {
            let nodes =
                printed.rows.iter().filter(|row| row["level"].is_number() && is_of(row, core.pmu));
            nodes.cloned().collect::<Vec<_>>()
        };
        let (local, remote) = (tree(&local), tree(&remote));
        assert_eq!(local.len(), remote.len());
        for (local, remote) in local.iter().zip(&remote) {
            let is_same = ["name", "parent", "bottleneck"].iter().all(|it| local[it] == remote[it]);
            assert!(
                is_same && (value(local) - value(remote)).abs() < TOLERANCE_IN_POINTS,
                "{local}\n{remote}"
            );
        }
    }
}

pub(crate) fn napping() {
    for core in CoreType::all() {
        core.check_topdown("pmuscope", Tool::OnAnotherCpu, NAPS);
    }
}

pub(crate) fn sharing_its_cpu_with_other_work() {
    for core in CoreType::all() {
        move_to(core.cpu);
        let mut other = Command::new("guest-checks");
        let mut other =
            other.args(["work", "steady", "60000"]).stdout(Stdio::null()).spawn().unwrap();
        core.check_topdown("pmuscope", Tool::OnAnotherCpu, "phases 4000");
        other.kill().and_then(|()| other.wait()).unwrap();
    }
}

pub(crate) fn sharing_its_cpu_with_pmuscope() {
    for core in CoreType::all() {
        for workload in ["phases 3000", NAPS] {
            core.check_topdown("pmuscope", Tool::OnTheSameCpu, workload);
        }
    }
}

pub(crate) fn from_stat() {
    let group = if fakepmu::model() == "zen4" { "PipelineL1" } else { "TopdownL1" };
    for core in CoreType::all() {
        core.check(&format!("pmuscope stat -M {group}"), Tool::OnTheSameCpu, NAPS);
    }
}

pub(crate) fn from_mini() {
    for core in CoreType::all() {
        core.check_topdown("pmuscope-mini", Tool::OnTheSameCpu, NAPS);
    }
}

pub(crate) fn for_an_ordinary_user() {
    user::unprivileged(2, || {
        for core in CoreType::all() {
            core.check_topdown("pmuscope", Tool::OnTheSameCpu, NAPS);
        }
    });
}

pub(crate) fn of_a_region() {
    let linux = Linux::new();
    let machine = Machine::discover(&linux).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), &linux, Scope::Tasks).unwrap();
    planner.assume_idle_siblings().unwrap();
    planner.add_topdown(|node| node.level() == 1).unwrap();
    let plan = planner.finish().unwrap();

    for CoreType { pmu, cpu } in CoreType::all() {
        move_to(cpu);
        let mut region = Region::with_plan(Direct::new(&plan), &plan).unwrap();
        let start = work::cpu_seconds(libc::RUSAGE_SELF);
        region.start();
        let front_end = work::two_phases(2000, work::burn_and_nap);
        region.stop();
        let total = work::cpu_seconds(libc::RUSAGE_SELF) - start;

        let mut rows = Vec::new();
        for row in region.results().unwrap().rows().filter(|row| row.is_metric()) {
            let (name, value, text) = (row.name(), row.value().ok(), row.to_string());
            rows.push(
                json!({"kind": "metric", "name": name, "pmu": row.pmu(), "value": value, "text": text}),
            );
        }
        assert_near(&rows, pmu, &work::truth(front_end / total));
    }
}

pub(crate) fn of_named_regions() {
    let regions = pmuscope_region::Request::new("", "").topdown(1).regions().unwrap();
    let CoreType { pmu, cpu } = CoreType::all().into_iter().next().unwrap();
    move_to(cpu);
    let start = work::cpu_seconds(libc::RUSAGE_SELF);
    let lap = regions.enter("naps");
    let front_end = work::two_phases(2000, work::burn_and_nap);
    drop(lap);
    let total = work::cpu_seconds(libc::RUSAGE_SELF) - start;

    let report = regions.report();
    let totals = report.region("naps").unwrap();
    let rows = totals.inclusive().metrics().map(|row| {
        json!({"kind": "metric", "name": row.name(), "pmu": row.pmu(), "value": row.value().ok()})
    });
    assert_near(&rows.collect::<Vec<_>>(), pmu, &work::truth(front_end / total));
    let text = report.to_string();
    assert!(text.contains("Top-down for naps: 1 lap") && text.contains("<=="), "{text}");
}

/// With SMT, Skylake's formulas for whole CPUs need events that a virtual machine lacks.
pub(crate) fn of_whole_cpus() {
    for core in CoreType::all() {
        if fakepmu::model() == "skylakex" {
            // Here an idle thread counts too. So neither is alone, and each has half of the slots.
            let [retiring, bad, front, ..] = Phase::BACK_END.shares().map(|share| 4.0 * share);
            let halves = [(0x02c2, retiring), (0x010e, retiring + bad), (0x019c, front)];
            fakepmu::set_rates(&[&halves[..], &[(0x023c, 0.0)]].concat());
        }
        core.check("pmuscope topdown -l1 -a", Tool::OnAnotherCpu, "steady 300");
    }
}
