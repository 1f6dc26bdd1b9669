//! Running commands and watching tasks behind a program that has the terminal.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsRawFd;
use std::time::Duration;

use pmuscope_core::internal::Files;
use pmuscope_core::{Descriptor, Error, ErrorKind, Kernel, Processes, Stop, Target, Workload};

use super::launch::Launcher;
use super::subject::Subject;
use crate::failure::Failure;
use crate::host::Host;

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
    pub fn new(host: &'p Host, processes: &'p P) -> Result<Self, Failure> {
        let (kernel, launcher) = (host.kernel(), Launcher::new(host, &[])?);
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

/// The ids and command lines of the processes that this user may count, newest first.
///
/// Kernel threads have no command line, and are left out.
fn user_processes(kernel: &dyn Kernel) -> Vec<(u32, String)> {
    // If the link is lost, there is nothing to choose from.
    let _ = Files(kernel).fetch(["/proc/*/status", "/proc/*/cmdline", "/proc/self/status"]);
    let (own_pid, user) = pid_and_user(kernel, "self").unwrap_or_default();
    let describe = |name: &str| {
        let pid = name.parse().ok().filter(|&pid| pid != own_pid)?;
        pid_and_user(kernel, name).filter(|&(_, owner)| user == 0 || owner == user)?;
        let words = Files(kernel).bytes(&format!("/proc/{pid}/cmdline")).ok()?;
        (!words.is_empty()).then(|| (pid, String::from_utf8_lossy(&words).replace('\0', " ")))
    };
    let mut processes = Vec::new();
    // With no `/proc` there is only less to choose from.
    let _ = kernel.list_dir("/proc", &mut |name| processes.extend(describe(name)));
    processes.sort_unstable_by(|a, b| b.cmp(a));
    processes
}

/// The id and the effective user of the process that has this name in `/proc`.
fn pid_and_user(kernel: &dyn Kernel, name: &str) -> Option<(u32, u32)> {
    let status = Files(kernel).text(&format!("/proc/{name}/status"))?;
    let field = |key, column| {
        let line = status.lines().find_map(|line| line.strip_prefix(key))?;
        line.split_whitespace().nth(column)?.parse().ok()
    };
    Some((field("Tgid:", 0)?, field("Uid:", 1)?))
}
