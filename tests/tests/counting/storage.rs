//! Lent storage: it is all the memory there is, and running out of it names the parameter to raise.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Catalog, CounterStorage, Counters, Error, ErrorKind, Kernel, Machine,
    MachineStorage, Plan, PlanStorage, Planner, ResultStorage, Results, Scope, Snapshot,
    SnapshotStorage, Target,
};
use pmuscope_sys::Linux;
use pmuscope_tests::{Sim, machines, needs};

use crate::scenario::server;

/// Every stage, from discovery to the rows of a total, an interval and a repeat. Returns how many
/// metrics had a value.
fn count_in_lent_storage(kernel: &impl Kernel, metrics: &str, work: impl Fn()) -> usize {
    let mut for_machine = MachineStorage::<256, 1024, 2048, 65536>::new();
    let mut for_plan = PlanStorage::<128, 128, 2048, 1024, 8192>::new();
    let mut for_counters = CounterStorage::<1024, 1024>::new();
    let mut for_snapshots = [(); 2].map(|()| SnapshotStorage::<1024>::new());
    let mut for_results = ResultStorage::<128, 128, 128, 512>::new();
    let mut with_value = 0;
    let allocations = allocation_counter::measure(|| {
        let machine = Machine::discover_in(kernel, &mut for_machine).unwrap();
        let catalog = Catalog::new(&machine);
        black_box((catalog.events().count(), catalog.metrics().count()));

        let mut planner = Planner::new_in(catalog, kernel, Scope::Tasks, &mut for_plan).unwrap();
        planner.add_default_events().unwrap();
        planner.add_events("{cycles,r1,r2,r3,r4,r5,r6,r7,r8,r9}:W,duration_time").unwrap();
        planner.add_events("no-such-event").unwrap_err();
        planner.add_metrics(metrics).unwrap();
        planner.add_derived_metrics().unwrap();
        let plan = planner.finish().unwrap();

        let mut counters =
            Counters::open_in(kernel, &plan, Target::CallingThread, &mut for_counters).unwrap();
        let mut snapshots = for_snapshots.each_mut().map(Snapshot::new_in);
        counters.start().unwrap();
        for (seconds, snapshot) in (1..).zip(&mut snapshots) {
            work();
            counters.read(snapshot).unwrap();
            snapshot.set_elapsed(Duration::from_secs(seconds));
        }
        let mut results = Results::new_in(&plan, Aggregation::All, &mut for_results).unwrap();
        results.evaluate_between(&snapshots[0], &snapshots[1]).unwrap();
        results.evaluate(&snapshots[0]).unwrap();
        results.add_run(&snapshots[1]).unwrap();
        black_box((
            results.left_out().count(),
            results.counts().map(pmuscope_core::Row::trust).max(),
        ));
        with_value = results.metrics().filter(|row| row.value().is_ok()).count();
    });
    assert_eq!(allocations.count_total, 0);
    with_value
}

#[test]
fn no_stage_allocates_on_simulated_machines() {
    for files in [machines::intel_server(), machines::intel_hybrid()] {
        let sim = Sim::new(files, 1);
        let work = || sim.advance(Duration::from_secs(1));
        assert!(count_in_lent_storage(&sim, "TopdownL1,TopdownL2", work) > 12);
    }
}

#[test]
fn no_stage_allocates_on_the_running_kernel() {
    if needs::perf_events() {
        assert!(count_in_lent_storage(&Linux::new(), "CPUs_utilized", || ()) > 0);
    }
}

#[test]
fn growing_storage_stops_allocating_after_the_first_read() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let plan = plan(&machine, &sim, Scope::AllCpus);
    let mut counters = Counters::open(&sim, &plan, Target::Cpus).unwrap();
    let mut results = Results::new(&plan, Aggregation::Cpu).unwrap();
    let mut snapshot = Snapshot::new();
    counters.start().unwrap();
    let mut read_and_evaluate = || {
        sim.advance(Duration::from_millis(100));
        counters.read(&mut snapshot).unwrap();
        results.evaluate(&snapshot).unwrap();
    };
    assert!(allocation_counter::measure(&mut read_and_evaluate).count_total > 0);
    assert_eq!(allocation_counter::measure(&mut read_and_evaluate).count_total, 0);
}

fn plan<'a>(machine: &'a Machine<'a>, sim: &'a Sim, scope: Scope<'_>) -> Plan<'a> {
    let mut planner = Planner::new(Catalog::new(machine), sim, scope).unwrap();
    planner.add_metrics("TopdownL1").unwrap();
    planner.finish().unwrap()
}

/// Every storage below has room for two of the thing that is to run out.
#[track_caller]
fn assert_full<T: Debug>(outcome: Result<T, Error>, parameter: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Full { capacity: 2, .. }), "{error}");
    assert!(error.to_string().ends_with(&format!("({parameter})")), "{error}");
}

#[test]
fn a_full_machine_names_the_parameter() {
    fn discover<const P: usize, const C: usize, const F: usize, const T: usize>()
    -> Result<(), Error> {
        Machine::discover_in(&server(), &mut MachineStorage::<P, C, F, T>::new()).map(drop)
    }
    assert_full(discover::<2, 64, 512, 4096>(), "PMUS of MachineStorage");
    assert_full(discover::<32, 2, 512, 4096>(), "CPUS of MachineStorage");
    assert_full(discover::<32, 64, 2, 4096>(), "FILES of MachineStorage");
    assert_full(discover::<32, 64, 512, 2>(), "TEXT of MachineStorage");
}

#[test]
fn a_full_plan_names_the_parameter() {
    fn plan<const E: usize, const M: usize, const O: usize, const C: usize, const T: usize>()
    -> Result<(), Error> {
        let (sim, mut storage) = (server(), PlanStorage::<E, M, O, C, T>::new());
        let machine = Machine::discover(&sim)?;
        let mut planner =
            Planner::new_in(Catalog::new(&machine), &sim, Scope::Tasks, &mut storage)?;
        planner.add_metrics("TopdownL1")?;
        planner.finish().map(drop)
    }
    assert_full(plan::<2, 64, 1024, 64, 4096>(), "EVENTS of PlanStorage");
    assert_full(plan::<64, 2, 1024, 64, 4096>(), "METRICS of PlanStorage");
    assert_full(plan::<64, 64, 2, 64, 4096>(), "OPS of PlanStorage");
    assert_full(plan::<64, 64, 1024, 2, 4096>(), "CPUS of PlanStorage");
    assert_full(plan::<64, 64, 1024, 64, 2>(), "TEXT of PlanStorage");
}

#[test]
fn a_set_of_cpus_takes_room_only_once() {
    let sim = Sim::new(machines::arm_board(), 1);
    let mut for_machine = MachineStorage::<32, 2>::new();
    let machine = Machine::discover_in(&sim, &mut for_machine).unwrap();
    let mut for_plan = PlanStorage::<64, 64, 1024, 2>::new();
    let planner = Planner::new_in(Catalog::new(&machine), &sim, Scope::AllCpus, &mut for_plan);
    assert_eq!(planner.unwrap().add_events("cycles,instructions,cs"), Ok(()));
}

#[test]
fn a_planner_that_ran_out_of_room_is_as_it_was() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let mut storage = PlanStorage::<2>::new();
    let mut planner =
        Planner::new_in(Catalog::new(&machine), &sim, Scope::Tasks, &mut storage).unwrap();
    planner.add_events("cs").unwrap();
    assert_full(planner.add_events("r1,r2"), "EVENTS of PlanStorage");
    assert_full(planner.add_metrics("insn_per_cycle"), "EVENTS of PlanStorage");
    planner.add_events("r3").unwrap();
    let plan = planner.finish().unwrap();
    assert_eq!(
        plan.counters().map(pmuscope_core::PlannedCounter::name).collect::<Vec<_>>(),
        ["cs", "r3"]
    );
    assert_eq!(plan.metrics().count(), 0);
}

#[test]
fn full_counters_name_the_parameter_and_leave_nothing_open() {
    fn open<const D: usize, const R: usize, const T: usize>() -> Result<(), Error> {
        let (sim, mut storage) = (server(), CounterStorage::<D, R, T>::new());
        sim.spawn(100, &[101, 102]);
        let machine = Machine::discover(&sim)?;
        let plan = plan(&machine, &sim, Scope::Tasks);
        let outcome =
            Counters::open_in(&sim, &plan, Target::Processes(&[100]), &mut storage).map(drop);
        assert_eq!(sim.open_descriptors(), 0);
        outcome
    }
    assert_full(open::<2, 256, 64>(), "DESCRIPTORS of CounterStorage");
    assert_full(open::<256, 2, 64>(), "READINGS of CounterStorage");
    assert_full(open::<256, 256, 2>(), "THREADS of CounterStorage");
}

#[test]
fn a_full_snapshot_names_the_parameter_and_cannot_be_evaluated() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let plan = plan(&machine, &sim, Scope::Tasks);
    let mut storage = SnapshotStorage::<2>::new();
    let mut snapshot = Snapshot::new_in(&mut storage);
    let mut counters = Counters::open(&sim, &plan, Target::CallingThread).unwrap();
    assert_full(counters.read(&mut snapshot), "READINGS of SnapshotStorage");
    let outcome = Results::new(&plan, Aggregation::All).unwrap().evaluate(&snapshot);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::ForeignSnapshot);
}

#[test]
fn full_results_name_the_parameter() {
    fn results<const R: usize, const E: usize, const M: usize, const C: usize>() -> Result<(), Error>
    {
        let (sim, mut storage) = (server(), ResultStorage::<R, E, M, C>::new());
        let machine = Machine::discover(&sim)?;
        let plan = plan(&machine, &sim, Scope::AllCpus);
        Results::new_in(&plan, Aggregation::Cpu, &mut storage).map(drop)
    }
    assert_full(results::<2, 64, 64, 64>(), "ROWS of ResultStorage");
    assert_full(results::<256, 2, 64, 64>(), "EVENTS of ResultStorage");
    assert_full(results::<256, 64, 2, 64>(), "METRICS of ResultStorage");
    assert_full(results::<256, 64, 64, 2>(), "CPUS of ResultStorage");
}
