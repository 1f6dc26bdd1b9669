//! Sparklines and bars: which tick each column shows, and values as blocks.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::counters::history::Lane;
use crate::counters::{Browser, Source};
use crate::palette::{FAINT, KEY, WARNING};
use crate::text::{below, cells, draw_char, draw_ends, draw_line, span};

/// The ticks that a chart shows.
#[derive(Clone, Debug)]
pub(super) struct Window {
    ticks: Range<usize>,
    /// Columns before the first tick, while there are too few.
    margin: usize,
    columns_per_tick: usize,
}

impl Window {
    /// The latest ticks that fit, or those around an earlier one that is shown.
    ///
    /// A file that is short is stretched.
    pub(super) fn new(browser: &Browser<'_>, width: u16) -> Self {
        let (known, width) = (browser.history.ticks(), usize::from(width));
        let is_whole = matches!(&browser.source, Source::Replay(replay) if !replay.has_more());
        let columns_per_tick = if is_whole { (width / known.len().max(1)).max(1) } else { 1 };
        let count = (width / columns_per_tick).min(known.len());
        let centred = browser.now().map_or(0, |now| now + 1 + count / 2);
        let end = centred.clamp(known.start + count, known.end);
        Self { ticks: end - count..end, margin: width - count * columns_per_tick, columns_per_tick }
    }

    /// The columns of `area` that have a tick, each with its tick.
    pub(super) fn columns(&self, area: Rect) -> impl Iterator<Item = (Rect, usize)> {
        let ticks =
            self.ticks.clone().flat_map(|tick| std::iter::repeat_n(tick, self.columns_per_tick));
        area.columns().skip(self.margin).zip(ticks)
    }

    /// The greatest value in sight.
    pub(super) fn peak<'l>(&self, lanes: impl IntoIterator<Item = &'l Lane>) -> Option<f64> {
        let values = lanes
            .into_iter()
            .flat_map(|lane| self.ticks.clone().filter_map(|it| lane.value_at(it)));
        values.reduce(f64::max)
    }

    /// Draws the times of the first and the last tick, or else marks the one that is paused on.
    pub(super) fn draw_axis(&self, browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
        let time = |tick: Option<usize>, style| {
            let moment = tick.and_then(|tick| browser.history.moment(tick));
            let seconds =
                moment.map(|it| span(format_args!("{:.1} s", it.time.as_secs_f64()), style));
            seconds.unwrap_or_default()
        };
        if let Some((cell, tick)) =
            self.columns(row).filter(|it| browser.paused_at == Some(it.1)).last()
        {
            let mut label = vec![time(Some(tick), KEY), span(" ", KEY), span('▲', KEY)];
            let (before, after) = (
                Rect { width: cell.right() - row.x, ..row },
                Rect { x: cell.x, width: row.right() - cell.x, ..row },
            );
            if before.width >= after.width {
                return draw_ends(screen, before, &Line::default(), &label.into());
            }
            label.reverse();
            return draw_line(screen, after, &label.into());
        }
        let [first, last] = [self.ticks.clone().next(), self.ticks.clone().next_back()]
            .map(|it| Line::from(time(it, FAINT)));
        let margin = cells(self.margin).min(row.width);
        let filled = Rect { x: row.x + margin, width: row.width - margin, ..row };
        if first.width() + last.width() < filled.width.into() && self.ticks.len() > 1 {
            draw_ends(screen, filled, &first, &last);
        } else {
            draw_ends(screen, row, &Line::default(), &last);
        }
    }
}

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
