//! Running a made-up program on a simulated CPU, as `pmuscope topdown` runs a real one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use pmuscope_core::{
    Attr, Breakdown, Catalog, Counters, Machine, Node, NodeInfo, Plan, Planner, Scope, Snapshot,
    Table, Target, Topdown,
};
use pmuscope_tests::counting::totals;
use pmuscope_tests::{Files, Sim, machines};

use super::profile::{Phase, Profile};
use crate::packing::{configured, files_of};

const CYCLES_PER_SECOND: f64 = 3e9;

/// Events a second, by encoding.
type Rates = Rc<RefCell<HashMap<(u32, u64, u64), f64>>>;

/// A CPU, and whom to count on it.
#[derive(Clone)]
pub(super) struct Cpu {
    pub(super) files: Files,
    /// Slots in a cycle.
    pub(super) width: f64,
    pub(super) scope: Scope<'static>,
}

pub(super) struct Lab {
    pub(super) sim: Sim,
    pub(super) machine: Machine<'static>,
    cpu: Cpu,
    rates: Rates,
}

impl Cpu {
    /// One task on a CPU of the built-in tables, with SMT off.
    pub(super) fn model(name: &str, width: u8) -> Self {
        let machine = Machine::assume(name, Table::builtin()).unwrap();
        let mut files = configured(files_of(&machine), false, false);
        for core in machine.pmus().filter(|pmu| pmu.is_core()) {
            files.set(format!("/sys/bus/event_source/devices/{}/caps/slots", core.name()), width);
        }
        Self { files, width: width.into(), scope: Scope::Tasks }
    }

    /// Both threads of one core.
    pub(super) fn skylake_with_smt() -> Self {
        Self { files: machines::intel_server(), width: 4.0, scope: Scope::Cpus("0,4") }
    }

    pub(super) fn lab(&self) -> Lab {
        self.lab_without(&[])
    }

    /// The kernel refuses these events.
    pub(super) fn lab_without(&self, refused: &[Attr]) -> Lab {
        let rates = Rates::default();
        let current = Rc::clone(&rates);
        let sim = Sim::new(self.files.clone(), 1).with_rate(move |attr, _| {
            current.borrow().get(&encoding(attr)).copied().unwrap_or(0.0)
        });
        let sim = refused.iter().fold(sim, |sim, it| sim.without_event(it.pmu_type(), it.config()));
        Lab { machine: Machine::discover(&sim).unwrap(), sim, cpu: self.clone(), rates }
    }
}

impl Lab {
    pub(super) fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.machine)
    }

    pub(super) fn planner(&self) -> Planner<'_> {
        Planner::new(self.catalog(), &self.sim, self.cpu.scope).unwrap()
    }

    pub(super) fn plan(&self, deepest: u8) -> Plan<'_> {
        self.plan_of(|node| node.level() <= deepest)
    }

    pub(super) fn plan_of(&self, is_wanted: impl Fn(NodeInfo<'_>) -> bool) -> Plan<'_> {
        let mut planner = self.planner();
        planner.add_topdown(is_wanted).unwrap();
        planner.finish().unwrap()
    }

    pub(super) fn target(&self) -> Target<'static> {
        if self.cpu.scope == Scope::Tasks { Target::CallingThread } else { Target::Cpus }
    }

    /// From now on the program has this profile.
    pub(super) fn enter(&self, plan: &Plan<'_>, profile: Profile) {
        // Two threads share a core's slots. Each sees all its cycles.
        let threads = if self.cpu.scope == Scope::Cpus("0,4") { 2.0 } else { 1.0 };
        *self.rates.borrow_mut() = (plan.counters())
            .map(|counter| {
                let name = counter.name().to_ascii_lowercase();
                let name =
                    name.strip_prefix("cpu_core/").map_or(&*name, |it| it.trim_end_matches('/'));
                let sharers = if name.starts_with("cpu_clk_unhalted") { 1.0 } else { threads };
                let per_cycle = profile.per_cycle(name, self.cpu.width) / sharers;
                (encoding(&counter.attr()), CYCLES_PER_SECOND * per_cycle)
            })
            .collect();
    }

    /// Counts intervals of phases, in slices of 10 ms that each end a little late.
    pub(super) fn run(
        &self,
        plan: &Plan<'_>,
        intervals: &[Vec<Phase>],
        rng: &mut Rng,
        mut on_interval: impl FnMut(&Snapshot<'_>),
    ) -> Snapshot<'static> {
        let mut counters = Counters::open(&self.sim, plan, self.target()).unwrap();
        let (mut snapshot, mut now) = (Snapshot::new(), Duration::ZERO);
        let mut slice = || Duration::from_micros(rng.u64(10_050..10_400));
        counters.start().unwrap();
        for phases in intervals {
            let end = now + phases.iter().map(|&(_, span)| span).sum();
            let mut due = end.min(now + slice());
            for &(profile, span) in phases {
                self.enter(plan, profile);
                let phase_end = now + span;
                while now < phase_end {
                    self.sim.advance(due.min(phase_end).saturating_sub(now));
                    now = due.min(phase_end);
                    if now == due {
                        counters.read(&mut snapshot).unwrap();
                        snapshot.set_elapsed(now);
                        snapshot.end_slice().unwrap();
                        due = end.min(now + slice());
                    }
                }
            }
            on_interval(&snapshot);
        }
        snapshot
    }

    /// The counts of a program that does not change, for long enough that each group has a time slice.
    pub(super) fn run_steady(&self, plan: &Plan<'_>, profile: Profile) -> Snapshot<'_> {
        self.run_for(plan, profile, Duration::from_millis(200))
    }

    pub(super) fn run_for(
        &self,
        plan: &Plan<'_>,
        profile: Profile,
        span: Duration,
    ) -> Snapshot<'_> {
        self.run(plan, &[vec![(profile, span)]], &mut Rng::with_seed(1), |_| ())
    }

    /// Looks at the trees of the total, of which there is one for each core type.
    pub(super) fn trees<T>(
        &self,
        plan: &Plan<'_>,
        snapshot: &Snapshot<'_>,
        mut look: impl FnMut(Breakdown<'_>) -> T,
    ) -> Vec<T> {
        let results = totals(plan, snapshot);
        Topdown::new(plan, self.catalog()).unwrap().breakdowns(&results).map(&mut look).collect()
    }

    /// Looks at the only tree.
    pub(super) fn tree<T>(
        &self,
        plan: &Plan<'_>,
        snapshot: &Snapshot<'_>,
        look: impl FnMut(Breakdown<'_>) -> T,
    ) -> T {
        let mut seen = self.trees(plan, snapshot, look);
        assert_eq!(seen.len(), 1);
        seen.remove(0)
    }
}

#[track_caller]
pub(super) fn node<'b>(tree: Breakdown<'b>, name: &str) -> Node<'b> {
    tree.nodes().find(|node| node.name() == name).unwrap()
}

/// Every node whose true share is known has it. Returns how many those are.
#[track_caller]
pub(super) fn assert_true(tree: Breakdown<'_>, profile: Profile) -> usize {
    let known = tree.nodes().filter_map(|node| Some((node, profile.share(node.name())?)));
    for (node, truth) in known.clone() {
        assert!((node.share().unwrap() - truth).abs() < 1e-5, "{node:?} is not {truth}");
    }
    known.count()
}

fn encoding(attr: &Attr) -> (u32, u64, u64) {
    (attr.pmu_type(), attr.config(), attr.config1())
}
