//! Values as the heights and lengths of blocks.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::window::Window;
use crate::counters::history::Lane;
use crate::palette::{FAINT, WARNING};
use crate::text::{below, draw_char};

pub(super) const RISING: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDENING: [char; 8] = ['▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];

/// How many of `steps` a value fills if `whole` fills them all. Anything above zero fills one.
pub(super) fn filled(value: f64, whole: f64, steps: usize) -> usize {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
    let rounded = (value / whole * steps as f64).round() as usize;
    rounded.max((value > 0.0).into()).min(steps)
}

/// Draws a lane from zero at the bottom to `peak`, which stays clear of the lane above.
pub(super) fn draw_spark(
    screen: &mut Buffer,
    area: Rect,
    window: &Window,
    lane: &Lane,
    peak: f64,
    style: Style,
) {
    for (column, tick) in window.columns(area) {
        let Some(sample) = lane.at(tick) else { continue };
        let (mark, mark_style) = match sample.value {
            Ok(value) if value > 0.0 => {
                let eighths = filled(value, peak, (8 * usize::from(area.height)).saturating_sub(1));
                draw_blocks(screen, column.rows().rev(), eighths, RISING, style);
                continue;
            }
            Ok(0.0) => ('_', FAINT),
            Ok(_) => ('!', WARNING),
            Err(_) => ('·', FAINT),
        };
        draw_char(screen, below(column, area.height.saturating_sub(1)), mark, mark_style);
    }
}

pub(super) fn draw_bar(screen: &mut Buffer, row: Rect, percent: f64, style: Style) {
    let eighths = filled(percent, 100.0, 8 * usize::from(row.width));
    draw_blocks(screen, row.columns(), eighths, WIDENING, style);
}

fn draw_blocks(
    screen: &mut Buffer,
    cells: impl Iterator<Item = Rect>,
    eighths: usize,
    blocks: [char; 8],
    style: Style,
) {
    for (cell, left) in cells.zip((1..=eighths).rev().step_by(8)) {
        draw_char(screen, cell, blocks[left.min(8) - 1], style);
    }
}
