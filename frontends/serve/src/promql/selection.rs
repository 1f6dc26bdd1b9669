//! Which series a query adds up.

use std::fmt;
use std::time::Duration;

use pmuscope_core::internal::Input;

use crate::page::{COUNT, ELAPSED, ENABLED, Family, LEVEL, RUNNING};

/// Why queries cannot be written.
#[derive(Debug)]
pub enum Error {
    /// This list of metrics cannot be planned. The error's span is in the list.
    List(String, pmuscope_core::Error),
    /// Prometheus allows no label of this name.
    LabelName(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(_, error) => error.fmt(f),
            Self::LabelName(name) => write!(
                f,
                "'{name}' is no label's name: those have letters, digits and `_`, and no digit first"
            ),
        }
    }
}

impl std::error::Error for Error {}

/// Which series a query adds up, and over what time. At first it is all of them, in one sum.
#[derive(Clone, Debug)]
pub struct Selection {
    range: Duration,
    by: Vec<String>,
    labels: Vec<(String, String)>,
}

impl Selection {
    /// Rates are over `range`, which has to hold at least two scrapes.
    pub fn new(range: Duration) -> Self {
        Self { range, by: Vec::new(), labels: Vec::new() }
    }

    /// Asks for a result for each value of a label, such as `instance` or `cgroup`.
    pub fn by(mut self, label: &str) -> Result<Self, Error> {
        self.by.push(label_name(label)?);
        Ok(self)
    }

    /// Keeps only the series whose label has this value.
    pub fn only(mut self, label: &str, value: &str) -> Result<Self, Error> {
        self.labels.push((label_name(label)?, value.to_owned()));
        Ok(self)
    }

    /// Whether cgroups are selected. With SMT, their formulas differ from those for whole cores.
    pub(super) fn is_of_cgroups(&self) -> bool {
        self.by.iter().any(|label| label == "cgroup")
            || self.labels.iter().any(|(label, value)| label == "cgroup" && !value.is_empty())
    }

    /// The query for the elapsed time. Each host and cgroup adds its own, as though they had run one
    /// after another.
    pub(super) fn elapsed(&self) -> String {
        self.sum(&self.rate(ELAPSED, &[]))
    }

    /// The query for a count. Each series is corrected for its own multiplexing before they are added.
    pub(super) fn count(&self, input: Input<'_>, names: &[String]) -> String {
        let any_name = names.iter().map(|name| literally(name)).collect::<Vec<_>>().join("|");
        let mut matchers = vec![format!("event=~{}", quoted(&format!("(?i){any_name}")))];
        matchers.extend(input.needed_pmu.map(|pmu| format!("pmu={}", quoted(pmu))));
        let [count, enabled, running] =
            [COUNT, ENABLED, RUNNING].map(|it| self.rate(it, &matchers));
        let each = match (input.is_gauge, input.may_multiplex) {
            (true, _) => self.series(LEVEL, &matchers),
            (false, true) => format!("{count} * {enabled} / ({running} > 0)"),
            (false, false) => count,
        };
        // A host may serve one event under two of the names.
        self.sum(&format!("max without (event) ({each})"))
    }

    fn sum(&self, each: &str) -> String {
        match self.by.as_slice() {
            [] => format!("sum({each})"),
            labels => format!("sum by ({}) ({each})", labels.join(", ")),
        }
    }

    fn rate(&self, family: Family, matchers: &[String]) -> String {
        let (amount, unit) = match self.range.as_millis().max(1) {
            ms if ms % 60_000 == 0 => (ms / 60_000, "m"),
            ms if ms % 1000 == 0 => (ms / 1000, "s"),
            ms => (ms, "ms"),
        };
        format!("rate({}[{amount}{unit}])", self.series(family, matchers))
    }

    fn series(&self, family: Family, matchers: &[String]) -> String {
        let chosen = self.labels.iter().map(|(label, value)| format!("{label}={}", quoted(value)));
        match matchers.iter().cloned().chain(chosen).collect::<Vec<_>>().join(",") {
            all if all.is_empty() => family.name.to_owned(),
            all => format!("{}{{{all}}}", family.name),
        }
    }
}

fn label_name(name: &str) -> Result<String, Error> {
    let name = name.trim();
    let is_valid = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if is_valid { Ok(name.to_owned()) } else { Err(Error::LabelName(name.to_owned())) }
}

/// A string literal. Every escape of JSON's is one of the query language's.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A regular expression for just this text.
fn literally(text: &str) -> String {
    let escaped = |it| r"\.+*?()|[]{}^$".contains(it).then_some('\\').into_iter().chain([it]);
    text.chars().flat_map(escaped).collect()
}
