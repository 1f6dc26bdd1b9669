//! Why a binary gives no names.

use std::fmt;

/// Why the addresses in a binary have no names. It displays as a whole message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    kind: ProblemKind,
    file: String,
    detail: String,
}

/// The kinds of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The file is another build than the recorded one, and was not used.
    Mismatch,
    /// The kernel does not show its addresses to this user.
    Hidden,
    /// The file cannot be read or downloaded, or is not of its format.
    Unreadable,
    /// There is no such file.
    Missing,
    /// The file has no debug file, and lacks names that were wanted.
    Stripped,
}

impl Problem {
    pub(crate) fn new(
        kind: ProblemKind,
        file: impl fmt::Display,
        detail: impl fmt::Display,
    ) -> Self {
        Self { kind, file: file.to_string(), detail: detail.to_string() }
    }

    pub(crate) fn from_io(file: impl fmt::Display, error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory => {
                Self::new(ProblemKind::Missing, file, "it was not found")
            }
            _ => Self::new(ProblemKind::Unreadable, file, error),
        }
    }

    pub(crate) fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }

    /// What is wrong.
    pub fn kind(&self) -> ProblemKind {
        self.kind
    }

    /// The file that was wanted.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What is wrong with that file, in words.
    pub fn cause(&self) -> &str {
        &self.detail
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no symbols from {}: {}", self.file, self.detail)
    }
}

impl std::error::Error for Problem {}
