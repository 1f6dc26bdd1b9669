//! What all runs of one plan share, and how each is opened and counted.

use std::ops::ControlFlow;
use std::time::Duration;

use pmuscope_core::internal::Descendants;
use pmuscope_core::{
    Counters, ErrorKind, Kernel, Missing, Plan, Processes, Results, Run, Snapshot, Stop, Timing,
    When, Workload,
};

use super::controller::RunController;
use super::launch::{Ending, Launcher};
use super::subject::Subject;
use super::threads::SplitsThreads;
use crate::caveat::check_countable;
use crate::control::{Control, why_nothing_ran};
use crate::failure::{CANNOT_BE_DONE, Failure};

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
    pub(super) control: Option<&'w Control>,
    pub(super) threads: Option<&'w dyn SplitsThreads>,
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
    /// How long it is until they start.
    delay: Duration,
    /// Notes on whom they are open on.
    remarks: Vec<String>,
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
            (Err(error), _) => Err(self.failure_to_open(error)),
            (Ok(prepared), _) if self.control.is_some() => Ok(prepared),
            // The first trial has waited.
            (Ok(prepared), _) => Ok(Prepared { delay: Duration::ZERO, ..prepared }),
        }
    }

    /// Fails if the kernel has refused every counter of a prepared run.
    pub(crate) fn check_countable(&self, run: &Prepared<'w, P>) -> Result<(), Failure> {
        check_countable(&Results::of(self.plan, run.refusals())?)
    }

    /// Counts a whole run, with no intervals.
    pub(super) fn run_once(&self) -> Result<(Ending, Snapshot<'static>), Failure> {
        self.interrupted_by_loss(
            self.prepare().and_then(|run| self.complete(run, &mut |_, _| Ok(()))),
        )
    }

    /// Takes a run that failed with its link for one that was interrupted, so that those before it are kept.
    fn interrupted_by_loss(
        &self,
        run: Result<(Ending, Snapshot<'static>), Failure>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        if run.is_ok() || self.kernel.link().is_none_or(|link| link.complete(When::Now).is_ok()) {
            return run;
        }
        Ok((
            Ending { status: CANNOT_BE_DONE, was_interrupted: true, ..Ending::default() },
            Snapshot::new(),
        ))
    }

    /// Counts for at most `span`, and leaves the workload running. Also returns the counts.
    pub(crate) fn try_for(
        &self,
        prepared: Prepared<'w, P>,
        span: Duration,
    ) -> Result<(TrialRun<'w, P>, Snapshot<'static>), Failure> {
        let mut timing = Timing::default();
        timing.timeout = Some(span);
        if self.control.is_none() {
            timing.delay = prepared.delay;
        }
        self.trial(prepared, timing, &mut |_| false)
    }

    /// Whether a run may be [watched](Self::watch): nothing is printed or asked of it before its end.
    pub(crate) fn can_watch(&self) -> bool {
        self.timing.interval.is_none() && self.control.is_none()
    }

    /// Counts to the end of the run, unless `has_seen_enough` says so of the counts after some `period`.
    /// It then leaves the workload running. Also returns the counts.
    pub(crate) fn watch(
        &self,
        prepared: Prepared<'w, P>,
        period: Duration,
        has_seen_enough: &mut dyn FnMut(&Snapshot<'_>) -> bool,
    ) -> Result<(TrialRun<'w, P>, Snapshot<'static>), Failure> {
        let mut timing = self.timing;
        (timing.delay, timing.interval) = (prepared.delay, Some(period));
        self.trial(prepared, timing, has_seen_enough)
    }

    /// The timeout of a trial with intervals is the user's, and ends the run.
    fn trial(
        &self,
        mut prepared: Prepared<'w, P>,
        timing: Timing,
        has_seen_enough: &mut dyn FnMut(&Snapshot<'_>) -> bool,
    ) -> Result<(TrialRun<'w, P>, Snapshot<'static>), Failure> {
        let (Prepared { workload, run, .. }, mut goes_on) =
            (&mut prepared, timing.interval.is_none());
        let stop = run.count_controlled(
            self.plan,
            workload,
            timing,
            &mut self.controller(),
            &mut |_, counts| {
                let has_time = timing.timeout.is_none_or(|end| counts.elapsed() < Some(end));
                goes_on = has_time && has_seen_enough(counts);
                if goes_on { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        let counts = copy_of(run.latest())?;
        let trial = match stop.map_err(|error| self.launcher.failure(error))? {
            Stop::TimeIsUp if goes_on => TrialRun::Running(Box::new(prepared.workload)),
            stop => {
                let (ending, total) = self.finish(prepared, stop)?;
                TrialRun::Ended(ending, Box::new(total))
            }
        };
        Ok((trial, counts))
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
            let run = self.prepare_part(part).and_then(|run| self.count(run, on_interval));
            let (ending, snapshot) = self.interrupted_by_loss(run)?;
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
        mut prepared: Prepared<'w, P>,
        on_interval: OnInterval<'_>,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let (mut written, controller) = (Ok(()), &mut self.controller());
        let mut take = |earlier: Option<&Snapshot<'_>>, later: &Snapshot<'_>| {
            let Some(threads) = self.threads else { return on_interval(earlier, later) };
            let mut later = copy_of(later)?;
            threads.split_interval(&mut later);
            on_interval(earlier, &later)
        };
        let mut timing = self.timing;
        timing.delay = prepared.delay;
        let stop = prepared.run.count_controlled(
            self.plan,
            &mut prepared.workload,
            timing,
            controller,
            &mut |earlier, later| {
                written = take(earlier, later);
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        );
        match written.and(stop.map_err(|error| self.launcher.failure(error))) {
            Ok(stop) => self.finish(prepared, stop),
            Err(failure) => {
                prepared.workload.outlast_answering(controller)?;
                Err(failure)
            }
        }
    }

    /// Ends the command, and returns the run's total.
    fn finish(
        &self,
        Prepared { workload, run, remarks, .. }: Prepared<'w, P>,
        stop: Stop,
    ) -> Result<(Ending, Snapshot<'static>), Failure> {
        let mut total = copy_of(run.latest())?;
        let on_threads = self.threads.map(|threads| threads.split_total(&mut total));
        let mut ending = self.launcher.finish(workload, stop)?;
        ending.remarks.extend(remarks);
        if run.has_counted() {
            ending.remarks.extend(on_threads.into_iter().flatten());
        } else {
            ending.remarks.push(why_nothing_ran(run.has_started()).into());
        }
        Ok((ending, total))
    }

    fn controller(&self) -> RunController<'w> {
        RunController::new(self.control, self.threads, self.processes)
    }

    fn prepare_part(&self, part: usize) -> Result<Prepared<'w, P>, Failure> {
        let workload = self.launcher.hold(self.processes, self.subject)?;
        self.open(workload, part).map_err(|error| self.failure_to_open(error))
    }

    fn failure_to_open(&self, error: pmuscope_core::Error) -> Failure {
        if self.threads.is_some() && matches!(error.kind(), ErrorKind::TooFewDescriptors { .. }) {
            let cause =
                "too few file descriptors: --per-thread takes two for each event, thread and CPU";
            return Failure::cannot(cause).with_hints(Missing::DescriptorLimit.remedy());
        }
        error.into()
    }

    fn open(
        &self,
        workload: Workload<'w, P>,
        part: usize,
    ) -> Result<Prepared<'w, P>, pmuscope_core::Error> {
        let (plan, target) = (self.plan, workload.target(self.timing.delay));
        let descendants = Descendants::of(self.kernel, target);
        let target = descendants.with(target);
        self.threads.inspect(|threads| threads.reset());
        let counters = match self.multiplexing {
            Multiplexing::RunByRun => Counters::open_part(self.kernel, plan, target, part)?,
            _ => Counters::open(self.kernel, plan, target)?,
        };
        let readings: Vec<_> = self.threads.iter().flat_map(|_| counters.readings()).collect();
        let mut run = Run::new(counters, plan, target, self.processes)?;
        self.threads.inspect(|threads| threads.prepare(&readings));
        if self.threads.is_some_and(|threads| !threads.shows_waiting()) {
            run.stop_rotating();
        }
        if self.multiplexing == Multiplexing::WithError {
            run = run.with_multiplexing_error();
        }
        let remarks = descendants.notes().map(|note| note.to_string()).collect();
        Ok(Prepared { workload, run, delay: self.timing.delay, remarks })
    }
}

fn copy_of(snapshot: &Snapshot<'_>) -> Result<Snapshot<'static>, Failure> {
    let mut copy = Snapshot::new();
    copy.copy_from(snapshot)?;
    Ok(copy)
}
