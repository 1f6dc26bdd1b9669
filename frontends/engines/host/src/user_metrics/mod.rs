//! The user's metrics: those in files, and those typed in place.

mod finding;
mod metric;
mod metric_lists;
mod validator;

use std::path::PathBuf;

pub use finding::Finding;
use metric_lists::MetricLists;
pub use validator::Validator;

use crate::failure::{Failure, WRONG_USAGE};
use crate::host::{Host, HostOptions};

/// Whose events a formula names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum EventSource {
    /// The machine.
    Machine,
    /// A file of counts. An event that it lacks is no mistake: the metric is missing, and names it.
    File,
}

impl Host {
    /// The host that `options` choose. Warns of the faulty metrics in the user's files, and takes
    /// the rest.
    pub fn new(options: HostOptions<'_>) -> Result<Self, Failure> {
        Ok(Self::for_metrics(options, &[])?.0)
    }

    /// Like [`Host::new`], with the formulas typed in `lists`. Also returns the lists with only
    /// names in them.
    pub fn for_metrics(
        options: HostOptions<'_>,
        lists: &[String],
    ) -> Result<(Self, Vec<String>), Failure> {
        let lists = MetricLists::parse(lists)?;
        let host = Self::without_user_metrics(options)?;
        Ok((load(host, options.metrics_files, &lists, EventSource::Machine)?, lists.lists))
    }

    /// Adds the user's metrics for imported counts, whose events need not be the machine's.
    pub(crate) fn for_counts(
        self,
        options: HostOptions<'_>,
        lists: &[String],
    ) -> Result<(Self, Vec<String>), Failure> {
        let lists = MetricLists::parse(lists)?;
        Ok((load(self, options.metrics_files, &lists, EventSource::File)?, lists.lists))
    }

    /// Like [`Host::new`], but fails if `formula` names one of the user's metrics that is left out.
    pub fn for_formula(options: HostOptions<'_>, formula: &str) -> Result<Self, Failure> {
        let host = Self::without_user_metrics(options)?;
        load(host, options.metrics_files, &MetricLists::by_formula(formula), EventSource::Machine)
    }
}

/// Gives the host the sound metrics, and reports the others.
///
/// Fails if one that was asked for is among those, rather than let a vendor's namesake stand in.
fn load(
    host: Host,
    files: &[PathBuf],
    lists: &MetricLists,
    events: EventSource,
) -> Result<Host, Failure> {
    if files.is_empty() && lists.typed.is_empty() {
        return Ok(host);
    }
    let mut validator = Validator::new(host, files, &lists.typed)?;
    validator.check_symbols(|metric| metric.place.is_typed() && events == EventSource::Machine)?;
    let lost = validator.leave_out_faulty();

    let (typed, in_files) = validator.findings().partition::<Vec<_>, _>(|it| it.place.is_typed());
    for finding in in_files {
        (validator.host.warn)(&finding.to_message().hint("this definition is left out"));
    }
    if let Some(finding) = typed.first() {
        return Err(finding.to_message().failure(WRONG_USAGE));
    }
    for name in &lists.names {
        if lost.contains(&name.to_ascii_lowercase()) {
            return Err(Failure::cannot(format_args!("{name} was left out, as said above")));
        }
        if let Some(finding) = validator.absence_of(name) {
            return Err(Failure::cannot(finding.to_message()));
        }
    }
    Ok(validator.host)
}
