//! One row of a comparison.

use std::fmt;

use pmuscope_core::Trust;

use crate::measurement::{Kind, Measurement, Subject};
use crate::statistics::{self, Interval, Mean, Test, welch_test};

/// What converting a unit can do to a value, as a share of it.
const CONVERSION_ERROR: f64 = 4.0 * f64::EPSILON;

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) subject: Subject,
    pub(crate) before: Option<f64>,
    pub(crate) after: Option<f64>,
    /// The total of all rows before the change. Only profiles have one.
    pub(crate) total: Option<f64>,
    /// The unit of both values. `None` where they are in units that do not convert.
    pub(crate) unit: Option<String>,
    pub(crate) is_whole: bool,
    pub(crate) outcome: Outcome,
    pub(crate) trust: Trust,
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome {
    Tested(Test),
    Untested(UntestedReason),
    NotComparable,
}

/// Why a change cannot be told from noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UntestedReason {
    NoSpread,
    UnknownRuns,
    NoRepeats,
    NoRepeatedRegions,
    UncountedSamples,
    NoRepeatedWaits,
}

impl Change {
    /// The change from one row to another. `lack` is the reason to give if a side has no standard error.
    pub(crate) fn between(before: &Measurement, after: &Measurement, lack: UntestedReason) -> Self {
        let converted = in_unit_of(before, after);
        let both_have_values = before.value.and(after.value).is_some();
        let shown = if before.value.is_some() { before } else { after };
        let mut change = Self {
            subject: before.subject.clone(),
            before: before.value,
            after: after.value,
            total: None,
            unit: Some(shown.unit.clone()),
            is_whole: shown.is_whole,
            outcome: Outcome::NotComparable,
            trust: before.trust.max(after.trust),
            notes: merged_notes(&before.notes, &after.notes),
        };
        match converted {
            _ if !both_have_values => {}
            Some(after) => change.judge(before, &after, lack),
            None => {
                change.unit = None;
                let (old, new) = (&before.unit, &after.unit);
                change.notes.push(format!("the units differ: '{old}' before, '{new}' after"));
            }
        }
        change
    }

    pub(crate) fn only_before(row: &Measurement) -> Self {
        Self { before: row.value, ..Self::unmatched(row, "only measured before") }
    }

    pub(crate) fn only_after(row: &Measurement) -> Self {
        Self { after: row.value, ..Self::unmatched(row, "only measured after") }
    }

    fn unmatched(row: &Measurement, reason: &str) -> Self {
        Self {
            subject: row.subject.clone(),
            before: None,
            after: None,
            total: None,
            unit: Some(row.unit.clone()),
            is_whole: row.is_whole,
            outcome: Outcome::NotComparable,
            trust: Trust::Missing,
            notes: [reason.to_owned()].into_iter().chain(row.notes.iter().cloned()).collect(),
        }
    }

    fn judge(&mut self, before: &Measurement, after: &Measurement, lack: UntestedReason) {
        self.after = after.value;
        self.outcome = match (mean(before, lack), mean(after, lack)) {
            (Ok(before), Ok(after)) => welch_test(before, after)
                .map_or(Outcome::Untested(UntestedReason::NoSpread), Outcome::Tested),
            (Err(one), Err(other)) => Outcome::Untested(one.max(other)),
            (Err(reason), _) | (_, Err(reason)) => Outcome::Untested(reason),
        };
    }

    /// The values before and after. `None` if they cannot be compared.
    pub(crate) fn values(&self) -> Option<(f64, f64)> {
        self.before.zip(self.after).filter(|_| !matches!(self.outcome, Outcome::NotComparable))
    }

    pub(crate) fn percent(&self) -> Option<f64> {
        self.values().and_then(|(before, after)| statistics::percent(before, after))
    }

    /// The difference by which rows are ranked. A missing value counts as nothing.
    pub(crate) fn difference(&self) -> f64 {
        self.after.unwrap_or_default() - self.before.unwrap_or_default()
    }

    /// Whether it is a function that lost.
    pub(crate) fn is_loss(&self) -> bool {
        self.subject.kind == Kind::Function && self.difference() < 0.0
    }

    /// The difference, in percent of the total before.
    pub(crate) fn of_total(&self) -> Option<f64> {
        Some(100.0 * self.difference() / self.total.filter(|&total| total > 0.0)?)
    }

    pub(crate) fn test(&self) -> Option<Test> {
        if let Outcome::Tested(test) = self.outcome { Some(test) } else { None }
    }

    pub(crate) fn interval(&self) -> Option<Interval> {
        self.test()?.interval
    }

    pub(crate) fn untested_reason(&self) -> Option<UntestedReason> {
        if let Outcome::Untested(reason) = self.outcome { Some(reason) } else { None }
    }
}

impl UntestedReason {
    /// The reason where a side has one run. No flag repeats a program that counts its own regions.
    pub(crate) fn of_one_run(subject: &Subject) -> Self {
        if subject.region.is_some() { Self::NoRepeatedRegions } else { Self::NoRepeats }
    }
}

impl fmt::Display for UntestedReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoRepeats => "it takes repeats on both sides; measure with -r 5 or more",
            Self::NoRepeatedRegions => {
                "it takes repeats on both sides; join the files of 5 runs or more with `cat`"
            }
            Self::NoRepeatedWaits => "waits take several profiles a side",
            Self::UnknownRuns => "the number of runs is not in the file; say it with --runs N",
            Self::UncountedSamples => {
                "a file does not count its samples; say what one weighs with --period N"
            }
            Self::NoSpread => "the spread of this value over the runs is not known",
        })
    }
}

fn in_unit_of(before: &Measurement, after: &Measurement) -> Option<Measurement> {
    let mut converted = after.clone();
    converted.convert_to(&before.unit).then_some(())?;
    let (old, new) = before.value.zip(converted.value)?;
    if before.unit != after.unit && (new - old).abs() <= CONVERSION_ERROR * old.abs() {
        converted.value = before.value;
    }
    Some(converted)
}

fn mean(row: &Measurement, lack: UntestedReason) -> Result<Mean, UntestedReason> {
    let (value, standard_error) = row.value.zip(row.standard_error).ok_or(lack)?;
    match row.runs {
        None => Err(UntestedReason::UnknownRuns),
        Some(0 | 1) => Err(UntestedReason::of_one_run(&row.subject)),
        Some(runs) => Ok(Mean { value, standard_error, runs }),
    }
}

/// A note that holds for one side only says which.
pub(crate) fn merged_notes(before: &[String], after: &[String]) -> Vec<String> {
    let old = before
        .iter()
        .map(|note| if after.contains(note) { note.clone() } else { format!("before: {note}") });
    let new = after.iter().filter(|note| !before.contains(note));
    old.chain(new.map(|note| format!("after: {note}"))).collect()
}
