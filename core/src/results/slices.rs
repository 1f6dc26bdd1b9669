//! The error that multiplexing leaves, from short slices of the run.
//!
//! Slices are dealt in turn into batches, so each batch has seen every phase of the run. The rows
//! are computed again without each batch, and how much they move gives their error. That is the
//! jackknife: it follows any formula, and sees that the events of a group err together.

use pmuscope_expr::Evaluator;

use super::estimate::Estimate;
use super::formulas::Formulas;
use super::period::Period;
use super::spread::Spread;
use super::tally::Tally;
use super::{ResultLists, Results};
use crate::counters::BATCHES;
use crate::plan::Source;

/// With fewer, the error would itself be a guess.
const FEWEST_BATCHES: usize = 4;

impl Results<'_> {
    /// Call it with the location's counts in hand, which it spends.
    pub(super) fn estimate_turn_errors(
        &mut self,
        period: Period<'_>,
        location: usize,
        evaluator: &mut Evaluator<Estimate>,
    ) {
        let batches = (0..BATCHES).filter(|&batch| self.filled_batches >> batch & 1 == 1);
        let batches: heapless::Vec<usize, BATCHES> = batches.collect();
        if batches.len() < FEWEST_BATCHES {
            return;
        }
        self.tallies_at(location).for_each(|tally| tally.spread = Spread::default());
        let (plan, aggregation) = (self.plan, self.aggregation);
        for &batch in &batches {
            for event in
                plan.event_ids().filter(|&id| matches!(plan.event(id).source, Source::Counters(_)))
            {
                self.lists.counts[event.index()] =
                    self.count(Period { without: Some(batch), ..period }, event, location);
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
        self.tallies_at(location).for_each(|tally| tally.conclude_turn_error(batches.len()));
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
    /// Turns the spread of the values without each batch into an error, and puts back the run's own.
    fn conclude_turn_error(&mut self, batches: usize) {
        let (estimate, others) = (self.count.estimate, core::mem::take(&mut self.spread));
        self.spread.add(estimate.value());
        // A value that needs one particular batch has nothing to be compared with.
        let is_told = others.runs_seen() as usize == batches
            && estimate.running < 1.0
            && estimate.value().is_ok();
        // The part of the time that was counted has no error.
        let unseen = libm::sqrt(1.0 - estimate.running);
        let error = others
            .standard_error()
            .filter(|_| is_told)
            .map(|error| error * (batches - 1) as f64 * unseen);
        self.turn_error = error.unwrap_or(f64::NAN);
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
