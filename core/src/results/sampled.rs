//! Rows from the counts that samples give for one piece of code.

use pmuscope_expr::{Evaluator, Value};

use super::count::{BARELY_COUNTED, Count};
use super::estimate::{Estimate, Window};
use super::formulas::Formulas;
use super::tally::{Moments, Tally};
use super::{ResultLists, Results};
use crate::catalog::Timer;
use crate::plan::{EventId, Source};
use crate::trust::Notes;
use crate::{Missing, Note};

/// How often an event happened in some code, as far as its samples tell.
#[derive(Clone, Copy, Debug)]
pub struct SampledCount {
    value: Result<f64, Missing>,
    error: f64,
    running: f64,
    notes: Notes,
    is_read: bool,
}

impl SampledCount {
    /// A count with its standard error, which is 0 if every event was sampled.
    pub fn new(value: Result<f64, Missing>, error: f64) -> Self {
        let notes = Notes::default().with(Note::Sampled, error > 0.0);
        Self { value, error, running: 1.0, notes, is_read: false }
    }

    /// Scales it up from the share of the time in which the event had a counter.
    #[must_use]
    pub fn scaled(self, running: f64) -> Self {
        if running <= 0.0 {
            return Self::new(Err(Missing::NeverScheduled), 0.0);
        }
        let (value, error) = (self.value.map(|it| it / running), self.error / running);
        Self { value, error, running, ..self }.with(Note::BarelyCounted, running < BARELY_COUNTED)
    }

    /// Says whether it was read from the counter at each sample, as opposed to being their periods.
    #[must_use]
    pub fn read(self, is_read: bool) -> Self {
        Self { is_read, ..self }
    }

    /// Adds a note, if it applies.
    #[must_use]
    pub fn with(self, note: Note, applies: bool) -> Self {
        Self { notes: self.notes.with(note, applies), ..self }
    }

    /// The sum of the counts of two counters of one event.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.and_then(|own| Ok(own + other.value?)),
            error: libm::hypot(self.error, other.error),
            running: self.running.min(other.running),
            notes: self.notes.union(other.notes),
            is_read: self.is_read || other.is_read,
        }
    }
}

#[doc(hidden)]
impl Results<'_> {
    /// Computes the rows of the first location from each event's count, by its position in the plan.
    /// `duration_time` is the `cpu_time` of the code, in nanoseconds.
    ///
    /// The events were sampled independently, so the errors that they give a metric add up as such.
    pub fn evaluate_samples(
        &mut self,
        sampled: &[Option<SampledCount>],
        cpu_time: Option<SampledCount>,
    ) {
        let plan = self.plan;
        let sampled = |id: EventId| {
            let known = |value| SampledCount::new(value, 0.0);
            match plan.event(id).source {
                Source::Counters(_) | Source::Imported(_) => sampled
                    .get(id.index())
                    .copied()
                    .flatten()
                    .unwrap_or(known(Err(Missing::NotInFile))),
                Source::Timer(timer) => cpu_time
                    .filter(|_| timer == Timer::Elapsed)
                    .unwrap_or(known(Err(Missing::NotTimed))),
                Source::Constant(number) => known(Ok(number)),
                Source::Unavailable(reason) => known(Err(reason)),
            }
        };
        for id in plan.event_ids() {
            let SampledCount { value, running, notes, is_read, .. } = sampled(id);
            let window = match plan.counters_of(id).first() {
                Some(counter) if running < 1.0 => Window::Group(counter.group),
                _ => Window::Any,
            };
            // A clock's samples do tell the sides apart.
            let notes = notes.union(plan.event(id).notes);
            let notes = if is_read { notes } else { notes.without(Note::ClockIgnoresSides) };
            let estimate = match value {
                Ok(number) => Estimate { running, notes, window, ..Estimate::constant(number) },
                Err(reason) => Estimate::missing(reason, Some(id)),
            };
            self.lists.counts[id.index()] = Count { estimate, time_running: f64::NAN, readings: 1 };
        }
        self.lists.event_tallies.fill(Tally::new());
        self.lists.metric_tallies.fill(Tally::new());
        self.runs = 1;
        let evaluator = &mut Evaluator::new();
        self.tally_location(0, evaluator);

        // Most code has too few samples for an error to mean anything, and errors are most of the work.
        if self.lists.counts.iter().any(|count| count.estimate.notes.has(Note::FewSamples)) {
            return;
        }
        let ResultLists { metric_tallies, counts, inputs, values, .. } = &mut self.lists;
        for tally in metric_tallies.iter_mut().filter(|tally| tally.spread.runs_seen() > 0) {
            tally.spread = Moments::from_error(tally.spread.mean(), 0.0, None);
        }
        let mut formulas =
            Formulas { plan, aggregation: self.aggregation, evaluator, inputs, values };
        for id in plan.event_ids() {
            if let SampledCount { value: Ok(value), error, .. } = sampled(id)
                && error > 0.0
            {
                // Downwards a divisor moves a ratio more, so the larger effect is taken.
                let step = if value > 2.0 * error { -error } else { error };
                counts[id.index()].estimate.number = value + step;
                formulas.run(counts, |metric, moved, _| {
                    metric_tallies[metric.index()].spread.allow_for(moved.value());
                });
                counts[id.index()].estimate.number = value;
            }
        }
    }
}
