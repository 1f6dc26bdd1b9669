//! The top row: the views, and what is being watched.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Span;

use crate::counters::{Browser, Source, View};
use crate::palette::{ALARM, FAINT, PLAIN};
use crate::tabs::Tabs;
use crate::text::{cells, draw_line, span};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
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
