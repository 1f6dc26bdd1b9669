//! Level 1 of top-down over time, as stacked columns.

use pmuscope_core::Category;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use super::spark::RISING;
use super::window::Window;
use crate::counters::Browser;
use crate::counters::request::Kind;
use crate::palette::{FAINT, PLAIN};
use crate::text::{draw_char, draw_line, span};

pub(super) fn colour_of(category: Category) -> Color {
    match category {
        Category::Frontend => Color::Magenta,
        Category::BadSpeculation => Color::Red,
        Category::Backend => Color::Blue,
        Category::Retiring => Color::Green,
        Category::Other => Color::Gray,
    }
}

/// The character that fills a category's bar, for where colours cannot tell them apart.
fn pattern_of(category: Category) -> char {
    match category {
        Category::Frontend => '▒',
        Category::BadSpeculation => '░',
        Category::Backend => '▓',
        Category::Retiring => '█',
        Category::Other => '▚',
    }
}

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, area: Rect) {
    let Some(part) = browser.trees.current() else { return };
    let roots: Vec<_> = browser.trees.roots(part.pmu).collect();
    let [legend, plot] = Layout::horizontal([Length(18), Fill(1)]).spacing(1).areas(area);
    let [plot, axis] = Layout::vertical([Fill(1), Length(1)]).areas(plot);
    let is_rich = browser.look.is_rich();
    for (row, node) in legend.rows().zip(&roots) {
        let (sample, style) = cell_of([Some(node.category()); 8], is_rich);
        let name = span(format_args!(" {}", node.category().as_str().replace('_', " ")), PLAIN);
        draw_line(screen, row, &Line::from(vec![span(sample, style), name]));
    }

    let lanes: Vec<_> = (roots.iter().rev())
        .filter_map(|node| {
            let trace = browser.history.trace(&Kind::Share.named(node.name()))?;
            Some((node.category(), trace.total(Some(part.pmu))?))
        })
        .collect();
    let window = Window::new(browser, plot.width);
    window.draw_axis(browser, screen, axis);
    let was_counted = |tick| lanes.iter().any(|(_, lane)| lane.at(tick).is_some());
    for (column, tick) in window.columns(plot).filter(|&(_, tick)| was_counted(tick)) {
        let owner = |eighth: f64| {
            let mut height = 100.0 * (eighth + 0.5) / (8.0 * f64::from(column.height));
            let found = lanes.iter().find(|(_, lane)| {
                height -= lane.value_at(tick).unwrap_or(0.0).max(0.0);
                height < 0.0
            });
            found.map(|&(category, _)| category)
        };
        for (row, cell) in (0_usize..).zip(column.rows().rev()) {
            let owners = std::array::from_fn(|eighth| owner((8 * row + eighth) as f64));
            let (character, style) = cell_of(owners, is_rich);
            draw_char(screen, cell, character, style);
        }
    }
}

/// A cell whose eighths, from the bottom, belong to these. What no node has stays open.
fn cell_of(owners: [Option<Category>; 8], is_rich: bool) -> (char, Style) {
    let Some(lower) = owners[if is_rich { 0 } else { 4 }] else { return ('·', FAINT) };
    let style = Style::new().fg(colour_of(lower));
    if !is_rich {
        return (pattern_of(lower), style);
    }
    let height = owners.iter().take_while(|&&owner| owner == Some(lower)).count();
    let upper = owners[height.midpoint(7)].filter(|_| height < 8);
    (RISING[height - 1], style.bg(upper.map_or(Color::Reset, colour_of)))
}
