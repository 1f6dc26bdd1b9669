//! The run loop on the simulated PMU, in the cases where Linux's drivers alone give wrong counts.

mod multiplexing;
mod pauses;
mod slots;
mod slow_link;
mod witnesses;
mod workloads;

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Attr, Catalog, Clock, Command, CounterProbe, Counters, Error, Flag, Kernel,
    Machine, Missing, Note, Plan, Planner, Results, Run, Scope, Signal, Snapshot, Stop, Subject,
    Target, Timing, Trust, Workload,
};
use pmuscope_tests::{Scripted, Sim, machines};

const COMMAND: u32 = Scripted::COMMAND;
const CHILD: u32 = 200;
const SLOTS: &str = "{cpu_core/slots/,cpu_core/topdown-retiring/}";

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// What a row said.
#[derive(Debug)]
struct Count {
    value: Result<f64, Missing>,
    trust: Trust,
    notes: Vec<Note>,
    /// The standard error that multiplexing leaves.
    error: Option<f64>,
}

/// The counts of each interval, and the totals.
#[derive(Debug, Default)]
struct Counted {
    intervals: Vec<Vec<Count>>,
    totals: Vec<Count>,
    findings: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Case<'a> {
    events: &'a str,
    target: Option<Target<'a>>,
    interval: Option<Duration>,
}

impl Case<'_> {
    /// Runs a command that does what `script` says.
    fn count(self, sim: &Sim, script: impl FnMut() -> Option<Duration>) -> Counted {
        let (machine, held) = (Machine::discover(sim).unwrap(), sim.open_descriptors());
        let (plan, findings) = self.plan(sim, &machine);
        let processes = &Scripted::new(sim, script);
        let command = Command::new(&[c"script"], &[]);
        let mut workload = Workload::new(&processes, Some(&command), self.target).unwrap();
        let target = workload.target(Duration::ZERO);
        let counters = Counters::open(sim, &plan, target).unwrap();
        let mut run = Run::new(counters, &plan, target, sim).unwrap().with_multiplexing_error();
        let (mut timing, mut intervals) = (Timing::default(), Vec::new());
        timing.interval = self.interval;
        let stop = run.count(&plan, &mut workload, timing, &mut |earlier, later| {
            intervals.push(counts(&plan, earlier, later));
            ControlFlow::Continue(())
        });
        assert_eq!(workload.finish(stop.unwrap()).unwrap().status, 0);
        let totals = counts(&plan, None, run.latest());
        drop(run);
        assert_eq!(sim.open_descriptors(), held, "counters were left open");
        Counted { intervals, totals, findings }
    }

    fn plan<'m>(self, sim: &'m Sim, machine: &'m Machine<'m>) -> (Plan<'m>, Option<String>) {
        let scope = if self.target == Some(Target::Cpus) { Scope::AllCpus } else { Scope::Tasks };
        let mut probe = CounterProbe::new();
        let plan = probe.fit(sim, || {
            let mut planner = Planner::new(Catalog::new(machine), sim, scope)?;
            planner.add_events(self.events).map(|()| planner)
        });
        (plan.unwrap(), probe.findings(machine).map(|findings| findings.to_string()))
    }
}

fn of(events: &str) -> Case<'_> {
    Case { events, ..Case::default() }
}

fn counts(plan: &Plan<'_>, earlier: Option<&Snapshot<'_>>, later: &Snapshot<'_>) -> Vec<Count> {
    let mut results = Results::new(plan, Aggregation::All).unwrap();
    results.evaluate_interval(earlier, later).unwrap();
    let counts = results.counts().map(|row| Count {
        value: row.value(),
        trust: row.trust(),
        notes: row.notes().collect(),
        error: row.multiplexing_error(),
    });
    counts.collect()
}

/// A script that waits for each of these times, and then calls `after` with that step's number.
fn steps(times: &[u64], mut after: impl FnMut(usize)) -> impl FnMut() -> Option<Duration> {
    let mut calls = 0_usize;
    move || {
        calls.checked_sub(1).into_iter().for_each(&mut after);
        calls += 1;
        times.get(calls - 1).copied().map(ms)
    }
}

fn lasting(milliseconds: u64) -> impl FnMut() -> Option<Duration> {
    let mut time = Some(ms(milliseconds));
    move || time.take()
}

/// Four general counters, and a million of every event in a second.
fn server() -> Sim {
    Sim::new(machines::intel_server(), 1).with_rate(|_, _| 1e6)
}

/// Groups that each fill the server's general counters.
fn full_groups(count: u32) -> String {
    let group = |n| format!("{{r{n}01,r{n}02,r{n}04,r{n}05}}");
    (1..=count).map(group).collect::<Vec<_>>().join(",")
}

#[track_caller]
fn assert_is(count: &Count, trust: Trust, value: f64, tolerance: f64) {
    let is_near = count.value.is_ok_and(|found| (found / value - 1.0).abs() <= tolerance);
    assert!(count.trust == trust && is_near, "{count:?} is not {trust} and {value}");
}

#[track_caller]
fn assert_all(counts: &[Count], trust: Trust, value: f64, tolerance: f64) {
    assert!(!counts.is_empty());
    for count in counts {
        assert_is(count, trust, value, tolerance);
    }
}
