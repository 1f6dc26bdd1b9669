//! What to count, and a plan for it on the CPUs that are online now.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_core::{Catalog, CounterProbe, Error, Flag, Kernel, Machine, Plan, Planner, Scope};
use pmuscope_host::{Cgroups, Failure, Host, explain};

use crate::notice::Notices;

/// A stand-in for the cgroups. A plan is made for it, and opened on each of the real ones.
const ANY_CGROUP: &[&str] = &["*"];

/// What to count on every CPU. If it names nothing, that is the default events of `stat`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Lists of events in perf's syntax.
    pub events: Vec<String>,
    /// Lists of metrics and metric groups.
    pub metrics: Vec<String>,
    /// The deepest level of the top-down tree. `None` for no tree.
    pub topdown_level: Option<u8>,
    /// The cgroups, for each of which all of it is counted. `None` for the system.
    pub cgroups: Option<Cgroups>,
}

impl Request {
    fn add_to(&self, planner: &mut Planner<'_>, host: &Host) -> Result<(), Failure> {
        planner.name_group_modifiers();
        for list in &self.events {
            planner.add_events(list).map_err(|error| explain(error, list, host))?;
        }
        if let Some(level) = self.topdown_level {
            planner.assume_idle_siblings()?;
            planner.add_topdown(|node| node.level() <= level)?;
        }
        for list in &self.metrics {
            planner.add_metrics(list).map_err(|error| explain(error, list, host))?;
        }
        if self.metrics.is_empty() && self.topdown_level.is_none() {
            if self.events.is_empty() {
                planner.add_default_events()?;
            }
            planner.add_derived_metrics()?;
        }
        Ok(())
    }
}

/// A plan for these metrics and nothing else, so that no other spelling stands in for an event.
pub(crate) fn plan_alone<'a>(
    catalog: Catalog<'a>,
    kernel: &'a dyn Kernel,
    list: &str,
    is_for_cgroups: bool,
) -> Result<Plan<'a>, Error> {
    let mut planner = planner(catalog, kernel, is_for_cgroups.then_some(""))?;
    planner.add_metrics(list)?;
    planner.finish()
}

fn planner<'a>(
    catalog: Catalog<'a>,
    kernel: &'a dyn Kernel,
    cgroup_root: Option<&str>,
) -> Result<Planner<'a>, Error> {
    let mut planner = Planner::new(catalog, kernel, Scope::AllCpus)?;
    planner.set_thresholds(false);
    if let Some(root) = cgroup_root {
        planner.set_cgroups(root, ANY_CGROUP)?;
    }
    Ok(planner)
}

/// A plan that owns its machine, with the names under which its rows are served.
pub(crate) struct Planned<'h> {
    pub(crate) plan: Plan<'static>,
    catalog: Catalog<'h>,
    /// Pairs of a row's name and another that some formula has for it.
    spellings: BTreeSet<(String, String)>,
}

impl<'h> Planned<'h> {
    pub(crate) fn new(
        host: &'h Host,
        request: &Request,
        notices: &mut Notices,
    ) -> Result<Self, Failure> {
        let (kernel, catalog, mut probe) = (host.kernel(), host.catalog(), CounterProbe::new());
        let machine = Machine::discover(kernel)?;
        let cgroup_root = request.cgroups.as_ref().map(Cgroups::root);
        let plan = probe.fit(kernel, || {
            let mut planner = planner(catalog.for_machine(&machine), kernel, cgroup_root)?;
            request.add_to(&mut planner, host).map(|()| planner)
        });
        let plan = plan?.into_owned();
        check_names(&plan)?;
        if let Some(findings) = probe.findings(&machine) {
            notices.warn(findings);
        }
        let mut planned = Self { plan, catalog, spellings: BTreeSet::new() };
        planned.spellings = planned.find_spellings(kernel, cgroup_root.is_some());
        Ok(planned)
    }

    pub(crate) fn catalog(&self) -> Catalog<'_> {
        self.catalog.for_machine(self.plan.machine())
    }

    /// The names under which a row is served: its own, and those that queries will look for.
    pub(crate) fn names_of<'n>(&'n self, row: &'n str) -> impl Iterator<Item = &'n str> {
        let others = self.spellings.iter().filter(move |(own, _)| own == row);
        [row].into_iter().chain(others.map(|(_, other)| other.as_str()))
    }

    /// Finds the other names that the formulas have for the served events.
    ///
    /// An event that is spelled in two ways is counted once, under the first. But a query knows
    /// only its own metric's spelling.
    fn find_spellings(
        &self,
        kernel: &dyn Kernel,
        is_for_cgroups: bool,
    ) -> BTreeSet<(String, String)> {
        let (served, mut spellings) = (self.plan.counters(), BTreeSet::new());
        for (metric, _) in self.plan.metrics() {
            let Ok(alone) = plan_alone(self.catalog(), kernel, metric, is_for_cgroups) else {
                continue;
            };
            for wanted in alone.counters() {
                let mut same = (served.clone())
                    .filter(|it| (it.pmu(), it.attr()) == (wanted.pmu(), wanted.attr()));
                if !same.clone().any(|it| it.name().eq_ignore_ascii_case(wanted.name())) {
                    spellings
                        .extend(same.next().map(|it| (it.name().into(), wanted.name().into())));
                }
            }
        }
        spellings
    }
}

/// Fails if two events would be served as one series.
fn check_names(plan: &Plan<'_>) -> Result<(), Failure> {
    let mut seen = BTreeMap::new();
    // The tracepoints of a formula's wildcard are added up under that name.
    for counter in plan.counters().filter(|it| !it.name().contains(['*', '?', '['])) {
        let attr = counter.attr().with(Flag::Pinned, false).with(Flag::Exclusive, false);
        let counted = (attr.with_precise_ip(0), counter.cpus());
        if *seen.entry((counter.name(), counter.pmu())).or_insert(counted) != counted {
            return Err(Failure::usage(format_args!(
                "different events are named '{}'; give each a `name=` of its own",
                counter.name()
            )));
        }
    }
    Ok(())
}
