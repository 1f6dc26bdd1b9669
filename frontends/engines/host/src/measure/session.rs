//! What all runs of one plan share, and how each is opened and counted.

use std::ops::ControlFlow;
use std::time::Duration;

use pmuscope_core::{
    Aggregation, Counters, ErrorKind, Kernel, Plan, Processes, Results, Run, Snapshot, Stop,
    Timing, Workload,
};

use super::launch::{Ending, Launcher};
use super::subject::Subject;
use crate::caveat::check_countable;
use crate::failure::Failure;

/// A function that takes the snapshots at an interval's start (`None` for the first) and end.
pub(super) type OnInterval<'f> =
    &'f mut dyn FnMut(Option<&Snapshot<'_>>, &Snapshot<'_>) -> Result<(), Failure>;

/// A plan with its subject. The subject may outlive the plan, to be counted by another.
pub struct Session<'p, 'w, P> {
    pub(super) plan: &'p Plan<'p>,
    pub(super) subject: &'w Subject,
    pub(super) timing: Timing,
    pub(super) launcher: &'w Launcher,
    pub(super) kernel: &'w dyn Kernel,
    pub(super) processes: &'w P,
    pub(super) multiplexing: Multiplexing,
}

/// How groups share the counters, if there are too many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Multiplexing {
    /// They are multiplexed, and the counts are scaled.
    Scaled,
    /// Scaled, and read in short slices to tell the error of that.
    WithError,
    /// They are not multiplexed: the command is run once for each set of groups that fit.
    RunByRun,
}

/// Open counters, and the workload whose command is held until they start.
pub(crate) struct Prepared<'w, P: Processes> {
    workload: Workload<'w, P>,
    run: Run<'w, &'w dyn Kernel>,
}

/// What has become of a workload that was counted for a while.
pub enum TrialRun<'w, P: Processes> {
    /// It is still running.
    Running(Box<Workload<'w, P>>),
    /// It has ended, with these counts.
    Ended(Ending, Box<Snapshot<'static>>),
}

impl<P: Processes> Prepared<'_, P> {
    /// A snapshot that has no counts yet, but says which counters the kernel refused.
    pub(crate) fn refusals(&self) -> &Snapshot<'_> {
        self.run.latest()
    }
}

impl<'w, P: Processes> Session<'_, 'w, P> {
    /// Opens the counters for a new run, or for the first part of one.
    pub(crate) fn prepare(&self) -> Result<Prepared<'w, P>, Failure> {
        self.prepare_part(0)
    }

    /// Opens the counters on what another plan has counted so far. A command that has ended since
    /// is run again.
    pub(crate) fn resume(&self, workload: Workload<'w, P>) -> Result<Prepared<'w, P>, Failure> {
        match (self.open(workload, 0), self.subject) {
            (Err(error), Subject::Command(_)) if matches!(error.kind(), ErrorKind::TaskGone(_)) => {
                self.prepare()
            }
            (prepared, _) => Ok(prepared?),
        }
    }

    /// Fails if the kernel has refused every counter of a prepared run.
    pub(crate) fn check_countable(&self, run: &Prepared<'w, P>) -> Result<(), Failure> {
        let mut results = Results::new(self.plan, Aggregation::All)?;
        results.evaluate(run.refusals())?;
        check_countable(&results)
    }

    /// Counts a whole run, with no intervals.
    pub(super) fn run_once(&self) -> Result<(Ending, Snapshot<'static>), Failure> {
        self.complete(self.prepare()?, &mut |_, _| Ok(()))
    }

    /// Counts for at most `span`, and leaves the workload running. Also returns the counts.
    pub(crate) fn try_for(
        &self,
        Prepared { mut workload, mut run }: Prepared<'w, P>,
        span: Duration,
    ) -> Result<(TrialRun<'w, P>, Snapshot<'static>), Failure> {
        let mut timing = Timing::default();
        timing.timeout = Some(span);
        let stop =
            run.count(self.plan, &mut workload, timing, &mut |_, _| ControlFlow::Continue(()));
        let trial = match stop.map_err(|error| self.launcher.failure(error))? {
            Stop::TimeIsUp => TrialRun::Running(Box::new(workload)),
            stop => {
                TrialRun::Ended(self.launcher.finish(workload, stop)?, Box::new(total_of(&run)?))
            }
        };
        Ok((trial, total_of(&run)?))
    }

    /// Counts a run that is prepared, and then its other parts.
    pub(super) fn complete(
        &self,
        first: Prepared<'w, P>,
        on_interval: OnInterval<'_>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let (mut overall, mut total) = self.count(first, on_interval)?;
        let parts = if self.multiplexing == Multiplexing::RunByRun { self.plan.parts() } else { 1 };
        for part in 1..parts {
            if overall.was_interrupted {
                break;
            }
            let (ending, snapshot) = self.count(self.prepare_part(part)?, on_interval)?;
            // Part of a run cannot be set against whole ones.
            if !ending.was_interrupted {
                total.add_part(&snapshot);
            }
            overall = overall.followed_by(ending);
        }
        Ok((overall, total))
    }

    fn count(
        &self,
        Prepared { mut workload, mut run }: Prepared<'w, P>,
        on_interval: OnInterval<'_>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let mut written = Ok(());
        let stop = run.count(self.plan, &mut workload, self.timing, &mut |earlier, later| {
            written = on_interval(earlier, later);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        match written.and(stop.map_err(|error| self.launcher.failure(error))) {
            Ok(stop) => {
                let mut ending = self.launcher.finish(workload, stop)?;
                if !run.has_started() {
                    ending.remarks.push("the run ended before the delay of -D was over".into());
                }
                Ok((ending, total_of(&run)?))
            }
            Err(failure) => {
                workload.outlast()?;
                Err(failure)
            }
        }
    }

    fn prepare_part(&self, part: usize) -> Result<Prepared<'w, P>, Failure> {
        Ok(self.open(self.launcher.hold(self.processes, self.subject)?, part)?)
    }

    fn open(
        &self,
        workload: Workload<'w, P>,
        part: usize,
    ) -> Result<Prepared<'w, P>, pmuscope_core::Error> {
        let (plan, target) = (self.plan, workload.target(self.timing.delay));
        let counters = match self.multiplexing {
            Multiplexing::RunByRun => Counters::open_part(self.kernel, plan, target, part)?,
            _ => Counters::open(self.kernel, plan, target)?,
        };
        let mut run = Run::new(counters, plan, target, self.processes)?;
        if self.multiplexing == Multiplexing::WithError {
            run = run.with_multiplexing_error();
        }
        Ok(Prepared { workload, run })
    }
}

fn total_of(run: &Run<'_, impl Kernel>) -> Result<Snapshot<'static>, Failure> {
    let mut total = Snapshot::new();
    total.copy_from(run.latest())?;
    Ok(total)
}
