//! Text for the screen. Names come from files and processes, so all of it is made plain here.

use std::fmt::Display;

use pmuscope_report::plain;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::palette::{FAINT, PLAIN};

pub(crate) fn span(text: impl Display, style: Style) -> Span<'static> {
    Span::styled(plain(text).to_string(), style)
}

/// A length or an index as a number of cells. No screen is wider.
pub(crate) fn cells(length: usize) -> u16 {
    length.try_into().unwrap_or(u16::MAX)
}

/// Draws one character in the first cell of `area`, if it has one.
pub(crate) fn draw_char(screen: &mut Buffer, area: Rect, character: char, style: Style) {
    if let Some(cell) = screen.cell_mut(area.as_position()).filter(|_| !area.is_empty()) {
        cell.set_char(character).set_style(style);
    }
}

/// Draws a line, and marks the place where it is cut off.
pub(crate) fn draw_line(screen: &mut Buffer, area: Rect, line: &Line<'_>) {
    line.render(area, screen);
    if let Some(last) = area.columns().next_back().filter(|_| line.width() > area.width.into()) {
        draw_char(screen, last, '…', PLAIN);
    }
}

/// Draws a line without its first columns.
pub(crate) fn draw_scrolled(screen: &mut Buffer, row: Rect, line: Line<'_>, scrolled: u16) {
    let is_cut = line.width() > usize::from(scrolled) + usize::from(row.width);
    Paragraph::new(line).scroll((0, scrolled)).render(row, screen);
    if let Some(last) = row.columns().next_back().filter(|_| is_cut) {
        draw_char(screen, last, '…', PLAIN);
    }
}

/// A name as plain text in at most `width` cells, shortened in its middle.
pub(crate) fn abridged(name: &str, width: usize) -> String {
    let name = plain(name).to_string();
    // Some characters take two cells.
    let mut shortened = (0..=width).rev().map(|most| pmuscope_profile::abridged(&name, most));
    shortened.find(|it| Span::raw(&**it).width() <= width).unwrap_or_default().into()
}

/// The same, in exactly `width` cells.
pub(crate) fn shortened(name: &str, width: usize) -> String {
    let name = abridged(name, width);
    let gap = width - Span::raw(&name).width();
    name + &" ".repeat(gap)
}

/// Draws `right` whole, and `left` in the rest of the row.
pub(crate) fn draw_ends(screen: &mut Buffer, row: Rect, left: &Line<'_>, right: &Line<'_>) {
    let taken = cells(right.width()).min(row.width);
    draw_line(screen, Rect { width: row.width.saturating_sub(taken + 1), ..row }, left);
    draw_line(screen, Rect { x: row.right() - taken, width: taken, ..row }, right);
}

/// Draws a rule across the first row from `title` to `end`, and returns the rows below.
pub(crate) fn draw_heading(
    screen: &mut Buffer,
    area: Rect,
    title: Span<'_>,
    end: Span<'_>,
) -> Rect {
    let Some(row) = area.rows().next() else { return area };
    let taken = title.width() + end.width() + 2;
    let rule = format!(" {}", "─".repeat(usize::from(row.width).saturating_sub(taken)));
    draw_ends(screen, row, &Line::from(vec![title, Span::styled(rule, FAINT)]), &end.into());
    below(area, 1)
}

/// An area without its first rows.
pub(crate) fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

/// Paragraphs and labelled facts, which are wrapped once the width is known.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prose(Vec<(Span<'static>, Span<'static>)>);

impl Prose {
    pub(crate) fn paragraph(&mut self, text: impl Display, style: Style) -> &mut Self {
        self.0.push((Span::default(), span(text, style)));
        self
    }

    pub(crate) fn gap(&mut self) -> &mut Self {
        self.paragraph("", PLAIN)
    }

    /// Adds a labelled fact, unless `text` is empty.
    pub(crate) fn fact(&mut self, label: &str, text: impl Display) -> &mut Self {
        self.labelled(span(label, FAINT), text)
    }

    pub(crate) fn labelled(&mut self, label: Span<'static>, text: impl Display) -> &mut Self {
        self.0.extend(Some((label, span(text, PLAIN))).filter(|(_, it)| !it.content.is_empty()));
        self
    }

    pub(crate) fn append(&mut self, other: Self) -> &mut Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn lines(&self, width: u16) -> Vec<Line<'static>> {
        let column = self.0.iter().map(|(label, _)| label.width() + 2).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (label, text) in &self.0 {
            let indent = if label.content.is_empty() { 0 } else { column };
            let options = textwrap::Options::new(usize::from(width).saturating_sub(indent).max(1))
                .word_splitter(textwrap::WordSplitter::NoHyphenation);
            let mut label = Some(label.clone());
            lines.extend(textwrap::wrap(&text.content, options).into_iter().map(|piece| {
                let label = label.take().unwrap_or_default();
                let gap = Span::raw(" ".repeat(indent - label.width()));
                Line::from(vec![label, gap, Span::styled(piece.into_owned(), text.style)])
            }));
        }
        lines
    }

    /// Draws what fits, and returns the rows below it.
    pub(crate) fn draw(&self, screen: &mut Buffer, area: Rect) -> Rect {
        let lines = self.lines(area.width);
        area.rows().zip(&lines).for_each(|(row, line)| line.render(row, screen));
        below(area, cells(lines.len()))
    }
}
