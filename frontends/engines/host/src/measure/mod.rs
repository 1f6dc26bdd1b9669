//! Counting a command, tasks or CPUs on a running machine, once or many times.

mod alternation;
mod background;
mod controller;
mod launch;
mod saver;
mod session;
mod subject;
mod threads;

use std::ffi::OsString;

pub use alternation::{Alternation, Runs};
pub use background::{Background, Supervisor};
pub use launch::{Ending, Launcher};
use pmuscope_core::{Plan, Processes, RecordingHeader, Snapshot, Timing};
pub use saver::{RecordingSink, Saver, shell_words};
pub use session::{Multiplexing, Session, TrialRun};
pub use subject::Subject;
pub use threads::{Attacher, SplitsThreads, Splitter, thread_splitter};

use self::session::Prepared;

use crate::caveat::check_countable;
use crate::control::Control;
use crate::failure::Failure;
use crate::host::Host;
use crate::progress::RunProgress;
use crate::result_sink::{ResultSet, ResultSink};

/// Whom to count, where and when, whatever the plan.
pub struct Measurement<'a, P> {
    /// The running machine.
    pub host: &'a Host,
    /// Whose activity is counted.
    pub subject: Subject,
    /// The words of the command, which are none if nothing is run.
    pub command: &'a [OsString],
    /// When and how often to count.
    pub schedule: Schedule,
    /// Starts the command.
    pub launcher: Launcher,
    /// The machine's [`Processes`].
    pub processes: P,
    /// Where requests to enable and disable the counting come from.
    pub control: Option<Control>,
    /// What tells the tasks' threads apart, if that is wanted. It is for one run with no parts.
    pub threads: Option<Box<dyn SplitsThreads + 'a>>,
}

/// When and how often to count.
#[derive(Clone, Copy, Default)]
pub struct Schedule {
    /// The delay, intervals and timeout of each run.
    pub timing: Timing,
    /// The number of runs to average, or 0 to go on until interrupted. `None` is one run.
    pub repeat: Option<u32>,
    /// Whether a total follows the intervals.
    pub summary: bool,
}

/// The first run of a measurement.
enum FirstRun<'a, P: Processes> {
    Ready(Box<Prepared<'a, P>>),
    Over(Ending, Box<Snapshot<'static>>),
}

impl<P: Processes> Measurement<'_, P> {
    /// The session that counts `plan`.
    pub fn session<'p>(
        &self,
        plan: &'p Plan<'p>,
        multiplexing: Multiplexing,
    ) -> Session<'p, '_, P> {
        Session {
            plan,
            subject: &self.subject,
            timing: self.schedule.timing,
            launcher: &self.launcher,
            kernel: self.threads.as_deref().map_or(self.host.kernel(), |it| it),
            control: self.control.as_ref(),
            threads: self.threads.as_deref().map(|it| it as _),
            processes: &self.processes,
            multiplexing,
        }
    }

    /// Counts every run and interval into `sink` and `recording`, and returns the exit status.
    ///
    /// `earlier` is a trial run of the subject to count on from.
    pub fn count<'w>(
        &self,
        session: &Session<'_, 'w, P>,
        earlier: Option<TrialRun<'w, P>>,
        sink: &mut dyn ResultSink,
        mut recording: Option<impl RecordingSink>,
    ) -> Result<u8, Failure> {
        let plan = session.plan;
        let mut results = ResultSet::new(plan, &sink.aggregations(plan, self.host, None)?)?;
        let first = match earlier {
            Some(TrialRun::Ended(ending, total)) => FirstRun::Over(ending, total),
            Some(TrialRun::Running(workload)) => {
                FirstRun::Ready(Box::new(session.resume(*workload)?))
            }
            None => FirstRun::Ready(Box::new(session.prepare()?)),
        };
        // Only now that nothing else can be wrong are the files replaced.
        let title = self.subject.to_string();
        sink.begin(title.clone())?;
        if let FirstRun::Ready(run) = &first {
            results.evaluate(None, run.refusals())?;
            if let Err(failure) = check_countable(&results) {
                sink.take_refusals(&results)?;
                return Err(failure);
            }
        }

        // The reader of a pipe has no say over the command, whose work and status still matter.
        let has_command = !self.command.is_empty();
        let unless_run_goes_on = |failure: Failure| {
            if has_command { failure.unless_closed_pipe() } else { Err(failure) }
        };
        let header =
            RecordingHeader::new(&title, results.aggregation()).with_summary(self.schedule.summary);
        let mut saver = Saver::new(recording.as_mut().map(|it| it as &mut dyn RecordingSink));
        saver.start(plan, self.host.kernel(), header, self.command).or_else(unless_run_goes_on)?;

        let repeats = self.schedule.repeat.map(|runs| (runs, RunProgress::new(runs.into())));
        let has_intervals =
            matches!(first, FirstRun::Ready(_)) && self.schedule.timing.interval.is_some();
        let (mut ending, snapshot) = match first {
            FirstRun::Over(ending, total) => (ending, *total),
            FirstRun::Ready(run) => session.complete(*run, &mut |earlier, later| {
                saver.add_interval(plan, later).or_else(unless_run_goes_on)?;
                results.evaluate(earlier, later)?;
                sink.take(&results, later.elapsed()).or_else(unless_run_goes_on)
            })?,
        };
        results.evaluate(None, &snapshot)?;
        saver.add_total(plan, &snapshot);
        if let Some((runs, progress)) = repeats {
            ending = repeat(session, runs, progress, ending, &mut results, &mut saver)?;
        }
        let written = saver.finish(plan, &ending);
        if !has_intervals || self.schedule.summary {
            sink.take(&results, None).or_else(Failure::unless_closed_pipe)?;
        }
        for remark in &ending.remarks {
            sink.note(remark).or_else(Failure::unless_closed_pipe)?;
        }
        written.or_else(Failure::unless_closed_pipe).map(|()| ending.status)
    }
}

/// Adds runs to the first until there are `runs`, or without end if that is 0.
fn repeat(
    session: &Session<'_, '_, impl Processes>,
    runs: u32,
    mut progress: RunProgress,
    mut overall: Ending,
    results: &mut ResultSet<'_>,
    saver: &mut Saver<'_>,
) -> Result<Ending, Failure> {
    let mut failed_runs = u32::from(overall.has_failed);
    while !overall.was_interrupted && results.runs() != runs {
        progress.show(results.runs().into());
        let (ending, snapshot) = session.run_once()?;
        // Part of a run would drag the mean down.
        if !ending.was_interrupted {
            results.add_run(&snapshot)?;
            saver.add_total(session.plan, &snapshot);
            failed_runs += u32::from(ending.has_failed);
        }
        overall = overall.followed_by(ending);
    }
    if failed_runs > 0 {
        let runs = results.runs();
        overall.remarks.push(format!("the command failed in {failed_runs} of {runs} runs"));
    }
    Ok(overall)
}
