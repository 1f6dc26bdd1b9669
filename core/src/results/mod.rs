//! From snapshots to rows: counts added up by location, and the metrics computed from the sums.

mod aggregation;
mod count;
mod dead;
mod estimate;
mod formulas;
mod imported;
mod label;
mod period;
mod row;
#[cfg(feature = "alloc")]
mod sampled;
mod slices;
mod tally;
#[cfg(feature = "alloc")]
mod threads;
#[cfg(feature = "alloc")]
mod trial;

use pmuscope_expr::Evaluator;

pub use aggregation::Aggregation;
pub use count::RawCount;
pub use label::event_label;
pub use row::Row;
#[cfg(feature = "alloc")]
pub use sampled::SampledCount;

use crate::catalog::Timer;
use crate::machine::{Cpu, PmuKind};
use crate::next_only::next_only;
use crate::plan::{EventId, MetricId, Role, Source};
use crate::storage::{Run, storage};
use crate::{Capacity, Error, ErrorKind, GivenCount, Location, Missing, Note, Plan, Pmu, Snapshot};
use count::{Count, Measurement};
use estimate::Estimate;
use formulas::Formulas;
use period::Period;
use row::Quantity;
use tally::{Moments, Tally};

storage! {
    /// Room for [`Results`] without an allocator.
    pub struct ResultStorage lends ResultLists {
        event_tallies: [Tally; Rows] = "rows of counts",
        metric_tallies: [Tally; Rows] = "rows of metrics",
        counts: [Count; Events] = "events",
        inputs: [Count; Events] = "events",
        anchored: [[u32; 2]; Events] = "events",
        values: [Estimate; Metrics] = "formulas",
        cpus: [Cpu; Cpus] = "CPUs",
        locations: [Run; Cpus] = "locations",
    }
}

/// The rows of a plan: a count for each event and a value for each metric, at each location.
///
/// It is made once, and then evaluates any number of snapshots without allocating.
#[derive(Debug)]
pub struct Results<'r> {
    plan: &'r Plan<'r>,
    aggregation: Aggregation,
    lists: ResultLists<'r>,
    timers: [Tally; Timer::ALL.len()],
    runs: u32,
    /// The number of runs averaged in the imported counts.
    imported_runs: Option<u32>,
    /// The most time slices that a multiplexed counter had, as far as the snapshots tell.
    pub(crate) slices: u64,
    /// The id and the name of the thread at each location, but for a last one of the other threads.
    #[cfg(feature = "alloc")]
    threads: alloc::vec::Vec<(u32, alloc::string::String)>,
}

impl<'r> Results<'r> {
    /// Makes room for the rows of a plan. Allocates.
    ///
    /// Fails if imported counts are coarser than `aggregation`, if only their machine could tell
    /// which of them belong together, or if threads are asked of a plan for CPUs.
    #[cfg(feature = "alloc")]
    pub fn new(plan: &'r Plan<'r>, aggregation: Aggregation) -> Result<Self, Error> {
        Self::with_lists(plan, aggregation, ResultLists::growing())
    }

    /// The rows of `snapshot` for all CPUs together: [`Results::new`], and then
    /// [`Results::evaluate`]. Allocates.
    #[cfg(feature = "alloc")]
    pub fn of(plan: &'r Plan<'r>, snapshot: &Snapshot<'_>) -> Result<Self, Error> {
        let mut results = Self::new(plan, Aggregation::All)?;
        results.evaluate(snapshot).map(|()| results)
    }

    /// Makes room for the rows of a plan in lent storage, or fails if that is too small.
    pub fn new_in<C: Capacity>(
        plan: &'r Plan<'r>,
        aggregation: Aggregation,
        storage: &'r mut ResultStorage<C>,
    ) -> Result<Self, Error> {
        Self::with_lists(plan, aggregation, storage.lend())
    }

    fn with_lists(
        plan: &'r Plan<'r>,
        aggregation: Aggregation,
        mut lists: ResultLists<'r>,
    ) -> Result<Self, Error> {
        let location_of = |cpu: &Cpu| aggregation.location_in(plan, cpu);
        let cpus = if plan.is_imported() {
            lists.cpus.extend((0..).take(plan.places.len()).map(Cpu::alone))?
        } else {
            let cpus = plan.machine.cpus().iter().filter(|cpu| plan.is_in_scope(cpu.number));
            lists.cpus.extend(cpus.copied())?
        };
        let lacks_tasks =
            aggregation == Aggregation::Thread && !plan.is_imported() && !plan.counts_tasks();
        if lacks_tasks || lists.cpus.iter().any(|cpu| location_of(cpu).is_none()) {
            return Err(ErrorKind::Aggregation.into());
        }
        crate::sort::sort_by_key(&mut lists.cpus, |cpu| (location_of(cpu), cpu.number));
        let chunks = lists.cpus.chunk_by(|a, b| location_of(a) == location_of(b));
        lists.locations.extend(cpus.split(chunks.map(<[Cpu]>::len)))?;

        let blank = Tally::new();
        for _ in 0..lists.locations.len() {
            lists.event_tallies.extend(plan.event_ids().map(|_| blank))?;
            lists.metric_tallies.extend(plan.metric_ids().map(|_| blank))?;
        }
        lists.counts.extend(plan.event_ids().map(|_| blank.count))?;
        lists.inputs.extend(plan.event_ids().map(|_| blank.count))?;
        // For each event, the range of metrics that has all those which are shown beside it.
        lists.anchored.extend(plan.event_ids().map(|_| [u32::MAX, 0]))?;
        for id in plan.metric_ids() {
            if let Some(event) = plan.metric(id).anchor {
                let [start, _] = lists.anchored[event.index()];
                lists.anchored[event.index()] = [start.min(id.0), id.0 + 1];
            }
        }
        lists.values.extend(plan.lists.formulas.iter().map(|_| blank.count.estimate))?;
        Ok(Self {
            plan,
            aggregation,
            lists,
            timers: [blank; _],
            runs: 0,
            imported_runs: None,
            slices: 0,
            #[cfg(feature = "alloc")]
            threads: alloc::vec::Vec::new(),
        })
    }

    /// Computes the rows from the start of counting to `snapshot`.
    ///
    /// This and the other ways to evaluate fail only on a snapshot that was not read from this plan's counters.
    pub fn evaluate(&mut self, snapshot: &Snapshot<'_>) -> Result<(), Error> {
        self.evaluate_run(None, snapshot, 1)
    }

    /// Computes the rows for the time between two snapshots of the same counters.
    pub fn evaluate_between(
        &mut self,
        earlier: &Snapshot<'_>,
        later: &Snapshot<'_>,
    ) -> Result<(), Error> {
        self.evaluate_run(Some(earlier), later, 1)
    }

    /// Takes in one more run of the same thing.
    ///
    /// Counts become means, and metrics are computed from those: ratios are never averaged. Fails
    /// for [`Aggregation::Thread`], as each run has other threads.
    pub fn add_run(&mut self, snapshot: &Snapshot<'_>) -> Result<(), Error> {
        self.evaluate_run(None, snapshot, self.runs.saturating_add(1))
    }

    /// How many runs the rows stand for.
    pub fn runs(&self) -> u32 {
        self.imported_runs.filter(|_| self.runs == 1).unwrap_or(self.runs)
    }

    /// The plan that the rows belong to.
    pub fn plan(&self) -> &'r Plan<'r> {
        self.plan
    }

    /// How the CPUs are added up.
    pub fn aggregation(&self) -> Aggregation {
        self.aggregation
    }

    /// The rows of the events, those behind the metrics too.
    ///
    /// As in perf, they come location by location, but for [`Aggregation::Cpu`] event by event.
    /// An event has no row where its PMU does not count.
    pub fn counts(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.rows_of(self.plan.lists.events.next_index(), |id| Quantity::Event(EventId(id)))
    }

    /// The rows of the metrics, in the same order.
    pub fn metrics(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        let quantity = |id| Quantity::Metric(MetricId(id));
        self.rows_of(self.plan.lists.metrics.next_index(), quantity)
    }

    /// The [counts](Results::counts), and then the [metrics](Results::metrics).
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.counts().chain(self.metrics())
    }

    /// The first row of this name, in any letter case.
    pub fn row(&self, name: &str) -> Option<Row<'_>> {
        self.rows().find(|row| row.name().eq_ignore_ascii_case(name))
    }

    /// The default events that have no row because they could not be counted, each with the reason.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, Missing)> + Clone {
        let defaults =
            self.plan.event_ids().filter(|&id| self.plan.event(id).heading.role == Role::Default);
        defaults.filter_map(|id| {
            let rows =
                (0..self.lists.locations.len()).map(|at| Row::new(self, at, Quantity::Event(id)));
            let is_shown = rows.clone().any(Row::is_shown);
            let row = rows.clone().find(|row| !is_shown && row.is_here())?;
            Some((row.name(), row.value().err()?))
        })
    }

    /// Computes the rows of an interval: from `earlier`, or from the start if that is `None`.
    pub fn evaluate_interval(
        &mut self,
        earlier: Option<&Snapshot<'_>>,
        later: &Snapshot<'_>,
    ) -> Result<(), Error> {
        self.evaluate_run(earlier, later, 1)
    }

    pub(crate) fn is_of(&self, plan: &Plan<'_>) -> bool {
        core::ptr::addr_eq(self.plan, plan)
    }

    pub(crate) fn location_count(&self) -> usize {
        self.lists.locations.len()
    }

    /// The thread at a location with its name, if the rows are those of a snapshot's threads.
    #[cfg_attr(not(feature = "alloc"), expect(clippy::unused_self, reason = "there are none"))]
    fn thread_at(&self, index: usize) -> Option<(Location, &str)> {
        cfg_select! {
            feature = "alloc" => {
                self.threads.get(index).map(|(tid, name)| (Location::Thread(*tid), name.as_str()))
            }
            _ => {
                let _ = index;
                None
            }
        }
    }

    pub(crate) fn location_at(&self, index: usize) -> Location {
        if let Some((thread, _)) = self.thread_at(index) {
            return thread;
        }
        self.aggregation.location_in(self.plan, &self.cpus_at(index)[0]).unwrap_or(Location::All)
    }

    pub(crate) fn count_at(&self, location: usize, event: EventId) -> Row<'_> {
        Row::new(self, location, Quantity::Event(event))
    }

    pub(crate) fn metric_at(&self, location: usize, metric: MetricId) -> Row<'_> {
        Row::new(self, location, Quantity::Metric(metric))
    }

    /// The row of every event and then of every metric at the first location, shown or not.
    #[cfg(feature = "alloc")]
    pub(crate) fn all_rows(&self) -> impl Iterator<Item = Row<'_>> {
        let counts = self.plan.event_ids().map(|id| self.count_at(0, id));
        counts.chain(self.plan.metric_ids().map(|id| self.metric_at(0, id)))
    }

    fn rows_of(
        &self,
        len: u32,
        quantity: fn(u32) -> Quantity,
    ) -> impl Iterator<Item = Row<'_>> + Clone {
        let locations = self.lists.locations.next_index();
        let by_quantity = self.aggregation == Aggregation::Cpu;
        let (outer, inner) = if by_quantity { (len, locations) } else { (locations, len) };
        let rows = (0..outer)
            .flat_map(move |i| (0..inner).map(move |j| if by_quantity { (j, i) } else { (i, j) }))
            .map(move |(location, id)| Row::new(self, location as usize, quantity(id)));
        next_only(rows.filter(|row| row.is_shown()))
    }

    /// Computes the rows of a period, as the run with this number, from 1.
    fn evaluate_run(
        &mut self,
        earlier: Option<&Snapshot<'_>>,
        later: &Snapshot<'_>,
        run: u32,
    ) -> Result<(), Error> {
        let period = Period::new(earlier, later);
        let imported = self.plan.outline.columns as usize * self.plan.places.len();
        let fits =
            |it: &Snapshot<'_>| it.is_of(self.plan) && it.imported_counts().len() == imported;
        if !fits(later) || earlier.is_some_and(|earlier| imported > 0 || !fits(earlier)) {
            return Err(ErrorKind::ForeignSnapshot.into());
        }
        #[cfg(feature = "alloc")]
        if self.aggregation == Aggregation::Thread && !self.plan.is_imported() {
            return self.evaluate_threads(period, run);
        }
        (self.runs, self.imported_runs) = (run, period.later.imported_runs());
        if run == 1 {
            let lists = &mut self.lists;
            for tallies in [&mut *lists.event_tallies, &mut *lists.metric_tallies, &mut self.timers]
            {
                tallies.fill(Tally::new());
            }
        }
        self.slices = if run == 1 { period.slices() } else { 0 };
        let clocks = Timer::ALL.map(|timer| self.tally_time(period, timer));
        let has_errors = self.plan.is_imported()
            && (self.imported_runs > Some(1)
                || period.later.imported_counts().iter().any(GivenCount::has_error));
        let mut evaluator = Evaluator::new();
        for location in 0..self.lists.locations.len() {
            for event in self.plan.event_ids() {
                self.lists.counts[event.index()] = match self.plan.event(event).source {
                    Source::Timer(timer) => {
                        let mut count = Count::known(clocks[timer as usize], Some(event));
                        count.estimate.notes = later.elapsed_notes;
                        count
                    }
                    Source::Imported(_) if self.plan.is_imported() => {
                        self.imported_count(period, event, location)
                    }
                    _ => self.count(period, event, location),
                };
            }
            self.tally_location(location, &mut evaluator);
            if has_errors && run == 1 {
                self.import_errors(period, location, &mut evaluator);
            }
            self.estimate_multiplexing_errors(period, location, &mut evaluator);
        }
        Ok(())
    }

    /// Takes in a timer, and returns its nanoseconds in this period.
    fn tally_time(&mut self, period: Period<'_>, timer: Timer) -> Result<f64, Missing> {
        let imported = self.plan.is_imported().then(|| self.imported_time(period, timer));
        let time = if let Some(imported) = imported {
            imported.value()
        } else {
            period.nanoseconds(timer)
        };
        let tally = &mut self.timers[timer as usize];
        tally.add(Count::known(time, None), self.runs);
        // perf gives CPU times no error, however many runs there were.
        let runs = self.imported_runs.filter(|_| timer == Timer::Elapsed);
        if let (Ok(time), Some(error), 1) =
            (time, imported.and_then(|it| it.imported_error(runs)), self.runs)
        {
            tally.spread = Moments::from_error(time, error, self.imported_runs);
        }
        time
    }

    fn count(&self, period: Period<'_>, event: EventId, location: usize) -> Count {
        let measurement = Measurement { plan: self.plan, period };
        let cpus = self.cpus_at(location);
        if self.aggregation == Aggregation::Cpu && self.plan.event(event).per_core {
            let is_sibling = |cpu: &&Cpu| cpu.first_sibling == cpus[0].first_sibling;
            return measurement.count(event, Some(&self.lists.cpus.iter().filter(is_sibling)));
        }
        let is_part = !matches!(self.aggregation, Aggregation::All | Aggregation::Thread);
        let mut count = measurement.count(event, is_part.then_some(&cpus.iter()));
        let pmu = self.plan.counters_of(event).first().map(|counter| counter.pmu);
        let is_shared = pmu.is_some_and(|pmu| self.serves_more(self.plan.machine.pmu(pmu), cpus));
        count.estimate.notes = count.estimate.notes.with(Note::SharedUnit, is_shared);
        count
    }

    /// Whether what an uncore unit counts at a location includes the work of other CPUs.
    ///
    /// sysfs only says which CPU reads each part of the unit, so each is taken to serve as many.
    fn serves_more(&self, pmu: Pmu<'_>, location: &[Cpu]) -> bool {
        let (mask, online) = (pmu.cpus(), self.plan.machine.cpus().len());
        let parts = mask.as_slice().len();
        if pmu.kind() != PmuKind::Uncore {
            false
        } else if self.lists.cpus.len() == online {
            parts < self.lists.locations.len()
        } else {
            let parts_here = location.iter().filter(|cpu| mask.contains(cpu.number)).count();
            parts_here * online > location.len() * parts
        }
    }

    /// Adds the counts in hand to a location's tallies, and computes its metrics.
    fn tally_location(&mut self, location: usize, evaluator: &mut Evaluator<Estimate>) {
        let ResultLists { event_tallies, metric_tallies, counts, inputs, values, .. } =
            &mut self.lists;
        dead::mark(self.plan, self.aggregation, counts);
        let events = &mut event_tallies[location * counts.len()..];
        let metrics = &mut metric_tallies[location * self.plan.lists.metrics.len()..];
        let mut formulas =
            Formulas { plan: self.plan, aggregation: self.aggregation, evaluator, inputs, values };
        let mut compute = |counts: &[Count], is_one_run: bool| {
            formulas.run(counts, |id, estimate, over_threshold| {
                let tally = &mut metrics[id.index()];
                (tally.count, tally.over_threshold) = (Count::uncounted(estimate), over_threshold);
                if is_one_run {
                    tally.spread.add(estimate.value());
                }
            });
        };
        compute(counts, true);
        for (tally, count) in events.iter_mut().zip(counts.iter_mut()) {
            tally.add(*count, self.runs);
            *count = tally.count;
        }
        if self.runs > 1 {
            compute(counts, false);
        }
    }

    fn cpus_at(&self, location: usize) -> &[Cpu] {
        self.lists.cpus.run(self.lists.locations[location])
    }
}

#[doc(hidden)]
impl Results<'_> {
    /// The locations, each with a row for every event and then every metric, always in the same order.
    ///
    /// Unlike the others, this includes rows that are not [shown](Row::is_shown).
    pub fn by_location(
        &self,
    ) -> impl Iterator<Item = (Location, impl Iterator<Item = Row<'_>> + Clone)> + Clone {
        let events =
            self.plan.event_ids().filter(|&id| self.plan.event(id).heading.role != Role::Hidden);
        let quantities =
            events.map(Quantity::Event).chain(self.plan.metric_ids().map(Quantity::Metric));
        (0..self.lists.locations.len()).map(move |at| {
            (self.location_at(at), quantities.clone().map(move |it| Row::new(self, at, it)))
        })
    }

    /// The rows of `duration_time`, `user_time` and `system_time`, whether asked for or not.
    pub fn timers(&self) -> [Row<'_>; 3] {
        Timer::ALL.map(|timer| Row::new(self, 0, Quantity::Timer(timer)))
    }

    /// Whether any row can have a value. It is false if the kernel has refused everything.
    pub fn is_countable(&self) -> bool {
        self.rows().any(|row| !row.value().is_err_and(Missing::is_refusal))
    }

    /// The events that could not be opened, each with the reason, then those that metrics lack,
    /// and then the defaults that are [left out](Results::left_out). One may come twice.
    pub fn refusals(&self) -> impl Iterator<Item = (&str, Missing)> + Clone {
        let refused = self.rows().filter_map(|row| {
            let reason = row.value().err().filter(|reason| reason.is_refusal())?;
            Some((row.missing_input().unwrap_or(row.name()), reason))
        });
        refused.chain(self.left_out())
    }
}
