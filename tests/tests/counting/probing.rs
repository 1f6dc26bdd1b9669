//! Planning again where the counters are fewer than the table says.

use std::time::Duration;

use pmuscope_core::{
    Attr, Catalog, Control, CounterProbe, Descriptor, Errno, Flag, Kernel, Machine,
    MetricDefinition, Plan, Planner, Scope, Subject, Target,
};
use pmuscope_tests::{Files, Sim, machines};

use crate::packing::{configured, core_groups, count, counted_apart, levels};

const MOMENT: Duration = Duration::from_micros(2);
const SUBJECTS: [(Scope<'_>, Target<'_>); 2] =
    [(Scope::Tasks, Target::CallingThread), (Scope::Cpus("0"), Target::Cpus)];

fn live(files: Files) -> Sim {
    Sim::new(files, 1).with_slow_enabling(MOMENT)
}

fn probed<'a>(
    catalog: Catalog<'a>,
    sim: &'a Sim,
    scope: Scope<'_>,
    metrics: &str,
) -> (Plan<'a>, Option<String>) {
    let (mut probe, held) = (CounterProbe::new(), sim.open_descriptors());
    loop {
        let mut planner = Planner::new(catalog, sim, scope).unwrap();
        planner.set_probe(&probe);
        planner.add_metrics(metrics).unwrap();
        let plan = planner.finish().unwrap();
        if probe.accepts(sim, &plan) {
            assert_eq!(sim.open_descriptors(), held);
            return (plan, probe.findings(catalog.machine()).map(|note| note.to_string()));
        }
    }
}

/// Three levels are counted in their planned groups, after a note that has `finding`, if any.
#[track_caller]
fn assert_counted(sim: impl Fn() -> Sim, finding: Option<&str>) {
    for (scope, target) in SUBJECTS {
        let sim = sim();
        let machine = Machine::discover(&sim).unwrap();
        let catalog = Catalog::new(&machine);
        let (plan, note) = probed(catalog, &sim, scope, &levels(catalog, 3));
        assert_eq!(note.is_some(), finding.is_some(), "{note:?}");
        assert!(note.iter().zip(finding).all(|(note, part)| note.contains(part)), "{note:?}");
        let results = count(&sim, &plan, target);
        let mut counted_apart = counted_apart(&results);
        counted_apart.retain(|row| row.pmu() != Some("cpu_atom"));
        assert!(counted_apart.is_empty(), "{counted_apart:?}");
    }
}

/// Another tool keeps this many general counters of CPU 0.
fn with_rival(sim: Sim, counters: u64) -> Sim {
    for code in 1..=counters {
        let attr = Attr::new(Attr::RAW, code).with(Flag::Pinned, true);
        sim.open(&attr, Subject::Everything, Some(0), None).unwrap();
    }
    sim
}

#[test]
fn a_machine_that_is_as_its_table_says_is_planned_once() {
    assert_counted(|| live(machines::intel_server()), None);
    assert_counted(|| live(configured(machines::intel_server(), false, true)), None);
}

#[test]
fn a_thread_whose_sibling_linux_switched_off_has_only_its_own_counters() {
    let files = configured(machines::intel_server(), false, false)
        .with("/sys/devices/system/cpu/smt/control", "off");
    assert_counted(|| live(files.clone()).with_counters("cpu", 4), None);
}

#[test]
fn the_groups_of_another_core_type_are_not_blamed() {
    assert_counted(|| live(machines::intel_hybrid()), None);
}

#[test]
fn a_refused_group_leads_to_smaller_ones() {
    let sim = || live(configured(machines::intel_server(), false, false)).with_counters("cpu", 4);
    assert_counted(sim, Some("refused one that needs over 4 general counters of cpu"));
}

#[test]
fn a_group_that_never_runs_leads_to_smaller_ones() {
    let sim = || with_rival(live(machines::intel_server()), 2);
    assert_counted(sim, Some("never ran one that needs over 2 general counters of cpu"));
}

#[test]
fn probing_needs_no_privilege() {
    let sim = live(machines::intel_server()).with_counters("cpu", 3).unprivileged();
    let machine = Machine::discover(&sim).unwrap();
    let (_, note) = probed(Catalog::new(&machine), &sim, Scope::Tasks, "TopdownL2");
    assert!(note.unwrap().contains("over 3 general counters"));
}

#[test]
fn probing_ends_when_no_counter_is_left() {
    for (scope, _) in SUBJECTS {
        let sim = with_rival(live(machines::intel_server()), 4);
        let machine = Machine::discover(&sim).unwrap();
        let (plan, _) = probed(Catalog::new(&machine), &sim, scope, "TopdownL2");
        assert!(core_groups(&plan) > 0);
    }
}

#[test]
fn a_cpu_with_no_table_gets_all_the_counters_that_it_has() {
    let mut files = machines::arm_board();
    files.set_midr(0..2, "0x1");
    let sim = live(files);
    let machine = Machine::discover(&sim).unwrap();
    let mut definitions = [
        MetricDefinition::new("low", "r41 + r42 + r43 + r44 + r45 + r46"),
        MetricDefinition::new("high", "r51 + r52 + r53 + r54 + r55 + r56 + r57"),
    ];
    let catalog = Catalog::new(&machine).with_metrics(&mut definitions);
    let (plan, _) = probed(catalog, &sim, Scope::Tasks, "low,high");
    assert_eq!(plan.counters().filter(|counter| counter.group() == 0).count(), 6);
    assert_eq!(core_groups(&plan), 3);
    assert!(counted_apart(&count(&sim, &plan, Target::CallingThread)).is_empty());
}

/// A kernel that must not be called.
struct Untouched;

impl Kernel for Untouched {
    fn open(
        &self,
        attr: &Attr,
        _: Subject<'_>,
        _: Option<u32>,
        _: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        panic!("{attr:?} was opened")
    }

    fn read(&self, _: Descriptor, _: &mut [u64]) -> Result<usize, Errno> {
        panic!("a counter was read")
    }

    fn control(&self, _: Descriptor, _: Control) -> Result<(), Errno> {
        panic!("a counter was started")
    }

    fn close(&self, _: Descriptor) {
        panic!("a counter was closed")
    }

    fn read_file(&self, path: &str, _: &mut [u8]) -> Result<usize, Errno> {
        panic!("{path} was read")
    }

    fn list_dir(&self, path: &str, _: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        panic!("{path} was listed")
    }
}

#[test]
fn nothing_is_tried_without_a_packed_group_or_a_pmu() {
    for (files, formula) in [
        (machines::intel_server(), "cycles"),
        (machines::virtual_machine(), "instructions / cycles"),
    ] {
        let sim = live(files);
        let machine = Machine::discover(&sim).unwrap();
        let mut definitions = [MetricDefinition::new("mine", formula)];
        let catalog = Catalog::new(&machine).with_metrics(&mut definitions);
        let mut planner = Planner::new(catalog, &sim, Scope::Tasks).unwrap();
        planner.add_events("{r1,r2},r3").unwrap();
        planner.add_metrics("mine").unwrap();
        assert!(CounterProbe::new().accepts(&Untouched, &planner.finish().unwrap()));
    }
}
