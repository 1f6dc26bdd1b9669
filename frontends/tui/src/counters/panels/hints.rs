//! The keys: those of the moment in the footer, and all of them on the help page.

use ratatui::buffer::Buffer;

use super::Panes;
use crate::counters::history::Granularity;
use crate::counters::{Browser, Overlay, Source, View};
use crate::footer::{self, ALWAYS, BACK, Hint, MOVING, SEARCHING, draw_footer};
use crate::text::Prose;

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, panes: &Panes) {
    let (hints, always) = match &browser.overlay {
        Some(Overlay::Page(page)) => (page.hints(panes.body), BACK),
        Some(Overlay::Picker(_)) => (vec![("↑↓", "choose"), ("Enter", "watch")], BACK),
        None if browser.search.is_typing() => (SEARCHING.to_vec(), BACK),
        None => (of_view(browser), ALWAYS),
    };
    draw_footer(screen, panes.footer, &hints, always);
}

/// The most useful come first, as the last may not fit.
fn of_view(browser: &Browser<'_>) -> Vec<Hint> {
    let (is_live, is_replay) =
        (browser.live_source().is_some(), matches!(browser.source, Source::Replay(_)));
    let [explores, pins, trees] =
        [View::Explore, View::Pinned, View::Topdown].map(|it| it == browser.view);
    let (pins, trees) =
        (pins && browser.pins.current().is_some(), trees && browser.trees.current().is_some());
    let (is_paused, has_history) = (browser.paused_at.is_some(), browser.now().is_some());
    let granularity = browser.next_granularity().map(|granularity| match granularity {
        Granularity::Cpu => "by CPU",
        Granularity::Core => "by core",
        Granularity::Socket => "by socket",
    });
    let hints = [
        (explores && is_live, ("Enter", "count")),
        (trees, ("Enter", "open")),
        (is_replay || is_paused, (", . < >", "time")),
        (is_live && is_paused, ("z", "resume")),
        (explores, ("s", "search")),
        (explores, ("n p", if browser.search.is_active() { "match" } else { "move" })),
        (explores, ("c", "collapse")),
        (explores, ("Space", "pin")),
        (pins, ("Space", "unpin")),
        (is_live && has_history && !is_paused, ("z", "pause")),
        (granularity.is_some(), ("b", granularity.unwrap_or_default())),
        (explores || pins || trees, ("i", "details")),
        (explores || pins || trees, ("x", "command")),
        (true, ("Tab", "view")),
        (is_live, ("w", "watch")),
    ];
    hints.into_iter().filter(|(applies, _)| *applies).map(|(_, hint)| hint).collect()
}

pub(in crate::counters) fn help() -> Prose {
    footer::help(&[
        MOVING,
        (
            "Finding",
            &[
                ("1 2 3  Tab", "Explore, the pinned ones, or top-down"),
                ("s  /", "Search names, PMUs and descriptions for all the words typed"),
                ("n p", "The next or the previous match; with no search, row"),
                ("i", "All the details of the row"),
                ("u", "Hide or show what cannot be opened"),
            ],
        ),
        (
            "Counting",
            &[
                ("Enter", "Count the row instead of the last; in top-down, its parts"),
                ("Space", "Pin the row, so that it stays counted, or unpin it"),
                ("Esc", "End the search, or else stop counting the row"),
                ("b", "By CPU, by core or by socket"),
                ("z", "Pause or resume"),
                (", .  < >", "Back or forward in time, by a tick or by a leap"),
                ("w", "Watch the system, a process or a command"),
                ("r", "Run the command again"),
                ("x", "Show the command line that counts the same"),
            ],
        ),
        (
            "Marks",
            &[
                ("● ×", "Pinned; cannot be opened"),
                ("_ ·", "In a chart: exactly zero; no value"),
                ("~ !", "After a value: scaled or mixed; suspect"),
                ("<== ?", "In top-down: the bottleneck; under its threshold"),
            ],
        ),
    ])
}
