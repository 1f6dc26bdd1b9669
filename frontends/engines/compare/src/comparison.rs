//! The two sides of a comparison of counts, and pairing their rows.

use std::collections::{HashMap, HashSet, VecDeque};

use pmuscope_core::{Results, Trust};

use crate::change::{Change, UntestedReason};
use crate::measurement::{Kind, Measurement};

/// Half of the last digit of perf's `+- 0.01%`.
const LEAST_ROUNDED_ERROR: f64 = 0.000_05;

/// A copy of one measurement's counts, metrics and times.
#[derive(Clone, Debug)]
pub struct Side {
    pub(crate) title: String,
    pub(crate) rows: Vec<Measurement>,
}

impl Side {
    /// A copy of `results`. `title` says what was measured, such as a file's name or `'make'`.
    pub fn new(title: &str, results: &Results<'_>) -> Self {
        let counts = results.counts().map(|row| Measurement::new(Kind::Count, row));
        let metrics = results.metrics().map(|row| Measurement::new(Kind::Metric, row));
        let timers = results.timers().into_iter().filter(|row| row.value().is_ok());
        let timers = timers.map(|row| Measurement::new(Kind::Timer, row));
        Self::of(title, counts.chain(metrics).chain(timers))
    }

    /// A side with these rows. Counts must come before timers, which they replace.
    pub(crate) fn of(title: &str, measurements: impl IntoIterator<Item = Measurement>) -> Self {
        let (mut rows, mut timers) = (Vec::new(), Vec::<Measurement>::new());
        for mut row in measurements {
            row.recognise_timer();
            if row.subject.kind != Kind::Timer {
                rows.push(row);
                continue;
            }
            match timers.iter_mut().find(|timer| timer.subject.name == row.subject.name) {
                Some(timer) if timer.value.is_none() => *timer = row,
                Some(_) => {}
                None => timers.push(row),
            }
        }
        rows.append(&mut timers);
        Self { title: title.to_owned(), rows }
    }

    /// Takes in the rows of one of a program's named regions.
    pub(crate) fn add_region(&mut self, name: &str, region: Self) {
        self.rows.extend(region.rows.into_iter().map(|mut row| {
            row.subject.region = Some(name.to_owned());
            row
        }));
    }

    /// Marks the errors as read from perf's text, where `+- 0.00%` may stand for as much as 0.005%.
    #[must_use]
    pub fn rounded_errors(mut self) -> Self {
        for row in &mut self.rows {
            let least = row.value.unwrap_or(0.0).abs() * LEAST_ROUNDED_ERROR;
            row.standard_error = row.standard_error.map(|error| error.max(least));
        }
        self
    }

    /// Marks the side as work that was not done in full, as by a command that crashed. Every value is
    /// then suspect, with `reason` as its note.
    #[must_use]
    pub fn suspect(mut self, reason: &str) -> Self {
        for row in &mut self.rows {
            row.trust = row.trust.max(Trust::Suspect);
            row.notes.insert(0, reason.to_owned());
        }
        self
    }

    /// The number of runs. `None` if there were repeats and their number is not known.
    pub(crate) fn runs(&self) -> Option<u32> {
        let repeated = self.rows.iter().filter(|row| row.standard_error.is_some());
        repeated.map(|row| row.runs).max().unwrap_or(Some(1))
    }
}

/// The change in each count, metric and time from one [`Side`] to another, or in each function of a
/// profile.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The captions of the sides: before, then after.
    pub(crate) captions: [String; 2],
    pub(crate) changes: Vec<Change>,
    pub(crate) has_matches: bool,
    /// The least change that a table shows, in percent of the total. Only profiles have one.
    pub(crate) least_shown: Option<f64>,
}

impl Comparison {
    /// Pairs rows by kind, name, PMU, cgroup, region and location, and repeated events in their order.
    /// A row without a partner stays, with that as its reason.
    pub fn new(before: &Side, after: &Side) -> Self {
        let is_single = [before, after].iter().any(|side| side.runs() == Some(1));
        let partners = partners(before, after);
        let mut unpaired: Vec<_> = after.rows.iter().map(Some).collect();
        let mut changes = Vec::new();
        for (row, partner) in before.rows.iter().zip(&partners) {
            let lack = if is_single {
                UntestedReason::of_one_run(&row.subject)
            } else {
                UntestedReason::NoSpread
            };
            changes.push(match partner.and_then(|index| unpaired.get_mut(index)?.take()) {
                Some(partner) => Change::between(row, partner, lack),
                None => Change::only_before(row),
            });
        }
        changes.extend(unpaired.into_iter().flatten().map(Change::only_after));
        changes.sort_by_key(|change| change.subject.kind);
        let has_matches = partners.iter().any(Option::is_some);
        Self { captions: [before, after].map(caption), changes, has_matches, least_shown: None }
    }

    /// Whether any row is on both sides, be it only a time.
    pub fn has_matches(&self) -> bool {
        self.has_matches
    }

    /// The names that a [`Limit`](crate::Limit) can have, each once, as the table spells them.
    pub fn names(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let labels = self.changes.iter().map(|change| change.subject.label());
        labels.filter(|label| seen.insert(label.clone())).collect()
    }
}

/// The index in `after` of the partner of each row of `before`.
fn partners(before: &Side, after: &Side) -> Vec<Option<usize>> {
    let mut waiting = HashMap::<_, VecDeque<_>>::new();
    for (index, row) in after.rows.iter().enumerate() {
        waiting.entry(row.subject.key()).or_default().push_back(index);
    }
    before.rows.iter().map(|row| waiting.get_mut(&row.subject.key())?.pop_front()).collect()
}

fn caption(side: &Side) -> String {
    let runs = match side.runs() {
        None => "an unknown number of runs".to_owned(),
        Some(1) => "1 run".to_owned(),
        Some(runs) => format!("{runs} runs"),
    };
    format!("{} ({runs})", side.title)
}
