//! The rows around a view: the header, the status line, and the footer with its keys and their help.

use pmuscope_host::Subject;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use super::Panes;
use crate::counters::history::Granularity;
use crate::counters::{Browser, Overlay, Source, View};
use crate::footer::{self, ALWAYS, BACK, Hint, MOVING, SEARCHING, draw_footer};
use crate::palette::{ALARM, FAINT, PLAIN, WARNING};
use crate::tabs::Tabs;
use crate::text::{Prose, cells, draw_line, span};

pub(super) fn draw_header(browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
    let room = tabs(browser).draw(screen, row).width;
    let (subject, pace) = situation(browser);
    let pace_width = cells(pace.width()).min(room);
    let subject_width = cells(subject.width()).min(room - pace_width);
    let x = row.right() - pace_width;
    draw_line(screen, Rect { x: x - subject_width, width: subject_width, ..row }, &subject.into());
    draw_line(screen, Rect { x, width: pace_width, ..row }, &pace.into());
}

pub(in crate::counters) fn tab_at(browser: &Browser<'_>, at: Position) -> Option<View> {
    Some(View::ALL[tabs(browser).at(at)?])
}

fn tabs(browser: &Browser<'_>) -> Tabs {
    let pinned = match browser.pins.quantities.len() {
        0 => "Pinned".to_owned(),
        count => format!("Pinned ({count})"),
    };
    Tabs::new(["Explore", &pinned, "Top-down"], browser.view as usize, browser.screen.width)
}

fn situation(browser: &Browser<'_>) -> (Span<'static>, Span<'static>) {
    let ticks = browser.history.ticks();
    match &browser.source {
        Source::Live(live) => {
            let pace = match (browser.paused_at, live.ending()) {
                (Some(_), _) => span("  PAUSED", ALARM),
                (_, Some(_)) => span("  ended", FAINT),
                _ => span(format_args!("  every {:?}", live.period), FAINT),
            };
            (span(live.subject(), PLAIN), pace)
        }
        Source::Replay(replay) => {
            let (shown, more) =
                (browser.now().map_or(0, |now| now + 1), if replay.has_more() { "+" } else { "" });
            (
                span(&replay.title, PLAIN),
                span(format_args!("  {shown} of {}{more}", ticks.len()), FAINT),
            )
        }
        Source::Tables(title) => (span(title, PLAIN), span("  tables only", FAINT)),
    }
}

pub(super) fn draw_status(browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
    if browser.overlay.is_none() {
        draw_line(screen, row, &status_line(browser).unwrap_or_default());
    }
}

/// The search, or the most pressing thing to say.
fn status_line(browser: &Browser<'_>) -> Option<Line<'static>> {
    let is_exploring = browser.view == View::Explore;
    let search = (is_exploring && browser.search.is_active())
        .then(|| browser.search.line(browser.outline.cursor(&browser.catalog_tree)));
    if browser.search.is_typing() {
        return search;
    }
    let notice = browser.notice.as_ref().map(|notice| span(notice, WARNING).into());
    let hiding = || hiding(browser).filter(|_| is_exploring).map(|it| span(it, FAINT).into());
    notice.or_else(|| fault(browser)).or(search).or_else(|| remark(browser)).or_else(hiding)
}

fn fault(browser: &Browser<'_>) -> Option<Line<'static>> {
    let live = browser.live_source()?;
    if live.is_lost() {
        return Some(span("The link was lost. q quits, and says why.", ALARM).into());
    }
    if let Some(failure) = live.saver.failure() {
        return Some(
            span(format_args!("The recording has stopped: {}", failure.cause()), ALARM).into(),
        );
    }
    let again =
        if matches!(live.subject(), Subject::Command(_)) { "W runs it again, and " } else { "" };
    Some(span(format_args!("{}. {again}w watches something else.", live.ending()?), WARNING).into())
}

fn remark(browser: &Browser<'_>) -> Option<Line<'static>> {
    let text = match &browser.source {
        Source::Live(live) if live.general_refusal()?.spares_tasks => {
            "You may not watch the whole system. Press w to watch a process or a command."
                .to_owned()
        }
        Source::Replay(replay) => match replay.notes.as_slice() {
            [] => return None,
            [note] => format!("Note: {note}"),
            [.., note] => format!("{} notes, which i shows. The last: {note}", replay.notes.len()),
        },
        _ => return None,
    };
    Some(span(text, WARNING).into())
}

fn hiding(browser: &Browser<'_>) -> Option<&'static str> {
    if browser.hides_refused {
        return Some("What cannot be opened is hidden. u shows it.");
    }
    let rows = browser.outline.rows(&browser.catalog_tree, Panes::of(browser).list.height);
    let is_marked = rows.into_iter().any(|node| browser.refusal(node).is_some());
    is_marked.then_some("× cannot be opened here. u hides those.")
}

pub(super) fn draw_hints(browser: &Browser<'_>, screen: &mut Buffer, panes: &Panes) {
    let (hints, always) = match &browser.overlay {
        Some(Overlay::Page(page)) => (page.hints(panes.body), BACK),
        Some(Overlay::Picker(_)) => (vec![("↑↓", "choose"), ("Enter", "watch")], BACK),
        None if browser.search.is_typing() => (SEARCHING.to_vec(), BACK),
        None => (of_view(browser), ALWAYS),
    };
    draw_footer(screen, panes.footer, &hints, always);
}

/// The keys of the current view. The most useful come first, as the last may not fit.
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
        (is_live && is_paused, ("Z", "resume")),
        (explores, ("s", "search")),
        (explores, ("n p", if browser.search.is_active() { "match" } else { "move" })),
        (explores, ("c", "collapse")),
        (explores, ("Space", "pin")),
        (pins, ("Space", "unpin")),
        (is_live && has_history && !is_paused, ("Z", "pause")),
        (granularity.is_some(), ("B", granularity.unwrap_or_default())),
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
                ("B", "By CPU, by core or by socket"),
                ("Z", "Pause or resume"),
                (", .  < >", "Back or forward in time, by a tick or by a leap"),
                ("w", "Watch the system, a process or a command"),
                ("W", "Run the command again"),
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
