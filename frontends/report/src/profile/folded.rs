//! Folded stacks, as flame graph tools read them.

use std::borrow::Cow;
use std::fmt::{self, Write};

use hashbrown::HashMap;
use pmuscope_format::plain;
use pmuscope_profile::{Cell, Function, Key, StackFrame};

use super::{Report, period};

impl<'p> Report<'_, 'p> {
    /// Writes a line for each distinct stack of the views' samples, in the order of their text: the
    /// command if it is known, the frames from the outermost, and the period. In a view by line,
    /// each frame has its line after its name.
    ///
    /// The format has no place for an event, so several are added up. A printed report has no stacks.
    pub fn write_folded(&self, out: &mut dyn Write) -> fmt::Result {
        let mut periods = HashMap::<_, f64>::new();
        for view in self.views {
            let has_lines = view.column(Key::Srcline).is_some();
            let place = |frame: StackFrame<'p>| (frame.function, frame.line.filter(|_| has_lines));
            for stack in view.stacks() {
                let places: Vec<_> = stack.frames().map(place).collect();
                *periods.entry((stack.cell(Key::Comm), places)).or_default() += stack.period();
            }
        }
        let name = |(function, line): (Function<'p>, _)| match line {
            Some((file, number)) => format!("{} {file}:{number}", function.bare_name()).into(),
            None => Cow::from(function.bare_name()),
        };
        let line = |((comm, places), period): ((Cell<'p>, Vec<_>), _)| {
            let comm = comm.text().map(Cow::from);
            (joined(comm.into_iter().chain(places.into_iter().rev().map(name))), period)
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
pub(super) fn joined(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut line = String::new();
    for name in names {
        line.extend([&name.as_ref().replace(';', ":"), ";"]);
    }
    line.pop();
    plain(line).to_string()
}
