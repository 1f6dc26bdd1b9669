//! Running commands and watching tasks behind a program that has the terminal.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsRawFd;
use std::time::Duration;

use pmuscope_core::{Descriptor, Error, ErrorKind, Kernel, Processes, Stop, Target, Workload};

use super::launch::Launcher;
use super::subject::Subject;
use crate::failure::Failure;
use crate::local::user_processes;

/// What an interactive frontend asks of a machine's processes, without ever waiting.
pub trait Supervisor {
    /// The processes that this user may count, each with its command line.
    fn processes(&self) -> Vec<(u32, String)>;

    /// Starts a command, and ends the one before.
    fn start(&mut self, command: &[OsString]) -> Result<(), Failure>;

    /// The command's tasks, to open counters on. `None` until a command has been started.
    fn command_target(&self) -> Option<Target<'_>>;

    /// A sentence on how the subject has ended. `None` if it has not.
    fn ending(&mut self, subject: &Subject) -> Option<String>;
}

/// The [`Supervisor`] whose commands print to a transcript. Dropping it ends the command.
pub struct Background<'p, P: Processes> {
    kernel: &'p dyn Kernel,
    processes: &'p P,
    /// The launcher of the latest command.
    launcher: Launcher,
    command: Option<Workload<'p, P>>,
    /// What the commands would have printed to the terminal.
    pub transcript: Option<File>,
}

impl<'p, P: Processes> Background<'p, P> {
    /// A supervisor with no command yet. Raises this process's limit on descriptors.
    pub fn new(kernel: &'p dyn Kernel, processes: &'p P) -> Result<Self, Failure> {
        let launcher = Launcher::new(&[])?;
        Ok(Self { kernel, processes, launcher, command: None, transcript: None })
    }

    /// Fails if a task that `subject` names has ended.
    pub fn check_tasks(&self, subject: &Subject) -> Result<(), Error> {
        let (ids, target): (_, fn(_) -> _) = match subject {
            Subject::Processes(pids) => (pids, Target::Processes),
            Subject::Threads(tids) => (tids, Target::Threads),
            _ => return Ok(()),
        };
        match ids.chunks(1).find(|id| self.have_ended(target(id))) {
            Some(id) => Err(ErrorKind::TaskGone(id[0]).into()),
            None => Ok(()),
        }
    }

    /// The command's status as a shell gives it. `None` unless a command has ended.
    pub fn status(&mut self) -> Option<u8> {
        match self.command.as_mut()?.wait_until(Some(self.processes.now())) {
            Ok(Some(Stop::CommandEnded(exit))) => Some(exit.status()),
            _ => None,
        }
    }

    /// Forks the first command, and holds it until it is [released](Self::release).
    pub(crate) fn hold(&mut self, command: &[OsString]) -> Result<(), Failure> {
        let (launcher, workload) = self.held(command)?;
        (self.launcher, self.command) = (launcher, Some(workload));
        Ok(())
    }

    pub(crate) fn release(&mut self) -> Result<(), Failure> {
        let released = self.command.as_mut().map_or(Ok(()), Workload::release);
        released.map_err(|error| self.launcher.failure(error))
    }

    /// A sentence on how the command has ended. `None` if it has not.
    pub(crate) fn command_ending(&mut self) -> Option<String> {
        let status = self.status()?;
        Some(format!("{} has ended with status {status}", self.launcher.program()))
    }

    fn held(&mut self, command: &[OsString]) -> Result<(Launcher, Workload<'p, P>), Failure> {
        let (null, transcript) = self.open_streams().map_err(|error| {
            Failure::cannot(format_args!("cannot make a file for the command's output: {error}"))
        })?;
        let streams = [
            io::stdin().is_terminal().then(|| Descriptor::new(null.as_raw_fd())),
            Some(transcript),
            io::stderr().is_terminal().then_some(transcript),
        ];
        let launcher = self.launcher.for_command(command)?;
        // In a group of its own, it can be ended with all that it has started.
        let workload = launcher
            .hold_adjusted(self.processes, None, |it| it.with_streams(streams).with_own_group())?;
        Ok((launcher, workload))
    }

    fn end_command(&mut self) {
        if self.status().is_none()
            && let Some(command) = &self.command
        {
            command.terminate();
        }
    }

    fn have_ended(&self, tasks: Target<'_>) -> bool {
        let stop = Workload::new(self.processes, None, Some(tasks))
            .and_then(|mut tasks| tasks.wait_until(Some(self.processes.now())));
        matches!(stop, Ok(Some(Stop::TasksEnded)))
    }

    /// Opens `/dev/null` for a command's input, and the transcript for its output.
    fn open_streams(&mut self) -> io::Result<(File, Descriptor)> {
        let transcript = match &self.transcript {
            Some(transcript) => transcript,
            None => self.transcript.insert(tempfile::tempfile()?),
        };
        Ok((File::open("/dev/null")?, Descriptor::new(transcript.as_raw_fd())))
    }
}

impl<P: Processes> Supervisor for Background<'_, P> {
    fn processes(&self) -> Vec<(u32, String)> {
        user_processes(self.kernel)
    }

    fn start(&mut self, command: &[OsString]) -> Result<(), Failure> {
        let (launcher, mut workload) = self.held(command)?;
        workload.release().map_err(|error| launcher.failure(error))?;
        self.end_command();
        (self.launcher, self.command) = (launcher, Some(workload));
        Ok(())
    }

    fn command_target(&self) -> Option<Target<'_>> {
        Some(self.command.as_ref()?.target(Duration::ZERO))
    }

    fn ending(&mut self, subject: &Subject) -> Option<String> {
        if let Some(target) = subject.target() {
            return self.have_ended(target).then(|| format!("There is no {subject} any more"));
        }
        self.command_ending()
    }
}

impl<P: Processes> Drop for Background<'_, P> {
    fn drop(&mut self) {
        self.end_command();
    }
}
