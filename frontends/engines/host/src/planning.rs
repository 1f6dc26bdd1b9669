//! Planning the counters of `stat`, and the steps of that which `topdown` and `record` share.

use pmuscope_core::{Aggregation, CounterProbe, Plan, Planner, Results, Scope};

use crate::cgroups::cgroup_root;
use crate::diagnostics::explain;
use crate::failure::Failure;
use crate::host::{Host, Origin};

/// The events and metrics to count. With neither, the default events are counted.
#[derive(Clone, Copy)]
pub struct StatRequest<'r> {
    /// Whether tasks or whole CPUs are counted.
    pub scope: Scope<'r>,
    /// Lists of events, in perf's syntax.
    pub event_lists: &'r [String],
    /// Lists of the names of metrics and metric groups.
    pub metric_lists: &'r [String],
    /// Whether to count what the metrics' thresholds need too.
    pub wants_thresholds: bool,
    /// How many of perf's sets of cache events to add: the number of its `-d` flags.
    pub cache_detail: u8,
    /// The cgroups to count in.
    pub cgroups: &'r [&'r str],
    /// How many of the event lists are in the cgroup. `None` if all are.
    pub lists_in_cgroup: Option<usize>,
}

impl<'r> StatRequest<'r> {
    /// The plan, and a note if trying its groups on the machine, which `probes` allows, changed it.
    pub fn plan(self, host: &'r Host, probes: bool) -> Result<(Plan<'r>, Option<String>), Failure> {
        plan_that_fits(host, self.scope, probes, |planner| {
            planner.set_thresholds(self.wants_thresholds);
            add_event_lists(planner, host, self.event_lists, self.cgroups, self.lists_in_cgroup)?;
            if self.event_lists.is_empty() && self.metric_lists.is_empty() {
                planner.add_default_events()?;
            }
            planner.add_cache_events(self.cache_detail)?;
            add_metric_lists(planner, host, self.metric_lists)?;
            // A metric must not mix a cgroup's counts with the system's.
            if self.metric_lists.is_empty() && self.lists_in_cgroup.is_none() {
                planner.add_derived_metrics()?;
            }
            Ok(())
        })
    }
}

impl Host {
    /// The names of the rows that lists of events give, and those that lists of metrics give.
    pub fn row_names(
        &self,
        events: &[String],
        metrics: &[String],
    ) -> Result<[Vec<String>; 2], Failure> {
        let of_events =
            plan_once(self, Scope::AllCpus, |it| add_event_lists(it, self, events, &[], None))?;
        let of_metrics = plan_once(self, Scope::AllCpus, |it| add_metric_lists(it, self, metrics))?;
        let results = Results::new(&of_events, Aggregation::All)?;
        Ok([
            results.counts().map(|row| row.name().into()).collect(),
            of_metrics.metrics().map(|(name, _)| name.into()).collect(),
        ])
    }
}

/// The plan for what `fill` adds, and a note for the user if it took more than one.
///
/// With `probes`, the groups are tried on the running machine and made smaller until they run.
/// Without, or for another machine, nothing is opened.
pub(crate) fn plan_that_fits<'a>(
    host: &'a Host,
    scope: Scope<'_>,
    probes: bool,
    fill: impl Fn(&mut Planner<'a>) -> Result<(), Failure>,
) -> Result<(Plan<'a>, Option<String>), Failure> {
    if !probes || host.origin != Origin::Live {
        return Ok((plan_once(host, scope, fill)?, None));
    }
    let mut probe = CounterProbe::new();
    let plan = probe.fit(host.kernel(), || filled_planner(host, scope, &fill))?;
    Ok((plan, probe.findings(host.machine()).map(|note| note.to_string())))
}

/// The plan for what `fill` adds. Opens nothing.
pub(crate) fn plan_once<'a>(
    host: &'a Host,
    scope: Scope<'_>,
    fill: impl Fn(&mut Planner<'a>) -> Result<(), Failure>,
) -> Result<Plan<'a>, Failure> {
    Ok(filled_planner(host, scope, fill)?.finish()?)
}

fn filled_planner<'a>(
    host: &'a Host,
    scope: Scope<'_>,
    fill: impl Fn(&mut Planner<'a>) -> Result<(), Failure>,
) -> Result<Planner<'a>, Failure> {
    let cpu_list = if let Scope::Cpus(list) = scope { list } else { "" };
    let mut planner = host.planner(scope).map_err(|error| explain(error, cpu_list, host))?;
    fill(&mut planner)?;
    Ok(planner)
}

/// Adds the lists of `-e`. What is added after them is in the cgroup too.
///
/// If `lists_in_cgroup` is `Some`, only that many of the lists are in the cgroup.
pub(crate) fn add_event_lists<'a>(
    planner: &mut Planner<'a>,
    host: &Host,
    lists: &[String],
    cgroups: &'a [&'a str],
    lists_in_cgroup: Option<usize>,
) -> Result<(), Failure> {
    limit_to_cgroups(planner, host, cgroups)?;
    for (index, list) in lists.iter().enumerate() {
        if lists_in_cgroup == Some(index) {
            limit_to_cgroups(planner, host, &[""])?;
        }
        planner.add_events(list).map_err(|error| explain(error, list, host))?;
    }
    if lists_in_cgroup.is_some() {
        limit_to_cgroups(planner, host, cgroups)?;
    }
    Ok(())
}

/// Adds the lists of `-M`.
pub(crate) fn add_metric_lists(
    planner: &mut Planner<'_>,
    host: &Host,
    lists: impl IntoIterator<Item: AsRef<str>>,
) -> Result<(), Failure> {
    for list in lists {
        planner.add_metrics(list.as_ref()).map_err(|error| explain(error, list.as_ref(), host))?;
    }
    Ok(())
}

pub(crate) fn limit_to_cgroups<'a>(
    planner: &mut Planner<'a>,
    host: &Host,
    cgroups: &'a [&'a str],
) -> Result<(), Failure> {
    if !cgroups.is_empty() {
        planner.set_cgroups(&cgroup_root(host)?, cgroups)?;
    }
    Ok(())
}
