//! Holding a comparison to a limit.

use std::fmt;

use pmuscope_core::{Location, Trust};
use pmuscope_format::{plain, precise};

use crate::change::{Change, Outcome};
use crate::welch::Noise;
use crate::{Comparison, Limit};

/// The tolerance of a limit. From 1 to 1.05 is not more than 5%, whatever binary fractions make of it.
const ROUNDING: f64 = 1e-9;

/// Which way a change counts against a [`Limit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// A rise of more than the limit.
    Above,
    /// A fall of more than the limit.
    Below,
}

/// A change beyond a [`Limit`]. It displays as a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Breach<'c> {
    change: &'c Change,
    limit: f64,
    direction: Direction,
}

/// A [`Limit`] that has nothing to judge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckError {
    name: String,
    /// None if no row has the name.
    reasons: Option<String>,
    /// What the rows are.
    sort: &'static str,
}

impl Comparison {
    /// The measured changes beyond `limit` at any location, significant or not.
    ///
    /// It fails if no row of that name has a change, or one is suspect, so that a gate cannot pass
    /// on evidence that is not there.
    pub fn check(
        &self,
        limit: &Limit,
        direction: Direction,
    ) -> Result<Vec<Breach<'_>>, CheckError> {
        let named: Vec<_> =
            self.changes.iter().filter(|change| change.subject.answers_to(limit.name())).collect();
        let suspect = named.iter().find(|change| change.trust == Trust::Suspect);
        if suspect.is_some() || named.iter().all(|change| change.values().is_none()) {
            let reasons = suspect.or(named.first()).map(|change| change.notes.join("; "));
            let sort =
                if self.least_shown.is_some() { "function" } else { "count, metric or time" };
            return Err(CheckError { name: limit.name().to_owned(), reasons, sort });
        }
        let limit = limit.percent();
        let candidates = named.into_iter().map(|change| Breach { change, limit, direction });
        Ok(candidates.filter(Breach::is_beyond_limit).collect())
    }
}

impl Breach<'_> {
    /// Whether the change is beyond noise, or `None` if that cannot be told.
    pub fn is_significant(&self) -> Option<bool> {
        self.change.test().map(|test| test.is_significant)
    }

    fn is_beyond_limit(&self) -> bool {
        let Some((before, after)) = self.change.values() else { return false };
        let percent = self.change.percent().unwrap_or(f64::INFINITY.copysign(after - before));
        let against = if self.direction == Direction::Above { percent } else { -percent };
        against > self.limit * (1.0 + ROUNDING)
    }
}

impl fmt::Display for Breach<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { change, limit, direction } = *self;
        plain(&change.subject).fmt(f)?;
        if change.subject.location != Location::All {
            write!(f, " on {}", change.subject.location)?;
        }
        f.write_str(if direction == Direction::Above { " rose" } else { " fell" })?;
        match change.percent() {
            Some(percent) => write!(f, " by {}%", precise(percent.abs(), 2))?,
            None => f.write_str(" from 0")?,
        }
        write!(f, ", past the limit of {limit}%")?;
        if change.trust != Trust::Exact {
            write!(f, " (trust: {})", change.trust)?;
        }
        match change.outcome {
            Outcome::Tested(test) if !test.is_significant => {
                f.write_str(", though the change is not significant")
            }
            Outcome::Tested(test) if test.noise == Noise::Sampling => {
                f.write_str("; one profile cannot show how much runs vary")
            }
            Outcome::Untested(untested_reason) => {
                write!(f, "; cannot tell if that is significant: {untested_reason}")
            }
            _ => Ok(()),
        }
    }
}

impl CheckError {
    /// Whether neither side has the name. [`Comparison::names`] has those that there are.
    pub fn is_unknown_name(&self) -> bool {
        self.reasons.is_none()
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = plain(&self.name);
        match &self.reasons {
            Some(reasons) => write!(f, "'{name}' has no change to judge: {}", plain(reasons)),
            None => write!(f, "neither side has a {} named '{name}'", self.sort),
        }
    }
}

impl std::error::Error for CheckError {}
