use std::io::Read;

use pmuscope_core::RecordingReader;

use crate::{Error, Lines, PerfReader, Recording};

/// A file of counts, whatever its kind.
#[derive(Debug)]
pub enum Input {
    /// The output of `perf stat`.
    Perf(Box<PerfReader>),
    /// One of our own recordings.
    Recording(Recording),
}

impl Input {
    /// Tells the kind from the first line that is not empty. `decimal_mark` is for [`PerfReader`].
    pub fn open(source: impl Read + 'static, decimal_mark: Option<char>) -> Result<Self, Error> {
        let mut lines = Lines::new(source)?;
        while lines.peek()?.is_some_and(|line| line.text.trim().is_empty()) {
            lines.next()?;
        }
        if lines.peek()?.is_some_and(|line| RecordingReader::recognises(line.text)) {
            return Ok(Self::Recording(Recording::new(lines)));
        }
        PerfReader::new(lines, decimal_mark).map(|reader| Self::Perf(Box::new(reader)))
    }
}
