//! Where each panel goes. Keys need it too, to know what a page is and what was clicked.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use crate::counters::{Browser, Source, View};
use crate::text::cells;

/// The area of each panel. One that a view does not have is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::counters) struct Panes {
    pub(in crate::counters) header: Rect,
    pub(in crate::counters) body: Rect,
    /// The rows that the cursor moves in.
    pub(in crate::counters) list: Rect,
    pub(super) details: Rect,
    pub(super) chart: Rect,
    pub(super) status: Rect,
    pub(super) footer: Rect,
}

impl Panes {
    pub(in crate::counters) fn of(browser: &Browser<'_>) -> Self {
        let [header, body, status, footer] =
            Layout::vertical([Length(1), Fill(1), Length(1), Length(1)]).areas(browser.screen);
        let outer = Self { header, body, status, footer, ..Self::default() };
        match browser.view {
            View::Explore => {
                let tree_width = (body.width / 5 * 2).min(56);
                let [list, _, side] =
                    Layout::horizontal([Length(tree_width), Length(2), Fill(1)]).areas(body);
                let details = if browser.charted().is_some() {
                    (side.height / 3).min(14)
                } else {
                    side.height
                };
                let [details, chart] = Layout::vertical([Length(details), Fill(1)]).areas(side);
                Self { list, details, chart, ..outer }
            }
            View::Pinned => {
                let rows = cells(browser.pins.rows.len()).min(body.height / 2);
                let [_, list, _, chart] =
                    Layout::vertical([Length(1), Length(rows), Length(1), Fill(1)]).areas(body);
                Self { list, chart, ..outer }
            }
            View::Topdown => {
                let has_counts = !matches!(browser.source, Source::Tables(_));
                let stack = if has_counts { (body.height / 4 + 1).min(13) } else { 0 };
                let room = body.height.saturating_sub(stack + 2 + body.height / 5);
                let rows = cells(browser.trees.outline.rows(&browser.trees.parts, room).len());
                let heights = [Length(stack), Length(1), Length(rows), Length(1), Fill(1)];
                let [chart, _, list, _, details] = Layout::vertical(heights).areas(body);
                Self { list, details, chart, ..outer }
            }
        }
    }
}
