//! One row of one side.

use std::fmt;

use pmuscope_core::{Location, Row, Trust};
use pmuscope_format::label;

use crate::name::{Name, timer_word};

pub(crate) const NANOSECONDS: &str = "ns";
pub(crate) const NS_PER_SECOND: f64 = 1e9;

/// What a row measures, in the order of the table's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Count,
    Metric,
    Timer,
    Function,
    /// The total of a profile.
    Total,
}

/// What was measured.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// The name without the PMU and the modifier that pmuscope adds to it.
    pub(crate) asked_as: String,
    pub(crate) pmu: Option<String>,
    /// Whether the PMU matters and `name` does not hold it.
    pub(crate) needs_pmu: bool,
    pub(crate) cgroup: Option<String>,
    /// The function that a metric is of.
    pub(crate) function: Option<String>,
    /// The named region of a program that it was counted in.
    pub(crate) region: Option<String>,
    pub(crate) location: Location,
}

#[derive(Clone, Debug)]
pub(crate) struct Measurement {
    pub(crate) subject: Subject,
    /// The value. If it is `None`, `notes` says why.
    pub(crate) value: Option<f64>,
    pub(crate) unit: String,
    pub(crate) is_whole: bool,
    pub(crate) standard_error: Option<f64>,
    pub(crate) runs: Option<u32>,
    pub(crate) trust: Trust,
    pub(crate) notes: Vec<String>,
}

/// What is equal for rows that are compared with each other.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Key<'s>(Kind, Name, [Option<&'s str>; 2], Location);

impl Subject {
    /// One that has only a kind and a name.
    pub(crate) fn new(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            asked_as: name.to_owned(),
            pmu: None,
            needs_pmu: false,
            cgroup: None,
            function: None,
            region: None,
            location: Location::All,
        }
    }

    pub(crate) fn key(&self) -> Key<'_> {
        let places = [self.cgroup.as_deref(), self.region.as_deref()];
        Key(self.kind, Name::new(&self.label()), places, self.location)
    }

    /// The name for people.
    pub(crate) fn label(&self) -> String {
        match &self.pmu {
            _ if self.kind == Kind::Timer => timer_word(&self.name).to_owned(),
            Some(pmu) if self.needs_pmu => format!("{} [{pmu}]", self.name),
            _ => self.name.clone(),
        }
    }

    /// Whether a limit of this name is for it. A function also goes by its name without the parameters.
    ///
    /// `NAME in REGION` is for one region, and `NAME` for each.
    pub(crate) fn answers_to(&self, wanted: &str) -> bool {
        if self.kind == Kind::Function {
            let rest = self.name.strip_prefix(wanted);
            return rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('('));
        }
        let in_region = |region: &str| wanted.strip_suffix(region)?.strip_suffix(" in ");
        let name = Name::new(self.region.as_deref().and_then(in_region).unwrap_or(wanted));
        [&self.label(), &self.name, &self.asked_as]
            .iter()
            .any(|spelling| name.covers(&Name::new(spelling)))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label())?;
        match self.cgroup.as_ref().or(self.function.as_ref()).or(self.region.as_ref()) {
            Some(place) => write!(f, " in {place}"),
            None => Ok(()),
        }
    }
}

impl Measurement {
    pub(crate) fn new(kind: Kind, row: Row<'_>) -> Self {
        let subject = Subject {
            kind,
            name: if kind == Kind::Count { label(row).to_string() } else { row.name().to_owned() },
            asked_as: row.name().to_owned(),
            pmu: row.pmu().map(str::to_owned),
            needs_pmu: kind == Kind::Metric && row.needs_pmu(),
            cgroup: row.cgroup().map(str::to_owned),
            function: None,
            region: None,
            location: row.location(),
        };
        Self {
            subject,
            value: row.value().ok(),
            unit: row.unit().to_owned(),
            is_whole: row.is_whole(),
            standard_error: row.standard_error().filter(|error| error.is_finite()),
            runs: row.runs(),
            trust: row.trust(),
            notes: why_missing(row).into_iter().chain(row.notes().map(|n| n.to_string())).collect(),
        }
    }

    /// Makes a count with a timer's name that timer, whichever way the other side has it.
    pub(crate) fn recognise_timer(&mut self) {
        let timer = Name::new(&self.subject.name).timer();
        if let (Kind::Count, Some(timer)) = (self.subject.kind, timer) {
            self.subject.kind = Kind::Timer;
            timer.clone_into(&mut self.subject.name);
            if self.unit.is_empty() || self.convert_to(NANOSECONDS) {
                NANOSECONDS.clone_into(&mut self.unit);
            }
        }
    }

    /// Converts the value to `unit`, and says whether it could.
    pub(crate) fn convert_to(&mut self, unit: &str) -> bool {
        let Some(factor) = factor(&self.unit, unit) else { return false };
        self.value = self.value.map(|value| value * factor);
        self.standard_error = self.standard_error.map(|error| error * factor);
        unit.clone_into(&mut self.unit);
        true
    }
}

fn why_missing(row: Row<'_>) -> Option<String> {
    let reason = row.value().err()?;
    let input = row.missing_input().map(|input| format!("{input}: ")).unwrap_or_default();
    let remedy = reason.remedy().map(|remedy| format!("; {remedy}")).unwrap_or_default();
    Some(format!("{input}{reason}{remedy}"))
}

/// What to multiply a value in `from` by, to have it in `to`. Only units of time convert.
fn factor(from: &str, to: &str) -> Option<f64> {
    if from == to { Some(1.0) } else { Some(nanoseconds_in(from)? / nanoseconds_in(to)?) }
}

fn nanoseconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" | "nsec" => Some(1.0),
        "us" | "usec" => Some(1e3),
        "ms" | "msec" => Some(1e6),
        "s" | "sec" | "seconds" => Some(NS_PER_SECOND),
        _ => None,
    }
}
