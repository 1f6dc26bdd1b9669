//! What the live browser needs of this machine: its processes, a command, and a file to save to.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};

use pmuscope_core::{Clock, Errno, ErrorKind};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Failure, Host, Message, user_processes};
use pmuscope_sys::{Watch, raise_descriptor_limit};
use pmuscope_tui::{Subject, System};

use super::args::BrowseArgs;
use super::command::Command;

pub(super) struct ThisSystem {
    command: Option<Command>,
    clock: &'static dyn Clock,
    /// What the commands have printed.
    transcript: Option<File>,
    recording: Option<Destination<'static>>,
    /// The recording, opened at the first counts, so that browsing alone replaces no file.
    output: Option<Output<'static>>,
    save_failure: Option<Failure>,
}

impl ThisSystem {
    /// Fails if the recording could not be written, or a task is not there.
    pub(super) fn new(
        args: &'static BrowseArgs,
        host: &Host,
        subject: &Subject,
    ) -> Result<Self, Failure> {
        let recording = Destination::named(args.save.as_deref(), false);
        if recording == Some(Destination::StandardOutput) {
            return Err(Failure::usage(
                "standard output is the browser's screen; give --save a file",
            ));
        }
        if let Some(it) = recording {
            it.spare(&args.catalog.metrics_files).and(it.check())?;
        }
        if let Some((id, _)) = tasks_of(subject).find(|&(_, has_ended)| has_ended) {
            return Err(pmuscope_core::Error::from(ErrorKind::TaskGone(id)).into());
        }
        Ok(Self {
            command: None,
            clock: host.clock,
            transcript: None,
            recording,
            output: None,
            save_failure: None,
        })
    }

    /// Starts the command of the command line, if it has one.
    pub(super) fn start_first(&mut self, words: &[OsString]) -> Result<(), Failure> {
        if !words.is_empty() {
            self.start_command(words)?;
        }
        // Only now, as it breaks commands that use `select`. If it stays low, opening says so.
        let _ = raise_descriptor_limit();
        Ok(())
    }

    fn start_command(&mut self, words: &[OsString]) -> Result<(), Failure> {
        let transcript =
            self.transcript.take().map_or_else(tempfile::tempfile, Ok).map_err(|error| {
                Failure::cannot(format_args!(
                    "cannot make a file for the command's output: {error}"
                ))
            })?;
        self.command = Some(Command::start(words, self.transcript.insert(transcript))?);
        Ok(())
    }

    /// Ends the command, shows what it printed, and returns the exit status.
    pub(super) fn finish(mut self, browsers: Result<u8, Failure>) -> Result<u8, Failure> {
        let commands = self.command.take().and_then(|mut command| command.status());
        if let Some(mut transcript) = self.transcript {
            // This fails if the terminal has gone, and then there is nobody to tell.
            let _ = transcript.rewind().and_then(|()| io::copy(&mut transcript, &mut io::stdout()));
        }
        if let (Some(file), None, None) = (self.recording, &self.output, &self.save_failure) {
            Message::new(format_args!("nothing was counted, so {file} is not written")).print();
        }
        let status = browsers?;
        self.save_failure.map_or(Ok(commands.filter(|_| status == 0).unwrap_or(status)), Err)
    }

    fn write(&mut self, lines: &str) -> Result<(), Failure> {
        if let (None, Some(file)) = (&self.output, self.recording) {
            self.output = Some(Output::open(file, Readers::Owner)?);
        }
        if let Some(output) = &mut self.output {
            output.emit(|out| out.write_str(lines))?;
        }
        Ok(())
    }
}

/// The running tasks that a subject names, and whether each has ended.
fn tasks_of(subject: &Subject) -> impl Iterator<Item = (u32, bool)> {
    let (ids, watch): (&[u32], fn(u32) -> _) = match subject {
        Subject::Processes(pids) => (pids, Watch::process),
        Subject::Threads(tids) => (tids, Watch::thread),
        _ => (&[], Watch::process),
    };
    ids.iter().map(move |&id| {
        (id, matches!(watch(id).and_then(|it| it.has_ended()), Ok(true) | Err(Errno::ESRCH)))
    })
}

impl System for ThisSystem {
    fn clock(&self) -> &'static dyn Clock {
        self.clock
    }

    fn processes(&self) -> Vec<(u32, String)> {
        user_processes()
    }

    fn start(&mut self, command: &[OsString]) -> Result<(), String> {
        self.start_command(command).map_err(|failure| failure.cause())
    }

    fn command_id(&self) -> Option<u32> {
        self.command.as_ref().map(Command::id)
    }

    fn ending(&mut self, subject: &Subject) -> Option<String> {
        match subject {
            Subject::Command(_) => self.command.as_mut()?.ending(),
            Subject::Processes(_) | Subject::Threads(_) => tasks_of(subject)
                .all(|(_, has_ended)| has_ended)
                .then(|| format!("There is no {subject} any more")),
            _ => None,
        }
    }

    fn is_saving(&self) -> bool {
        self.recording.is_some()
    }

    fn save(&mut self, lines: &str) -> Result<(), String> {
        self.write(lines).map_err(|failure| self.save_failure.insert(failure).cause())
    }
}
