//! Folded stacks, as flame graph tools read them.

use std::fmt::{self, Write};

use hashbrown::HashMap;
use pmuscope_format::plain;
use pmuscope_profile::{Cell, Function, Key, View};

use super::{Report, period};

impl Report<'_, '_> {
    /// Writes a line for each distinct stack of the views' samples, in the order of their text: the
    /// command if it is known, the frames from the outermost, and the period.
    ///
    /// The format has no place for an event, so several are added up. A printed report has no stacks.
    pub fn write_folded(&self, out: &mut dyn Write) -> fmt::Result {
        let mut periods = HashMap::<_, f64>::new();
        for stack in self.views.iter().flat_map(View::stacks) {
            let functions: Vec<_> = stack.frames().map(|frame| frame.function).collect();
            *periods.entry((stack.cell(Key::Comm), functions)).or_default() += stack.period();
        }
        let line = |((comm, functions), period): ((_, Vec<_>), _)| {
            let comm = if let Cell::Text(comm) = comm { Some(comm) } else { None };
            (
                joined(comm.into_iter().chain(functions.into_iter().rev().map(Function::name))),
                period,
            )
        };
        let mut lines: Vec<_> = periods.into_iter().map(line).collect();
        lines.sort_by(|a, b| a.0.cmp(&b.0));
        lines.chunk_by(|a, b| a.0 == b.0).try_for_each(|equal| {
            writeln!(out, "{} {}", equal[0].0, period(equal.iter().map(|line| line.1).sum()))
        })
    }
}

/// Names as one folded stack. The format cannot escape a `;`, so that becomes a `:`, as in the flame
/// graph tools.
pub(super) fn joined<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let mut line = String::new();
    for name in names {
        line.extend([&name.replace(';', ":"), ";"]);
    }
    line.pop();
    plain(line).to_string()
}
