use core::fmt;

use pmuscope_core::ErrorKind;

const QUOTED_BYTES: usize = 64;

/// Why counters could not be opened, a command could not be run, or results had no room.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    quoted: heapless::String<QUOTED_BYTES, u8>,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Keeps the part of `list` that is at fault, since the caller gave two lists.
    pub(crate) fn in_list(error: pmuscope_core::Error, list: &str) -> Self {
        let part = error.span().and_then(|span| list.get(span)).filter(|part| !part.is_empty());
        Self::about(error.kind(), part.unwrap_or(list))
    }

    pub(crate) fn about(kind: ErrorKind, text: &str) -> Self {
        let mut quoted = heapless::String::new();
        let mut shown = text.chars().map(|it| if it.is_control() { '?' } else { it });
        let _ = shown.try_for_each(|it| quoted.push(it));
        Self { kind, quoted }
    }
}

impl From<pmuscope_core::Error> for Error {
    fn from(error: pmuscope_core::Error) -> Self {
        Self { kind: error.kind(), quoted: heapless::String::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        pmuscope_core::Error::from(self.kind).fmt(f)?;
        if self.quoted.is_empty() { Ok(()) } else { write!(f, ": \"{}\"", self.quoted) }
    }
}

/// The message, since that is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}
