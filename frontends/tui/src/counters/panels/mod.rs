//! Drawing the counter browser. Nothing here changes its state.

mod amount;
mod bars;
mod catalog_tree;
mod chart;
mod details;
mod heat_map;
mod panes;
mod pins;
mod spark;
mod topdown;

pub(super) use bars::{help, tab_at};
pub(super) use details::details;
pub(super) use panes::Panes;
use ratatui::buffer::Buffer;

use super::{Browser, Overlay, View, picker};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer) {
    let panes = Panes::of(browser);
    bars::draw_header(browser, screen, panes.header);
    match (&browser.overlay, browser.view) {
        (Some(Overlay::Page(page)), _) => page.draw(screen, panes.body),
        (Some(Overlay::Picker(picker)), _) => picker::draw(picker, screen, panes.body),
        (None, View::Explore) => {
            catalog_tree::draw(browser, screen, panes.list);
            details::draw(browser, screen, panes.details);
            chart::draw(browser, screen, panes.chart);
        }
        (None, View::Pinned) => {
            pins::draw(browser, screen, &panes);
            chart::draw(browser, screen, panes.chart);
        }
        (None, View::Topdown) => {
            topdown::draw(browser, screen, &panes);
            topdown::draw_stack(browser, screen, panes.chart);
            details::draw(browser, screen, panes.details);
        }
    }
    bars::draw_status(browser, screen, panes.status);
    bars::draw_hints(browser, screen, &panes);
}
