//! A page of text that covers the screen and scrolls, such as the help.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::footer::Hint;
use crate::input::Input;
use crate::palette::STRONG;
use crate::text::{Prose, below, draw_heading, draw_line, span};

pub(crate) struct Page {
    title: String,
    prose: Prose,
    scrolled: usize,
}

impl Page {
    pub(crate) fn new(title: impl Into<String>, prose: Prose) -> Self {
        Self { title: title.into(), prose, scrolled: 0 }
    }

    /// Handles a key, and says whether the page stays: for a motion, and for a click, which may be
    /// for selecting its text.
    pub(crate) fn press(&mut self, input: Input, area: Rect) -> bool {
        let Some(motion) = input.motion() else { return matches!(input, Input::Click(_)) };
        let wanted = self.scrolled.saturating_add_signed(motion.rows(below(area, 1).height));
        self.scrolled = wanted.min(self.overflow(area));
        true
    }

    pub(crate) fn hints(&self, area: Rect) -> Vec<Hint> {
        (self.overflow(area) > 0).then_some(("↑↓", "scroll for more")).into_iter().collect()
    }

    /// How many lines do not fit.
    fn overflow(&self, area: Rect) -> usize {
        self.prose.lines(area.width).len().saturating_sub(below(area, 1).height.into())
    }

    pub(crate) fn draw(&self, screen: &mut Buffer, area: Rect) {
        let body = draw_heading(screen, area, span(&self.title, STRONG), Span::default());
        let lines = self.prose.lines(area.width);
        let shown = lines.iter().skip(self.scrolled.min(self.overflow(area)));
        body.rows().zip(shown).for_each(|(row, line)| draw_line(screen, row, line));
    }
}
