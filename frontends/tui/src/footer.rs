//! The keys, on the last row and on the help page.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::palette::{KEY, PLAIN, STRONG};
use crate::text::{Prose, draw_ends, span};

/// A key, and what it does.
pub(crate) type Hint = (&'static str, &'static str);

pub(crate) const ALWAYS: &[Hint] = &[("?", "help"), ("q", "quit")];
pub(crate) const BACK: &[Hint] = &[("Esc", "back")];
pub(crate) const SEARCHING: &[Hint] = &[("Enter", "stay here"), ("↑↓", "other matches")];

/// The section of the help that both browsers have.
pub(crate) const MOVING: (&str, &[Hint]) = (
    "Moving",
    &[
        ("↑ ↓  k j", "A row up or down; the wheel and a click work too"),
        ("← →  h l", "Close or open a row"),
        ("PgUp PgDn", "A page; also Ctrl-B and Ctrl-F"),
        ("Home End  g G", "The first or the last row"),
        ("c", "Collapse the branch that the cursor is on or in"),
        ("q  Ctrl-Q", "Quit"),
    ],
);

/// Draws `always` on the right, and as many of `hints` as fit whole.
pub(crate) fn draw_footer(screen: &mut Buffer, row: Rect, hints: &[Hint], always: &[Hint]) {
    let right = line_of(always);
    let room = usize::from(row.width).saturating_sub(right.width() + 2);
    let mut lines = (0..=hints.len()).rev().map(|count| line_of(&hints[..count]));
    draw_ends(screen, row, &lines.find(|line| line.width() <= room).unwrap_or_default(), &right);
}

fn line_of(hints: &[Hint]) -> Line<'static> {
    let spans = hints.iter().flat_map(|(key, meaning)| {
        [Span::raw("  "), span(key, KEY), span(format_args!(" {meaning}"), PLAIN)]
    });
    spans.skip(1).collect()
}

/// Sections of keys, each with its title.
pub(crate) fn help(sections: &[(&str, &[Hint])]) -> Prose {
    let mut prose = Prose::default();
    for (title, hints) in sections {
        prose.paragraph(title, STRONG);
        for (key, meaning) in *hints {
            prose.labelled(span(format_args!("  {key}"), KEY), meaning);
        }
        prose.gap();
    }
    prose
}
