//! What there is to say about the row under the cursor.

use pmuscope_core::NodeInfo;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::amount::remarks;
use crate::counters::item::{Item, joined};
use crate::counters::request::Kind;
use crate::counters::unavailable::Unavailable;
use crate::counters::{Browser, Source, View};
use crate::palette::{FAINT, PLAIN, STRONG};
use crate::text::{Prose, draw_heading, span};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, area: Rect) {
    let Some((title, prose)) = of_row(browser) else { return };
    let is_cut = prose.lines(area.width).len() >= area.height.into();
    let more = span(if is_cut { "i shows more" } else { "" }, FAINT);
    let body = draw_heading(screen, area, span(title, STRONG), more);
    prose.draw(screen, body);
}

/// A title and its text, with the notes on a file.
pub(in crate::counters) fn details(browser: &Browser<'_>) -> Option<(String, Prose)> {
    let (title, mut prose) = of_row(browser)?;
    if let Source::Replay(replay) = &browser.source {
        for note in &replay.notes {
            prose.gap().paragraph(format_args!("Note: {note}"), PLAIN);
        }
    }
    Some((title, prose))
}

fn of_row(browser: &Browser<'_>) -> Option<(String, Prose)> {
    let catalog_tree = &browser.catalog_tree;
    let facts = |item: &Item<'_>| item.facts(catalog_tree.catalog, &catalog_tree.glossary);
    match browser.view {
        View::Explore => {
            let node = browser.outline.cursor(catalog_tree)?;
            let is_charted = catalog_tree.quantity(node) == browser.charted();
            // The chart gives the same reason.
            let refusal = browser.refusal(node).filter(|_| !is_charted);
            let mut prose = refusal.map(Unavailable::prose).unwrap_or_default();
            prose.append(facts(&catalog_tree.items[node]));
            Some((catalog_tree.items[node].name().to_owned(), prose))
        }
        View::Pinned => {
            let quantity = browser.pins.current()?;
            Some((quantity.name.clone(), facts(&Item::Imported(quantity.clone()))))
        }
        View::Topdown => {
            let part = browser.trees.current()?;
            let Some(node) = part.node else {
                return Some((part.pmu.to_owned(), facts(&Item::Pmu(part.pmu))));
            };
            Some((node.name().to_owned(), of_node(browser, node, part.pmu)))
        }
    }
}

fn of_node(browser: &Browser<'_>, node: NodeInfo<'_>, pmu: &str) -> Prose {
    let (quantity, mut prose) = (Kind::Share.named(node.name()), Prose::default());
    let trace = browser.history.trace(&quantity);
    let sample = trace.and_then(|trace| trace.total(Some(pmu))?.at(browser.now()?));
    if let Some(fault) = browser.live_source().and_then(|live| live.fault(&quantity)) {
        prose.append(fault.prose());
    }
    if let (Some(trace), Some(sample)) = (trace, sample) {
        prose.append(remarks(trace, sample));
    }
    let description = browser.catalog_tree.glossary.of_metric(node.metric());
    if let Some(meaning) = node.meaning().or(description.text()) {
        prose.paragraph(meaning, PLAIN);
    }
    prose
        .fact("to try", node.advice().unwrap_or_default())
        .fact("next", joined(node.count_next(), ", "))
        .fact("vendor", description.vendors().unwrap_or_default())
        .fact("threshold", node.metric().threshold().unwrap_or_default())
        .fact("formula", node.metric().formula())
        .fact("threads", node.sharing_advice().unwrap_or_default());
    prose
}
