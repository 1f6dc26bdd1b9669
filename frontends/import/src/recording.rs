use pmuscope_core::{Machine, Recorded, RecordedPlan, RecordingReader, Snapshot};

use crate::{Error, Lines};

/// One of our own recordings, read as it comes.
#[derive(Debug)]
pub struct Recording {
    lines: Lines,
    reader: RecordingReader,
    last_line: u64,
}

impl Recording {
    pub(crate) fn new(lines: Lines) -> Self {
        Self { lines, reader: RecordingReader::new(), last_line: 0 }
    }

    /// Reads the machine and the plan, which come first.
    pub fn read_head(&mut self) -> Result<(Machine<'static>, RecordedPlan), Error> {
        let mut head = None;
        while head.is_none() {
            let goes_on = self.read_line(|recorded| {
                if let Recorded::Head(machine, plan) = recorded {
                    head = Some((*machine, *plan));
                }
                Ok::<_, Error>(())
            })?;
            if !goes_on {
                break;
            }
        }
        head.ok_or_else(|| {
            Error::new("expected the rest of the recording's machine and plan").at(self.last_line)
        })
    }

    /// Hands each interval, total and note to `take`.
    ///
    /// If the recording stops short, as when its run was killed, this returns its last line. It is
    /// an error if that leaves no counts at all.
    pub fn play<E: From<Error>>(
        &mut self,
        mut take: impl FnMut(Recorded<'_>) -> Result<(), E>,
    ) -> Result<Option<u64>, E> {
        let mut is_whole = false;
        while self.read_line(|recorded| {
            is_whole |= matches!(recorded, Recorded::End);
            take(recorded)
        })? {}
        if !is_whole && self.latest().is_none() {
            let error = Error::new(
                "expected counts, but the recording stops before its first whole interval or run",
            );
            return Err(error
                .at(self.last_line)
                .with_hint("record with -I to keep what a killed run has counted")
                .into());
        }
        Ok((!is_whole).then_some(self.last_line))
    }

    /// The counts from the start to the last whole interval or run of one that stops short.
    pub fn latest(&self) -> Option<&Snapshot<'static>> {
        self.reader.latest()
    }

    /// Says whether there was a line.
    fn read_line<E: From<Error>>(
        &mut self,
        take: impl FnOnce(Recorded<'_>) -> Result<(), E>,
    ) -> Result<bool, E> {
        let Some(line) = self.lines.next()? else { return Ok(false) };
        self.last_line = line.number;
        if line.text.trim().is_empty() {
            return Ok(true);
        }
        match self.reader.read_line(line.text) {
            Ok(recorded) => recorded.map_or(Ok(()), take).map(|()| true),
            // The writer was stopped in the middle of it.
            Err(error) if !line.has_newline && error.is_unfinished() => Ok(false),
            Err(error) => Err(line.error(error.to_string()).into()),
        }
    }
}
