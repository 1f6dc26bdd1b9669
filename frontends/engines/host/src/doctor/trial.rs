//! Counting for a moment, by the same steps as every command, so that the causes are the same too.

use std::num::NonZeroUsize;

use pmuscope_core::{
    Catalog, CounterProbe, Counters, Error, Missing, Plan, Planner, Results, Row, Run, Scope,
    Snapshot, Target,
};

use super::{System, Workload};

pub(super) const A_MOMENT: Workload = Workload::Laps(NonZeroUsize::new(10_000).unwrap());
/// Long enough for the loop to outweigh the system calls around it.
pub(super) const A_WHILE: Workload = Workload::Laps(NonZeroUsize::new(500_000).unwrap());

#[derive(Clone, Copy)]
pub(super) struct Trial<'t> {
    pub(super) system: &'t dyn System,
    pub(super) catalog: Catalog<'t>,
}

impl<'t> Trial<'t> {
    pub(super) fn plan(
        self,
        scope: Scope<'_>,
        fill: impl Fn(&mut Planner<'t>) -> Result<(), Error>,
    ) -> Result<Plan<'t>, Missing> {
        let kernel = self.system.kernel();
        let plan = CounterProbe::new().fit(kernel, || {
            let mut planner = Planner::new(self.catalog, kernel, scope)?;
            fill(&mut planner).map(|()| planner)
        });
        plan.map_err(cause)
    }

    /// The count of the first of `events` while the calling thread does `workload`.
    pub(super) fn count(self, events: &str, workload: Workload) -> Result<f64, Missing> {
        let plan = self.plan(Scope::Tasks, |planner| planner.add_events(events))?;
        let results = self.measure(&plan, workload)?;
        results.counts().next().map_or(Err(Missing::Unsupported), Row::value)
    }

    /// Counts `workload`, with as little else between the start and the read as can be.
    pub(super) fn measure<'p>(
        self,
        plan: &'p Plan<'p>,
        workload: Workload,
    ) -> Result<Results<'p>, Missing> {
        let target = if plan.counts_tasks() { Target::CallingThread } else { Target::Cpus };
        let mut counters = Counters::open(self.system.kernel(), plan, target).map_err(cause)?;
        let mut snapshot = Snapshot::new();
        counters.start().map_err(cause)?;
        self.system.run(workload).map_err(Missing::Refused)?;
        counters.read(&mut snapshot).map_err(cause)?;
        Results::of(plan, &snapshot).map_err(cause)
    }

    /// Counts `workload` once for each of the plan's parts, so that no group has to wait for a turn.
    pub(super) fn measure_in_parts<'p>(
        self,
        plan: &'p Plan<'p>,
        workload: Workload,
    ) -> Result<Results<'p>, Missing> {
        let (target, mut total) = (Target::CallingThread, Snapshot::new());
        for part in 0..plan.parts() {
            let counters = Counters::open_part(self.system.kernel(), plan, target, part);
            let run = counters.and_then(|it| Run::new(it, plan, target, self.system.clock()));
            let mut run = run.map_err(cause)?;
            run.start(plan).map_err(cause)?;
            self.system.run(workload).map_err(Missing::Refused)?;
            run.read(plan).map_err(cause)?;
            match part {
                0 => total.copy_from(run.latest()).map_err(cause)?,
                _ => total.add_part(run.latest()),
            }
        }
        Results::of(plan, &total).map_err(cause)
    }

    /// Fails with the first reason for which the kernel refuses one of the plan's counters.
    pub(super) fn open(self, plan: &Plan<'_>) -> Result<(), Missing> {
        let target = if plan.counts_tasks() { Target::CallingThread } else { Target::Cpus };
        let counters = Counters::open(self.system.kernel(), plan, target).map_err(cause)?;
        let unavailable = plan.unavailable().map(|(_, reason)| reason);
        let refused = plan.counters().filter_map(|counter| counters.refusal(counter));
        match refused.chain(unavailable).next() {
            Some(cause) => Err(cause),
            None => Ok(()),
        }
    }
}

pub(super) fn cause(error: Error) -> Missing {
    error.missing_reason().unwrap_or(Missing::Unsupported)
}
