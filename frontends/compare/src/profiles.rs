//! Comparing two profiles, function by function.

use std::collections::BTreeMap;

use pmuscope_core::{Location, Trust};
use pmuscope_profile::{Load, View};
use pmuscope_report::{grouped, whole};

use crate::Comparison;
use crate::change::{Change, Doubt, Outcome};
use crate::measurement::{Kind, Subject};
use crate::poisson::{self, Estimate};

/// The before or the after of a comparison of profiles.
#[derive(Clone, Copy, Debug)]
pub struct Sampled<'v, 'p> {
    title: &'v str,
    view: &'v View<'p>,
    whole: Load<'p>,
    assumed_period: Option<f64>,
}

impl<'v, 'p> Sampled<'v, 'p> {
    /// The view is sorted by symbol alone. If it counts children, so does the comparison.
    pub fn new(title: &'v str, view: &'v View<'p>) -> Self {
        Self { title, view, whole: view.whole(), assumed_period: None }
    }

    /// What one sample weighs, if the input does not count its samples.
    #[must_use]
    pub fn assume_period(self, assumed_period: Option<f64>) -> Self {
        Self { assumed_period, ..self }
    }

    /// A function that was never sampled weighs 0, but a printed report may just have left it out.
    fn value(&self, load: Option<Load<'_>>, as_share: bool) -> Option<f64> {
        match load.map(|load| load.amount()) {
            Some(amount) if as_share => amount.percent(),
            Some(amount) => amount.period(),
            None => (!self.view.event().is_printed()).then_some(0.0),
        }
    }

    fn estimate(&self, load: Option<Load<'_>>, as_share: bool) -> Option<Estimate> {
        let period = load.unwrap_or(self.whole).sample_period().or(self.assumed_period)?;
        let step = if as_share { 100.0 * period / self.view.total()? } else { period };
        Some(Estimate { value: self.value(load, as_share)?, step })
    }

    fn caption(&self) -> String {
        let event = self.view.event();
        let samples = event.samples().map(|samples| samples as f64);
        let samples = samples.or_else(|| Some((event.period()? / self.assumed_period?).round()));
        let samples = samples.map_or("uncounted".to_owned(), |it| grouped(whole(it)).to_string());
        let event = event.name().map(|name| format!(" of {name}")).unwrap_or_default();
        format!("{} ({samples} samples{event})", self.title)
    }
}

impl Comparison {
    /// Pairs functions by name: those that gained, then those that lost, each from the greatest change,
    /// and then the total. It compares periods, or with `compares_shares` percentages of the totals.
    ///
    /// The tables for people leave out changes under `least_shown` percent of the total before.
    pub fn of_profiles<'p>(
        before: Sampled<'_, 'p>,
        after: Sampled<'_, 'p>,
        compares_shares: bool,
        least_shown: f64,
    ) -> Self {
        let sides = [before, after];
        let mut pairs = BTreeMap::<_, [Option<Load<'_>>; 2]>::new();
        for (side, sampled) in sides.iter().enumerate() {
            for load in sampled.view.loads() {
                pairs.entry(load.name()).or_default()[side] = Some(load);
            }
        }
        let change = |(name, loads)| change(Kind::Function, name, &sides, loads, compares_shares);
        let mut changes: Vec<_> = pairs.into_iter().map(change).collect();
        let size = |change: &Change| change.difference().abs();
        changes.sort_by(|a, b| a.is_loss().cmp(&b.is_loss()).then(size(b).total_cmp(&size(a))));
        if !compares_shares {
            let wholes = sides.map(|side| Some(side.whole));
            changes.push(self::change(Kind::Total, before.whole.name(), &sides, wholes, false));
        }
        Self {
            captions: sides.map(|side| side.caption()),
            changes,
            has_matches: true,
            least_shown: Some(least_shown),
        }
    }
}

fn change(
    kind: Kind,
    name: &str,
    sides: &[Sampled<'_, '_>; 2],
    loads: [Option<Load<'_>>; 2],
    as_share: bool,
) -> Change {
    let [before, after] = [0, 1].map(|side| sides[side].value(loads[side], as_share));
    let estimates = [0, 1].map(|side| sides[side].estimate(loads[side], as_share));
    let (outcome, trust) = match (before.and(after), estimates) {
        (None, _) => (Outcome::NotComparable, Trust::Missing),
        (_, [Some(before), Some(after)]) => {
            (Outcome::Tested(poisson::test(before, after)), Trust::Exact)
        }
        _ => (Outcome::Untested(Doubt::UncountedSamples), Trust::Exact),
    };
    let lacking = [(before, "before"), (after, "after")].into_iter().filter(|it| it.0.is_none());
    Change {
        subject: Subject {
            kind,
            name: name.to_owned(),
            asked_as: String::new(),
            pmu: None,
            needs_pmu: false,
            cgroup: None,
            location: Location::All,
        },
        before,
        after,
        total: if as_share { Some(100.0) } else { sides[0].view.total() },
        unit: Some(if as_share { "%" } else { "" }.to_owned()),
        is_whole: !as_share,
        outcome,
        trust,
        notes: lacking.map(|(_, side)| format!("{side}: the printed report lacks it")).collect(),
    }
}
