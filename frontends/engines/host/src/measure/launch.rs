//! Starting the measured command as it would have started without us, and how it ended.

use std::ffi::{CStr, CString, OsString};
use std::os::unix::ffi::OsStringExt;

use pmuscope_core::{Command, Error, ErrorKind, Processes, Stop, Target, Workload};
use pmuscope_sys::internal::descriptor_limit;
use pmuscope_sys::raise_descriptor_limit;

use super::subject::Subject;
use crate::failure::{Failure, while_trying_to};
use crate::host::Host;
use crate::message::Message;

/// The command to measure, with the environment and limits that it starts in.
#[derive(Clone)]
pub struct Launcher {
    arguments: Vec<CString>,
    environment: Vec<CString>,
    /// The soft limit from before it was raised for the counters.
    descriptor_limit: u64,
    /// Whether the command's output goes to standard error, because standard output carries a
    /// recording.
    pub prints_to_standard_error: bool,
}

impl Launcher {
    /// A launcher for `command`, which may be empty, on the machine of `host`. Raises this process's limit on descriptors.
    pub fn new(host: &Host, command: &[OsString]) -> Result<Self, Failure> {
        let limit = descriptor_limit().map_err(while_trying_to("read the descriptor limit"))?;
        // If the limit stays too low, opening the counters says so.
        let _ = raise_descriptor_limit();
        Ok(Self {
            arguments: c_strings(command.iter().cloned())?,
            environment: host.running_machine().environment(),
            descriptor_limit: limit,
            prints_to_standard_error: false,
        })
    }

    /// Adds `NAME=value` to the command's environment, unless that has the name. Returns whether it did.
    pub(crate) fn set_default(&mut self, variable: &CStr) -> bool {
        let name = |it: &CStr| it.to_bytes().split(|&byte| byte == b'=').next().map(Vec::from);
        let is_new = self.environment.iter().all(|it| name(it) != name(variable));
        self.environment.extend(is_new.then(|| variable.into()));
        is_new
    }

    /// A launcher for another command in the same environment.
    pub(super) fn for_command(&self, command: &[OsString]) -> Result<Self, Failure> {
        Ok(Self { arguments: c_strings(command.iter().cloned())?, ..self.clone() })
    }

    /// Forks a child that waits to run the command, if there is one.
    pub fn hold<'w, P: Processes>(
        &self,
        processes: &'w P,
        subject: &'w Subject,
    ) -> Result<Workload<'w, P>, Failure> {
        self.hold_adjusted(processes, subject.target(), |command| {
            command.with_output_to_standard_error(self.prints_to_standard_error)
        })
    }

    pub(super) fn hold_adjusted<'w, P: Processes>(
        &self,
        processes: &'w P,
        target: Option<Target<'w>>,
        adjust: impl Fn(Command<'_>) -> Command<'_>,
    ) -> Result<Workload<'w, P>, Failure> {
        let [arguments, environment] = [&self.arguments, &self.environment]
            .map(|strings| strings.iter().map(CString::as_c_str).collect::<Vec<_>>());
        let command = adjust(
            Command::new(&arguments, &environment).with_descriptor_limit(self.descriptor_limit),
        );
        let command = (!arguments.is_empty()).then_some(&command);
        Workload::new(processes, command, target).map_err(|error| self.failure(error))
    }

    /// Ends the command, if it is still running.
    pub fn finish(
        &self,
        workload: Workload<'_, impl Processes>,
        stop: Stop,
    ) -> Result<Ending, Failure> {
        let ending = workload.finish(stop)?;
        Ok(Ending {
            status: ending.status,
            has_failed: ending.has_failed,
            was_interrupted: ending.was_interrupted,
            remarks: ending.remark(&self.program()).iter().map(ToString::to_string).collect(),
        })
    }

    /// The failure for an error of a run. If the command cannot start, it has a shell's status.
    pub fn failure(&self, error: Error) -> Failure {
        match error.kind() {
            ErrorKind::CannotRun { errno: pmuscope_core::Errno::ENOLINK, .. } => {
                Error::from(ErrorKind::LinkLost).into()
            }
            ErrorKind::CannotRun { errno, status } => {
                Message::new(format_args!("cannot run {}: {errno}", self.program())).failure(status)
            }
            ErrorKind::Process { action, errno } => while_trying_to(action)(errno),
            _ => error.into(),
        }
    }

    /// The name of the program, in quotes.
    pub(super) fn program(&self) -> String {
        let name = self.arguments.first().map(|name| name.to_string_lossy());
        format!("'{}'", name.unwrap_or_default())
    }
}

fn c_strings(strings: impl Iterator<Item = OsString>) -> Result<Vec<CString>, Failure> {
    strings.map(|string| CString::new(string.into_vec()).map_err(Failure::usage)).collect()
}

/// How one or more runs ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// The exit status, as a shell gives it.
    pub status: u8,
    /// Whether the command ended by itself, and not with 0.
    pub has_failed: bool,
    /// Whether a signal to this process stopped the last run.
    pub was_interrupted: bool,
    /// Notes for the user.
    pub remarks: Vec<String>,
}

impl Ending {
    /// Adds a later run's ending. The first status that is not 0 stands, and so does a failure.
    #[must_use]
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        for remark in later.remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
        let status = if self.status == 0 { later.status } else { self.status };
        let has_failed = self.has_failed || later.has_failed;
        Self { status, has_failed, was_interrupted: later.was_interrupted, ..self }
    }
}
