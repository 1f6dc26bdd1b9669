//! Holding a comparison to a limit.

use std::fmt;

use pmuscope_core::{Location, Trust};
use pmuscope_format::{plain, precise};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, REGRESSION, WRONG_USAGE, Warn};

use crate::change::{Change, Outcome};
use crate::statistics::Noise;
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
    /// Why the rows cannot be judged. `None` if no row has the name.
    reasons: Option<String>,
    /// The kind of row, in words.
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

/// The limits that a comparison is held to.
#[derive(Clone, Copy, Debug)]
pub struct Gate<'a> {
    /// The limits of a rise.
    pub above: &'a [Limit],
    /// The limits of a fall.
    pub below: &'a [Limit],
    /// Whether a change that is past a limit passes if it is not significant.
    pub only_significant: bool,
}

impl<'a> Gate<'a> {
    fn each(self) -> impl Iterator<Item = (&'a Limit, Direction)> {
        let above = self.above.iter().map(|limit| (limit, Direction::Above));
        above.chain(self.below.iter().map(|limit| (limit, Direction::Below)))
    }

    /// Gives `tell` the changes that are past a limit, and returns the exit status.
    pub fn judge(self, comparison: &Comparison, tell: Warn) -> Result<u8, Failure> {
        let (mut status, mut is_undecided) = (0, false);
        for (limit, direction) in self.each() {
            let breaches = comparison
                .check(limit, direction)
                .map_err(|error| explain(&error, limit, comparison))?;
            for breach in breaches {
                let mut message = Message::new(breach);
                match (breach.is_significant(), self.only_significant) {
                    (Some(false), true) => {}
                    (None, true) => is_undecided = true,
                    (Some(false), false) => {
                        message = message.hint(
                            "measure more runs, or let such a change pass with --only-significant",
                        );
                        status = REGRESSION;
                    }
                    _ => status = REGRESSION,
                }
                tell(&message);
            }
        }
        Ok(if status == 0 && is_undecided { CANNOT_BE_DONE } else { status })
    }

    /// Why a limit has nothing to judge, if one has not.
    pub fn objection(self, comparison: &Comparison) -> Option<String> {
        let error = self.each().find_map(|(limit, way)| comparison.check(limit, way).err());
        error.as_ref().map(CheckError::to_string)
    }
}

fn explain(error: &CheckError, limit: &Limit, comparison: &Comparison) -> Failure {
    if !error.is_unknown_name() {
        return Failure::cannot(error);
    }
    let names = comparison.names();
    Message::new(error)
        .suggesting(
            limit.name(),
            names.iter().map(String::as_str),
            "a limit takes a name from the table",
        )
        .failure(WRONG_USAGE)
}
