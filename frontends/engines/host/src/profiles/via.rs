//! Having perf or simpleperf print the report.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use pmuscope_profile::{Profile, Reader};

use super::input::explain;
use crate::failure::Failure;
use crate::output::Output;

const SIGPIPE: i32 = 13;

/// A perf or a simpleperf that prints the report.
#[derive(Clone, Copy)]
pub struct Via<'a> {
    program: &'a Path,
    is_simpleperf: bool,
}

impl<'a> Via<'a> {
    /// Fails unless the name of `program` says which it is.
    pub fn new(program: &'a Path) -> Result<Self, Failure> {
        let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if !name.contains("perf") {
            return Err(Failure::usage(format_args!(
                "--via needs perf or simpleperf, and the name of '{}' does not say which it is",
                program.display()
            )));
        }
        Ok(Self { program, is_simpleperf: name.contains("simpleperf") })
    }

    /// The name of its output, for messages.
    pub fn name(self) -> String {
        format!("the output of '{} report'", self.program.display())
    }

    /// Runs it, and reads its report. Its messages go straight to standard error.
    pub fn read(self, args: &[OsString], reader: &Reader) -> Result<Profile, Failure> {
        let (output, input) = io::pipe().map_err(|error| self.not_run(&error))?;
        let flag = if self.is_simpleperf { "--full-callgraph" } else { "--stdio" };
        let child = self.report().arg(flag).args(args).stdout(input).spawn();
        let mut child = child.map_err(|error| self.not_run(&error))?;
        let profile = reader.read(output);
        let status = child.wait().map_err(|error| self.not_run(&error))?;
        // It gets SIGPIPE when its output is given up on, and the reason for that is the one to tell.
        if status.success() || profile.is_err() && status.signal() == Some(SIGPIPE) {
            return profile.map_err(|error| explain(&self.name(), &error));
        }
        Err(Failure::cannot(format_args!("'{} report' failed ({status})", self.program.display())))
    }

    /// Prints its options. `perf report --help` would start `man`, and its `-h` writes to standard error
    /// and fails.
    pub fn show_options(self) -> Result<(), Failure> {
        let flag = if self.is_simpleperf { "--help" } else { "-h" };
        let help = self.report().arg(flag).stdin(Stdio::null()).output();
        let help = help.map_err(|error| self.not_run(&error))?;
        let text = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).into_owned();
        let program = self.program.display();
        Output::named(None)?
            .emit(|out| write!(out, "\nOptions of '{program} report', for ARGS:\n{text}"))
    }

    fn report(self) -> Command {
        let mut command = Command::new(self.program);
        command.arg("report");
        command
    }

    fn not_run(self, error: &io::Error) -> Failure {
        Failure::cannot(format_args!("cannot run '{}': {error}", self.program.display()))
    }
}
