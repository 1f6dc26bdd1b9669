//! The error that multiplexing leaves, from short slices of the run.
//!
//! Scaling takes a group's rate to hold while it waits, so its error follows from how the rate
//! changes between one time slice and the next. Those changes are dealt into batches. The rows are computed
//! again with each batch added to the counts, and how much they move gives their error. That is
//! replication by second differences: it follows any formula, sees that the events of a group
//! err together, and does not take a long phase for noise.

use pmuscope_expr::Evaluator;

use super::estimate::Estimate;
use super::formulas::Formulas;
use super::period::Period;
use super::tally::{Moments, Tally};
use super::{ResultLists, Results};
use crate::counters::{BATCHES, SLICES_OF_A_TREND};
use crate::plan::Source;

/// The fewest time slices that give an error. With fewer, the error would itself be a guess.
const FEWEST_SLICES: u64 = 4;

/// The variance of a change, in that of one time slice: it weighs three of them by 1, -2 and 1.
const CHANGE_VARIANCE: f64 = 6.0;

impl Results<'_> {
    /// Estimates the errors of a location's rows. It needs their counts, and overwrites those.
    pub(super) fn estimate_multiplexing_errors(
        &mut self,
        period: Period<'_>,
        location: usize,
        evaluator: &mut Evaluator<Estimate>,
    ) {
        if self.slices < FEWEST_SLICES {
            return;
        }
        self.tallies_at(location).for_each(|tally| tally.spread = Moments::default());
        let (plan, aggregation) = (self.plan, self.aggregation);
        for batch in 0..BATCHES {
            for event in
                plan.event_ids().filter(|&id| matches!(plan.event(id).source, Source::Counters(_)))
            {
                self.lists.counts[event.index()] =
                    self.count(Period { disturbance: Some(batch), ..period }, event, location);
            }
            let ResultLists { event_tallies, metric_tallies, counts, inputs, values, .. } =
                &mut self.lists;
            for (tally, count) in
                event_tallies[location * counts.len()..].iter_mut().zip(counts.iter())
            {
                tally.spread.add(count.estimate.value());
            }
            let metrics = &mut metric_tallies[location * plan.lists.metrics.len()..];
            Formulas { plan, aggregation, evaluator, inputs, values }
                .run(counts, |id, estimate, _| metrics[id.index()].spread.add(estimate.value()));
        }
        let usable = (self.slices - SLICES_OF_A_TREND) as f64 / self.slices as f64;
        self.tallies_at(location).for_each(|tally| tally.conclude_multiplexing_error(usable));
    }

    fn tallies_at(&mut self, location: usize) -> impl Iterator<Item = &mut Tally> {
        let (events, metrics) = (self.plan.lists.events.len(), self.plan.lists.metrics.len());
        let ResultLists { event_tallies, metric_tallies, .. } = &mut self.lists;
        event_tallies[location * events..][..events]
            .iter_mut()
            .chain(&mut metric_tallies[location * metrics..][..metrics])
    }
}

impl Tally {
    /// Turns the spread of the disturbed values into an error, and puts back the run's own.
    ///
    /// `usable` is the share of the time slices that gave a change.
    fn conclude_multiplexing_error(&mut self, usable: f64) {
        let (estimate, others) = (self.count.estimate, core::mem::take(&mut self.spread));
        self.spread.add(estimate.value());
        let has_error = others.runs_seen() as usize == BATCHES
            && estimate.running < 1.0
            && estimate.value().is_ok();
        // The time that was counted has no error.
        let unseen = 1.0 - estimate.running;
        let variance = others.squares_around(estimate.number) * unseen / usable / CHANGE_VARIANCE;
        self.multiplexing_error = if has_error { libm::sqrt(variance) } else { f64::NAN };
    }
}

/// Student's t for a two-sided 95% interval, to three digits.
pub(super) fn coverage_factor(degrees: Option<u32>) -> f64 {
    match degrees {
        None => 1.96,
        Some(0 | 1) => 12.706,
        Some(2) => 4.303,
        Some(3) => 3.182,
        // The Cornish-Fisher series.
        Some(degrees) => [1.59, 2.556, 2.823, 2.372, 1.96]
            .into_iter()
            .fold(0.0, |sum, term| sum / f64::from(degrees) + term),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_coverage_factor_is_that_of_the_tables() {
        for (degrees, t) in [(4, 2.776), (9, 2.262), (15, 2.131), (120, 1.980)] {
            assert!((coverage_factor(Some(degrees)) - t).abs() < 0.002, "{degrees}");
        }
    }
}
