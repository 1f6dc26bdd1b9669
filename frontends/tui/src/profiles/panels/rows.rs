//! The rows of entries and of frames.

use pmuscope_profile::{Entry, Share};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::palette::{self, FAINT, FOUND, PLAIN};
use crate::profiles::calls::{Frame, Row};
use crate::profiles::columns::{Column, Content, GAP};
use crate::profiles::list::List;
use crate::search::Search;
use crate::text::{abridged, shortened, span};
use crate::tree::draw_lines;

/// The room of a row's fold mark.
pub(super) const MARGIN: usize = 2;
/// A name keeps this many columns, even if its row then runs off the screen.
const NARROWEST_NAME: usize = 16;

pub(super) fn draw(
    screen: &mut Buffer,
    area: Rect,
    list: &List<'_>,
    (columns, share, search): (&[Column], Share, &Search),
) {
    draw_lines(screen, area, (&list.calls, &list.outline), list.scrolled(), |node| {
        let (mut line, name) = match list.calls.row(node) {
            Row::Entry(entry) => {
                (of_entry(entry, columns, search.has_found(node)), columns.len().checked_sub(1))
            }
            Row::Frame(frame) => (of_frame(frame, share, search.would_find(frame.name)), None),
        };
        if let Some(room) = list.room_for(node, area.width) {
            let name = name.unwrap_or(line.spans.len().saturating_sub(1));
            fit_name(&mut line, name, room.saturating_sub(MARGIN));
        }
        line
    });
}

/// Shortens the span at `position`, which is a name, so that the line fits in `width` columns.
pub(super) fn fit_name(line: &mut Line<'_>, position: usize, width: usize) {
    let excess = line.width().saturating_sub(width);
    if let Some(name) = line.spans.get_mut(position) {
        let room = name.width().saturating_sub(excess).max(NARROWEST_NAME);
        name.content = abridged(&name.content, room).into();
    }
}

fn of_entry(entry: &Entry<'_>, columns: &[Column], is_found: bool) -> Line<'static> {
    let cell = |column: &Column| {
        let style = match column.content {
            Content::Children => palette::of_heat(entry.children().percent()),
            Content::SelfWeight => palette::of_heat(entry.self_weight().percent()),
            Content::Cell(_) if column.width.is_none() && is_found => FOUND,
            Content::Cell(_) if column.width.is_none() => PLAIN,
            content @ Content::Metric(_) if !content.is_lacking(entry) => PLAIN,
            _ => FAINT,
        };
        span(fitted(column, &column.content.text(entry)), style)
    };
    let skipped = entry.is_tree_skipped().then(|| span("  (its tree was skipped)", FAINT));
    columns.iter().map(cell).chain(skipped).collect()
}

fn of_frame(frame: &Frame<'_>, share: Share, is_found: bool) -> Line<'static> {
    let percent = frame.percent(share).map(|percent| {
        span(format_args!("{percent:.2}% "), palette::of_heat(frame.percent(Share::Total)))
    });
    percent.into_iter().chain([span(frame.name, if is_found { FOUND } else { PLAIN })]).collect()
}

/// A cell's text, with the gap after it.
pub(super) fn fitted(column: &Column, text: &str) -> String {
    match (column.content, column.width) {
        (_, None) => text.to_owned(),
        (Content::Cell(_), Some(width)) => {
            // A path that is too long is known by its end.
            let name =
                text.rsplit('/').next().filter(|_| text.starts_with('/') && text.len() > width);
            format!("{}{:GAP$}", shortened(name.unwrap_or(text), width), "")
        }
        (_, Some(width)) => format!("{text:>width$}{:GAP$}", ""),
    }
}
