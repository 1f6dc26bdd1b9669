//! Which tick each column of a chart shows.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::counters::history::Lane;
use crate::counters::{Browser, Source};
use crate::palette::{FAINT, KEY};
use crate::text::{cells, draw_ends, draw_line, span};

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
