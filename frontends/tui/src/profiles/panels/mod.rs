//! Drawing the call-graph browser. Nothing here changes its state.

mod context;
mod flame;
mod hints;
mod listing;
mod metrics;
mod neighbours;
mod rows;
mod table;
mod timeline;

pub(super) use context::{about, tab_at};
pub(super) use hints::help;
pub(super) use metrics::metrics;
pub(super) use neighbours::sides;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
pub(super) use table::column_at;

use super::{Layer, ProfileBrowser};
use crate::palette::WARNING;
use crate::text::{cells, draw_line, span};

/// Where each panel goes. Keys need it too, to know what a page is and what was clicked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Panes {
    pub(super) header: Rect,
    context: Rect,
    /// The lanes of the timeline, and its axis.
    pub(super) lanes: Rect,
    axis: Rect,
    pub(super) titles: Rect,
    pub(super) body: Rect,
    status: Rect,
    footer: Rect,
}

impl Panes {
    pub(super) fn of(browser: &ProfileBrowser<'_>) -> Self {
        match browser.layers.last() {
            None => {
                Self::new(browser.screen, cells(context::lines(browser).len()), lanes(browser), 1)
            }
            Some(Layer::Flame(_)) => Self::new(browser.screen, 0, lanes(browser), 1),
            Some(Layer::Listing(_)) => Self::for_listing(browser),
            Some(Layer::Neighbours(_)) => Self::new(browser.screen, 0, 0, 1),
            Some(Layer::Page(_)) => Self::new(browser.screen, 0, 0, 0),
        }
    }

    pub(super) fn for_listing(browser: &ProfileBrowser<'_>) -> Self {
        Self::new(browser.screen, 2, 0, 1)
    }

    fn new(screen: Rect, context: u16, lanes: u16, titles: u16) -> Self {
        let above = [1, context, lanes, lanes.min(1), titles].map(Length);
        let [header, context, lanes, axis, titles, body, status, footer] =
            Layout::vertical(above.into_iter().chain([Fill(1), Length(1), Length(1)]))
                .areas(screen);
        Self { header, context, lanes, axis, titles, body, status, footer }
    }
}

/// How many lanes are shown: a few if the screen has room, and while the timeline has the keys, more.
fn lanes(browser: &ProfileBrowser<'_>) -> u16 {
    let height = browser.screen.height;
    let most =
        if browser.picker.is_some() { height / 2 } else { (height / 6).saturating_sub(1).min(6) };
    browser.table().timeline.as_ref().map_or(0, |it| cells(it.lanes.len()).min(most))
}

pub(super) fn draw(browser: &ProfileBrowser<'_>, screen: &mut Buffer) {
    let panes = Panes::of(browser);
    context::draw_header(browser, screen, panes.header);
    let mut status = match browser.layers.last() {
        None => table::draw(browser, screen, &panes),
        Some(Layer::Neighbours(it)) => neighbours::draw(it, browser.share, screen, &panes),
        Some(Layer::Flame(it)) => flame::draw(it, &browser.table().search, screen, &panes),
        Some(Layer::Listing(it)) => listing::draw(it, screen, &panes),
        Some(Layer::Page(page)) => {
            page.draw(screen, panes.body);
            Line::default()
        }
    };
    if let Some(it) = &browser.table().timeline {
        timeline::draw(it, browser.picker, screen, panes.lanes, panes.axis);
        status = browser.picker.map_or(status, |picker| timeline::status(it, picker));
    }
    let notice = browser.notice.as_ref().map(|notice| span(notice, WARNING).into());
    draw_line(screen, panes.status, &notice.unwrap_or(status));
    hints::draw(browser, screen, &panes);
}
