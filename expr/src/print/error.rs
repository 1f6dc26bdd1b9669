//! Why something could not be written.

use alloc::string::String;
use core::fmt;

use crate::ErrorKind;

/// A tree or a metric that perf's text cannot express.
///
/// It displays as the cause, after the name of the metric if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintError {
    metric: Option<String>,
    cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    UnspellableName(String),
    PastLimit(ErrorKind),
    DuplicateMetric,
}

impl PrintError {
    pub(crate) fn in_metric(self, name: &str) -> Self {
        Self { metric: Some(name.into()), ..self }
    }
}

impl From<Cause> for PrintError {
    fn from(cause: Cause) -> Self {
        Self { metric: None, cause }
    }
}

impl fmt::Display for PrintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(metric) = &self.metric {
            write!(f, "metric `{metric}`: ")?;
        }
        match &self.cause {
            Cause::UnspellableName(name) => write!(
                f,
                "no formula can spell `{name}`; it is empty, reads as a number or a keyword, or \
                 holds a character that the language lacks"
            ),
            Cause::PastLimit(kind) => kind.fmt(f),
            Cause::DuplicateMetric => f.write_str("defined twice for one PMU; rename one"),
        }
    }
}

impl core::error::Error for PrintError {}
