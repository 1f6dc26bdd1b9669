//! Rows from imported counts: adding up their locations, and carrying their errors into the metrics.

use pmuscope_expr::{Evaluator, Value};

use super::count::{BARELY_COUNTED, Count};
use super::estimate::{Estimate, Window};
use super::formulas::Formulas;
use super::period::Period;
use super::tally::Moments;
use super::{ResultLists, Results};
use crate::catalog::Timer;
use crate::plan::{ColumnKind, EventId, GroupId, Source};
use crate::{GivenCount, Missing, Note};

/// The steps in which perf prints a share of the time: hundredths of a percent.
const SHARE_STEPS: f64 = 10_000.0;

impl Results<'_> {
    pub(super) fn imported_count(
        &self,
        period: Period<'_>,
        event: EventId,
        location: usize,
    ) -> Count {
        let mut count = self.imported_at(period, event, location).count(Some(event));
        count.estimate.notes = count.estimate.notes.union(self.plan.event(event).notes);
        if count.estimate.running == 1.0 {
            count.estimate.notes = count.estimate.notes.without(Note::ScaledAcrossCoreTypes);
        }
        count
    }

    fn imported_at(&self, period: Period<'_>, event: EventId, location: usize) -> GivenCount {
        let columns = self.plan.outline.columns as usize;
        let at =
            |place: u32| period.later.imported_counts()[place as usize * columns + event.index()];
        let mut parts = self.cpus_at(location).iter().map(|place| at(place.number));
        match self.plan.event(event).source {
            Source::Imported(column) if column.kind == ColumnKind::Count => {
                parts.reduce(GivenCount::plus).unwrap_or(GivenCount::ABSENT)
            }
            Source::Imported(column) if column.kind == ColumnKind::KernelExcluded => {
                let sum = parts.fold(GivenCount::ABSENT, GivenCount::plus);
                if sum.value() == Ok(0.0) {
                    GivenCount::new(Err(Missing::KernelExcluded))
                } else {
                    sum
                }
            }
            // Time passes for all places at once.
            _ => {
                let known = parts.clone().find(|part| part.value().is_ok());
                known
                    .or(parts.find(|&part| part != GivenCount::ABSENT))
                    .unwrap_or(GivenCount::ABSENT)
            }
        }
    }

    /// A time in nanoseconds: that of the file's own line for it, or else the snapshot's.
    pub(super) fn imported_time(&self, period: Period<'_>, timer: Timer) -> GivenCount {
        let columns = self.plan.outline.columns as usize;
        let is_line = |id: &EventId| matches!(self.plan.event(*id).source, Source::Imported(it) if it.kind == ColumnKind::Time(timer));
        let lines = self.plan.event_ids().find(is_line).into_iter();
        let mut lines = lines
            .flat_map(|id| period.later.imported_counts().iter().skip(id.index()).step_by(columns));
        let line = lines.find(|count| count.value().is_ok_and(|time| time > 0.0)).copied();
        let taken = period.later.imported_time(timer);
        // perf has added a time up over the CPUs of a core or a socket.
        let alone = line.filter(|line| line.count(None).readings <= 1);
        alone.or(taken).or(line).unwrap_or(GivenCount::new(Err(Missing::NotInFile)))
    }

    /// Gives a location's rows the standard errors that another tool reported for its runs.
    ///
    /// A metric's error is what each input's does to it, added as if they were independent.
    pub(super) fn import_errors(
        &mut self,
        period: Period<'_>,
        location: usize,
        evaluator: &mut Evaluator<Estimate>,
    ) {
        let (plan, runs) = (self.plan, period.later.imported_runs());
        let (events, metrics) = (plan.lists.events.len(), plan.lists.metrics.len());
        let mut has_errors = false;
        for id in plan.event_ids() {
            let error = match plan.event(id).source {
                Source::Imported(_) => self.imported_at(period, id, location).imported_error(runs),
                Source::Timer(timer) => self.timers[timer as usize].spread.standard_error(),
                _ => None,
            };
            let (Some(error), Ok(value)) = (error, self.lists.counts[id.index()].estimate.value())
            else {
                continue;
            };
            let ResultLists { event_tallies, metric_tallies, counts, inputs, values, .. } =
                &mut self.lists;
            event_tallies[location * events + id.index()].spread =
                Moments::from_error(value, error, runs);
            let tallies = &mut metric_tallies[location * metrics..][..metrics];
            if !core::mem::replace(&mut has_errors, true) {
                for tally in tallies.iter_mut().filter(|tally| tally.spread.runs_seen() > 0) {
                    tally.spread = Moments::from_error(tally.spread.mean(), 0.0, runs);
                }
            }
            if plan.event(id).is_marked && error > 0.0 {
                counts[id.index()].estimate.number = value + error;
                let mut formulas =
                    Formulas { plan, aggregation: self.aggregation, evaluator, inputs, values };
                formulas.run(counts, |metric, moved, _| {
                    tallies[metric.index()].spread.allow_for(moved.value());
                });
                counts[id.index()].estimate.number = value;
            }
        }
    }
}

impl GivenCount {
    #[inline]
    fn count(self, event: Option<EventId>) -> Count {
        let running = self.running();
        let estimate = match self.value {
            Ok(number) => {
                // The file names no groups, but the events of one have the same share.
                #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
                let group = GroupId((running * SHARE_STEPS + 0.5) as u32);
                let counted = Estimate::constant(number);
                let notes = (counted.notes)
                    .with(Note::BarelyCounted, running < BARELY_COUNTED)
                    .with(Note::Partial, self.lacks_parts)
                    .with(Note::Unscaled, self.is_unscaled)
                    .with(Note::OutOfRange, number < 0.0);
                let window = if running < 1.0 { Window::Group(group) } else { Window::Throughout };
                Estimate { running, notes, window, ..counted }
            }
            Err(reason) if self.parts > 0 && running == 0.0 => {
                Estimate { running, ..Estimate::missing(reason, event) }
            }
            Err(reason) => Estimate::missing(reason, event),
        };
        Count {
            estimate,
            time_running: self.time_running_ns.unwrap_or(f64::NAN),
            readings: self.readings,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_partial(count: GivenCount) -> bool {
        count.count(None).estimate.notes.has(Note::Partial)
    }

    #[test]
    fn a_sum_has_the_mean_share_and_the_added_errors() {
        let part =
            |value, share| GivenCount::new(Ok(value)).with_running(share).with_relative_error(0.5);
        let sum = GivenCount::ABSENT.plus(part(2.0, 0.25)).plus(part(6.0, 0.75));
        assert_eq!(
            (sum.value(), sum.running(), sum.imported_error(None)),
            (Ok(8.0), 0.5, Some(4.0))
        );
    }

    #[test]
    fn only_a_part_that_waited_for_a_counter_leaves_a_hole() {
        let (counted, asleep) =
            (GivenCount::new(Ok(2.0)), GivenCount::new(Err(Missing::NotCounted)));
        let starved = asleep.with_running(0.0);
        assert!(!is_partial(asleep.plus(counted).plus(GivenCount::ABSENT)));
        assert!(is_partial(counted.plus(starved)));
        assert!(is_partial(asleep.plus(starved).plus(asleep).plus(counted)));
    }
}
