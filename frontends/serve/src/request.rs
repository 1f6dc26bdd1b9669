//! What to count, and from that to plans.

use pmuscope_core::{Catalog, CounterProbe, Kernel, Plan, Planner, Scope};
use pmuscope_host::Cgroups;

use crate::Error;

/// A stand-in for the cgroups. A plan is made for it, and opened on each of the real ones.
const ANY_CGROUP: &[&str] = &["*"];

/// What to count on every CPU. At first that is the default events of `stat`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    events: Vec<String>,
    metrics: Vec<String>,
    topdown_level: Option<u8>,
    pub(crate) cgroups: Option<Cgroups>,
}

impl Request {
    /// Adds a list of events in perf's syntax.
    #[must_use]
    pub fn with_events(mut self, list: impl Into<String>) -> Self {
        self.events.push(list.into());
        self
    }

    /// Adds a list of metrics and metric groups.
    #[must_use]
    pub fn with_metrics(mut self, list: impl Into<String>) -> Self {
        self.metrics.push(list.into());
        self
    }

    /// Adds the top-down tree down to `level`.
    #[must_use]
    pub fn with_topdown(self, level: u8) -> Self {
        Self { topdown_level: Some(level), ..self }
    }

    /// Has all of it counted for each of these cgroups, and not for the system.
    #[must_use]
    pub fn with_cgroups(self, cgroups: Cgroups) -> Self {
        Self { cgroups: Some(cgroups), ..self }
    }

    /// A plan whose groups have been seen to run.
    pub(crate) fn plan<'a>(
        &self,
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
        probe: &mut CounterProbe,
    ) -> Result<Plan<'a>, Error> {
        probe.fit(kernel, || {
            let mut planner = planner(catalog, kernel, self.cgroups.as_ref().map(Cgroups::root))?;
            self.fill(&mut planner).map(|()| planner)
        })
    }

    fn fill(&self, planner: &mut Planner<'_>) -> Result<(), Error> {
        planner.name_group_modifiers();
        for list in &self.events {
            planner.add_events(list).map_err(|error| Error::List(list.clone(), error))?;
        }
        if let Some(level) = self.topdown_level {
            planner.assume_idle_siblings()?;
            planner.add_topdown(|node| node.level() <= level)?;
        }
        for list in &self.metrics {
            planner.add_metrics(list).map_err(|error| Error::List(list.clone(), error))?;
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
    planner.add_metrics(list).map_err(|error| Error::List(list.to_owned(), error))?;
    Ok(planner.finish()?)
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
