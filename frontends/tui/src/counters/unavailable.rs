//! Why something has no value, and what would give it one.

use std::fmt::Display;

use pmuscope_core::{Error, ErrorKind, Missing};

use crate::palette::{PLAIN, WARNING};
use crate::text::Prose;

const WATCH_A_PROCESS: &str = "Or press w, to watch a process or a command of your own.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Unavailable {
    cause: String,
    fix: Option<&'static str>,
    /// Whether tasks may be counted, though whole CPUs may not.
    pub(super) spares_tasks: bool,
}

impl Unavailable {
    pub(super) fn new(cause: impl Display, fix: Option<&'static str>) -> Self {
        Self { cause: cause.to_string(), fix, spares_tasks: false }
    }

    /// The cause and the fix for a missing value. `input` is what a metric lacks.
    pub(super) fn of_missing(reason: Missing, input: Option<&str>) -> Self {
        let cause = input.map_or(reason.to_string(), |input| format!("{input}: {reason}"));
        let spares_tasks = matches!(reason, Missing::Paranoid { level: ..3, allowed_at: ..1 });
        Self { cause, fix: reason.remedy(), spares_tasks }
    }

    pub(super) fn prose(&self) -> Prose {
        let mut prose = Prose::default();
        prose.paragraph(&self.cause, WARNING);
        if let Some(fix) = self.fix {
            prose.paragraph(format_args!("To fix: {fix}."), PLAIN);
        }
        if self.spares_tasks {
            prose.paragraph(WATCH_A_PROCESS, PLAIN);
        }
        prose
    }
}

impl From<Error> for Unavailable {
    fn from(error: Error) -> Self {
        let fix = match error.kind() {
            ErrorKind::TooFewDescriptors { .. } => Some("pin less, or raise `ulimit -n`"),
            ErrorKind::MissingParameter => Some("give it to -e, as in `pmu/name,parameter=1/`"),
            _ => None,
        };
        Self::new(error, fix)
    }
}
