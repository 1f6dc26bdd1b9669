#![expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]

use core::sync::atomic::{AtomicUsize, Ordering};
use core::time::Duration;

use pmuscope_core::{
    Aggregation, Capacity, Catalog, CounterProbe, CounterStorage, Counters, Kernel, Machine,
    MachineStorage, Plan, PlanStorage, Planner, ResultStorage, Results, Scope, Small, Snapshot,
    SnapshotStorage, Target,
};
use pmuscope_sys::internal::now;
use pmuscope_sys::{Direct, Linux};

use crate::Error;

/// How many regions this process has.
static OPEN: AtomicUsize = AtomicUsize::new(0);

/// The counters of the thread that opened it, and their sums over each lap of some code.
///
/// Other threads are not counted. The counters run from opening to drop, so regions that are open
/// together share the PMU, and are multiplexed if it is too small for them all.
#[derive(Debug)]
pub struct Region<'a, K: Kernel = Direct> {
    plan: HeldPlan<'a>,
    counters: Counters<'a, K>,
    at_start: Snapshot<'a>,
    at_stop: Snapshot<'a>,
    total: Snapshot<'a>,
    /// The clock takes a system call, so it is read only for a metric that needs it.
    is_timed: bool,
    started_at: Option<Duration>,
    is_started: bool,
    laps: u64,
}

/// A stay in a [`Region`], which ends when this is dropped, also by an early return or a panic.
#[derive(Debug)]
#[must_use = "the lap ends when this is dropped"]
pub struct Lap<'r, 'a, K: Kernel = Direct>(&'r mut Region<'a, K>);

impl<'a, K: Kernel> Region<'a, K> {
    fn new(
        plan: HeldPlan<'a>,
        mut counters: Counters<'a, K>,
        mut snapshots: [Snapshot<'a>; 3],
    ) -> Result<Self, Error> {
        counters.start()?;
        // Now that each has its size, no later read can fail or allocate.
        snapshots.iter_mut().try_for_each(|snapshot| counters.read(snapshot))?;
        let [at_start, at_stop, mut total] = snapshots;
        total.clear();
        let is_timed = plan.get().needs_elapsed();
        OPEN.fetch_add(1, Ordering::Relaxed);
        Ok(Self {
            plan,
            counters,
            at_start,
            at_stop,
            total,
            is_timed,
            started_at: None,
            is_started: false,
            laps: 0,
        })
    }

    /// Begins a lap that lasts until the guard is dropped. Neither end allocates.
    #[inline(always)]
    pub fn enter(&mut self) -> Lap<'_, 'a, K> {
        self.start();
        Lap(self)
    }

    /// Begins a lap where a guard does not suit. During a lap it does nothing.
    #[inline(always)]
    pub fn start(&mut self) {
        if !core::mem::replace(&mut self.is_started, true) {
            self.started_at = self.clock();
            let _ = self.counters.read(&mut self.at_start);
        }
    }

    /// Ends the lap, and adds it to the results. Between laps it does nothing.
    #[inline(always)]
    pub fn stop(&mut self) {
        if !core::mem::take(&mut self.is_started) {
            return;
        }
        let _ = self.counters.read(&mut self.at_stop);
        if let Some((start, stop)) = self.started_at.zip(self.clock()) {
            let before = self.total.elapsed().unwrap_or_default();
            self.total.set_elapsed(before + stop.saturating_sub(start));
        }
        self.total.add_between(&self.at_start, &self.at_stop);
        self.laps += 1;
    }

    /// Forgets every lap, and abandons one that has begun.
    pub fn reset(&mut self) {
        self.total.clear();
        (self.is_started, self.laps) = (false, 0);
    }

    /// How many laps have ended.
    pub fn laps(&self) -> u64 {
        self.laps
    }

    /// What is counted.
    pub fn plan(&self) -> &Plan<'_> {
        self.plan.get()
    }

    /// The counts of all laps that have ended, and the metrics of those sums. Allocates.
    #[cfg(feature = "alloc")]
    pub fn results(&self) -> Result<Results<'_>, Error> {
        self.evaluated(Results::new(self.plan(), Aggregation::All)?)
    }

    /// The counts of all laps that have ended, and the metrics of those sums, in lent storage.
    pub fn results_in<'r, C: Capacity>(
        &'r self,
        storage: &'r mut ResultStorage<C>,
    ) -> Result<Results<'r>, Error> {
        self.evaluated(Results::new_in(self.plan(), Aggregation::All, storage)?)
    }

    fn evaluated<'r>(&self, mut results: Results<'r>) -> Result<Results<'r>, Error> {
        results.evaluate(&self.total)?;
        Ok(results)
    }

    #[inline]
    fn clock(&self) -> Option<Duration> {
        self.is_timed.then(now)?.ok()
    }
}

impl<K: Kernel> Drop for Region<'_, K> {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Ordering::Relaxed);
    }
}

impl<K: Kernel> Drop for Lap<'_, '_, K> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.stop();
    }
}

const LINUX: &Linux = &Linux::new();

/// Room for a [`Region`] without an allocator, of one [`Capacity`].
#[derive(Debug)]
pub struct RegionStorage<'a, C: Capacity = Small> {
    for_machine: MachineStorage<C>,
    for_plan: PlanStorage<C>,
    for_counters: CounterStorage<C>,
    for_snapshots: [SnapshotStorage<C>; 3],
    machine: Option<Machine<'a>>,
    plan: Option<Plan<'a>>,
}

impl<C: Capacity> RegionStorage<'_, C> {
    /// Empty storage.
    pub const fn new() -> Self {
        Self {
            for_machine: MachineStorage::new(),
            for_plan: PlanStorage::new(),
            for_counters: CounterStorage::new(),
            for_snapshots: [const { SnapshotStorage::new() }; 3],
            machine: None,
            plan: None,
        }
    }
}

impl<C: Capacity> Default for RegionStorage<'_, C> {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Debug)]
enum HeldPlan<'a> {
    Lent(&'a Plan<'a>),
    #[cfg(feature = "alloc")]
    Owned(alloc::boxed::Box<Plan<'static>>),
}

impl HeldPlan<'_> {
    fn get(&self) -> &Plan<'_> {
        match self {
            Self::Lent(plan) => plan,
            #[cfg(feature = "alloc")]
            Self::Owned(plan) => plan,
        }
    }
}

impl<'a> Region<'a> {
    /// Opens counters on the calling thread. Allocates.
    ///
    /// The lists are those of `perf stat -e` and `-M`, and either may be empty. Fails on bad syntax,
    /// on a name that this machine does not know, or if descriptors run out.
    #[cfg(feature = "alloc")]
    pub fn open(events: &str, metrics: &str) -> Result<Self, Error> {
        let machine = Machine::discover(LINUX)?;
        let plan = probe().fit(LINUX, || {
            let mut planner = Planner::new(Catalog::new(&machine), LINUX, Scope::Tasks)?;
            fill(&mut planner, events, metrics).map(|()| planner)
        })?;
        Self::growing(Direct::new(&plan), HeldPlan::Owned(plan.into_owned().into()))
    }

    /// Opens counters on the calling thread, in storage that serves once.
    ///
    /// The lists are those of `perf stat -e` and `-M`, and either may be empty. Fails on bad syntax,
    /// on a name that this machine does not know, or if descriptors or the storage run out.
    pub fn open_in<C: Capacity>(
        events: &str,
        metrics: &str,
        storage: &'a mut RegionStorage<'a, C>,
    ) -> Result<Self, Error> {
        let RegionStorage { for_machine, for_plan, for_counters, for_snapshots, machine, plan } =
            storage;
        let catalog = Catalog::new(machine.insert(Machine::discover_in(LINUX, for_machine)?));
        let fill = |planner: &mut Planner<'_>| fill(planner, events, metrics);
        let plan = plan.insert(probe().fit_in(catalog, LINUX, Scope::Tasks, for_plan, &fill)?);
        let counters =
            Counters::open_in(Direct::new(plan), plan, Target::CallingThread, for_counters)?;
        Self::new(HeldPlan::Lent(plan), counters, for_snapshots.each_mut().map(Snapshot::new_in))
    }
}

#[cfg(feature = "alloc")]
impl<'a, K: Kernel> Region<'a, K> {
    /// Opens a plan for [`Scope::Tasks`] on the calling thread. Allocates.
    ///
    /// For the running kernel, pass [`Direct::new`] of the same plan. Threads may share one plan.
    pub fn with_plan(kernel: K, plan: &'a Plan<'a>) -> Result<Self, Error> {
        Self::growing(kernel, HeldPlan::Lent(plan))
    }

    fn growing(kernel: K, plan: HeldPlan<'a>) -> Result<Self, Error> {
        let counters = Counters::open(kernel, plan.get(), Target::CallingThread)?;
        Self::new(plan, counters, Default::default())
    }
}

/// The probe for a new region. Regions share the PMU, so only the first may pin its groups.
fn probe() -> CounterProbe {
    CounterProbe::new().sharing(OPEN.load(Ordering::Relaxed) > 0)
}

fn fill(planner: &mut Planner<'_>, events: &str, metrics: &str) -> Result<(), Error> {
    // A threshold may take counters of its own, which nobody has asked for.
    planner.set_thresholds(false);
    if !events.trim().is_empty() {
        planner.add_events(events).map_err(|error| Error::in_list(error, events))?;
    }
    if !metrics.trim().is_empty() {
        planner.add_metrics(metrics).map_err(|error| Error::in_list(error, metrics))?;
    }
    Ok(())
}
