//! An annotated function.

use pmuscope_profile::annotate::Instruction;
use pmuscope_report::profile::metrics::summary;
use ratatui::buffer::Buffer;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Panes;
use crate::palette::{FAINT, FOUND, KEY, PART, PLAIN, STRONG, WARNING, of_heat};
use crate::profiles::listing::Listing;
use crate::text::{draw_line, draw_scrolled, span};
use crate::tree::{NodeId, draw_lines};

/// Draws it, and returns the status line.
pub(super) fn draw(listing: &Listing, screen: &mut Buffer, panes: &Panes) -> Line<'static> {
    let annotation = &listing.rows.annotation;
    let context = [span(annotation.title(), STRONG), span(annotation.summary(), PLAIN)];
    panes.context.rows().zip(context).for_each(|(row, text)| draw_line(screen, row, &text.into()));
    draw_scrolled(
        screen,
        panes.titles,
        span("     Self    Calls", STRONG).into(),
        listing.scrolled,
    );

    let width =
        annotation.instructions().last().map_or(0, |last| format!("{:x}", last.address).len());
    let jump = listing.jump();
    draw_lines(screen, panes.body, (&listing.rows, &listing.outline), listing.scrolled, |row| {
        let (instruction, is_source) = listing.rows.get(row);
        let found = listing.search.has_found(row).then_some(FOUND);
        match instruction.source.as_ref().filter(|_| is_source) {
            Some(line) => Line::from(vec![
                Span::raw(" ".repeat(17)),
                arrow(jump, row),
                span(line, found.unwrap_or(PART)),
                span(format_args!("  {}", summary(&instruction.line_metrics)), KEY),
            ]),
            None => of_instruction(instruction, arrow(jump, row), width, found),
        }
    });
    if listing.search.is_active() {
        return listing.search.line(listing.outline.cursor(&listing.rows));
    }
    let metrics = Some(summary(&annotation.metrics)).filter(|it| !it.is_empty());
    let metrics = metrics.map(|it| span(format_args!("{it}  "), PLAIN));
    metrics.into_iter().chain([span(annotation.notes.join("; "), WARNING)]).collect()
}

fn of_instruction(
    instruction: &Instruction,
    arrow: Span<'static>,
    width: usize,
    found: Option<Style>,
) -> Line<'static> {
    let percent = |percent: Option<f64>, width: usize| {
        span(
            format_args!("{:>width$}", percent.map(|it| format!("{it:.2}%")).unwrap_or_default()),
            of_heat(percent),
        )
    };
    let address = instruction.address;
    let direction = instruction.jump.map_or(' ', |to| if to > address { '↓' } else { '↑' });
    Line::from(vec![
        percent(instruction.self_weight.percent, 7),
        percent(instruction.calls.percent, 9),
        Span::raw(" "),
        arrow,
        span(
            format_args!("{address:>width$x} "),
            if instruction.is_jumped_to { STRONG } else { FAINT },
        ),
        span(format_args!("{direction} "), KEY),
        span(instruction.text(), found.unwrap_or(PLAIN)),
    ])
}

/// A row's piece of the line from the jump under the cursor to its target.
fn arrow(jump: Option<(NodeId, NodeId)>, row: NodeId) -> Span<'static> {
    let piece = jump.and_then(|(from, to)| {
        let corner = if row == from.min(to) { '┌' } else { '└' };
        match row {
            _ if row == to => Some(format!("{corner}→ ")),
            _ if row == from => Some(format!("{corner}─ ")),
            _ => (from.min(to)..from.max(to)).contains(&row).then(|| "│  ".to_owned()),
        }
    });
    span(piece.as_deref().unwrap_or("   "), KEY)
}
