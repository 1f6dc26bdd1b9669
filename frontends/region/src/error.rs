use core::fmt;

use pmuscope_core::ErrorKind;

const QUOTED_BYTES: usize = 64;

/// Why a region could not be opened, or its results had no room.
#[derive(Clone, Debug, PartialEq, Eq)]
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
        let part = part.unwrap_or(list);
        let quoted = part[..part.floor_char_boundary(QUOTED_BYTES)].try_into().unwrap_or_default();
        Self { kind: error.kind(), quoted }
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
        if self.quoted.is_empty() { Ok(()) } else { write!(f, ": {:?}", self.quoted) }
    }
}

impl core::error::Error for Error {}
