//! Which tick each column of a chart shows.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::counters::history::Lane;
use crate::counters::{Browser, Source};
use crate::palette::{FAINT, KEY};
use crate::text::{cells, draw_ends, span};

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
        let is_whole = matches!(&browser.source, Source::Replay(replay) if !replay.is_arriving());
        let columns_per_tick = if is_whole { (width / known.len().max(1)).max(1) } else { 1 };
        let count = (width / columns_per_tick).min(known.len());
        let centred = browser.now().map_or(0, |now| now + 1 + count / 2);
        let end = centred.clamp(known.start + count, known.end);
        Self { ticks: end - count..end, margin: width - count * columns_per_tick, columns_per_tick }
    }

    /// Each column of `area` that has a tick, with it.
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

    /// Draws the times at both ends, and a mark under an earlier tick that is shown.
    pub(super) fn draw_axis(&self, browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
        let time = |tick: Option<usize>| {
            let moment = tick.and_then(|tick| browser.history.moment(tick));
            moment.map_or_else(Line::default, |it| {
                span(format_args!("{:.1} s", it.time.as_secs_f64()), FAINT).into()
            })
        };
        let (first, last) = (time(self.ticks.clone().next()), time(self.ticks.clone().next_back()));
        // The first time is under its tick, and is left out until both have room.
        let margin = cells(self.margin).min(row.width);
        let filled = Rect { x: row.x + margin, width: row.width - margin, ..row };
        if first.width() + last.width() < filled.width.into() && self.ticks.len() > 1 {
            draw_ends(screen, filled, &first, &last);
        } else {
            draw_ends(screen, row, &Line::default(), &last);
        }
        for (cell, _) in self.columns(row).filter(|&(_, tick)| browser.paused_at == Some(tick)) {
            screen[cell.as_position()].set_char('▲').set_style(KEY.not_dim());
        }
    }
}
