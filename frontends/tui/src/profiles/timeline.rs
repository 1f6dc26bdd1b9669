//! The lanes of a table's threads, and the choosing of a range or a thread in them.

use std::fmt::{self, Display};
use std::ops::Range;

use pmuscope_profile::{Key, Lane, View};
use ratatui::layout::{Position, Rect};

use super::table::Narrowing;
use crate::input::{Input, Motion};

/// The columns before the cells, which name the thread.
pub(super) const LABEL_WIDTH: u16 = 24;
/// How many columns `<` and `>` move by.
const LEAP: usize = 10;

pub(super) struct Timeline<'p> {
    pub(super) lanes: Vec<Lane<'p>>,
    pub(super) span: Range<u64>,
    /// The time of the recording's first sample, from which times are shown.
    pub(super) origin: u64,
    pub(super) columns: usize,
}

/// Where the user is in the timeline, while it has the keys.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Picker {
    pub(super) lane: usize,
    pub(super) column: usize,
    /// The other end of the range.
    pub(super) mark: Option<usize>,
}

/// What a key has come to.
pub(super) enum Pick {
    Stay,
    Leave,
    Zoom(Narrowing),
    /// It is no key of the timeline.
    Other,
}

impl<'p> Timeline<'p> {
    /// The timeline for a screen of this width. `None` if the samples have no times, or there is no room.
    pub(super) fn new(view: &View<'p>, width: u16) -> Option<Self> {
        let whole = view.profile().span().filter(|_| view.event().is_timed())?;
        let columns = Self::columns_in(width).filter(|&columns| columns > 0)?;
        let (origin, span) = (whole.start, view.query().range().unwrap_or(whole));
        Some(Self { lanes: view.lanes(span.clone(), columns), span, origin, columns })
    }

    pub(super) fn columns_in(width: u16) -> Option<usize> {
        width.checked_sub(LABEL_WIDTH).map(usize::from)
    }

    /// The time that these columns stand for.
    pub(super) fn range(&self, columns: &Range<usize>) -> Range<u64> {
        let length = u128::from(self.span.end - self.span.start);
        let time = |column: usize| {
            let elapsed = (length * column as u128).div_ceil(self.columns as u128);
            self.span.start.saturating_add(elapsed.try_into().unwrap_or(u64::MAX))
        };
        time(columns.start)..time(columns.end)
    }
}

impl Picker {
    /// The columns from the mark to the cursor.
    pub(super) fn columns(self) -> Range<usize> {
        let other = self.mark.unwrap_or(self.column);
        other.min(self.column)..other.max(self.column) + 1
    }

    /// The first of the lanes that are shown in so many rows.
    pub(super) fn first_lane(self, rows: u16) -> usize {
        (self.lane + 1).saturating_sub(rows.into())
    }

    /// Takes a key for a timeline whose lanes are drawn in `area`.
    pub(super) fn press(&mut self, input: Input, timeline: &Timeline<'_>, area: Rect) -> Pick {
        let during =
            |columns| Pick::Zoom(Narrowing::During(timeline.range(&columns), timeline.origin));
        let thread = |lane: usize| match timeline.lanes.get(lane).and_then(|it| it.tid) {
            Some(tid) => Pick::Zoom(Narrowing::Cell("thread", Key::Tid, tid.to_string())),
            None => Pick::Stay,
        };
        match (input, input.motion()) {
            (Input::Escape | Input::Backspace, _) if self.mark.is_some() => self.mark = None,
            (Input::Escape | Input::Backspace | Input::Char('T'), _) => return Pick::Leave,
            (Input::Char(' ') | Input::Enter, _) if self.mark.is_none() => {
                self.mark = Some(self.column);
            }
            (Input::Char(' ') | Input::Enter, _) => return during(self.columns()),
            (Input::Char('t'), _) => return thread(self.lane),
            (Input::Click(at), _) if !area.contains(at) => return Pick::Leave,
            (Input::Click(Position { x, y }), _) => {
                self.lane = self.first_lane(area.height) + usize::from(y - area.y);
                let Some(column) = Timeline::columns_in(x - area.x) else {
                    return thread(self.lane);
                };
                self.column = column;
                return self.press(Input::Enter, timeline, area);
            }
            (Input::Char('<' | ','), _) => self.column = self.column.saturating_sub(LEAP),
            (Input::Char('>' | '.'), _) => self.column += LEAP,
            (_, Some(Motion::Left)) => self.column = self.column.saturating_sub(1),
            (_, Some(Motion::Right)) => self.column += 1,
            (_, Some(Motion::First)) => self.column = 0,
            (_, Some(Motion::Last)) => self.column = usize::MAX,
            (_, Some(motion)) => {
                self.lane = self.lane.saturating_add_signed(motion.rows(area.height));
            }
            _ => return Pick::Other,
        }
        Pick::Stay
    }

    /// Brings it back within the timeline.
    pub(super) fn fit(&mut self, timeline: &Timeline<'_>) {
        let last = timeline.columns - 1;
        (self.column, self.mark) = (self.column.min(last), self.mark.map(|mark| mark.min(last)));
        self.lane = self.lane.min(timeline.lanes.len().saturating_sub(1));
    }
}

/// A time in seconds, with the digits that tell the ends of a range of `length` apart.
pub(super) fn instant(nanoseconds: u64, length: u64) -> impl Display {
    let decimals = 10_u32.saturating_sub(length.max(1).ilog10()).clamp(1, 9) as usize;
    fmt::from_fn(move |f| write!(f, "{:.decimals$}s", nanoseconds as f64 / 1e9))
}
