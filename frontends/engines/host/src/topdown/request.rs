//! Planning the counters for top-down nodes: at once, or by drilling down to the bottleneck.

use std::time::Duration;

use pmuscope_core::{Breakdown, Plan, Processes, Results, Scope, Snapshot, Topdown};

use super::selection::Selection;
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::{Measurement, Multiplexing, TrialRun};
use crate::planning::{limit_to_cgroups, plan_that_fits};

/// How long each level is watched. It is many time slices of the few groups that are open.
const TRIAL_TIME: Duration = Duration::from_millis(500);

/// What a top-down plan needs beside its nodes.
#[derive(Clone, Copy)]
pub struct TopdownRequest<'r> {
    /// The machine to plan for.
    pub host: &'r Host,
    /// Whether tasks or whole CPUs are counted.
    pub scope: Scope<'r>,
    /// Lists of the names of further metrics.
    pub metric_lists: &'r [String],
    /// The cgroups to count in.
    pub cgroups: &'r [&'r str],
    /// Whether formulas take SMT to be on. `None` leaves that to the machine.
    pub smt: Option<bool>,
}

impl<'r> TopdownRequest<'r> {
    /// The plan, and a note if trying its groups on the machine, which `probes` allows, changed it.
    pub fn plan(
        &self,
        selection: &Selection<'_>,
        probes: bool,
    ) -> Result<(Plan<'r>, Option<String>), Failure> {
        plan_that_fits(self.host, self.scope, probes, |planner| {
            limit_to_cgroups(planner, self.host, self.cgroups)?;
            if let Some(smt) = self.smt {
                planner.override_smt(smt)?;
            }
            planner.set_thresholds(false);
            selection.add_to(planner, self.host, self.metric_lists)
        })
    }
}

/// The outcome of [`drill_down`].
pub struct DrillDown<'p, 'w, P: Processes> {
    /// The plan for the path to the bottleneck.
    pub plan: Plan<'p>,
    /// A note if trying the plan's groups changed it.
    pub replanned: Option<String>,
    /// The trial run to count on from. `None` if the command must be run again.
    pub trial: Option<TrialRun<'w, P>>,
    /// A note on which part of which run the figures will be of, unless that is all of the first.
    pub coverage: Option<String>,
}

/// Counts one level after another, each time adding the parts of the bottleneck. It goes on watching a
/// long run, and adds those of another node if that becomes the bottleneck.
pub fn drill_down<'p, 'w, P: Processes>(
    request: &TopdownRequest<'p>,
    mut selection: Selection<'_>,
    measurement: &'w Measurement<'_, P>,
) -> Result<DrillDown<'p, 'w, P>, Failure> {
    let (mut running, mut runs, mut skipped) = (None, 0, Duration::ZERO);
    loop {
        let (plan, note) = request.plan(&selection, true)?;
        let session = measurement.session(&plan, Multiplexing::WithError);
        let is_fresh = running.is_none();
        let run = match running.take() {
            Some(workload) => session.resume(workload)?,
            None => session.prepare()?,
        };
        if is_fresh {
            (runs, skipped) = (runs + 1, Duration::ZERO);
        }
        session.check_countable(&run)?;
        let next_nodes =
            |counts: &Snapshot<'_>| next_nodes(request, &plan, counts, selection.deepest());
        let (mut trial, counts) = session.try_for(run, TRIAL_TIME)?;
        let mut deeper = next_nodes(&counts)?;
        let can_go_on = match &trial {
            TrialRun::Running(_) => {
                skipped += TRIAL_TIME;
                true
            }
            TrialRun::Ended(ending, _) => {
                !(ending.was_interrupted || ending.has_failed || measurement.command.is_empty())
            }
        };
        // The end of a run that was switched may be too short to stand for it.
        let is_worth_keeping = is_fresh || !can_go_on || matches!(trial, TrialRun::Running(_));
        trial = match trial {
            TrialRun::Running(workload) if deeper.is_empty() && session.can_watch() => {
                let has_moved =
                    &mut |counts: &Snapshot<'_>| next_nodes(counts).is_ok_and(|it| !it.is_empty());
                let (rest, counts) =
                    session.watch(session.resume(*workload)?, TRIAL_TIME, has_moved)?;
                if matches!(rest, TrialRun::Running(_)) {
                    deeper = next_nodes(&counts)?;
                    skipped += counts.elapsed().unwrap_or_default();
                }
                rest
            }
            trial => trial,
        };
        if deeper.is_empty() || !can_go_on {
            let (trial, coverage) = if is_worth_keeping {
                (Some(trial), coverage(runs, skipped))
            } else {
                (None, coverage(runs + 1, Duration::ZERO))
            };
            return Ok(DrillDown { plan, replanned: note, trial, coverage });
        }
        selection.opened.get_or_insert_default().extend(deeper);
        if let TrialRun::Running(workload) = trial {
            running = Some(*workload);
        }
    }
}

/// The bottlenecks whose parts are not measured yet.
fn next_nodes(
    request: &TopdownRequest<'_>,
    plan: &Plan<'_>,
    snapshot: &Snapshot<'_>,
    deepest: u8,
) -> Result<Vec<String>, Failure> {
    let topdown = Topdown::new(plan, request.host.catalog())?;
    let results = Results::of(plan, snapshot)?;
    let bottlenecks = topdown.breakdowns(&results).filter_map(Breakdown::bottleneck);
    let closed = bottlenecks.filter(|node| {
        node.level() < deepest && node.has_parts() && node.children().next().is_none()
    });
    Ok(closed.map(|node| node.name().to_owned()).collect())
}

/// A note on which part of which run the figures are of. `None` for all of the first.
fn coverage(runs: u32, skipped: Duration) -> Option<String> {
    let run = (runs > 1)
        .then(|| format!("the command was run {runs} times, and the figures are of the last"));
    let start = (!skipped.is_zero()).then(|| {
        format!(
            "the first {:.1} s went into finding the way, and are not in the figures",
            skipped.as_secs_f64()
        )
    });
    run.into_iter().chain(start).reduce(|run, start| format!("{run}; {start}"))
}
