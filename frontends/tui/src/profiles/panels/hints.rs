//! The keys: those of the moment in the footer, and all of them on the help page.

use ratatui::buffer::Buffer;

use super::Panes;
use crate::footer::{self, ALWAYS, BACK, Hint, MOVING, SEARCHING, draw_footer};
use crate::profiles::{Layer, ProfileBrowser};
use crate::text::Prose;

pub(super) fn draw(browser: &ProfileBrowser<'_>, screen: &mut Buffer, panes: &Panes) {
    let (back, annotate) = (("Esc", "back"), ("a", "annotate"));
    let (hints, always) = match browser.layers.last() {
        _ if browser.picker.is_some() => {
            let has_mark = browser.picker.is_some_and(|it| it.mark.is_some());
            let enter = ("Enter", if has_mark { "zoom in" } else { "start a range" });
            (vec![back, ("←→ <>", "move"), enter, ("↑↓", "thread"), ("t", "zoom into it")], ALWAYS)
        }
        Some(Layer::Page(page)) => (page.hints(panes.body), BACK),
        Some(Layer::Listing(listing)) if listing.search.is_typing() => (SEARCHING.to_vec(), BACK),
        None if browser.table().search.is_typing() => (SEARCHING.to_vec(), BACK),
        Some(Layer::Listing(listing)) => {
            let next =
                if listing.search.is_active() { ("n p", "match") } else { ("Tab", "next hottest") };
            (vec![back, next, ("Enter", "follow jump"), ("s", "search"), ("H", "hottest")], ALWAYS)
        }
        Some(Layer::Flame(_)) => {
            (vec![back, ("←↓↑→", "move"), ("Enter", "zoom"), annotate, ("b", "both ways")], ALWAYS)
        }
        Some(Layer::Neighbours(_)) => {
            let (side, open) = (("Tab", "side"), ("Enter", "open"));
            (vec![back, side, open, ("b", "centre"), annotate, ("%", "share")], ALWAYS)
        }
        None => (of_table(browser), ALWAYS),
    };
    draw_footer(screen, panes.footer, &hints, always);
}

/// The table's keys. The most useful come first, as the last may not fit.
fn of_table(browser: &ProfileBrowser<'_>) -> Vec<Hint> {
    let table = browser.table();
    let has_trees = table.view().event().has_stacks() && table.choices.threshold.is_some();
    let has_samples = !table.view().event().is_printed();
    let hints = [
        (!table.choices.zooms.is_empty(), ("Esc", "zoom out")),
        (browser.is_live, ("Z", "pause")),
        (browser.is_live, ("P", "save")),
        (table.search.is_active(), ("n p", "match")),
        (has_trees, ("Enter", "open")),
        (has_samples, (if has_trees { "a" } else { "Enter" }, "annotate")),
        (
            table.view().entries().iter().take(1).any(|it| !it.metrics().is_empty()),
            ("m M", "metrics"),
        ),
        (true, ("s", "search")),
        (browser.tabs.len() > 1, ("Tab", "event")),
        (table.timeline.is_some(), ("T", "time")),
        (has_trees, ("H", "hot path")),
        (has_trees && has_samples, ("f", "flame")),
        (true, ("t d z", "zoom")),
        (has_trees && has_samples, ("b", "both ways")),
        (has_trees && has_samples, ("r", "reverse")),
        (has_trees, ("o", "self")),
        (true, ("S", "sort")),
    ];
    hints.into_iter().filter(|(applies, _)| *applies).map(|(_, hint)| hint).collect()
}

pub(in crate::profiles) fn help() -> Prose {
    footer::help(&[
        (
            "Call trees",
            &[
                ("Enter", "Open or close a row; annotate one that has no tree"),
                ("H", "Open the hottest path"),
                ("e  E  C", "Open all of the row; open all rows; close all"),
                ("%", "Shares of the total, or of the parent"),
                ("r", "Down to the callees, or up to the callers"),
                ("o", "With children, or only each function's own samples"),
            ],
        ),
        (
            "Looking closer",
            &[
                ("a  A", "Annotate the row or the frame"),
                ("b", "Its callers and its callees, side by side"),
                ("f", "A flame graph"),
                ("m  M", "All its metrics; order and colour by the next metric"),
                ("t  d  z", "Zoom into its thread, its library or the function"),
                ("Esc", "Back to where you were, or zoom out"),
            ],
        ),
        (
            "Time",
            &[
                ("T", "Choose a range with the arrows and Enter, or a thread with t"),
                ("Z  P", "In `top`: pause or resume; save what it shows"),
            ],
        ),
        (
            "Finding",
            &[
                ("s  /", "Search the rows for all the words typed"),
                ("n p", "The next or the previous match; with no search, row"),
                ("S  R", "Sort by the next column; in reverse. Or click a title"),
                ("Tab  1 to 9", "Another event"),
                ("i", "What was recorded, and the warnings"),
                ("< >", "Scroll sideways"),
            ],
        ),
        (
            "In an annotation",
            &[
                ("Tab  n p  H", "The next or the previous hottest instruction; the hottest"),
                ("Enter", "Follow a jump"),
            ],
        ),
        MOVING,
    ])
}
