//! The flame graph.

use pmuscope_profile::Function;
use pmuscope_report::FlameBox;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use super::Panes;
use super::rows::fit_name;
use crate::palette::{CURSOR, FAINT, KEY, PLAIN, STRONG};
use crate::profiles::flame::{Flame, Frame};
use crate::search::Search;
use crate::text::{draw_line, shortened, span};

const WARM: [Color; 4] = [Color::Yellow, Color::LightRed, Color::LightYellow, Color::Red];

/// The colours of a metric's values, from the lowest.
const SCALE: [(f64, Color); 4] =
    [(0.25, Color::Blue), (0.5, Color::Cyan), (0.75, Color::Yellow), (f64::INFINITY, Color::Red)];

/// Draws it, and returns the status line.
pub(super) fn draw(
    graph: &Flame<'_>,
    search: &Search,
    screen: &mut Buffer,
    panes: &Panes,
) -> Line<'static> {
    let zoomed = (graph.zoomed != 0).then(|| {
        span(format_args!(", zoomed into {}", graph.frames[graph.zoomed].call.name), PLAIN)
    });
    let scale = graph
        .heat
        .as_ref()
        .map(|it| span(format_args!(" by {}, from blue to red", it.title), PLAIN));
    let title = [span("Flame graph", STRONG)].into_iter().chain(scale).chain(zoomed);
    draw_line(screen, panes.titles, &title.collect());
    for (row, blocks) in panes.body.rows().zip(graph.rows.iter().skip(graph.scrolled)) {
        for block in blocks {
            let (frame, is_cursor) = (&graph.frames[block.frame].call, block.frame == graph.cursor);
            let area = Rect {
                x: row.x + block.columns.start,
                width: block.columns.end - block.columns.start,
                ..row
            };
            // An edge tells neighbours apart where colours cannot.
            let (edge, style) = if is_cursor {
                ('▸', KEY.underlined())
            } else {
                ('│', style_of(graph, frame, search))
            };
            let name = shortened(frame.name, area.width.saturating_sub(1).into());
            draw_line(screen, area, &span(format_args!("{edge}{name}"), style).into());
        }
    }
    let FlameBox { call: frame, width: percent, .. } = &graph.frames[graph.cursor];
    let library =
        frame.function.and_then(Function::library).map(|it| span(format_args!("  {it}"), FAINT));
    let spans = [span(format_args!("{percent:.2}% "), KEY), span(frame.name, STRONG)];
    let mut status = spans
        .into_iter()
        .chain(library)
        .chain(heat_of(graph, frame).map(|(_, value)| span(format_args!("  {value}"), KEY)))
        .collect();
    fit_name(&mut status, 1, panes.status.width.into());
    status
}

fn heat_of<'g>(graph: &'g Flame<'_>, frame: &Frame<'g>) -> Option<(f64, &'g str)> {
    graph.heat.as_ref()?.at(frame.function?.name(), frame.function?.library())
}

/// The style of a frame's box. A function has the same colour wherever it is.
fn style_of(graph: &Flame<'_>, frame: &Frame<'_>, search: &Search) -> Style {
    let hash = frame
        .name
        .bytes()
        .fold(0_usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    match frame.function {
        _ if search.would_find(frame.name) => CURSOR.magenta().bold(),
        None => CURSOR,
        _ if graph.heat.is_some() => {
            let step =
                heat_of(graph, frame).and_then(|(place, _)| SCALE.iter().find(|it| place < it.0));
            step.map_or(CURSOR, |&(_, colour)| CURSOR.fg(colour))
        }
        Some(function) if function.is_kernel() => CURSOR.blue(),
        Some(_) => CURSOR.fg(WARM[hash % WARM.len()]),
    }
}
