//! Wording the reasons why values are missing or doubtful.

use std::fmt::{self, Display};

use pmuscope_core::{Missing, Note, Results, Row, Trust};

use crate::failure::Failure;
use crate::message::listed;

/// Why a value is worse than its number looks.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Caveat {
    /// There is no value, for this reason. A metric also names the input that it lacks.
    Missing(Missing, Option<String>),
    /// The value has this note.
    Note(Note),
}

impl Caveat {
    /// The worst thing that `notes` or the lack of a value say about a row.
    pub fn about(row: Row<'_>, notes: impl Iterator<Item = Note>) -> Option<Self> {
        match row.value() {
            Ok(_) => notes
                .max_by_key(|note| note.trust())
                .filter(|note| note.trust() > Trust::Scaled)
                .map(Self::Note),
            Err(reason) => Some(Self::Missing(reason, row.missing_input().map(str::to_owned))),
        }
    }
}

impl Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(reason, input) => {
                if let Some(input) = input {
                    write!(f, "needs {input}: ")?;
                }
                reason.fmt(f)?;
                if let Some(fix) = reason.remedy() {
                    write!(f, "; {fix}")?;
                }
                Ok(())
            }
            Self::Note(note) => write!(f, "{}: {note}", note.trust()),
        }
    }
}

/// Fails if the kernel refused everything, so that no command is run in vain.
pub fn check_countable(results: &Results<'_>) -> Result<(), Failure> {
    if results.is_countable() {
        return Ok(());
    }
    let hints = reasons_and_remedies(results.refusals());
    Err(Failure::cannot("nothing can be counted").with_hints(hints))
}

/// For each reason, a line that names its events, and one with its remedy.
pub fn reasons_and_remedies(
    refusals: impl Iterator<Item = (impl Display, Missing)>,
) -> Vec<String> {
    let mut lines = Vec::new();
    for (reason, names) in grouped(refusals) {
        lines.push(format!("{names}: {reason}"));
        lines.extend(reason.remedy().map(|fix| format!("to fix: {fix}")));
    }
    lines
}

/// Each reason once, in the order of first appearance, with the names that have it.
pub fn grouped<R: PartialEq>(rows: impl Iterator<Item = (impl Display, R)>) -> Vec<(R, String)> {
    let mut groups: Vec<(R, Vec<String>)> = Vec::new();
    for (name, reason) in rows {
        let name = name.to_string();
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, names)) if names.contains(&name) => {}
            Some((_, names)) => names.push(name),
            None => groups.push((reason, vec![name])),
        }
    }
    groups.into_iter().map(|(reason, names)| (reason, listed(&names))).collect()
}
