//! Comparing profiles, function by function.

use std::collections::BTreeMap;

use pmuscope_core::Trust;
use pmuscope_format::{grouped, whole};
use pmuscope_profile::{FunctionWeight, View};

use crate::Comparison;
use crate::change::{Change, Outcome, UntestedReason};
use crate::function_metrics;
use crate::measurement::{Kind, NANOSECONDS, Subject};
use crate::statistics::{Estimate, Mean, poisson_test, welch_test};

const SIDES: [&str; 2] = ["before", "after"];

/// The weight of a function on each side, in each run.
type RunWeights<'p> = [Vec<Option<FunctionWeight<'p>>>; 2];

struct Pairing<'v, 'p> {
    sides: [Sampled<'v, 'p>; 2],
    wholes: [Vec<FunctionWeight<'p>>; 2],
    compares_shares: bool,
}

impl Comparison {
    /// Pairs functions by name: those that gained and those that lost, each from the greatest change,
    /// then the total, and then the functions' metrics if the views have any. It compares periods, or
    /// with `compares_shares` percentages of the totals.
    ///
    /// The tables for people leave out changes under `least_shown` percent of the total before.
    pub fn of_profiles<'p>(
        before: Sampled<'_, 'p>,
        after: Sampled<'_, 'p>,
        compares_shares: bool,
        least_shown: f64,
    ) -> Self {
        Self::with_waits([before, after], Vec::new(), compares_shares, least_shown)
    }

    /// The same, with the changes of `waits` after the total.
    pub(crate) fn with_waits(
        sides: [Sampled<'_, '_>; 2],
        waits: Vec<Change>,
        compares_shares: bool,
        least_shown: f64,
    ) -> Self {
        let wholes = sides.map(|side| side.views.iter().map(View::whole).collect());
        let pairing = Pairing { sides, wholes, compares_shares };
        let mut changes = pairing.functions();
        rank(&mut changes);
        changes.extend(pairing.total().into_iter().chain(waits));
        changes.extend(function_metrics::changes(sides));
        for (side, name) in sides.iter().zip(SIDES) {
            let Some(reason) = side.incompleteness else { continue };
            for change in &mut changes {
                change.trust = change.trust.max(Trust::Suspect);
                change.notes.push(format!("{name}: {reason}"));
            }
        }
        Self {
            captions: sides.map(|side| side.caption()),
            changes,
            has_matches: true,
            least_shown: Some(least_shown),
        }
    }
}

/// Parts the gains from the losses, each from the greatest. The greatest of all comes first.
pub(crate) fn rank(changes: &mut [Change]) {
    let size = |change: &Change| change.difference().abs();
    changes.sort_by(|a, b| size(b).total_cmp(&size(a)).then(a.is_loss().cmp(&b.is_loss())));
    let do_losses_lead = changes.first().is_some_and(Change::is_loss);
    changes.sort_by_key(|change| change.is_loss() != do_losses_lead);
}

impl<'p> Pairing<'_, 'p> {
    fn functions(&self) -> Vec<Change> {
        let unsampled = || self.sides.map(|side| vec![None; side.views.len()]);
        let (mut functions, mut unnamed) = (BTreeMap::<_, RunWeights<'p>>::new(), unsampled());
        for (side, sampled) in self.sides.iter().enumerate() {
            for (run, view) in sampled.views.iter().enumerate() {
                for weight in view.function_weights() {
                    functions.entry(weight.name()).or_insert_with(unsampled)[side][run] =
                        Some(weight);
                    if weight.is_unnamed() {
                        unnamed[side][run] = Some(weight);
                    }
                }
            }
        }
        let unnamed = self.weights(&unnamed).map(|weight| weight.value.unwrap_or_default());
        let change = |(name, weights): (_, RunWeights<'p>)| {
            let mut change = self.change(Kind::Function, name, &weights);
            mark_if_hidden(&mut change, unnamed);
            change
        };
        functions.into_iter().map(change).collect()
    }

    fn total(&self) -> Option<Change> {
        let name = self.wholes[0].first().filter(|_| !self.compares_shares)?.name();
        let weights = self.wholes.each_ref().map(|runs| runs.iter().copied().map(Some).collect());
        Some(self.change(Kind::Total, name, &weights))
    }

    fn unit(&self) -> &'static str {
        let mut views = self.sides.iter().flat_map(|side| side.views);
        match self.compares_shares {
            true => "%",
            false if views.all(|view| view.event().is_time()) => NANOSECONDS,
            false => "",
        }
    }

    fn weights(&self, weights: &RunWeights<'p>) -> [Weight; 2] {
        [0, 1].map(|it| self.sides[it].weight(&weights[it], &self.wholes[it], self.compares_shares))
    }

    fn change(&self, kind: Kind, name: &str, weights: &RunWeights<'p>) -> Change {
        let [before, after] = self.weights(weights);
        let of_runs = before.mean.zip(after.mean).and_then(|(old, new)| welch_test(old, new));
        let of_samples = || Some(poisson_test(before.estimate?, after.estimate?));
        let (outcome, trust) = match (before.value.and(after.value), of_runs.or_else(of_samples)) {
            (None, _) => (Outcome::NotComparable, Trust::Missing),
            (_, Some(test)) => (Outcome::Tested(test), Trust::Exact),
            (_, None) => (Outcome::Untested(UntestedReason::UncountedSamples), Trust::Exact),
        };
        let lacking = [before, after].into_iter().zip(SIDES).filter(|it| it.0.value.is_none());
        Change {
            subject: Subject::new(kind, name),
            before: before.value,
            after: after.value,
            total: if self.compares_shares { Some(100.0) } else { self.sides[0].total() },
            unit: Some(self.unit().to_owned()),
            is_whole: !self.compares_shares,
            outcome,
            trust,
            notes: lacking.map(|it| format!("{}: the printed report lacks it", it.1)).collect(),
        }
    }
}

/// Marks a function that may be among the unnamed samples.
///
/// A function whose binary is gone or stripped has no samples under its name. It has no value on a
/// side whose samples with no symbol have grown by enough to hold half of it.
fn mark_if_hidden(change: &mut Change, unnamed: [f64; 2]) {
    let Some(values) = change.values().map(<[f64; 2]>::from) else { return };
    let may_hide = |&side: &usize| {
        let growth = unnamed[side] - unnamed[1 - side];
        values[side] == 0.0 && growth > 0.0 && growth >= values[1 - side] / 2.0
    };
    if let Some(side) = (0..2).find(may_hide) {
        *[&mut change.before, &mut change.after][side] = None;
        (change.outcome, change.trust) = (Outcome::NotComparable, Trust::Suspect);
        change.notes.push(format!("{}: it may be among the samples with no symbol", SIDES[side]));
    }
}

/// The before or the after of a comparison of profiles.
#[derive(Clone, Copy, Debug)]
pub struct Sampled<'v, 'p> {
    /// What was profiled, such as the files' names.
    pub title: &'v str,
    /// A view of each run, sorted by symbol alone. If they count children, so does the comparison.
    pub views: &'v [View<'p>],
    /// What one sample weighs, if the input does not count its samples.
    pub assumed_period: Option<f64>,
    /// Why some run was not done or recorded in full. Every value is then suspect.
    pub incompleteness: Option<&'v str>,
}

/// The weight of a function on one side.
#[derive(Clone, Copy, Debug, Default)]
struct Weight {
    /// The mean of the runs, if each has a value.
    value: Option<f64>,
    /// The estimate from the numbers of samples. `None` unless every run counts its samples.
    estimate: Option<Estimate>,
    /// The mean over the runs. `None` unless there are several.
    mean: Option<Mean>,
}

impl Sampled<'_, '_> {
    /// The weight of a function, from its weight in each run and that of the event.
    fn weight(
        &self,
        weights: &[Option<FunctionWeight<'_>>],
        wholes: &[FunctionWeight<'_>],
        as_share: bool,
    ) -> Weight {
        let runs = || self.views.iter().zip(weights).zip(wholes);
        let values = runs().map(|((view, &weight), _)| value(view, weight, as_share));
        let Some(value) = mean(values.clone()) else { return Weight::default() };
        let steps = runs().map(|((view, weight), whole)| {
            let period = weight.unwrap_or(*whole).sample_period().or(self.assumed_period)?;
            Some(if as_share { 100.0 * period / view.total()? } else { period })
        });
        let count = self.views.len() as f64;
        let estimate = mean(steps).map(|step| Estimate { value, step: step / count });
        // A few runs with a few samples each may agree by chance.
        let of_sampling = estimate.map_or(0.0, |it| (it.value * it.step).sqrt());
        let mean =
            (count > 1.0).then(|| Mean::of(&values.flatten().collect::<Vec<_>>(), of_sampling));
        Weight { value: Some(value), estimate, mean }
    }

    fn total(&self) -> Option<f64> {
        mean(self.views.iter().map(View::total))
    }

    fn caption(&self) -> String {
        let events = || self.views.iter().map(View::event);
        let samples = events().map(|event| {
            let samples = event.samples().map(|samples| samples as f64);
            samples.or_else(|| Some((event.period()? / self.assumed_period?).round()))
        });
        let samples: Option<f64> = samples.sum();
        let samples = samples.map_or("uncounted".to_owned(), |it| grouped(whole(it)).to_string());
        let event = events().find_map(|event| event.name());
        let event = event.map(|name| format!(" of {name}")).unwrap_or_default();
        let runs = self.views.len();
        let runs = if runs > 1 { format!("{runs} runs, ") } else { String::new() };
        format!("{} ({runs}{samples} samples{event})", self.title)
    }
}

/// A function's value in one run. One that was never sampled weighs 0, but a printed report may just have left it out.
fn value(view: &View<'_>, weight: Option<FunctionWeight<'_>>, as_share: bool) -> Option<f64> {
    match weight.map(|weight| weight.amount()) {
        Some(amount) if as_share => amount.percent(),
        Some(amount) => amount.period(),
        None => (!view.event().is_printed()).then_some(0.0),
    }
}

/// The mean. `None` unless there are values, and all are known.
fn mean(values: impl ExactSizeIterator<Item = Option<f64>>) -> Option<f64> {
    let count = values.len();
    Some(values.sum::<Option<f64>>()? / count as f64).filter(|_| count > 0)
}
