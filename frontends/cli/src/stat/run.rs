//! One run: from opening the counters to the end of the command.

use std::mem;
use std::time::{Duration, Instant};

use pmuscope_core::{Counters, Plan, Snapshot, Target};
use pmuscope_sys::{Child, Exit, Linux, Signal, Signals, Wake, Watch};

use super::launch::Launcher;
use super::subject::Subject;
use crate::args::TimingArgs;
use crate::failure::{Failure, while_trying_to};

/// How long a command that was told to end may take before the results are printed anyway.
const GRACE: Duration = Duration::from_secs(2);

/// Is given the snapshots at an interval's start (none for the first) and end, and its end's time.
type OnInterval<'f> =
    &'f mut dyn FnMut(Option<&Snapshot<'_>>, &Snapshot<'_>, Duration) -> Result<(), Failure>;

/// What all runs share.
pub(super) struct Session<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) subject: Subject<'a>,
    pub(super) timing: &'a TimingArgs,
    pub(super) launcher: Launcher,
    pub(super) signals: &'a Signals,
}

/// Open counters, and the command that is held until they start.
pub(super) struct Run<'a> {
    session: &'a Session<'a>,
    child: Option<Child>,
    /// With no command, the run ends when all of these have.
    watches: Vec<Watch>,
    counters: Counters<'static, Linux>,
}

/// Why counting stopped.
#[derive(Debug)]
enum Stop {
    CommandEnded(Exit),
    TasksEnded,
    TimeIsUp,
    Signalled { signal: Signal, from_terminal: bool },
    Unwritable(Failure),
}

/// How one or more runs ended.
#[derive(Debug, Default)]
pub(super) struct Ending {
    pub(super) status: u8,
    /// The command ended by itself, and not with 0.
    pub(super) has_failed: bool,
    pub(super) was_interrupted: bool,
    pub(super) remarks: Vec<String>,
}

impl Ending {
    /// The first status that is not 0 stands.
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        for remark in later.remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
        let status = if self.status == 0 { later.status } else { self.status };
        Self { status, was_interrupted: later.was_interrupted, ..self }
    }
}

impl Session<'_> {
    pub(super) fn prepare(&self) -> Result<Run<'_>, Failure> {
        let child = self.launcher.hold(self.signals)?;
        let watches = if child.is_none() { self.subject.watches()? } else { Vec::new() };
        let child_id = child.as_ref().map(Child::id);
        let target = match (self.subject, child_id) {
            (Subject::Command(_), Some(id)) if self.timing.delay.is_zero() => Target::Command(id),
            (Subject::Command(_), _) => Target::Threads(child_id.as_slice()),
            (Subject::Processes(pids), _) => Target::Processes(pids),
            (Subject::Threads(tids), _) => Target::Threads(tids),
            (Subject::System | Subject::Cpus(_), _) => Target::Cpus,
        };
        let counters = Counters::open(Linux::new(), self.plan, target)?;
        Ok(Run { session: self, child, watches, counters })
    }
}

impl Run<'_> {
    /// Takes a snapshot that has no counts yet, but says which counters the kernel refused.
    pub(super) fn read_refusals(&mut self, snapshot: &mut Snapshot<'_>) -> Result<(), Failure> {
        Ok(self.counters.read(snapshot)?)
    }

    /// Counts until the run ends, and leaves the totals in `total`.
    pub(super) fn count(
        mut self,
        total: &mut Snapshot<'_>,
        on_interval: OnInterval<'_>,
    ) -> Result<Ending, Failure> {
        let delay = self.session.timing.delay;
        if !delay.is_zero() {
            self.release()?;
            if let Some(stop) = self.wait_until(Some(Instant::now() + delay))? {
                self.counters.read(total)?;
                let mut ending = self.finish(stop)?;
                ending.remarks.push("the run ended before the delay of -D was over".into());
                return Ok(ending);
            }
        }
        self.counters.start()?;
        let start = Instant::now();
        self.release()?;
        let stop = self.count_from(start, total, on_interval)?;
        if let (Stop::CommandEnded(exit), Subject::Command(_)) = (&stop, self.session.subject)
            && delay.is_zero()
        {
            total.set_cpu_times(exit.user_time(), exit.system_time());
        }
        self.finish(stop)
    }

    fn count_from(
        &mut self,
        start: Instant,
        total: &mut Snapshot<'_>,
        on_interval: OnInterval<'_>,
    ) -> Result<Stop, Failure> {
        let timing = self.session.timing;
        let mut earlier = [Snapshot::new(), Snapshot::new()];
        let mut intervals = 0;
        loop {
            let tick = timing.interval.map(|period| next_multiple(start.elapsed(), period));
            let due = tick.into_iter().chain(timing.timeout).min();
            intervals += 1;
            let is_last = due == timing.timeout
                || timing.interval_count.is_some_and(|count| intervals >= count.get().into());
            let stop = self.wait_until(due.map(|due| start + due))?;
            let stop = stop.or(is_last.then_some(Stop::TimeIsUp));
            if stop.is_some() {
                self.counters.stop()?;
            }
            let time = start.elapsed();
            let [previous, current] = &mut earlier;
            self.counters.read(current)?;
            current.set_elapsed(time);
            if tick.is_some()
                && let Err(failure) =
                    on_interval((intervals > 1_u64).then_some(previous), current, time)
            {
                return Ok(Stop::Unwritable(failure));
            }
            if let Some(stop) = stop {
                self.counters.read(total)?;
                total.set_elapsed(time);
                return Ok(stop);
            }
            mem::swap(previous, current);
        }
    }

    fn release(&mut self) -> Result<(), Failure> {
        self.child.as_mut().map_or(Ok(()), |child| self.session.launcher.release(child))
    }

    /// Gives nothing if the deadline came first.
    fn wait_until(&mut self, deadline: Option<Instant>) -> Result<Option<Stop>, Failure> {
        let waits_for_tasks = self.child.is_none()
            && matches!(self.session.subject, Subject::Processes(_) | Subject::Threads(_));
        loop {
            if let Some(exit) = self.child_exit()? {
                return Ok(Some(Stop::CommandEnded(exit)));
            }
            if waits_for_tasks && self.watches.is_empty() {
                return Ok(Some(Stop::TasksEnded));
            }
            let timeout =
                deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let wake = self.session.signals.wait(timeout, self.watches.last());
            match wake.map_err(while_trying_to("wait"))? {
                Wake::Timeout => return Ok(None),
                Wake::Stop { signal, from_terminal } => {
                    return Ok(Some(Stop::Signalled { signal, from_terminal }));
                }
                Wake::TaskEnded => drop(self.watches.pop()),
                Wake::Child => {}
            }
        }
    }

    fn child_exit(&mut self) -> Result<Option<Exit>, Failure> {
        let exit = self.child.as_mut().map_or(Ok(None), Child::try_wait);
        exit.map_err(while_trying_to("wait for the command"))
    }

    fn finish(mut self, stop: Stop) -> Result<Ending, Failure> {
        match stop {
            Stop::CommandEnded(exit) => {
                let program = self.session.launcher.program();
                let killed =
                    exit.signal().map(|signal| format!("{program} was killed by {signal}"));
                Ok(Ending {
                    status: exit.status(),
                    has_failed: exit.status() != 0,
                    was_interrupted: exit.signal() == Some(Signal::INTERRUPT),
                    remarks: killed.into_iter().collect(),
                })
            }
            Stop::TasksEnded => Ok(Ending::default()),
            Stop::TimeIsUp => self.end_command(Signal::TERMINATE, false),
            Stop::Signalled { signal, from_terminal } => {
                Ok(Ending { was_interrupted: true, ..self.end_command(signal, from_terminal)? })
            }
            Stop::Unwritable(Failure::ClosedPipe) => {
                self.end_command(Signal::TERMINATE, false).and(Err(Failure::ClosedPipe))
            }
            // The counts are lost, but the command's work need not be.
            Stop::Unwritable(failure) => {
                if self.child.is_some()
                    && let Some(stop) = self.wait_until(None)?
                {
                    self.finish(stop)?;
                }
                Err(failure)
            }
        }
    }

    fn end_command(&mut self, signal: Signal, has_had_it: bool) -> Result<Ending, Failure> {
        let Some(child) = &self.child else { return Ok(Ending::default()) };
        let id = child.id();
        // A command that may not be signalled, such as `sudo`, is one that goes on running.
        if !has_had_it {
            let _ = child.signal(signal);
        }
        let stop = self.wait_until(Some(Instant::now() + GRACE))?;
        if let Some(Stop::CommandEnded(exit)) = stop {
            return Ok(Ending { status: exit.status(), ..Ending::default() });
        }
        let program = self.session.launcher.program();
        Ok(Ending {
            status: 128 + signal.number(),
            was_interrupted: true,
            remarks: vec![format!("{program} is still running after {signal}, as process {id}")],
            ..Ending::default()
        })
    }
}

/// Ticks keep to multiples of the period, so that they do not drift. A missed one is skipped.
fn next_multiple(time: Duration, period: Duration) -> Duration {
    Duration::from_nanos_u128((time.as_nanos() / period.as_nanos() + 1) * period.as_nanos())
}
