use core::fmt;

use super::VERSION;

/// Why a line is not the next one of a recording.
#[derive(Debug)]
pub struct RecordingError(pub(super) Fault);

#[derive(Debug)]
pub(crate) enum Fault {
    Json(serde_json::Error),
    Version(u64),
    Expected(&'static str),
    Core(crate::Error),
}

/// `expected` says what the line should have been.
pub(crate) fn ensure(holds: bool, expected: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Expected(expected)) }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        Self::Core(error)
    }
}

impl RecordingError {
    /// Whether the line is only the start of one, as when its writer was killed.
    pub fn is_unfinished(&self) -> bool {
        matches!(&self.0, Fault::Json(error) if error.is_eof())
    }
}

impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Fault::Json(error) => {
                // Its position is in the one line that it was given.
                let text = alloc::format!("{error}");
                let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
                write!(f, "expected a line of a recording: {cause}")
            }
            Fault::Version(version) => write!(
                f,
                "the recording has version {version}, and this pmuscope reads up to {VERSION}; use a newer one"
            ),
            Fault::Expected(what) => write!(f, "expected {what}"),
            Fault::Core(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for RecordingError {}
