//! The errors that keep serving from beginning, and the notices for the log once it has.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use pmuscope_core::Missing;

/// Why serving cannot begin, or a query cannot be written.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A list of events or metrics is at fault. The error's span is in that list.
    List(String, pmuscope_core::Error),
    /// The machine could not be read, or its counters opened.
    Counters(pmuscope_core::Error),
    /// Nothing that was asked for can be counted. Here is each, with the reason.
    Refused(Vec<(String, Missing)>),
    /// Different events have this name, and a series has only the name to tell them apart.
    SameName(String),
    /// Prometheus allows no label of this name.
    LabelName(String),
    /// The address could not be listened on.
    Listen(SocketAddr, io::Error),
    /// The file could not be replaced.
    Textfile(PathBuf, io::Error),
    /// Timers and signals could not be waited for.
    Wait(io::Error),
}

impl From<pmuscope_core::Error> for Error {
    fn from(error: pmuscope_core::Error) -> Self {
        Self::Counters(error)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(_, error) | Self::Counters(error) => error.fmt(f),
            Self::Refused(_) => f.write_str("nothing can be counted"),
            Self::SameName(name) => {
                write!(f, "different events are named '{name}'; give each a `name=` of its own")
            }
            Self::LabelName(name) => write!(
                f,
                "'{name}' is no label's name: those have letters, digits and `_`, and no digit first"
            ),
            Self::Listen(address, error) => write!(f, "cannot listen on {address}: {error}"),
            Self::Textfile(path, error) => write!(f, "cannot write {}: {error}", path.display()),
            Self::Wait(error) => write!(f, "cannot wait for clients and signals: {error}"),
        }
    }
}

impl std::error::Error for Error {}

/// A line for the log.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notice {
    /// The event or metric of this name is left out, for this reason.
    Missing(String, Missing),
    /// Anything else, as a sentence.
    Remark(String),
}

/// The notices that are not logged yet. Each is given once, since the same cause comes up in every interval.
#[derive(Debug, Default)]
pub(crate) struct Notices {
    said: HashSet<Notice>,
    waiting: Vec<Notice>,
}

impl Notices {
    pub(crate) fn missing(&mut self, name: &str, reason: Missing) {
        self.once(Notice::Missing(name.to_owned(), reason));
    }

    pub(crate) fn warn(&mut self, text: impl Display) {
        self.once(Notice::Remark(text.to_string()));
    }

    /// Notes a change, which is reported each time that it happens.
    pub(crate) fn change(&mut self, text: impl Display) {
        self.waiting.push(Notice::Remark(text.to_string()));
    }

    pub(crate) fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.waiting)
    }

    fn once(&mut self, notice: Notice) {
        if !self.said.contains(&notice) {
            self.said.insert(notice.clone());
            self.waiting.push(notice);
        }
    }
}
