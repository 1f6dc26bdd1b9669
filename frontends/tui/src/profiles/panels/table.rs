//! The entries under their titles.

use pmuscope_report::counted;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;
use ratatui::text::{Line, Span};

use super::rows::{self, MARGIN, fitted};
use super::{Panes, context};
use crate::palette::{FAINT, STRONG, WARNING};
use crate::profiles::ProfileBrowser;
use crate::profiles::columns::{Column, Content};
use crate::profiles::table::Table;
use crate::text::{draw_line, draw_scrolled, span};

/// Draws it, and returns the status line.
pub(super) fn draw(
    browser: &ProfileBrowser<'_>,
    screen: &mut Buffer,
    panes: &Panes,
) -> Line<'static> {
    let table = browser.table();
    for (row, line) in panes.context.rows().zip(context::lines(browser)) {
        draw_line(screen, row, &line);
    }
    let titles = table.columns.iter().map(|column| title(table, column));
    let titles = [Span::raw(" ".repeat(MARGIN))].into_iter().chain(titles).collect();
    draw_scrolled(screen, panes.titles, titles, table.list.scrolled());
    rows::draw(screen, panes.body, &table.list, (&table.columns, browser.share, &table.search));

    if table.search.is_active() {
        return table.search.line(table.list.cursor());
    }
    match (table.list.cursor(), context::warnings(browser).as_slice()) {
        (None, _) => span("This event has no entries.", WARNING),
        (_, []) => span(context::trees(browser).unwrap_or_default(), FAINT),
        (_, warnings) => {
            let count = counted(warnings.len() as u64, "warning");
            let count = span(format_args!("i shows {count}"), WARNING);
            let trees = context::trees(browser).map(|it| span(format_args!("{it}. "), FAINT));
            return trees.into_iter().chain([count]).collect();
        }
    }
    .into()
}

fn title(table: &Table<'_>, column: &Column) -> Span<'static> {
    let is_name = matches!(column.content, Content::Cell(_));
    let text = match table.sorting().filter(|(content, _)| *content == column.content) {
        Some((_, is_reversed)) if is_name => {
            format!("{}{}", column.title, if is_reversed { '↓' } else { '↑' })
        }
        Some((_, is_reversed)) => {
            format!("{}{}", if is_reversed { '↑' } else { '↓' }, column.title)
        }
        None => column.title.clone(),
    };
    // A title is known by its start, whereas a name loses its middle.
    let text = match column.width.filter(|&width| text.chars().count() > width) {
        Some(width) => format!("{text:.0$}…", width.saturating_sub(1)),
        None => text,
    };
    span(fitted(column, &text), STRONG)
}

pub(in crate::profiles) fn column_at(table: &Table<'_>, at: Position) -> Option<Content> {
    let (x, mut right) = (usize::from(at.x) + usize::from(table.list.scrolled()), MARGIN);
    let column = table.columns.iter().find(|column| {
        right += title(table, column).width();
        x < right
    });
    column.map(|column| column.content)
}
