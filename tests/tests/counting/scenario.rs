//! Running one script over the whole pipeline, once with each kind of storage.

use std::time::Duration;

use pmuscope_core::{
    Aggregation, Catalog, CounterStorage, Counters, Error, Machine, MachineStorage, Missing, Note,
    PlanStorage, Planner, ResultStorage, Results, Row, Scope, Snapshot, SnapshotStorage, Target,
};
use pmuscope_tests::{Sim, machines};

pub(crate) const CGROUP_ROOT: &str = "/sys/fs/cgroup";
pub(crate) const PARANOID: &str = "/proc/sys/kernel/perf_event_paranoid";

/// What to count, and how to add it up.
#[derive(Clone, Copy)]
pub(crate) struct Scenario<'a> {
    pub(crate) events: &'a str,
    pub(crate) metrics: &'a str,
    /// Whether to add the default events.
    pub(crate) defaults: bool,
    /// Whether to add the metrics that follow from the events.
    pub(crate) derived: bool,
    pub(crate) cgroups: &'a [&'a str],
    pub(crate) scope: Scope<'a>,
    pub(crate) target: Target<'a>,
    pub(crate) aggregation: Aggregation,
    /// How often the counters are opened and the script is run.
    pub(crate) runs: u32,
}

pub(crate) const THREAD: Scenario<'_> = Scenario {
    events: "",
    metrics: "",
    defaults: false,
    derived: false,
    cgroups: &[],
    scope: Scope::Tasks,
    target: Target::CallingThread,
    aggregation: Aggregation::All,
    runs: 1,
};

pub(crate) const SYSTEM: Scenario<'_> =
    Scenario { scope: Scope::AllCpus, target: Target::Cpus, ..THREAD };

/// Open counters, and all that reads them.
pub(crate) struct Bench<'b, 'r> {
    pub(crate) sim: &'b Sim,
    pub(crate) counters: Counters<'b, &'b Sim>,
    pub(crate) results: &'b mut Results<'r>,
    /// The latest, and the one before.
    snapshots: [Snapshot<'b>; 2],
    elapsed: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Fixed,
    Growing,
}

impl Scenario<'_> {
    /// Runs `script` on a fresh machine with each kind of storage. The rows must come out the same.
    #[track_caller]
    pub(crate) fn play(self, sim: impl Fn() -> Sim, script: impl Fn(&mut Bench<'_, '_>)) {
        self.with_each_storage(&sim, &script).unwrap();
    }

    /// Counts for a second, and hands the rows to `check`.
    #[track_caller]
    pub(crate) fn check(self, sim: impl Fn() -> Sim, check: impl Fn(&Bench<'_, '_>)) {
        self.play(sim, |bench| {
            bench.start().work(1000).total();
            check(bench);
        });
    }

    /// Why the counters cannot be planned or opened.
    #[track_caller]
    pub(crate) fn error(self, sim: impl Fn() -> Sim) -> Error {
        self.with_each_storage(&sim, &|_| ()).unwrap_err()
    }

    fn with_each_storage(
        self,
        sim: &dyn Fn() -> Sim,
        script: &dyn Fn(&mut Bench<'_, '_>),
    ) -> Result<Vec<String>, Error> {
        let [fixed, growing] = [Storage::Fixed, Storage::Growing].map(|storage| {
            let sim = sim();
            let outcome = self.play_in(storage, &sim, script);
            assert_eq!(sim.open_descriptors(), 0, "counters were left open");
            outcome
        });
        assert_eq!(fixed, growing);
        fixed
    }

    fn play_in(
        self,
        storage: Storage,
        sim: &Sim,
        script: &dyn Fn(&mut Bench<'_, '_>),
    ) -> Result<Vec<String>, Error> {
        let mut for_machine = <MachineStorage>::new();
        let mut for_plan = <PlanStorage>::new();
        let mut for_results = <ResultStorage>::new();
        let mut for_counters = <CounterStorage>::new();
        let mut for_snapshots = (<SnapshotStorage>::new(), <SnapshotStorage>::new());

        let machine = match storage {
            Storage::Fixed => Machine::discover_in(sim, &mut for_machine),
            Storage::Growing => Machine::discover(sim),
        }?;
        let catalog = Catalog::new(&machine);
        let mut planner = match storage {
            Storage::Fixed => Planner::new_in(catalog, sim, self.scope, &mut for_plan),
            Storage::Growing => Planner::new(catalog, sim, self.scope),
        }?;
        if !self.cgroups.is_empty() {
            planner.set_cgroups(CGROUP_ROOT, self.cgroups)?;
        }
        self.add_to(&mut planner)?;
        let plan = planner.finish()?;
        let mut results = match storage {
            Storage::Fixed => Results::new_in(&plan, self.aggregation, &mut for_results),
            Storage::Growing => Results::new(&plan, self.aggregation),
        }?;
        for _ in 0..self.runs {
            let (counters, snapshots) = match storage {
                Storage::Fixed => (
                    Counters::open_in(sim, &plan, self.target, &mut for_counters)?,
                    [&mut for_snapshots.0, &mut for_snapshots.1].map(Snapshot::new_in),
                ),
                Storage::Growing => (Counters::open(sim, &plan, self.target)?, Default::default()),
            };
            let results = &mut results;
            script(&mut Bench { sim, counters, results, snapshots, elapsed: Duration::ZERO });
        }
        let describe = |row: Row<'_>| format!("{row:?} {:?} {:?}", row.running(), notes(row));
        Ok(results.counts().chain(results.metrics()).map(describe).collect())
    }

    pub(crate) fn add_to(self, planner: &mut Planner<'_>) -> Result<(), Error> {
        if self.defaults {
            planner.add_default_events()?;
        }
        if !self.events.is_empty() {
            planner.add_events(self.events)?;
        }
        if !self.metrics.is_empty() {
            planner.add_metrics(self.metrics)?;
        }
        if self.derived {
            planner.add_derived_metrics()?;
        }
        Ok(())
    }
}

impl Bench<'_, '_> {
    pub(crate) fn start(&mut self) -> &mut Self {
        self.counters.start().unwrap();
        self
    }

    pub(crate) fn work(&mut self, milliseconds: u64) -> &mut Self {
        let span = Duration::from_millis(milliseconds);
        self.sim.advance(span);
        self.elapsed += span;
        self
    }

    /// Makes the rows those of all the time so far.
    pub(crate) fn total(&mut self) {
        self.read();
        self.results.evaluate(&self.snapshots[0]).unwrap();
    }

    /// Makes the rows those of the time since the last read.
    pub(crate) fn interval(&mut self) {
        self.read();
        self.results.evaluate_between(&self.snapshots[1], &self.snapshots[0]).unwrap();
    }

    /// Adds this run to the rows of the earlier ones.
    pub(crate) fn add_run(&mut self) {
        self.read();
        self.results.add_run(&self.snapshots[0]).unwrap();
    }

    fn read(&mut self) {
        self.snapshots.reverse();
        self.counters.read(&mut self.snapshots[0]).unwrap();
        self.snapshots[0].set_elapsed(self.elapsed);
    }

    /// The rows of the counts and metrics with this name.
    pub(crate) fn rows(&self, name: &str) -> Vec<Row<'_>> {
        let all = self.results.counts().chain(self.results.metrics());
        all.filter(|row| row.name() == name).collect()
    }

    /// The values of the rows with this name.
    pub(crate) fn values(&self, name: &str) -> Vec<Result<f64, Missing>> {
        self.rows(name).into_iter().map(Row::value).collect()
    }

    /// The values of all counts.
    pub(crate) fn counts(&self) -> Vec<Result<f64, Missing>> {
        self.results.counts().map(Row::value).collect()
    }

    /// The only row with this name.
    #[track_caller]
    pub(crate) fn row(&self, name: &str) -> Row<'_> {
        match self.rows(name)[..] {
            [row] => row,
            ref rows => panic!("expected one row of {name}, found {rows:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn value(&self, name: &str) -> f64 {
        self.row(name).value().unwrap()
    }

    /// Each location of a name, with its value.
    #[track_caller]
    pub(crate) fn by_location(&self, name: &str) -> String {
        let describe = |row: Row<'_>| format!("{}={}", row.location(), row.value().unwrap());
        self.rows(name).into_iter().map(describe).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn notes(row: Row<'_>) -> Vec<Note> {
    row.notes().collect()
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not near {expected}");
}

/// The raw events `r1` to `rN`, each of which takes a general counter.
pub(crate) fn raw_events(count: u32) -> String {
    (1..=count).map(|code| format!("r{code:x}")).collect::<Vec<_>>().join(",")
}

/// Four general counters.
pub(crate) fn server() -> Sim {
    Sim::new(machines::intel_server(), 1)
}

/// Six general counters.
pub(crate) fn board() -> Sim {
    Sim::new(machines::real_arm_board(), 1)
}

/// The server, with each event happening 1,000 times a second on each CPU.
pub(crate) fn steady_server() -> Sim {
    server().with_rate(|_, _| 1000.0)
}
