//! One region of one thread.

#![expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]

use core::time::Duration;

use pmuscope_core::internal::{Coverage, Stopwatch, StopwatchStorage};
use pmuscope_core::{
    Aggregation, Capacity, Catalog, CounterStorage, Counters, ErrorKind, Kernel, Machine,
    MachineStorage, Medium, MetricDefinition, Plan, PlanStorage, Planner, ResultStorage, Results,
    Scope, Small, Snapshot, SnapshotStorage, Target,
};
use pmuscope_sys::Direct;

use crate::opening::{LINUX, OpenGuard, Reach, probe, wall_clock};
use crate::planned::Planned;
use crate::{Error, Request};

/// The most formulas in a list, without an allocator.
const MOST_FORMULAS: u8 = 32;

/// The counters of the thread that opened it, and their sums over each lap of some code.
///
/// Other threads are not counted, and the rows say so: see [`Request`] for the whole process. The
/// counters run from opening to drop, so regions that are open together share the PMU, and are
/// multiplexed if it is too small for them all.
#[derive(Debug)]
pub struct Region<'a, K: Kernel = Direct> {
    plan: Planned<'a>,
    stopwatch: Stopwatch<'a, K>,
    reach: Reach,
    /// The CPU time of the process's other threads when the laps began.
    others_at_start: Option<Duration>,
    _open: OpenGuard,
}

/// A stay in a [`Region`], which ends when this is dropped, also by an early return or a panic.
#[derive(Debug)]
#[must_use = "the lap ends when this is dropped"]
pub struct Lap<'r, 'a, K: Kernel = Direct>(&'r mut Region<'a, K>);

impl<'a, K: Kernel> Region<'a, K> {
    fn new(plan: Planned<'a>, stopwatch: Stopwatch<'a, K>, reach: Reach) -> Self {
        let others_at_start = stopwatch.kernel().time_of_other_threads();
        Self { plan, stopwatch, reach, others_at_start, _open: OpenGuard::new() }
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
        self.stopwatch.start();
    }

    /// Ends the lap, and adds it to the results. Between laps it does nothing.
    #[inline(always)]
    pub fn stop(&mut self) {
        self.stopwatch.stop();
    }

    /// Forgets every lap, and abandons one that has begun.
    pub fn reset(&mut self) {
        self.stopwatch.reset();
        self.others_at_start = self.stopwatch.kernel().time_of_other_threads();
    }

    /// How many laps have ended.
    pub fn laps(&self) -> u64 {
        self.stopwatch.count()
    }

    /// What is counted.
    pub fn plan(&self) -> &Plan<'_> {
        &self.plan
    }

    /// The counts of all laps that have ended, and the metrics of those sums. Allocates.
    #[cfg(feature = "alloc")]
    pub fn results(&self) -> Result<Results<'_>, Error> {
        self.evaluated(Results::new(self.plan(), Aggregation::All)?, Snapshot::new())
    }

    /// The counts of all laps that have ended, and the metrics of those sums, in lent storage.
    pub fn results_in<'r, C: Capacity>(
        &'r self,
        storage: &'r mut ResultStorage<C>,
    ) -> Result<Results<'r>, Error> {
        // It has room for 1,024 readings, and one thread has one for each event, or each event and CPU.
        let sums = &mut SnapshotStorage::<Medium>::new();
        self.evaluated(
            Results::new_in(self.plan(), Aggregation::All, storage)?,
            Snapshot::new_in(sums),
        )
    }

    /// The same rows, with the [spread](crate::Totals::spread) of the laps. Allocates.
    ///
    /// A region in lent storage keeps no single laps, and so has no spread.
    #[cfg(feature = "alloc")]
    pub fn totals(&self) -> Result<crate::Totals<'_>, Error> {
        Ok(crate::Totals::new(self.plan(), "", None, &self.stopwatch.laps(), self.coverage())?)
    }

    /// A copy of the laps so far, to print or to save. Allocates.
    #[cfg(feature = "std")]
    pub fn report(&self) -> crate::Report<'a> {
        crate::Report::of_one(self.plan.clone(), self.stopwatch.laps(), self.coverage())
    }

    fn evaluated<'r>(
        &self,
        mut results: Results<'r>,
        mut sums: Snapshot<'_>,
    ) -> Result<Results<'r>, Error> {
        self.stopwatch.sum_up(&self.plan, self.coverage(), &mut sums)?;
        results.evaluate(&sums)?;
        Ok(results)
    }

    fn coverage(&self) -> Coverage {
        self.reach.coverage(1, || {
            let times = self.stopwatch.kernel().time_of_other_threads().zip(self.others_at_start);
            [times.map_or(Duration::ZERO, |(now, at_start)| now.saturating_sub(at_start)); 2]
        })
    }
}

impl<K: Kernel> Drop for Lap<'_, '_, K> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Room for a [`Region`] without an allocator, of one [`Capacity`].
#[derive(Debug)]
pub struct RegionStorage<'a, C: Capacity = Small> {
    for_machine: MachineStorage<C>,
    for_plan: PlanStorage<C>,
    for_counters: CounterStorage<C>,
    for_stopwatch: StopwatchStorage<C>,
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
            for_stopwatch: StopwatchStorage::new(),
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

impl<'a> Region<'a> {
    /// Opens counters on the calling thread. Allocates.
    ///
    /// The lists are those of [`Request::new`]. Fails on bad syntax, on a name that this machine does
    /// not know, or if descriptors run out.
    #[cfg(feature = "alloc")]
    pub fn open(events: &str, metrics: &str) -> Result<Self, Error> {
        Request::new(events, metrics).region()
    }

    /// Opens counters as [`Request::generic`] does, and so links none of the vendors' tables. Allocates.
    #[cfg(feature = "alloc")]
    pub fn generic(events: &str, metrics: &str) -> Result<Self, Error> {
        Request::generic(events, metrics).region()
    }

    /// Opens counters on the calling thread, in storage that serves once.
    ///
    /// The lists are those of [`Request::new`], with at most 32 formulas. Fails on bad syntax, on a
    /// name that this machine does not know, or if descriptors or the storage run out.
    pub fn open_in<C: Capacity>(
        events: &str,
        metrics: &str,
        storage: &'a mut RegionStorage<'a, C>,
    ) -> Result<Self, Error> {
        Self::of_request_in(&Request::new(events, metrics), storage)
    }

    /// Opens counters as [`Request::generic`] does, in storage that serves once.
    pub fn generic_in<C: Capacity>(
        events: &str,
        metrics: &str,
        storage: &'a mut RegionStorage<'a, C>,
    ) -> Result<Self, Error> {
        Self::of_request_in(&Request::generic(events, metrics), storage)
    }

    fn of_request_in<C: Capacity>(
        request: &Request<'_>,
        storage: &'a mut RegionStorage<'a, C>,
    ) -> Result<Self, Error> {
        let machine =
            &*storage.machine.insert(Machine::discover_in(LINUX, &mut storage.for_machine)?);
        let mut formulas = heapless::Vec::<MetricDefinition<'_>, { MOST_FORMULAS as usize }>::new();
        for formula in request.typed() {
            let limit = ErrorKind::Limit { what: "formulas in a list", max: MOST_FORMULAS.into() };
            formulas.push(formula?).map_err(|_| pmuscope_core::Error::from(limit))?;
        }
        let catalog = Catalog::of(machine, request.tables, None).with_metrics(&mut formulas);
        let fill = |planner: &mut Planner<'_>| request.fill(planner, catalog);
        // The formulas end with this call, so the plan is taken up again without its catalog.
        let outline =
            probe().fit_in(catalog, LINUX, Scope::Tasks, &mut storage.for_plan, &fill)?.outline();
        let plan = outline.resume(machine, &mut storage.for_plan);
        let plan = &*storage.plan.insert(plan);
        let (kernel, target) = (Direct::new(plan), Target::CallingThread);
        let counters = Counters::open_in(kernel, plan, target, &mut storage.for_counters)?;
        let stopwatch = Stopwatch::new_in(counters, plan, wall_clock, &mut storage.for_stopwatch)?;
        Ok(Self::new(Planned::Lent(plan), stopwatch, Reach::Thread))
    }
}

#[cfg(feature = "alloc")]
impl<'a, K: Kernel> Region<'a, K> {
    /// Opens a plan for [`Scope::Tasks`] on the calling thread. Allocates.
    ///
    /// For the running kernel, pass [`Direct::new`] of the same plan. Threads may share one plan.
    pub fn with_plan(kernel: K, plan: &'a Plan<'a>) -> Result<Self, Error> {
        let counters = Counters::open(kernel, plan, Target::CallingThread)?;
        Self::growing(Planned::Lent(plan), counters, Reach::Thread)
    }

    pub(crate) fn growing(
        plan: Planned<'a>,
        counters: Counters<'a, K>,
        reach: Reach,
    ) -> Result<Self, Error> {
        let stopwatch = Stopwatch::new(counters, &plan, wall_clock)?;
        Ok(Self::new(plan, stopwatch, reach))
    }
}
