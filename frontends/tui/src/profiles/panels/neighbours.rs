//! A function's callers on the left, and its callees on the right.

use pmuscope_profile::Share;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};

use super::{Panes, context, rows};
use crate::palette::{FAINT, KEY, PLAIN, STRONG, of_heat};
use crate::profiles::list::Neighbours;
use crate::search::Search;
use crate::text::{below, draw_heading, draw_line, span};

fn halves(body: Rect) -> [Rect; 2] {
    Layout::horizontal([Fill(1), Fill(1)]).spacing(1).areas(body)
}

/// The rows of each side.
pub(in crate::profiles) fn sides(body: Rect) -> [Rect; 2] {
    halves(body).map(|half| below(half, 1))
}

/// Draws it, and returns the status line.
pub(super) fn draw(
    neighbours: &Neighbours<'_>,
    share: Share,
    screen: &mut Buffer,
    panes: &Panes,
) -> Line<'static> {
    let percent = neighbours.percent.map(|it| span(format_args!("{it:.2}% "), of_heat(Some(it))));
    let name = usize::from(percent.is_some());
    let mut title = percent.into_iter().chain([span(neighbours.function.name(), STRONG)]).collect();
    rows::fit_name(&mut title, name, panes.titles.width.into());
    draw_line(screen, panes.titles, &title);
    for (side, (half, title)) in
        halves(panes.body).into_iter().zip(["Callers", "Callees"]).enumerate()
    {
        let (list, is_active) = (&neighbours.sides[side], side == neighbours.active);
        let area = draw_heading(
            screen,
            half,
            span(title, if is_active { KEY } else { PLAIN }),
            Span::default(),
        );
        rows::draw(screen, area, list, (&[], share, &Search::default()));
        if list.cursor().is_none() {
            draw_line(
                screen,
                Rect { height: area.height.min(1), ..area },
                &span("  none was sampled", FAINT).into(),
            );
        }
        if !is_active {
            screen.set_style(area, PLAIN.remove_modifier(Modifier::REVERSED));
        }
    }
    span(format_args!("In {}", context::share(share)), FAINT).into()
}
