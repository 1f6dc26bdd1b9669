//! Level 1 of top-down over time, as stacked columns.

use pmuscope_core::Category;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::window::Window;
use crate::counters::Browser;
use crate::counters::quantity::Kind;
use crate::palette::{FAINT, PLAIN};
use crate::text::{draw_char, draw_line, span};

/// Each has a pattern as well as a colour.
pub(super) fn look_of(category: Category) -> (char, Style) {
    match category {
        Category::Frontend => ('▒', Style::new().magenta()),
        Category::BadSpeculation => ('▚', Style::new().red()),
        Category::Backend => ('▓', Style::new().blue()),
        Category::Retiring => ('█', Style::new().green()),
        Category::Other => ('░', Style::new().gray()),
    }
}

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, area: Rect) {
    let Some(part) = browser.trees.current() else { return };
    let roots: Vec<_> = browser.trees.roots(part.pmu).collect();
    let [legend, plot] = Layout::horizontal([Length(18), Fill(1)]).spacing(1).areas(area);
    let [plot, axis] = Layout::vertical([Fill(1), Length(1)]).areas(plot);
    for (row, node) in legend.rows().zip(&roots) {
        let (pattern, colour) = look_of(node.category());
        let name = node.category().as_str().replace('_', " ");
        draw_line(
            screen,
            row,
            &Line::from(vec![span(pattern, colour), span(format_args!(" {name}"), PLAIN)]),
        );
    }

    let lanes: Vec<_> = (roots.iter())
        .filter_map(|node| {
            let lane =
                browser.history.trace(&Kind::Share.named(node.name()))?.total(Some(part.pmu))?;
            Some((node.category(), lane))
        })
        .collect();
    let window = Window::new(browser, plot.width);
    window.draw_axis(browser, screen, axis);
    for (column, tick) in
        window.columns(plot).filter(|&(_, tick)| lanes.iter().any(|it| it.1.at(tick).is_some()))
    {
        for (row, cell) in (0_u16..).zip(column.rows()) {
            // A cell goes to the node that its middle is in, and what no node has stays open.
            let mut depth = 100.0 * (f64::from(row) + 0.5) / f64::from(column.height);
            let owner = lanes.iter().find(|(_, lane)| {
                depth -= lane.value_at(tick).unwrap_or(0.0).max(0.0);
                depth < 0.0
            });
            let (pattern, colour) = owner.map_or(('·', FAINT), |&(category, _)| look_of(category));
            draw_char(screen, cell, pattern, colour);
        }
    }
}
