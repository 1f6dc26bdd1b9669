//! Starting the measured command as it would have started without us.

use std::env;
use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStringExt;

use pmuscope_sys::{Child, Command, Signals, descriptor_limit, raise_descriptor_limit};

use crate::failure::{Failure, while_trying_to};
use crate::message::Message;

#[derive(Clone)]
pub(crate) struct Launcher {
    arguments: Vec<CString>,
    environment: Vec<CString>,
    /// The soft limit from before it was raised for the counters.
    descriptor_limit: u64,
    /// Standard output carries a recording.
    pub(crate) prints_to_standard_error: bool,
}

impl Launcher {
    /// Also raises this process's limit on descriptors. `command` may be empty.
    pub(crate) fn new(command: &[OsString]) -> Result<Self, Failure> {
        let limit = descriptor_limit().map_err(while_trying_to("read the descriptor limit"))?;
        // If the limit stays too low, opening the counters says so.
        let _ = raise_descriptor_limit();
        let variables = env::vars_os().map(|(name, value)| [name, value].join("=".as_ref()));
        Ok(Self {
            arguments: c_strings(command.iter().cloned())?,
            environment: c_strings(variables)?,
            descriptor_limit: limit,
            prints_to_standard_error: false,
        })
    }

    pub(crate) fn for_command(&self, command: &[OsString]) -> Result<Self, Failure> {
        Ok(Self { arguments: c_strings(command.iter().cloned())?, ..self.clone() })
    }

    /// Forks a child that waits to run the command, if there is one.
    pub(crate) fn hold(&self, signals: &Signals) -> Result<Option<Child>, Failure> {
        if self.arguments.is_empty() {
            return Ok(None);
        }
        let [arguments, environment] = [&self.arguments, &self.environment]
            .map(|strings| strings.iter().map(CString::as_c_str).collect::<Vec<_>>());
        let command = Command::new(&arguments, &environment)
            .with_descriptor_limit(self.descriptor_limit)
            .with_output_to_standard_error(self.prints_to_standard_error);
        Child::hold(&command, signals).map(Some).map_err(while_trying_to("start a process"))
    }

    /// Lets the child run. If it cannot, the failure has the status that a shell would give.
    pub(crate) fn release(&self, child: &mut Child) -> Result<(), Failure> {
        let Err(errno) = child.release() else { return Ok(()) };
        let exit = child.try_wait().ok().flatten();
        let message = Message::new(format_args!("cannot run {}: {errno}", self.program()));
        Err(message.failure(exit.map_or(crate::failure::CANNOT_BE_DONE, |exit| exit.status())))
    }

    pub(crate) fn program(&self) -> String {
        let name = self.arguments.first().map(|name| name.to_string_lossy());
        format!("'{}'", name.unwrap_or_default())
    }
}

fn c_strings(strings: impl Iterator<Item = OsString>) -> Result<Vec<CString>, Failure> {
    strings.map(|string| CString::new(string.into_vec()).map_err(Failure::usage)).collect()
}
