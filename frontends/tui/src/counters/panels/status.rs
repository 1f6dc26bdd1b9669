//! The row above the keys: the search, or the most pressing thing to say.

use pmuscope_host::Subject;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::Panes;
use crate::counters::{Browser, Source, View};
use crate::palette::{ALARM, FAINT, WARNING};
use crate::text::{draw_line, span};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, row: Rect) {
    if browser.overlay.is_none() {
        draw_line(screen, row, &line(browser).unwrap_or_default());
    }
}

fn line(browser: &Browser<'_>) -> Option<Line<'static>> {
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
    if let Some(failure) = live.saver.failure() {
        return Some(
            span(format_args!("The recording has stopped: {}", failure.cause()), ALARM).into(),
        );
    }
    let again =
        if matches!(live.subject(), Subject::Command(_)) { "r runs it again, and " } else { "" };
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
