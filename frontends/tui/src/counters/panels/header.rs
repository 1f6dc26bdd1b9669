//! The top row: the views, and what is being watched.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::counters::{Browser, Source, View};
use crate::palette::{ALARM, CURSOR, FAINT, KEY, PLAIN};
use crate::text::{cells, draw_line, span};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
    let tabs: Line<'_> = tabs(browser).map(|(_, tab)| tab).collect();
    draw_line(screen, row, &tabs);
    let (subject, pace) = situation(browser);
    let room = row.width.saturating_sub(cells(tabs.width() + 1));
    let pace_width = cells(pace.width()).min(room);
    let subject_width = cells(subject.width()).min(room - pace_width);
    let x = row.right() - pace_width;
    draw_line(screen, Rect { x: x - subject_width, width: subject_width, ..row }, &subject.into());
    draw_line(screen, Rect { x, width: pace_width, ..row }, &pace.into());
}

pub(in crate::counters) fn tab_at(browser: &Browser<'_>, at: Position) -> Option<View> {
    let mut right = 0;
    let mut is_hit = |tab: &Span<'_>| {
        right += tab.width();
        usize::from(at.x) < right
    };
    tabs(browser).find(|(_, tab)| is_hit(tab)).map(|(view, _)| view)
}

fn tabs(browser: &Browser<'_>) -> impl Iterator<Item = (View, Span<'static>)> {
    let pinned = match browser.pins.quantities.len() {
        0 => " 2 Pinned ".to_owned(),
        count => format!(" 2 Pinned ({count}) "),
    };
    [
        (View::Explore, " 1 Explore ".to_owned()),
        (View::Pinned, pinned),
        (View::Topdown, " 3 Top-down ".to_owned()),
    ]
    .into_iter()
    .map(|(view, name)| {
        (view, span(name, if view == browser.view { KEY.patch(CURSOR) } else { PLAIN }))
    })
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
            let (shown, more) = (
                browser.now().map_or(0, |now| now + 1),
                if replay.is_arriving() { "+" } else { "" },
            );
            (
                span(&replay.title, PLAIN),
                span(format_args!("  {shown} of {}{more}", ticks.len()), FAINT),
            )
        }
        Source::Tables(title) => (span(title, PLAIN), span("  tables only", FAINT)),
    }
}
