//! What each function weighs, and how many samples say so.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexMap;

use super::{Order, Site, View};
use crate::model::{Trie, Weight};
use crate::{Amount, Cell, Key};

/// The samples of all the functions of one name, which is what two builds have in common.
#[derive(Clone, Copy, Debug)]
pub struct FunctionWeight<'p> {
    name: &'p str,
    amount: Amount,
    sample_period: Option<f64>,
}

impl<'p> FunctionWeight<'p> {
    /// The name of the functions, or for the [whole](View::whole) that of the event.
    pub fn name(&self) -> &'p str {
        self.name
    }

    /// Whether it stands for the addresses that have no symbol, as perf or simpleperf calls them.
    pub fn is_unnamed(&self) -> bool {
        matches!(self.name, "[unknown]" | "unknown")
    }

    /// The weight, with the children if the view counts them.
    pub fn amount(&self) -> Amount {
        self.amount
    }

    /// The period of a typical sample, such that the weight is as uncertain as if all had this one. A few
    /// heavy samples among many light ones make it large. `None` if the input does not count samples.
    pub fn sample_period(&self) -> Option<f64> {
        self.sample_period
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    period: f64,
    /// The sum of the squares of the samples' periods. Those of one stack are taken to be equal.
    squares: f64,
}

impl Sums {
    fn add(&mut self, Weight { samples, period }: Weight) {
        self.period += period;
        self.squares += period * period / samples as f64;
    }
}

impl<'p> View<'p> {
    /// A weight for each name that has samples, in no order. A printed report must have been sorted by
    /// [`Key::Symbol`] alone.
    pub fn function_weights(&self) -> Vec<FunctionWeight<'p>> {
        if self.event().is_printed() {
            return self.printed_weights();
        }
        let mut sums = IndexMap::<_, (Sums, Option<usize>), DefaultHashBuilder>::default();
        let mut calls = Trie::default();
        let endings = self.merge(&mut calls, Order::Caller, |site| {
            let Site::Code(function, _) = site else { return None };
            let entry = sums.entry(function.name());
            let position = entry.index();
            entry.or_default();
            Some(position)
        });
        for (number, ending) in endings.iter().enumerate() {
            let (skipped, counted) =
                if self.has_children() { (0, usize::MAX) } else { (ending.inlined, 1) };
            for position in calls.values(ending.call).flatten().skip(skipped).take(counted) {
                let (sums, last) = &mut sums[position];
                // A recursive function counts once.
                if last.replace(number) != Some(number) {
                    sums.add(ending.weight);
                }
            }
        }
        let sampled = sums.into_iter().filter(|(_, (sums, _))| sums.period > 0.0);
        sampled.map(|(name, (sums, _))| self.function_weight(name, sums)).collect()
    }

    /// The weight of all the samples that pass the filters.
    pub fn whole(&self) -> FunctionWeight<'p> {
        let event = self.event();
        let name = event.name().unwrap_or("total");
        let Some(selection) = self.selection() else {
            let sample_period = event.period.zip(event.samples).and_then(mean);
            let amount = Amount { period: event.period, percent: Some(100.0) };
            return FunctionWeight { name, amount, sample_period };
        };
        let mut sums = Sums::default();
        selection.tallies.iter().for_each(|tally| sums.add(tally.weight));
        self.function_weight(name, sums)
    }

    fn function_weight(&self, name: &'p str, Sums { period, squares }: Sums) -> FunctionWeight<'p> {
        let is_counted = self.event().samples.is_some() && period > 0.0;
        let amount = Amount::new(period, self.total().unwrap_or_default());
        FunctionWeight { name, amount, sample_period: is_counted.then(|| squares / period) }
    }

    fn printed_weights(&self) -> Vec<FunctionWeight<'p>> {
        let column = self.column(Key::Symbol);
        let (total, usual) = (self.total(), self.whole().sample_period);
        let function_weights = self.entries.iter().filter_map(|entry| {
            let Cell::Text(name) = entry.cells[column?] else { return None };
            let Amount { period, percent } = entry.weight();
            let amount = Amount {
                period: period.or_else(|| Some(percent? * total? / 100.0)),
                percent: percent.or_else(|| Amount::new(period?, total?).percent),
            };
            let samples = entry.samples.filter(|_| !self.has_children());
            let sample_period = amount.period.zip(samples).and_then(mean).or(usual);
            Some(FunctionWeight { name, amount, sample_period })
        });
        function_weights.collect()
    }
}

fn mean((period, samples): (f64, u64)) -> Option<f64> {
    (period > 0.0 && samples > 0).then(|| period / samples as f64)
}
