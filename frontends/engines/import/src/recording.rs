use pmuscope_core::{Machine, Recorded, RecordedPlan, RecordingReader, Snapshot};

use crate::skipped::Skipped;
use crate::{Error, Lines};

/// One of our own recordings, read as it comes.
#[derive(Debug)]
pub struct Recording {
    lines: Lines,
    reader: RecordingReader,
    /// The reader of the recording that comes after this one, once its first line has been read.
    following: Option<RecordingReader>,
    last_line: u64,
    skipped: Box<Skipped>,
}

impl Recording {
    pub(crate) fn new(lines: Lines, skipped: Skipped) -> Self {
        let (reader, skipped) = (RecordingReader::new(), Box::new(skipped));
        Self { lines, reader, following: None, last_line: 0, skipped }
    }

    /// Reads the machine and the plan, which come first.
    pub fn read_head(&mut self) -> Result<(Machine<'static>, RecordedPlan), Error> {
        let mut head = None;
        let mut continues = true;
        while continues && head.is_none() {
            continues = self.read_line(|recorded| {
                if let Recorded::Head(machine, plan) = recorded {
                    head = Some((*machine, *plan));
                }
                Ok::<_, Error>(())
            })?;
        }
        head.ok_or_else(|| {
            Error::new("expected the rest of the recording's machine and plan").at(self.last_line)
        })
    }

    /// Hands each interval, total and note to `take`.
    ///
    /// If the recording stops short, as when its run was killed, this returns its last line. It is
    /// an error if there are no counts at all.
    pub fn play<E: From<Error>>(
        &mut self,
        mut take: impl FnMut(Recorded<'_>) -> Result<(), E>,
    ) -> Result<Option<u64>, E> {
        while self.read_line(&mut take)? {}
        if self.latest().is_none() {
            let message =
                "expected counts, but the recording stops before its first whole interval or run";
            let hint = "record with -I to keep what a killed run has counted";
            return Err(Error::new(message).at(self.last_line).with_hint(hint).into());
        }
        Ok(self.status().is_none().then_some(self.last_line))
    }

    /// Goes on to the file's next recording after [`Recording::play`], and says whether there is one.
    pub fn start_next(&mut self) -> bool {
        let Some(reader) = self.following.take() else { return false };
        self.reader = reader;
        true
    }

    /// Names the lines above and below the recording, if there were any.
    pub fn take_note(&mut self) -> Option<String> {
        self.skipped.take_note("part of the recording")
    }

    /// The counts from the start to the last whole interval or run.
    pub fn latest(&self) -> Option<&Snapshot<'static>> {
        self.reader.latest()
    }

    /// The command's exit status, unless the recording stops short.
    pub fn status(&self) -> Option<u8> {
        self.reader.status()
    }

    /// Whether the command failed by itself, and was not just interrupted or timed out.
    pub fn has_failed(&self) -> bool {
        self.reader.has_failed()
    }

    /// Reads a line, and says whether there was one.
    fn read_line<E: From<Error>>(
        &mut self,
        take: impl FnOnce(Recorded<'_>) -> Result<(), E>,
    ) -> Result<bool, E> {
        let is_whole = self.status().is_some();
        let Some(line) = self.lines.next_line()? else { return Ok(false) };
        self.last_line = line.number;
        if line.text.trim().is_empty() {
            return Ok(true);
        }
        if is_whole && !line.text.trim_start().starts_with('{') {
            self.skipped.add(line);
            return Ok(true);
        }
        self.skipped.use_line(line.number);
        if is_whole && RecordingReader::recognises(line.text) {
            let title = self.following.insert(RecordingReader::new()).read_line(line.text);
            return title.map(|_| false).map_err(|error| line.error(error.to_string()).into());
        }
        match self.reader.read_line(line.text) {
            Ok(Some(recorded)) => take(recorded).map(|()| true),
            Ok(None) => Ok(true),
            // The writer was stopped in the middle of it.
            Err(error) if !line.has_newline && error.is_unfinished() => Ok(false),
            Err(error) => Err(line.error(error.to_string()).into()),
        }
    }
}
