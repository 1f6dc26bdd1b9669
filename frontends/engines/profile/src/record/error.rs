//! Why a recording cannot be made.

use std::{fmt, io};

use pmuscope_core::{Errno, Missing};

/// Why a recording cannot be made, or cannot go on.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The events could not be opened, started or stopped.
    Counters(pmuscope_core::Error),
    /// None of the events can be sampled. Here is each, with the reason.
    Refused(Vec<(String, Missing)>),
    /// This user may not lock even the smallest buffers.
    LockedMemory,
    /// A system call failed.
    System {
        /// What it was for, as in "cannot ...".
        action: &'static str,
        /// What the kernel said.
        errno: Errno,
    },
    /// The output could not be written.
    Write(io::Error),
}

impl Error {
    pub(crate) fn while_trying_to(action: &'static str) -> impl Fn(Errno) -> Self {
        move |errno| Self::System { action, errno }
    }
}

impl From<pmuscope_core::Error> for Error {
    fn from(error: pmuscope_core::Error) -> Self {
        Self::Counters(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Counters(error) => error.fmt(f),
            Self::Refused(_) => f.write_str("nothing can be sampled"),
            Self::LockedMemory => Missing::LockedMemory.fmt(f),
            Self::System { action, errno } => write!(f, "cannot {action}: {errno}"),
            Self::Write(error) => write!(f, "cannot write the recording: {error}"),
        }
    }
}

impl std::error::Error for Error {}
