//! The list of those who could be watched.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::counters::picker::Picker;
use crate::palette::{CURSOR, KEY, PLAIN, STRONG};
use crate::text::{below, draw_heading, draw_line, span};
use crate::tree::draw_tree;

pub(in crate::counters) fn picker_list(body: Rect) -> Rect {
    below(body, 3)
}

pub(super) fn draw(picker: &Picker, screen: &mut Buffer, area: Rect) {
    let rest = draw_heading(screen, area, span("Whom to watch", STRONG), Span::default());
    let prompt =
        [("Find a process, or type a command: ", KEY), (&picker.typed, PLAIN), (" ", CURSOR)];
    let prompt: Line<'_> = prompt.into_iter().map(|(text, style)| span(text, style)).collect();
    draw_line(screen, Rect { height: rest.height.min(1), ..rest }, &prompt);
    draw_tree(screen, picker_list(area), (&picker.choices, &picker.outline), |screen, id, row| {
        draw_line(screen, row, &span(&picker.choices[id].1, PLAIN).into());
        row
    });
}
