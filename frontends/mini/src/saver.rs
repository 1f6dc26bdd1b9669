//! `--save`: writing the raw counts as they come.

use core::fmt::{self, Write};

use pmuscope_core::{Aggregation, Ending, Plan, Recorder, RecordingHeader, Snapshot};

use crate::LINUX;
use crate::output::{Destination, Failure, Output};

/// A recording. It begins with its first counts, so that a run that fails replaces no file.
pub(crate) struct Saver<'s> {
    output: Output<'s>,
    plan: &'s Plan<'s>,
    title: &'s str,
    /// Room for one line, until the recorder takes it.
    line: Option<&'s mut [u8]>,
    recorder: Option<Recorder<'s>>,
}

impl<'s> Saver<'s> {
    pub(crate) fn open(
        destination: Destination<'s>,
        plan: &'s Plan<'s>,
        title: &'s str,
        line: &'s mut [u8],
    ) -> Result<Self, Failure> {
        let output = Output::open(destination, true)?;
        Ok(Self { output, plan, title, line: Some(line), recorder: None })
    }

    pub(crate) fn add_interval(&mut self, snapshot: &Snapshot<'_>) -> Result<(), Failure> {
        self.write(&|recorder, out| {
            recorder.as_mut().ok_or(fmt::Error)?.add_interval(out, snapshot)
        })
    }

    pub(crate) fn finish(mut self, total: &Snapshot<'_>, ending: Ending) -> Result<(), Failure> {
        self.write(&|recorder, out| {
            let mut recorder = recorder.take().ok_or(fmt::Error)?;
            recorder.add_total(out, total)?;
            recorder.set_failed(ending.has_failed);
            recorder.finish(out, ending.status)
        })
    }

    fn write(&mut self, lines: Lines<'_, 's>) -> Result<(), Failure> {
        let Self { output, plan, title, line, recorder } = self;
        if line.is_none() && recorder.is_none() {
            // The beginning could not be written, and that has been dealt with.
            return Ok(());
        }
        output.emit(&mut |out| {
            if let Some(line) = line.take() {
                let header = RecordingHeader::new(title, Aggregation::All);
                *recorder = Some(Recorder::start(out, line, plan, &LINUX, header)?);
            }
            lines(recorder, out)
        })
    }
}

type Lines<'l, 's> = &'l dyn Fn(&mut Option<Recorder<'s>>, &mut dyn Write) -> fmt::Result;
