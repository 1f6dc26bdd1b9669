//! The numbered tabs on the top row.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::palette::{CURSOR, KEY, PLAIN};
use crate::text::{cells, draw_line, span};

pub(crate) struct Tabs {
    tabs: Vec<Span<'static>>,
    /// The first tab that is drawn. Those before it are left out, so that the active one is in sight.
    first: usize,
}

impl Tabs {
    pub(crate) fn new(
        names: impl IntoIterator<Item: AsRef<str>>,
        active: usize,
        width: u16,
    ) -> Self {
        let tab = |(at, name): (usize, &str)| {
            span(
                format_args!(" {} {name} ", at + 1),
                if at == active { KEY.patch(CURSOR) } else { PLAIN },
            )
        };
        let tabs: Vec<_> =
            names.into_iter().enumerate().map(|(at, name)| tab((at, name.as_ref()))).collect();
        let fits = |first: &usize| {
            tabs[*first..=active].iter().map(Span::width).sum::<usize>() < width.into()
        };
        Self { first: (0..active).find(fits).unwrap_or(active), tabs }
    }

    /// Draws them, and returns the rest of the row, after a gap.
    pub(crate) fn draw(&self, screen: &mut Buffer, row: Rect) -> Rect {
        let line = Line::from(self.tabs[self.first..].to_vec());
        draw_line(screen, row, &line);
        let taken = cells(line.width() + 1).min(row.width);
        Rect { x: row.x + taken, width: row.width - taken, ..row }
    }

    pub(crate) fn at(&self, click: Position) -> Option<usize> {
        let mut right = 0;
        (self.first..self.tabs.len()).find(|&at| {
            right += self.tabs[at].width();
            usize::from(click.x) < right
        })
    }
}
