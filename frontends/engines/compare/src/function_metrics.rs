//! Comparing the metrics of each function of two profiles.

use std::collections::HashMap;

use pmuscope_core::Trust;
use pmuscope_profile::{Entry, MetricValue, View};

use crate::Sampled;
use crate::change::{Change, Outcome, merged_notes};
use crate::measurement::{Kind, Subject};
use crate::statistics::{Mean, Noise, Test, welch_test};

/// The least percentage of a profile that a function needs for its metrics to be compared.
const LEAST_WEIGHT: f64 = 1.0;
/// From the half of a 95% interval to standard errors.
const COVERAGE: f64 = 1.96;

/// The entries of one run by their names. Of several with one name it has the heaviest.
type Functions<'v, 'p> = HashMap<&'p str, &'v Entry<'p>>;

/// A change for each metric that all runs have, of each function that they all have, the heaviest first.
pub(crate) fn changes(sides: [Sampled<'_, '_>; 2]) -> Vec<Change> {
    let runs = sides.map(|side| side.views.iter().map(functions).collect::<Vec<_>>());
    let mut changes = Vec::new();
    for entry in
        sides[0].views.iter().take(1).flat_map(View::entries).filter(|it| !it.metrics().is_empty())
    {
        let Some(name) = name(entry).filter(|name| std::ptr::eq(runs[0][0][name], entry)) else {
            continue;
        };
        let weight = |it: &Entry<'_>| it.children().percent().or(it.self_weight().percent());
        if !runs
            .iter()
            .flatten()
            .any(|run| run.get(name).and_then(|it| weight(it)) >= Some(LEAST_WEIGHT))
        {
            continue;
        }
        for first in entry.metrics() {
            let [before, after] = runs.each_ref().map(|runs| {
                let values = runs.iter().map(|run| {
                    run.get(name)?.metrics().iter().find(|it| it.metric == first.metric)
                });
                values.collect::<Option<Vec<_>>>()
            });
            changes
                .extend(before.zip(after).map(|(before, after)| change(name, [&before, &after])));
        }
    }
    changes
}

fn name<'p>(entry: &Entry<'p>) -> Option<&'p str> {
    Some(entry.function()?.name())
}

fn functions<'v, 'p>(view: &'v View<'p>) -> Functions<'v, 'p> {
    view.entries().iter().rev().filter_map(|entry| Some((name(entry)?, entry))).collect()
}

fn change(function: &str, sides: [&[&MetricValue]; 2]) -> Change {
    let (metric, [before, after]) = (&sides[0][0].metric, sides.map(mean));
    let trust = sides.iter().copied().flatten().map(|it| it.trust).max().unwrap_or(Trust::Missing);
    let noise = if sides.iter().all(|runs| runs.len() > 1) { Noise::Runs } else { Noise::Sampling };
    let test = before
        .zip(after)
        .filter(|_| trust < Trust::Suspect)
        .and_then(|(old, new)| welch_test(old, new));
    let [old_notes, new_notes] = sides.map(|runs| {
        let worst = runs.iter().max_by_key(|it| it.trust).filter(|it| it.trust > Trust::Scaled);
        worst.into_iter().flat_map(|it| it.reasons()).collect::<Vec<_>>()
    });
    Change {
        subject: Subject {
            pmu: metric.pmu.clone(),
            needs_pmu: metric.pmu.is_some(),
            function: Some(function.to_owned()),
            ..Subject::new(Kind::Metric, &metric.name)
        },
        before: before.map(|it| it.value),
        after: after.map(|it| it.value),
        total: None,
        unit: Some(metric.unit.clone()),
        is_whole: false,
        outcome: test
            .map_or(Outcome::NotComparable, |test| Outcome::Tested(Test { noise, ..test })),
        trust,
        notes: merged_notes(&old_notes, &new_notes),
    }
}

/// The mean of the runs. Its error is that of sampling, or that from run to run if it is larger.
fn mean(runs: &[&MetricValue]) -> Option<Mean> {
    let values = runs.iter().map(|it| it.value.ok()).collect::<Option<Vec<_>>>()?;
    let errors = runs.iter().map(|it| it.margin.unwrap_or(0.0) / COVERAGE);
    let mean = Mean::of(&values, errors.fold(0.0, f64::hypot) / values.len() as f64);
    Some(if mean.runs > 1 { mean } else { Mean { runs: u32::MAX, ..mean } })
}
