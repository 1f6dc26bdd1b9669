//! Keeping count of how each row came out, so that none can go uncompared.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};

/// The rule of a row on which we give perf's answer.
pub(crate) const AGREES: &str = "agrees";

/// The rule that a row obeyed, or what was wrong with it.
pub(crate) type Verdict = Result<&'static str, String>;

#[derive(Default)]
pub(crate) struct Tally {
    rows_by_rule: BTreeMap<&'static str, usize>,
    errors: Vec<String>,
}

impl Tally {
    pub(crate) fn add(&mut self, subject: impl Display, rows: usize, verdict: Verdict) {
        match verdict {
            Ok(rule) => *self.rows_by_rule.entry(rule).or_default() += rows,
            Err(error) => self.errors.push(format!("{subject}: {error}")),
        }
    }

    /// Fails on any error, and unless each rule covered exactly this many rows.
    #[track_caller]
    pub(crate) fn assert_is(self, expected: &[(&'static str, usize)]) {
        let first = &self.errors[..self.errors.len().min(40)];
        assert!(first.is_empty(), "{} errors:\n{}", self.errors.len(), first.join("\n"));
        assert_eq!(self.rows_by_rule, expected.iter().copied().collect());
    }
}

pub(crate) fn same<T: PartialEq + Debug + ?Sized>(found: &T, expected: &T) -> Result<(), String> {
    if found == expected { Ok(()) } else { Err(format!("found {found:?}, expected {expected:?}")) }
}

/// Equal to a relative 1e-9.
pub(crate) fn close_to(found: f64, expected: f64) -> Result<(), String> {
    if (found - expected).abs() <= 1e-9 * expected.abs() { Ok(()) } else { same(&found, &expected) }
}
