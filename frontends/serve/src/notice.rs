//! What the operator should know, and a page has no room for.

use std::collections::HashSet;
use std::fmt::Display;

use pmuscope_core::Missing;

/// A line for the log.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
