//! One quantity over time: its total, and then each CPU.

use pmuscope_core::{Location, Missing};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;

use super::amount::{grade, marked, number, remarks, suffix};
use super::heat_map;
use super::spark::{Window, draw_spark};
use crate::counters::history::{Granularity, Lane, Trace};
use crate::counters::request::Quantity;
use crate::counters::tick::{Place, Sample};
use crate::counters::unavailable::Unavailable;
use crate::counters::{Browser, Source};
use crate::palette::{FAINT, PART, PLAIN, STRONG, TOTAL};
use crate::text::{Prose, below, cells, draw_heading, draw_line, span};

/// The most rows for all the totals together, and for one CPU.
const TALLEST_TOTAL: u16 = 10;
const TALLEST_PART: u16 = 3;

struct Chart<'c, 's> {
    browser: &'c Browser<'s>,
    trace: &'c Trace,
    now: usize,
    granularity: Granularity,
    suffix: String,
    /// The label, the sparkline and the value.
    columns: Layout,
    window: Window,
}

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, area: Rect) {
    let Some(quantity) = browser.charted() else { return };
    let trace = browser.history.trace(&quantity);
    let unit = trace.map_or("", |trace| &trace.unit);
    let title = if suffix(unit).is_empty() && !unit.is_empty() {
        format!("{} ({unit})", quantity.name)
    } else {
        quantity.name.clone()
    };
    let sample = trace.zip(browser.now()).and_then(|(trace, now)| worst_total(trace, now));
    let body =
        draw_heading(screen, area, span(title, TOTAL), sample.map(grade).unwrap_or_default());
    match (why_empty(browser, &quantity), trace.zip(browser.now())) {
        (Some(prose), _) => drop(prose.draw(screen, body)),
        (None, Some((trace, now))) => {
            Chart::new(browser, trace, now, suffix(unit), body).draw(screen, body);
        }
        (None, None) => {}
    }
}

/// Why there is nothing to draw, if there is not.
fn why_empty(browser: &Browser<'_>, quantity: &Quantity) -> Option<Prose> {
    let say = |text: &str| Some(Prose::default().paragraph(text, FAINT).clone());
    let trace = browser.history.trace(quantity);
    match (&browser.source, trace) {
        (Source::Tables(_), _) => say(
            "Only the running machine can be counted. x shows the command that would count this there.",
        ),
        (Source::Live(live), _) if live.fault(quantity).is_some() => {
            live.fault(quantity).map(Unavailable::prose)
        }
        (Source::Live(live), None) => say(if live.ending().is_some() {
            "There is nothing left to count."
        } else {
            "Counting…"
        }),
        (_, trace) => {
            let (trace, now) = trace.zip(browser.now())?;
            let totals: Option<Vec<_>> = trace.totals().map(|(_, lane)| lane.at(now)).collect();
            let is_refused = |sample: &&Sample| sample.value.is_err_and(Missing::is_refusal);
            Some(remarks(trace, totals.filter(|all| all.iter().all(is_refused))?.first()?))
        }
    }
}

impl<'c, 's> Chart<'c, 's> {
    fn new(
        browser: &'c Browser<'s>,
        trace: &'c Trace,
        now: usize,
        suffix: String,
        area: Rect,
    ) -> Self {
        let granularity = trace.nearest_granularity(browser.granularity).unwrap_or_default();
        let labels = trace
            .totals()
            .chain(trace.parts(granularity))
            .map(|(place, _)| label(trace, place).len());
        let widths = [
            Length(cells(labels.max().unwrap_or(0))),
            Fill(1),
            Length(cells(7 + suffix.len().max(2))),
        ];
        let columns = Layout::horizontal(widths).spacing(1);
        let window = Window::new(browser, columns.areas::<3>(area)[1].width);
        Self { browser, trace, now, granularity, suffix, columns, window }
    }

    fn draw(&self, screen: &mut Buffer, area: Rect) {
        let totals: Vec<_> = self.trace.totals().collect();
        let parts: Vec<_> = self.trace.parts(self.granularity).collect();
        let notes =
            worst_total(self.trace, self.now).map(|it| remarks(self.trace, it)).unwrap_or_default();
        let note_rows = cells(notes.lines(area.width).len()).min(area.height / 4);

        let (room, least) = (area.height.saturating_sub(1 + note_rows), cells(totals.len()).max(2));
        let fits = cells(parts.len()).saturating_add(least) <= room;
        let part_height = (room / 2 / cells(parts.len()).max(1)).clamp(1, TALLEST_PART);
        let part_rows = if fits {
            cells(parts.len()) * part_height
        } else {
            heat_map::height(&parts, area.width)
        };
        let total_rows = room.saturating_sub(part_rows).min(TALLEST_TOTAL).max(least);
        let total_height = total_rows / cells(totals.len()).max(1);

        let mut rest = area;
        for total in totals {
            rest = self.draw_lane(
                screen,
                (rest, total_height),
                total,
                self.window.peak([total.1]),
                TOTAL,
            );
        }
        let axis = Rect { height: rest.height.min(1), ..rest };
        self.window.draw_axis(self.browser, screen, self.columns.areas::<3>(axis)[1]);
        rest = below(rest, 1);
        if fits {
            let peak = self.window.peak(parts.iter().map(|&(_, lane)| lane));
            for part in parts {
                rest = self.draw_lane(screen, (rest, part_height), part, peak, PART);
            }
        } else {
            let height = part_rows.min(rest.height.saturating_sub(note_rows));
            heat_map::draw(screen, Rect { height, ..rest }, &parts, self.now, &self.suffix);
            rest = below(rest, height);
        }
        notes.draw(screen, rest);
    }

    /// Takes the first rows of an area, and returns the rest.
    fn draw_lane(
        &self,
        screen: &mut Buffer,
        (room, height): (Rect, u16),
        (place, lane): (&Place, &Lane),
        peak: Option<f64>,
        style: Style,
    ) -> Rect {
        let area = Rect { height: height.min(room.height), ..room };
        let [name, spark, value] = self.columns.areas(area);
        let last_row = |area: Rect| below(area, area.height.saturating_sub(1));
        let text_style = if style == TOTAL { STRONG } else { PLAIN };
        draw_line(screen, last_row(name), &span(label(self.trace, place), text_style).into());
        draw_spark(screen, spark, &self.window, lane, peak.unwrap_or(0.0), style.not_bold());
        draw_line(screen, last_row(value), &marked(lane.at(self.now), &self.suffix, text_style));
        if let Some(peak) = peak.filter(|&peak| peak > 0.0 && area.height > 1 && style == TOTAL) {
            draw_line(
                screen,
                Rect { height: 1, ..value },
                &span(format_args!("{} max", number(peak)), FAINT).into(),
            );
        }
        below(room, height)
    }
}

fn worst_total(trace: &Trace, now: usize) -> Option<&Sample> {
    trace.totals().filter_map(|(_, lane)| lane.at(now)).max_by_key(|sample| sample.trust)
}

/// A core type is named where a place has more than one.
pub(super) fn label(trace: &Trace, place: &Place) -> String {
    let pmu = place.pmu.as_ref().filter(|_| trace.totals().count() > 1);
    match (place.location, pmu) {
        (Location::All, None) => "total".to_owned(),
        (Location::All, Some(pmu)) => pmu.clone(),
        (location @ Location::Socket(_), Some(pmu)) => format!("{location} {pmu}"),
        (location, _) => location.to_string(),
    }
}
