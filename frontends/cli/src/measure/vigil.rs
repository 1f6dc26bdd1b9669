//! Waiting for whatever ends a run, and ending its command.

use std::time::{Duration, Instant};

use pmuscope_core::Target;
use pmuscope_sys::{Alarm, Child, Exit, Signal, Signals, Wake, Watch};

use super::{Ending, Launcher, Subject};
use crate::failure::{Failure, while_trying_to};

/// How long a command that was told to end may take before the results are printed anyway.
const GRACE: Duration = Duration::from_secs(2);

/// A run's command, which is held until it is released, or else its tasks.
pub(crate) struct Vigil<'a> {
    subject: Subject<'a>,
    launcher: &'a Launcher,
    signals: &'a Signals,
    child: Option<Child>,
    child_id: Option<u32>,
    /// With no command, the run ends when all of these have.
    watches: Vec<Watch>,
}

/// Why a run stopped.
#[derive(Debug)]
pub(crate) enum Stop {
    CommandEnded(Exit),
    TasksEnded,
    TimeIsUp,
    Signalled { signal: Signal, from_terminal: bool },
    Unwritable(Failure),
}

impl<'a> Vigil<'a> {
    pub(crate) fn new(
        subject: Subject<'a>,
        launcher: &'a Launcher,
        signals: &'a Signals,
        child: Option<Child>,
    ) -> Result<Self, Failure> {
        let watches = if child.is_none() { subject.watches()? } else { Vec::new() };
        let child_id = child.as_ref().map(Child::id);
        Ok(Self { subject, launcher, signals, child, child_id, watches })
    }

    /// Whom to open events on, if they are to start `delay` after the command does.
    pub(crate) fn target(&self, delay: Duration) -> Target<'_> {
        match (self.subject, self.child_id) {
            (Subject::Command(_), Some(id)) if delay.is_zero() => Target::Command(id),
            (Subject::Command(_), _) => Target::Threads(self.child_id.as_slice()),
            (Subject::Processes(pids), _) => Target::Processes(pids),
            (Subject::Threads(tids), _) => Target::Threads(tids),
            (Subject::System | Subject::Cpus(_), _) => Target::Cpus,
        }
    }

    pub(super) fn into_child(self) -> Option<Child> {
        self.child
    }

    pub(crate) fn release(&mut self) -> Result<(), Failure> {
        self.child.as_mut().map_or(Ok(()), |child| self.launcher.release(child))
    }

    /// Gives nothing if the deadline or the alarm came first.
    pub(crate) fn wait_until(
        &mut self,
        deadline: Option<Instant>,
        alarm: Option<&Alarm>,
    ) -> Result<Option<Stop>, Failure> {
        let waits_for_tasks = self.child.is_none()
            && matches!(self.subject, Subject::Processes(_) | Subject::Threads(_));
        loop {
            if let Some(exit) = self.child_exit()? {
                return Ok(Some(Stop::CommandEnded(exit)));
            }
            if waits_for_tasks && self.watches.is_empty() {
                return Ok(Some(Stop::TasksEnded));
            }
            let timeout =
                deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let wake = self.signals.wait_for_alarm(timeout, self.watches.last(), alarm);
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

    /// Ends the command, if it is still running.
    pub(crate) fn finish(mut self, stop: Stop) -> Result<Ending, Failure> {
        match stop {
            Stop::CommandEnded(exit) => {
                let program = self.launcher.program();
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
            Stop::Unwritable(failure) => self.outlast_command().and(Err(failure)),
        }
    }

    /// Waits for the command after the results are lost, since its work need not be.
    pub(crate) fn outlast_command(mut self) -> Result<(), Failure> {
        if self.child.is_some()
            && let Some(stop) = self.wait_until(None, None)?
        {
            self.finish(stop)?;
        }
        Ok(())
    }

    fn end_command(&mut self, signal: Signal, has_had_it: bool) -> Result<Ending, Failure> {
        let Some(child) = &self.child else { return Ok(Ending::default()) };
        let id = child.id();
        // A command that may not be signalled, such as `sudo`, is one that goes on running.
        if !has_had_it {
            let _ = child.signal(signal);
        }
        let stop = self.wait_until(Some(Instant::now() + GRACE), None)?;
        if let Some(Stop::CommandEnded(exit)) = stop {
            return Ok(Ending { status: exit.status(), ..Ending::default() });
        }
        let program = self.launcher.program();
        Ok(Ending {
            status: 128 + signal.number(),
            was_interrupted: true,
            remarks: vec![format!("{program} is still running after {signal}, as process {id}")],
            ..Ending::default()
        })
    }
}
