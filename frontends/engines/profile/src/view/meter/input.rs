//! The events that metrics are computed from, and an entry's count of each.

use pmuscope_core::internal::SampledCount;
use pmuscope_core::{Missing, Note, PlannedCounter};

use super::COVERAGE;
use crate::model::{Formulas, Weight};
use crate::{Event, Key, Profile, Query};

/// The standard error of a count that has no sample, in periods. Its interval then ends at three.
const ERROR_OF_NONE: f64 = 1.5;
/// The counters that every PMU has. More events than these may have taken turns.
const SURE_COUNTERS: usize = 4;
/// The share of an event's count that its samples must add up to, if there are so many.
const LEAST_SAMPLED: (f64, u64) = (0.9, 100);

/// What holds for an event in all entries.
pub(super) struct Input<'p> {
    pub(super) event: &'p Event,
    /// Its position in the profile.
    pub(super) number: usize,
    /// Its position in the plan. A clock that only times a group has none.
    pub(super) position: Option<usize>,
    /// The count of an entry that has no sample of it.
    pub(super) otherwise: Count,
    /// The share of the whole run in which it had a counter.
    pub(super) running: f64,
    pub(super) flaw: Option<Note>,
    /// The CPUs whose samples it keeps to, if any.
    cpus: Vec<u32>,
    /// Among the inputs: its group's clock, and the recording's first clock on the group's CPUs.
    clocks: Option<[usize; 2]>,
    has_left_children: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Count {
    pub(super) value: Result<f64, Missing>,
    pub(super) error: f64,
    pub(super) samples: u64,
    pub(super) includes_kernel: bool,
}

impl<'p> Input<'p> {
    /// The events that the formulas read, and then the clocks that tell when those had counters.
    pub(super) fn all(profile: &'p Profile, formulas: &Formulas) -> Vec<Self> {
        let counting = formulas.inputs.iter().map(|&(number, _)| profile.events[number].counting);
        let samplers = counting.filter(|it| it.is_hardware && !it.is_only_read).count();
        let new = |number| Self::new(profile, number, samplers);
        let planned = formulas.inputs.iter();
        let mut inputs: Vec<_> =
            planned.map(|&(number, at)| Self { position: Some(at), ..new(number) }).collect();
        let Some(first) = profile.events.iter().position(Event::is_time) else { return inputs };
        for (at, &(number, position)) in formulas.inputs.iter().enumerate() {
            let counting = profile.events[number].counting;
            let own = counting.planned.and_then(|planned| {
                let clock = planned.clock?;
                profile.events.iter().position(|it| it.counting.number == Some(clock))
            });
            let Some(own) = own else { continue };
            let counters = formulas.plan.counters().filter(|it| it.event() == position);
            let cpus =
                counters.filter_map(PlannedCounter::cpus).flat_map(|it| it.as_slice().to_vec());
            let clocks = [(own, Vec::new()), (first, cpus.collect())].map(|(number, cpus)| {
                let is_it = |it: &Self| it.position.is_none() && it.number == number;
                inputs.iter().position(|it| is_it(it) && it.cpus == cpus).unwrap_or_else(|| {
                    inputs.push(Self { cpus, ..new(number) });
                    inputs.len() - 1
                })
            });
            inputs[at].clocks = Some(clocks);
            inputs[at].has_left_children =
                profile.events[first].counting.is_inherited && !counting.is_inherited;
        }
        inputs
    }

    /// `samplers` is the number of hardware events that took samples.
    fn new(profile: &'p Profile, number: usize, samplers: usize) -> Self {
        let event = &profile.events[number];
        let (counting, taken) = (event.counting, event.samples.unwrap_or(0));
        let (period, counted) =
            (event.period.unwrap_or(0.0), counting.totals.map(|it| it.count as f64));
        let running = counting.running();
        let mean = if taken > 0 { period / taken as f64 } else { counted.unwrap_or(0.0) };
        let is_whole = mean <= 1.0 && running.is_none_or(|it| it >= 1.0);
        let error = if is_whole { 0.0 } else { ERROR_OF_NONE * mean };
        let value =
            if counting.is_only_read && taken > 0 { Err(Missing::NotToldApart) } else { Ok(0.0) };
        // A clock also counts the side that it does not sample.
        let lacks_samples = !event.is_time()
            && !profile.is_part
            && (taken >= LEAST_SAMPLED.1 || mean <= 1.0)
            && counted.is_some_and(|counted| period < LEAST_SAMPLED.0 * counted);
        let may_be_multiplexed = running.is_none() && samplers > SURE_COUNTERS;
        let flaw = lacks_samples
            .then_some(Note::MissedSamples)
            .or(may_be_multiplexed.then_some(Note::MayBeMultiplexed));
        Self {
            event,
            number,
            position: None,
            otherwise: Count { value, error, samples: 0, includes_kernel: false },
            running: running.unwrap_or(1.0),
            flaw,
            cpus: Vec::new(),
            clocks: None,
            has_left_children: false,
        }
    }

    /// The query for its samples.
    pub(super) fn narrow(&self, query: &Query) -> Query {
        if self.cpus.is_empty() {
            return query.clone();
        }
        query.clone().only(Key::Cpu, self.cpus.iter().map(u32::to_string))
    }

    /// An entry's `count`, scaled up to all of its time. `counts` are the entry's of all inputs.
    ///
    /// The share of the whole run is exact, and is used unless the entry's own differs beyond chance.
    pub(super) fn scale(&self, count: Count, counts: &[Count]) -> SampledCount {
        let samples = self.clocks.map(|clocks| clocks.map(|at| counts[at].samples as f64));
        let differs = |&[own, all]: &[f64; 2]| {
            let expected = self.running * all;
            all > 0.0
                && (own - expected).abs() > COVERAGE * (expected * (1.0 + self.running)).sqrt()
        };
        match samples.filter(differs) {
            None => SampledCount::new(count.value, count.error).scaled(self.running),
            Some([0.0, _]) if self.has_left_children => {
                SampledCount::new(Err(Missing::NotFollowed), 0.0)
            }
            Some([own, all]) => {
                let error = count.error.hypot(count.value.unwrap_or(0.0) / own.sqrt());
                SampledCount::new(count.value, error).scaled((own / all).min(1.0))
            }
        }
    }
}

impl Count {
    /// The count of samples that were each taken by chance, one in so many events.
    pub(super) fn of(Weight { samples, period }: Weight, running: f64) -> Self {
        let one_in = period / samples as f64;
        let error = (period * (one_in - running).max(0.0)).sqrt();
        Self { value: Ok(period), error, samples, includes_kernel: false }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.and_then(|own| Ok(own + other.value?)),
            error: self.error.hypot(other.error),
            samples: self.samples + other.samples,
            includes_kernel: self.includes_kernel || other.includes_kernel,
        }
    }
}
