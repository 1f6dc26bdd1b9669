//! Sampling a command, tasks or CPUs into a `perf.data`.

mod events;
mod file;
mod live;
mod observer;
mod schedule;
mod summary;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

pub use events::MetricRequest;
use file::RecordingFile;
pub use live::{Update, Watch};
pub(crate) use observer::Observer;
use pmuscope_core::internal::{Controller, Descendants, Request};
use pmuscope_core::{
    Errno, Missing, Processes, Rate, Sampling, Scope, Signal, Stop, Target, Workload,
};
use pmuscope_profile::record::{Error, Options, SampleRecorder};
use schedule::Schedule;

use crate::caveat::reasons_and_remedies;
use crate::control::Control;
use crate::failure::{Failure, while_trying_to};
use crate::host::Host;
use crate::measure::{Launcher, Subject};
use crate::message::Message;
use crate::output::{self, Destination};
use crate::progress::Progress;

/// The most that a killed run loses.
const SAVING_PERIOD: Duration = Duration::from_millis(100);

const NICENESS: i32 = -15;

/// What to sample, whom and when, and where the recording goes.
#[derive(Clone, Copy)]
pub struct RecordRequest<'r> {
    /// Lists of events, in perf's syntax. With none, cycles or else a clock are sampled.
    pub event_lists: &'r [String],
    /// The metrics that each function is to have. Their events are sampled too.
    pub metrics: MetricRequest<'r>,
    /// How often the events are sampled. `None` is the default of each.
    pub rate: Option<Rate>,
    /// The call stacks and the buffers.
    pub options: Options,
    /// Whether tasks or whole CPUs are sampled.
    pub scope: Scope<'r>,
    /// Whose activity is sampled.
    pub subject: &'r Subject,
    /// The cgroups to sample in.
    pub cgroups: &'r [&'r str],
    /// How many of the event lists are in the cgroup. `None` if all are.
    pub lists_in_cgroup: Option<usize>,
    /// The words of the command, which are none if nothing is run.
    pub command: &'r [OsString],
    /// How long after the command's start the sampling starts. [`Duration::MAX`] leaves that to `control`.
    pub delay: Duration,
    /// Where requests to enable and disable the sampling come from.
    pub control: Option<&'r Control>,
    /// How long after that the run ends.
    pub timeout: Option<Duration>,
    /// Where the recording goes.
    pub destination: Destination<'r>,
    /// The recorder's own command line, which readers show.
    pub command_line: &'r [OsString],
    /// Where a remote machine's programs are looked for, before they are fetched from it.
    pub symfs: Option<&'r Path>,
    /// Whether to tell the user only of losses and failures.
    pub is_quiet: bool,
}

impl RecordRequest<'_> {
    /// Records on `machine`, which `host` describes, and returns the exit status.
    pub fn record<P: Processes>(
        &self,
        host: &Host,
        machine: &impl Sampling,
        processes: impl FnOnce() -> Result<P, Failure>,
    ) -> Result<u8, Failure> {
        self.record_with(host, machine, processes, &mut ())
    }

    pub(crate) fn record_with<P: Processes>(
        &self,
        host: &Host,
        machine: &impl Sampling,
        processes: impl FnOnce() -> Result<P, Failure>,
        observer: &mut impl Observer,
    ) -> Result<u8, Failure> {
        let tell =
            |notes: Vec<Message>| notes.iter().filter(|_| !self.is_quiet).for_each(host.warn);
        self.destination.spare_arguments(self.command)?;
        let (file, output) = RecordingFile::create(self.destination)?;
        let mut launcher = Launcher::new(host, self.command)?;
        launcher.prints_to_standard_error = self.destination == Destination::StandardOutput;
        observer.prepare(&mut launcher);
        // Not before, as it blocks Ctrl-C, and opening a named pipe may wait for ever.
        let processes = &processes()?;
        let mut workload = launcher.hold(processes, self.subject)?;
        // Among many busy threads we would get too little time to drain the rings. Few users may ask
        // for more, and the command, which is forked already, does not inherit it.
        let _ = rustix::process::setpriority_process(None, NICENESS);
        let descendants = self.descendants(host);
        let target = descendants.with(workload.target(self.delay));
        observer.take_in(&descendants);
        let open = |request| events::open(request, host, machine, target);
        let plain = Self { metrics: MetricRequest::default(), ..*self };
        let opened = match open(self) {
            Err(failure) if !self.metrics.is_empty() && observer.does_without_metrics(&failure) => {
                open(&plain)
            }
            opened => opened,
        };
        let (sampler, notes) = match opened {
            Ok(opened) => opened,
            Err(refusal) => {
                return observer.run_alone(refusal, &launcher, workload, &descendants, processes);
            }
        };
        tell(descendants.notes().map(Message::new).chain(notes).collect());
        let recorder = SampleRecorder::new(sampler, output, self.command_line);
        let mut recorder = match recorder.map_err(|error| self.failure(error)) {
            // Whether the command runs must not depend on how soon a reader leaves.
            Err(Failure::ClosedPipe) => {
                workload.release().map_err(|error| launcher.failure(error))?;
                return self.give_up(workload, Failure::ClosedPipe);
            }
            recorder => recorder?,
        };

        observer.begin(target, processes.now());
        if self.delay.is_zero() {
            recorder.start().map_err(|error| self.failure(error))?;
        }
        workload.release().map_err(|error| launcher.failure(error))?;
        // Only now that nothing else can be wrong is an older recording moved aside.
        let stop = file.put_in_place();
        let stop = stop
            .and_then(|()| self.sample(host, &mut workload, processes, &mut recorder, observer));
        if stop.is_err() && host.is_lost() {
            return Err(self.keep_what_came(recorder, host));
        }
        if let Ok(stop) = stop {
            recorder.add_accounts(&observer.end(stop, processes.now()));
        }
        // A command that is interrupted or terminated was meant to end there.
        if let Ok(Stop::CommandEnded(exit)) = stop
            && exit.status() != 0
            && !matches!(exit.signal(), Some(Signal::INTERRUPT | Signal::TERMINATE))
        {
            recorder.set_command_failed(exit.status());
        }
        let finish = |stop| {
            let _progress = Progress::of("finishing the recording");
            Ok((stop, recorder.finish().map_err(|error| self.failure(error))?))
        };
        let (stop, summary) = match stop.and_then(finish) {
            Ok(finished) => finished,
            Err(failure) => return self.give_up(workload, failure),
        };
        let ending = launcher.finish(workload, stop)?;
        observer.tidy(summary.processes());
        for warning in ending
            .remarks
            .iter()
            .map(Message::new)
            .chain(summary::losses(&summary, machine.link().is_some()))
            .chain(summary::unread_stacks(&summary))
        {
            (host.warn)(&warning);
        }
        tell(summary::notes(&summary, self.destination));
        Ok(ending.status)
    }

    /// The running descendants that are sampled too.
    fn descendants(&self, host: &Host) -> Descendants<'static> {
        let target = self.subject.target().filter(|_| self.options.follows_children());
        Descendants::of(host.kernel(), target.unwrap_or(Target::Cpus))
    }

    /// Saves records until the run ends.
    fn sample<P: Processes>(
        &self,
        host: &Host,
        workload: &mut Workload<'_, P>,
        clock: &P,
        recorder: &mut SampleRecorder<'_, impl Sampling>,
        observer: &mut impl Observer,
    ) -> Result<Stop, Failure> {
        let mut schedule = Schedule::new(self.delay, self.timeout, clock.now());
        let mut next_save = clock.now() + SAVING_PERIOD;
        let stop = loop {
            let next_drain = next_save.min(clock.now().saturating_add(recorder.patience()));
            let (deadline, rings) = (schedule.deadline(next_drain), recorder.rings());
            let input = self.control.and_then(|control| control.input());
            let stop = workload.wait_for_input(Some(deadline), Some(rings), input)?;
            let is_stopped = self.serve(&mut schedule, clock, recorder)?;
            if let Some(stop) = stop.or(is_stopped.then_some(Stop::TimeIsUp)) {
                break stop;
            }
            if clock.now() < next_save {
                recorder.drain().map_err(|error| self.failure(error))?;
                continue;
            }
            recorder.save().map_err(|error| self.failure(error))?;
            next_save = clock.now() + SAVING_PERIOD;
            observer.look();
        };
        if let Some(warning) = schedule.warning().map(Message::new) {
            (host.warn)(&warning);
        }
        Ok(stop)
    }

    /// Carries out what the schedule and `--control` ask for. Returns whether the run is to end.
    fn serve(
        &self,
        schedule: &mut Schedule,
        clock: &impl Processes,
        recorder: &mut SampleRecorder<'_, impl Sampling>,
    ) -> Result<bool, Failure> {
        let (own, mut is_stopped) = (schedule.request(clock.now()), false);
        let mut carry_out = |request| {
            match request {
                _ if is_stopped => return Ok(()),
                Request::Enable if !schedule.is_sampling => recorder.start(),
                Request::Disable | Request::Stop if schedule.is_sampling => recorder.pause(),
                _ => Ok(()),
            }
            .map_err(|error| self.failure(error))?;
            schedule.follow(request, clock.now());
            is_stopped = request == Request::Stop;
            Ok::<_, Failure>(())
        };
        own.map(&mut carry_out).transpose()?;
        if let Some(mut control) = self.control {
            control.poll();
            while let Some(request) = control.next_request() {
                carry_out(request)?;
                control.acknowledge();
            }
        }
        Ok(is_stopped)
    }

    /// Finishes the recording of a machine whose link has been lost.
    fn keep_what_came(&self, recorder: SampleRecorder<'_, impl Sampling>, host: &Host) -> Failure {
        match recorder.finish() {
            Ok(summary) => summary::notes(&summary, self.destination).iter().for_each(host.warn),
            Err(error) => drop(self.failure(error).report()),
        }
        pmuscope_core::Error::from(pmuscope_core::ErrorKind::LinkLost).into()
    }

    /// Reports a failure at once, since the command may go on for long.
    fn give_up(
        &self,
        workload: Workload<'_, impl Processes>,
        failure: Failure,
    ) -> Result<u8, Failure> {
        let (is_quiet, status) = (matches!(failure, Failure::ClosedPipe), failure.report());
        let ending = match self.control {
            Some(mut control) => workload.outlast_answering(&mut control)?,
            None => workload.outlast()?,
        };
        Ok(if is_quiet { ending.status } else { status })
    }

    fn failure(&self, error: Error) -> Failure {
        match error {
            Error::Write(error) => output::failure(self.destination, &error),
            Error::System { action, errno: errno @ Errno::EMFILE } => {
                while_trying_to(action)(errno)
            }
            Error::Refused(ref events) => {
                let reasons = reasons_and_remedies(events.iter().map(|(name, why)| (name, *why)));
                let may_count = events.iter().any(|&(_, why)| why == Missing::Unsupported);
                let counting = may_count.then_some("some events can only be counted: try `stat`");
                Failure::cannot(&error).with_hints(reasons).with_hints(counting)
            }
            Error::LockedMemory => {
                Failure::cannot(error).with_hints(Missing::LockedMemory.remedy())
            }
            _ => Failure::cannot(error),
        }
    }
}
