//! A plan for the CPUs that were online when it was made.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_core::{Catalog, CounterProbe, Flag, Kernel, Machine, Plan};
use pmuscope_host::Host;

use crate::error::Notices;
use crate::request::plan_alone;
use crate::{Error, Request};

/// A plan that owns its machine, with the names under which its rows are served.
pub(crate) struct Planned<'h> {
    plan: Plan<'static>,
    catalog: Catalog<'h>,
    /// Pairs of a row's name and another that some formula has for it.
    spellings: BTreeSet<(String, String)>,
}

impl<'h> Planned<'h> {
    pub(crate) fn new(
        host: &'h Host,
        request: &Request,
        notices: &mut Notices,
    ) -> Result<Self, Error> {
        let (kernel, catalog, mut probe) = (host.kernel(), host.catalog(), CounterProbe::new());
        let machine = Machine::discover(kernel)?;
        let plan = request.plan(catalog.for_machine(&machine), kernel, &mut probe)?.into_owned();
        check_names(&plan)?;
        if let Some(findings) = probe.findings(&machine) {
            notices.warn(findings);
        }
        let mut planned = Self { plan, catalog, spellings: BTreeSet::new() };
        planned.spellings = planned.find_spellings(kernel, request.cgroups.is_some());
        Ok(planned)
    }

    pub(crate) fn plan(&self) -> &Plan<'_> {
        &self.plan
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
        let (served, mut spellings) = (self.plan().counters(), BTreeSet::new());
        for (metric, _) in self.plan().metrics() {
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
fn check_names(plan: &Plan<'_>) -> Result<(), Error> {
    let mut seen = BTreeMap::new();
    // The tracepoints of a formula's wildcard are added up under that name.
    for counter in plan.counters().filter(|it| !it.name().contains(['*', '?', '['])) {
        let attr = counter.attr().with(Flag::Pinned, false).with(Flag::Exclusive, false);
        let counted = (attr.with_precise_ip(0), counter.cpus());
        if *seen.entry((counter.name(), counter.pmu())).or_insert(counted) != counted {
            return Err(Error::SameName(counter.name().to_owned()));
        }
    }
    Ok(())
}
