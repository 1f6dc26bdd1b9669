//! Lent storage: it is all the memory there is, and running out of it says what to raise.

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Duration;

use pmuscope_core::internal::Sizes;
use pmuscope_core::{
    Aggregation, Capacity, Catalog, CounterStorage, Counters, Error, ErrorKind, Kernel, Machine,
    MachineStorage, Medium, Plan, PlanStorage, PlannedCounter, Planner, ResultStorage, Results,
    Row, Scope, Snapshot, SnapshotStorage, Target,
};
use pmuscope_sys::Linux;
use pmuscope_tests::{Sim, machines, needs};

use crate::scenario::server;

/// Every stage, from discovery to the rows of a total, an interval and a repeat. Returns how many
/// metrics had a value.
fn count_in_lent_storage(kernel: &impl Kernel, metrics: &str, work: impl Fn()) -> usize {
    let mut for_machine = MachineStorage::<Medium>::new();
    let mut for_plan = PlanStorage::<Medium>::new();
    let mut for_counters = CounterStorage::<Medium>::new();
    let mut for_snapshots = [(); 2].map(|()| SnapshotStorage::<Medium>::new());
    let mut for_results = ResultStorage::<Medium>::new();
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
        black_box((results.left_out().count(), results.counts().map(Row::trust).max()));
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

// Each has room for two of the thing that is to run out.
type TwoPmus = Sizes<2>;
type TwoCpus = Sizes<32, 2>;
type TwoFiles = Sizes<32, 64, 2>;
type TwoBytes = Sizes<32, 64, 512, 2>;
type TwoEvents = Sizes<32, 64, 512, 4096, 2>;
type TwoMetrics = Sizes<32, 64, 512, 4096, 64, 2>;
type TwoOperations = Sizes<32, 64, 512, 4096, 64, 64, 2>;
type TwoReadings = Sizes<32, 64, 512, 4096, 64, 64, 1024, 2>;
type TwoThreads = Sizes<32, 64, 512, 4096, 64, 64, 1024, 256, 2>;
type TwoRows = Sizes<32, 64, 512, 4096, 64, 64, 1024, 256, 64, 2>;

#[track_caller]
fn assert_full<T: Debug>(outcome: Result<T, Error>, what: &str) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Full { capacity: 2, .. }), "{error}");
    let message = error.to_string();
    assert!(message.contains(&format!("only 2 {what}")) && message.contains("`Medium`"), "{error}");
}

#[test]
fn a_full_machine_says_what_filled_up() {
    fn discover<C: Capacity>() -> Result<(), Error> {
        Machine::discover_in(&server(), &mut MachineStorage::<C>::new()).map(drop)
    }
    assert_full(discover::<TwoPmus>(), "PMUs");
    assert_full(discover::<TwoCpus>(), "CPUs");
    assert_full(discover::<TwoFiles>(), "format and event files");
    assert_full(discover::<TwoBytes>(), "bytes of names");
}

#[test]
fn a_full_plan_says_what_filled_up() {
    fn plan<C: Capacity>() -> Result<(), Error> {
        let (sim, mut storage) = (server(), PlanStorage::<C>::new());
        let machine = Machine::discover(&sim)?;
        let mut planner =
            Planner::new_in(Catalog::new(&machine), &sim, Scope::Tasks, &mut storage)?;
        planner.add_metrics("TopdownL1")?;
        planner.finish().map(drop)
    }
    assert_full(plan::<TwoEvents>(), "events");
    assert_full(plan::<TwoMetrics>(), "formulas");
    assert_full(plan::<TwoOperations>(), "operations");
    assert_full(plan::<TwoCpus>(), "CPUs");
    assert_full(plan::<TwoBytes>(), "bytes of names");
}

#[test]
fn a_set_of_cpus_takes_room_only_once() {
    let sim = Sim::new(machines::arm_board(), 1);
    let mut for_machine = MachineStorage::<TwoCpus>::new();
    let machine = Machine::discover_in(&sim, &mut for_machine).unwrap();
    let mut for_plan = PlanStorage::<TwoCpus>::new();
    let planner = Planner::new_in(Catalog::new(&machine), &sim, Scope::AllCpus, &mut for_plan);
    assert_eq!(planner.unwrap().add_events("cycles,instructions,cs"), Ok(()));
}

#[test]
fn a_planner_that_ran_out_of_room_is_as_it_was() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let mut storage = PlanStorage::<TwoEvents>::new();
    let mut planner =
        Planner::new_in(Catalog::new(&machine), &sim, Scope::Tasks, &mut storage).unwrap();
    planner.add_events("cs").unwrap();
    assert_full(planner.add_events("r1,r2"), "events");
    assert_full(planner.add_metrics("insn_per_cycle"), "events");
    planner.add_events("r3").unwrap();
    let plan = planner.finish().unwrap();
    assert_eq!(plan.counters().map(PlannedCounter::name).collect::<Vec<_>>(), ["cs", "r3"]);
    assert_eq!(plan.metrics().count(), 0);
}

#[test]
fn full_counters_says_what_filled_up_and_leave_nothing_open() {
    fn open<C: Capacity>() -> Result<(), Error> {
        let (sim, mut storage) = (server(), CounterStorage::<C>::new());
        sim.spawn(100, &[101, 102]);
        let machine = Machine::discover(&sim)?;
        let plan = plan(&machine, &sim, Scope::Tasks);
        let outcome =
            Counters::open_in(&sim, &plan, Target::Processes(&[100]), &mut storage).map(drop);
        assert_eq!(sim.open_descriptors(), 0);
        outcome
    }
    // The readings are of one thread, and there are three.
    let error = open::<Sizes<32, 64, 512, 4096, 64, 64, 1024, 12>>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Full { what: "open counters", capacity: 12 });
    assert_full(open::<TwoReadings>(), "readings");
    assert_full(open::<TwoThreads>(), "threads");
}

#[test]
fn a_full_snapshot_says_what_filled_up_and_cannot_be_evaluated() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let plan = plan(&machine, &sim, Scope::Tasks);
    let mut storage = SnapshotStorage::<TwoReadings>::new();
    let mut snapshot = Snapshot::new_in(&mut storage);
    let mut counters = Counters::open(&sim, &plan, Target::CallingThread).unwrap();
    assert_full(counters.read(&mut snapshot), "readings");
    let outcome = Results::new(&plan, Aggregation::All).unwrap().evaluate(&snapshot);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::ForeignSnapshot);
}

#[test]
fn full_results_says_what_filled_up() {
    fn results<C: Capacity>() -> Result<(), Error> {
        let (sim, mut storage) = (server(), ResultStorage::<C>::new());
        let machine = Machine::discover(&sim)?;
        let plan = plan(&machine, &sim, Scope::AllCpus);
        Results::new_in(&plan, Aggregation::Cpu, &mut storage).map(drop)
    }
    assert_full(results::<TwoRows>(), "rows of counts");
    assert_full(results::<TwoEvents>(), "events");
    assert_full(results::<TwoMetrics>(), "formulas");
    assert_full(results::<TwoCpus>(), "CPUs");
}

#[test]
fn a_snapshot_of_another_plan_of_the_same_size_is_refused() {
    let sim = server();
    let machine = Machine::discover(&sim).unwrap();
    let [own, same, other] = ["cycles", "cycles", "instructions"].map(|event| {
        let mut planner = Planner::new(Catalog::new(&machine), &sim, Scope::Tasks).unwrap();
        planner.add_events(event).unwrap();
        planner.finish().unwrap()
    });
    let mut snapshot = Snapshot::new();
    Counters::open(&sim, &own, Target::CallingThread).unwrap().read(&mut snapshot).unwrap();
    let evaluate = |plan| Results::new(plan, Aggregation::All).unwrap().evaluate(&snapshot);
    assert_eq!(evaluate(&same), Ok(()));
    assert_eq!(evaluate(&other).unwrap_err().kind(), ErrorKind::ForeignSnapshot);
}
