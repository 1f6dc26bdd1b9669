use core::fmt;

use super::count::Measurement;
use super::estimate::{Estimate, Window};
use super::period::Period;
use super::slices::coverage_factor;
use super::tally::Tally;
use super::{Aggregation, Location, RawCount, Results};
use crate::catalog::Timer;
use crate::counters::BATCHES;
use crate::plan::{EventId, Heading, MetricId, Placement, Role, Source};
use crate::trust::Notes;
use crate::{Missing, Note, Snapshot, Trust};

/// An event's count or a metric's value at one location, with its grade.
#[derive(Clone, Copy)]
pub struct Row<'r> {
    results: &'r Results<'r>,
    location: usize,
    quantity: Quantity,
}

#[derive(Clone, Copy)]
pub(super) enum Quantity {
    Event(EventId),
    Metric(MetricId),
    Timer(Timer),
}

impl<'r> Row<'r> {
    pub(super) fn new(results: &'r Results<'r>, location: usize, quantity: Quantity) -> Self {
        Self { results, location, quantity }
    }

    /// An event's name as it was asked for, or a metric's as its table spells it.
    pub fn name(self) -> &'r str {
        match self.quantity {
            Quantity::Timer(timer) => timer.name(),
            _ => self.results.plan.text(self.heading().name),
        }
    }

    /// The PMU, without an instance number if several instances are added up.
    pub fn pmu(self) -> Option<&'r str> {
        self.results.plan.optional_text(self.heading().pmu)
    }

    /// Whether the name means something else on another PMU, and so should be shown with its own.
    pub fn needs_pmu(self) -> bool {
        self.heading().is_ambiguous
    }

    /// The cgroup that it is limited to.
    pub fn cgroup(self) -> Option<&'r str> {
        self.results.plan.optional_text(self.heading().cgroup)
    }

    /// The CPUs or the thread that it is for.
    pub fn location(self) -> Location {
        if let Some((thread, _)) = self.thread() {
            return thread;
        }
        let aggregation = match self.quantity {
            Quantity::Timer(_) => Aggregation::All,
            _ if self.spans_core() => Aggregation::Core,
            _ => self.results.aggregation,
        };
        let first = &self.results.cpus_at(self.location)[0];
        aggregation.location_in(self.results.plan, first).unwrap_or(Location::All)
    }

    /// The name of the thread that it is for, if that is known.
    pub fn thread_name(self) -> Option<&'r str> {
        self.thread().map(|(_, name)| name).filter(|name| !name.is_empty())
    }

    fn thread(self) -> Option<(Location, &'r str)> {
        let is_timer = matches!(self.quantity, Quantity::Timer(_));
        self.results.thread_at(self.location).filter(|_| !is_timer)
    }

    /// The value in [`Row::unit`]s, corrected for multiplexing. It is always finite.
    pub fn value(self) -> Result<f64, Missing> {
        let scaled = self.estimate().value()? * self.scale();
        if scaled.is_finite() { Ok(scaled) } else { Err(Missing::DivisionByZero) }
    }

    /// A count's value for each second that it was measured over.
    ///
    /// `None` for a metric or a gauge, and without a value or a time.
    pub fn rate(self) -> Option<f64> {
        let Quantity::Event(id) = self.quantity else { return None };
        let value = self.value().ok().filter(|_| !self.note_set().has(Note::Gauge))?;
        let [elapsed, ..] = self.results.timers();
        let span_ns = self.kernels_span_ns(id).or_else(|| elapsed.value().ok())?;
        Some(value * 1e9 / span_ns).filter(|rate| rate.is_finite())
    }

    /// The kernel's own time for a counter on a whole CPU, by which a late read changes no rate.
    fn kernels_span_ns(self, id: EventId) -> Option<f64> {
        let is_timed = self.results.plan.counters_of(id).first()?.placement == Placement::WholeCpus
            && !self.note_set().has(Note::Partial);
        let all_readings = self.time_running_ns()? / self.running()?;
        is_timed.then(|| all_readings / f64::from(self.readings()))
    }

    /// The input for want of which a metric has no value.
    pub fn missing_input(self) -> Option<&'r str> {
        let (plan, event) = (self.results.plan, self.estimate().gap?.event?);
        matches!(self.quantity, Quantity::Metric(_)).then(|| plan.name_of(event))
    }

    /// The unit, which is empty for a plain number.
    pub fn unit(self) -> &'r str {
        match self.quantity {
            Quantity::Timer(_) => Timer::UNIT,
            _ => self.results.plan.text(self.heading().unit),
        }
    }

    /// The standard deviation between runs, in the value's unit, once two runs had a value.
    pub fn stddev(self) -> Option<f64> {
        Some(self.tally().spread.standard_deviation()? * self.scale().abs())
    }

    /// How many runs had a value. An imported file may give an error and not tell.
    pub fn runs(self) -> Option<u32> {
        Some(self.tally().spread.runs_seen()).filter(|&runs| runs > 0)
    }

    /// The standard error of the mean of the runs, in the value's unit.
    pub fn standard_error(self) -> Option<f64> {
        Some(self.tally().spread.standard_error()? * self.scale().abs())
    }

    /// The standard error of the mean of the runs, as a share of that mean. It is perf's `+-`.
    pub fn relative_error(self) -> Option<f64> {
        self.tally().spread.relative_error()
    }

    /// The standard error that multiplexing leaves in one run's value, in its unit.
    ///
    /// It takes [slices](crate::Snapshot::end_slice). `None` for a value that was counted throughout.
    pub fn multiplexing_error(self) -> Option<f64> {
        Some(self.tally().multiplexing_error * self.scale().abs())
            .filter(|error| error.is_finite() && self.results.runs == 1)
    }

    /// The factor from the standard error, of the runs or else of multiplexing, to a 95% margin.
    pub(crate) fn coverage_factor(self) -> f64 {
        let samples = if self.standard_error().is_some() {
            self.runs()
        } else {
            u32::try_from(self.results.slices.min(BATCHES as u64)).ok()
        };
        coverage_factor(samples.map(|samples| samples.saturating_sub(1)))
    }

    /// The share of the time that it was counted, from 0 to 1. A metric has its inputs' least.
    ///
    /// `None` if it was never open.
    pub fn running(self) -> Option<f64> {
        let estimate = self.estimate();
        (estimate.gap.is_none() || estimate.running == 0.0).then_some(estimate.running)
    }

    /// How far the value can be believed. [`Row::notes`] has the reasons.
    pub fn trust(self) -> Trust {
        if self.value().is_err() {
            return Trust::Missing;
        }
        self.notes().map(Note::trust).fold(self.trust_by_time(), Ord::max)
    }

    pub(crate) fn trust_by_time(self) -> Trust {
        let Estimate { running, window, .. } = self.estimate();
        if running < 1.0 && window != Window::Any { Trust::Scaled } else { Trust::Exact }
    }

    /// What a reader should know about the value.
    pub fn notes(self) -> impl Iterator<Item = Note> + Clone + use<> {
        self.note_set().iter()
    }

    pub(crate) fn note_set(self) -> Notes {
        let notes = self.estimate().notes;
        // Of a missing value, only idleness still says something: it explains a division by zero.
        if self.value().is_ok() {
            notes
        } else {
            Notes::default().with(Note::Idle, notes.has(Note::Idle))
        }
    }

    /// Whether a metric is past the point at which its vendor thinks it worth a look.
    pub fn over_threshold(self) -> Option<bool> {
        self.tally().over_threshold
    }

    /// Whether it is a metric's row.
    pub fn is_metric(self) -> bool {
        matches!(self.quantity, Quantity::Metric(_))
    }

    /// Whether the row applies at its location. It does not if a counter that it needs counts only
    /// elsewhere, or its core has the row already.
    pub(super) fn is_here(self) -> bool {
        let has_counters = |id| {
            matches!(self.results.plan.event(id).source, Source::Counters(_) | Source::Imported(_))
        };
        let is_elsewhere = self.estimate().gap.is_some_and(|gap| {
            gap.reason == Missing::NotOnTheseCpus && gap.event.is_some_and(has_counters)
        });
        let own = self.results.cpus_at(self.location)[0];
        let is_repeat = self.spans_core()
            && (0..self.location)
                .any(|at| self.results.cpus_at(at)[0].first_sibling == own.first_sibling);
        !is_elsewhere && !is_repeat
    }

    /// Its position in [`Results::all_rows`].
    #[cfg(feature = "alloc")]
    pub(crate) fn position(self) -> Option<usize> {
        match self.quantity {
            Quantity::Event(id) => Some(id.index()),
            Quantity::Metric(id) => Some(self.results.plan.lists.events.len() + id.index()),
            Quantity::Timer(_) => None,
        }
    }

    /// The row of the same event or metric in other results. `None` if those are of another plan.
    #[cfg(feature = "alloc")]
    pub(crate) fn in_results<'o>(self, other: &'o Results<'o>) -> Option<Row<'o>> {
        other.is_of(self.results.plan).then(|| Row::new(other, 0, self.quantity))
    }

    fn spans_core(self) -> bool {
        let is_per_core =
            matches!(self.quantity, Quantity::Event(id) if self.results.plan.event(id).per_core);
        is_per_core && self.results.aggregation == Aggregation::Cpu
    }

    fn heading(self) -> Heading {
        match self.quantity {
            Quantity::Event(id) => self.results.plan.event(id).heading,
            Quantity::Metric(id) => self.results.plan.metric(id).heading,
            Quantity::Timer(_) => Heading::default(),
        }
    }

    #[inline]
    fn scale(self) -> f64 {
        match self.quantity {
            Quantity::Event(id) => self.results.plan.event(id).scale,
            Quantity::Metric(id) => self.results.plan.metric(id).scale,
            Quantity::Timer(_) => 1.0,
        }
    }

    #[inline]
    fn tally(self) -> &'r Tally {
        let (lists, planned) = (&self.results.lists, &self.results.plan.lists);
        match self.quantity {
            Quantity::Event(id) => {
                &lists.event_tallies[self.location * planned.events.len() + id.index()]
            }
            Quantity::Metric(id) => {
                &lists.metric_tallies[self.location * planned.metrics.len() + id.index()]
            }
            Quantity::Timer(timer) => &self.results.timers[timer as usize],
        }
    }

    fn estimate(self) -> Estimate {
        self.tally().count.estimate
    }
}

#[doc(hidden)]
impl<'r> Row<'r> {
    /// A metric's position among the plan's.
    pub fn metric_position(self) -> Option<usize> {
        if let Quantity::Metric(id) = self.quantity { Some(id.index()) } else { None }
    }

    /// The kernel's number for the die of a core, which perf's layouts always name.
    pub fn die(self) -> Option<u32> {
        let (plan, first) = (self.results.plan, &self.results.cpus_at(self.location)[0]);
        match plan.places.get(first.number as usize) {
            None => Some(first.die),
            Some(&Location::Cpu(cpu)) => {
                Some(plan.machine.cpus()[plan.machine.cpu_index(cpu)?].die)
            }
            Some(&Location::Core { die, .. }) => die,
            Some(_) => None,
        }
        .filter(|_| matches!(self.location(), Location::Core { .. }))
    }

    /// Whether the value is a number of occurrences or nanoseconds, best shown with no fraction.
    pub fn is_whole(self) -> bool {
        match self.quantity {
            Quantity::Event(id) => match self.results.plan.event(id).source {
                Source::Imported(column) => column.unit_scale == 1.0,
                _ => self.scale() == 1.0,
            },
            Quantity::Metric(_) => false,
            Quantity::Timer(_) => true,
        }
    }

    /// How long an event was counted, in nanoseconds, added up over its readings. perf's text
    /// does not tell.
    pub fn time_running_ns(self) -> Option<f64> {
        Some(self.tally().count.time_running).filter(|time| !time.is_nan())
    }

    /// What an event's counters gained between two snapshots, on all of the plan's CPUs.
    ///
    /// `None` for a row that has no counters, or for the snapshots of another plan.
    pub fn raw_between(
        self,
        earlier: &Snapshot<'_>,
        later: &Snapshot<'_>,
    ) -> Option<Result<RawCount, Missing>> {
        let (Quantity::Event(id), plan) = (self.quantity, self.results.plan) else { return None };
        let fits = earlier.is_of(plan) && later.is_of(plan);
        let period = Period::new(Some(earlier), later);
        (fits && !plan.counters_of(id).is_empty()).then(|| Measurement { plan, period }.raw(id))
    }

    /// How many readings an event adds up: one for each PMU instance and CPU.
    pub fn readings(self) -> u32 {
        self.tally().count.readings
    }

    /// The metrics that perf's layouts show beside this count: those that read it first.
    pub fn metrics_beside(self) -> impl Iterator<Item = Row<'r>> + Clone {
        let plan = self.results.plan;
        let event = if let Quantity::Event(id) = self.quantity { Some(id) } else { None };
        let [start, end] = event.map_or([0, 0], |id| self.results.lists.anchored[id.index()]);
        (start..end)
            .map(MetricId)
            .filter(move |&id| plan.metric(id).anchor == event)
            .map(move |id| Self { quantity: Quantity::Metric(id), ..self })
            .filter(|metric| metric.is_shown())
    }

    /// Whether this metric is among the [`Row::metrics_beside`] of some count.
    pub fn is_beside_count(self) -> bool {
        let Quantity::Metric(id) = self.quantity else { return false };
        let anchor = self.results.plan.metric(id).anchor;
        anchor.is_some_and(|event| Self { quantity: Quantity::Event(event), ..self }.is_shown())
    }

    /// Whether the row is shown. It is not where its PMU does not count, nor for a default event that
    /// cannot be counted.
    pub fn is_shown(self) -> bool {
        let is_wanted = match self.heading().role {
            Role::Asked | Role::Input => true,
            Role::Default => !self.value().is_err_and(Missing::is_refusal),
            Role::Hidden => false,
        };
        is_wanted && self.is_here()
    }

    /// Whether the same event or metric [is shown](Row::is_shown) at some location.
    pub fn is_shown_anywhere(self) -> bool {
        (0..self.results.location_count()).any(|location| Self { location, ..self }.is_shown())
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row")
            .field("name", &self.name())
            .field("location", &self.location())
            .field("value", &self.value())
            .field("trust", &self.trust())
            .finish_non_exhaustive()
    }
}
