//! Writing the raw counts to a recording as they come.

use std::ffi::OsString;
use std::fmt;

use pmuscope_core::{Kernel, Plan, Recorder, RecordingHeader, Snapshot};

use super::launch::Ending;
use crate::failure::Failure;

/// The longest line that can be read back.
const LINE_BYTES: usize = 1 << 20;

/// How much of a long command is kept, so that it fits a line however it is escaped.
const COMMAND_BYTES: usize = LINE_BYTES / 8;

/// Where a recording's text goes.
pub trait RecordingSink {
    /// Writes `lines` and flushes them. The first call has the header, and the later ones counts.
    fn write(&mut self, lines: &str) -> Result<(), Failure>;
}

/// The writer of one recording after another. With no sink it does nothing.
///
/// Once a write has failed, each later one fails in the same way.
pub struct Saver<'s> {
    sink: Option<&'s mut dyn RecordingSink>,
    /// Room for a line. Only the pages that are used take memory.
    line: Vec<u8>,
    written: Result<(), Failure>,
}

impl<'s> Saver<'s> {
    /// A saver that has written nothing yet.
    pub fn new(sink: Option<&'s mut dyn RecordingSink>) -> Self {
        let line = vec![0; if sink.is_some() { LINE_BYTES } else { 0 }];
        Self { sink, line, written: Ok(()) }
    }

    /// Starts a recording with the machine and the plan.
    pub fn start(
        &mut self,
        plan: &Plan<'_>,
        kernel: &dyn Kernel,
        header: RecordingHeader<'_>,
        command: &[OsString],
    ) -> Result<(), Failure> {
        self.write(|out, line| {
            let words = shell_words(command);
            let header = header.with_command(&words[..words.floor_char_boundary(COMMAND_BYTES)]);
            Recorder::start(out, line, plan, kernel, header).map(drop)
        })
    }

    /// Adds the snapshot at the end of an interval.
    pub fn add_interval(&mut self, plan: &Plan<'_>, end: &Snapshot<'_>) -> Result<(), Failure> {
        self.write(|out, line| Recorder::resume(line, plan).add_interval(out, end))
    }

    /// Adds a run's total. A failure waits for [`Saver::finish`], so that the results are printed.
    pub(super) fn add_total(&mut self, plan: &Plan<'_>, total: &Snapshot<'_>) {
        let _ = self.write(|out, line| Recorder::resume(line, plan).add_total(out, total));
    }

    /// Ends the recording.
    pub fn finish(&mut self, plan: &Plan<'_>, ending: &Ending) -> Result<(), Failure> {
        self.write(|out, line| {
            let mut recorder = Recorder::resume(line, plan);
            recorder.set_failed(ending.has_failed);
            ending.remarks.iter().try_for_each(|remark| recorder.add_note(out, remark))?;
            recorder.finish(out, ending.status)
        })
    }

    /// Why the recording has stopped. `None` if it has not.
    pub fn failure(&self) -> Option<&Failure> {
        self.written.as_ref().err()
    }

    fn write(
        &mut self,
        format: impl FnOnce(&mut String, &mut [u8]) -> fmt::Result,
    ) -> Result<(), Failure> {
        if let (Some(sink), Ok(())) = (&mut self.sink, &self.written) {
            let mut lines = String::new();
            self.written = match format(&mut lines, &mut self.line) {
                Ok(()) => sink.write(&lines),
                Err(fmt::Error) => Err(Failure::cannot("a line of the recording is over 1 MiB")),
            };
        }
        self.written.clone()
    }
}

/// A command as one line that a shell would split into the same words.
pub fn shell_words(command: &[OsString]) -> String {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    // Only a NUL cannot be quoted, and no argument has one.
    shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}
