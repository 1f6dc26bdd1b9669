//! Running a plan's formulas over the counts of one location.

use pmuscope_expr::{BinaryOp, Evaluator, Value};

use super::Aggregation;
use super::count::Count;
use super::estimate::Estimate;
use crate::plan::{EventId, FormulaId, MetricEntry, MetricId, Slot, Source, Step};
use crate::{Missing, Note, Plan};

const NANOSECONDS_PER_SECOND: f64 = 1e9;

/// The largest possible percentage, with room for rounding in shares that add up to the whole.
const MOST_PERCENT: f64 = 100.000_001;

pub(super) struct Formulas<'f> {
    pub(super) plan: &'f Plan<'f>,
    pub(super) aggregation: Aggregation,
    pub(super) evaluator: &'f mut Evaluator<Estimate>,
    /// The count that formulas read for each event.
    pub(super) inputs: &'f mut [Count],
    /// The value of each formula.
    pub(super) values: &'f mut [Estimate],
}

impl Formulas<'_> {
    /// Reports each metric's value, before its scale, and its verdict.
    pub(super) fn run(
        &mut self,
        counts: &[Count],
        mut report: impl FnMut(MetricId, Estimate, Option<bool>),
    ) {
        for &step in self.plan.lists.steps.iter() {
            match step {
                Step::Load { input, copy } => self.inputs[input.index()] = self.raw(counts, copy),
                Step::Add { input, part } => {
                    let part = self.raw(counts, part);
                    let sum = &mut self.inputs[input.index()];
                    sum.estimate = Estimate::binary(BinaryOp::Add, sum.estimate, part.estimate);
                    sum.readings = sum.readings.saturating_add(part.readings);
                }
                Step::Evaluate(formula) => self.values[formula.index()] = self.evaluate(formula),
                Step::Report(id) => {
                    let metric = self.plan.metric(id);
                    let estimate = self.judged(metric);
                    let threshold = metric.threshold.filter(|_| estimate.value().is_ok());
                    let verdict = threshold.and_then(|id| self.values[id.index()].value().ok());
                    report(id, estimate, verdict.map(|verdict| verdict != 0.0));
                }
            }
        }
    }

    /// An event as formulas see it: a time in seconds, and a count without its unit's scale.
    fn raw(&self, counts: &[Count], event: EventId) -> Count {
        let mut count = counts[event.index()];
        match self.plan.event(event).source {
            Source::Timer(_) => count.estimate.number /= NANOSECONDS_PER_SECOND,
            Source::Imported(column)
                if column.unit_scale.is_nan() && count.estimate.gap.is_none() =>
            {
                count.estimate = Estimate::missing(Missing::UnknownScale, Some(event));
            }
            Source::Imported(column) => count.estimate.number /= column.unit_scale,
            _ => {}
        }
        count
    }

    fn evaluate(&mut self, formula: FormulaId) -> Estimate {
        for op in self.plan.ops_of(formula) {
            self.evaluator.push(op.map(|slot| match slot {
                Slot::Event(event) => self.inputs[event.index()].estimate,
                Slot::Readings(event) => {
                    Estimate::constant(self.inputs[event.index()].readings.into())
                }
                Slot::Formula(other) => self.values[other.index()],
                Slot::Name(_) | Slot::Call(..) | Slot::Lacks(_) => {
                    Estimate::missing(Missing::NoSuchEvent, None)
                }
            }));
        }
        self.evaluator.finish().unwrap_or(Estimate::missing(Missing::DivisionByZero, None))
    }

    /// A metric's value, with the notes that only the metric as a whole can earn.
    fn judged(&self, metric: &MetricEntry) -> Estimate {
        let estimate = self.values[metric.formula.index()];
        let (shown, unit) = (estimate.number * metric.scale, self.plan.text(metric.heading.unit));
        let is_share = unit.starts_with('%') || unit.starts_with("percent");
        let has = |note| estimate.notes.has(note);
        let notes = (estimate.notes.union(metric.notes))
            .with(Note::OutOfRange, shown < 0.0 || is_share && shown > MOST_PERCENT)
            .with(Note::DifferentSides, has(Note::UserOnly) && has(Note::ClockIncludesKernel))
            .with(Note::DifferentSubjects, has(Note::SharedUnit) && metric.reads_core_pmu);
        let is_thread = self.aggregation == Aggregation::Cpu
            && !self.plan.places.iter().any(|it| it.socket().is_some());
        let notes = notes
            .with(Note::SharedCore, is_thread && notes.has(Note::ForWholeCores))
            .without(Note::ForWholeCores);
        let notes = match self.aggregation {
            // Whatever is counted on one core is of that core's type.
            Aggregation::Core | Aggregation::Cpu => notes.without(Note::OtherCoreTypes),
            Aggregation::All | Aggregation::Socket | Aggregation::Thread => notes,
        };
        let notes = if estimate.running < 1.0 || has(Note::SeparateRun) {
            notes
        } else {
            notes.without(Note::DifferentTimes)
        };
        Estimate {
            notes: notes.without(Note::LeftGroup).without(Note::ScaledAcrossCoreTypes),
            ..estimate
        }
    }
}
