//! The totals of the pinned quantities, one below the other.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::Panes;
use super::amount::{grade, marked, suffix};
use super::spark::{Window, draw_spark};
use crate::counters::Browser;
use crate::palette::{FAINT, PART, PLAIN, STRONG, WARNING};
use crate::text::{Prose, below, cells, draw_line, span};
use crate::tree::{NodeId, draw_tree};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, panes: &Panes) {
    let pins = &browser.pins;
    if pins.quantities.is_empty() {
        let advice = "Nothing is pinned. In Explore, Space pins an event, a metric or a group.";
        Prose::default().paragraph(advice, FAINT).draw(screen, below(panes.body, 1));
        return;
    }
    let widest = (0..pins.rows.len()).map(|row| name(browser, row).len()).max().unwrap_or(0);
    let widths =
        [Length(cells(widest + 3).min(panes.list.width / 3 + 2)), Fill(1), Length(15), Length(15)];
    let columns = Layout::horizontal(widths).spacing(1);
    let [_, _, value, trust] =
        columns.areas(Rect { height: panes.body.height.min(1), ..panes.body });
    draw_line(screen, value, &span("now ", FAINT).into_right_aligned_line());
    draw_line(screen, trust, &span("trust running", FAINT).into());

    draw_tree(screen, panes.list, (&pins.rows, &pins.outline), |screen, id, row| {
        let [label, spark, value, trust] =
            columns.areas(Rect { y: row.y, height: 1, ..panes.list });
        let label = label.intersection(row);
        draw_line(screen, label, &span(name(browser, id), PLAIN).into());
        let (quantity, pmu) = &pins.rows[id];
        let trace = browser.history.trace(quantity);
        if let Some((trace, lane)) = trace.and_then(|it| Some((it, it.total(pmu.as_deref())?))) {
            let (window, sample) =
                (Window::new(browser, spark.width), browser.now().and_then(|now| lane.at(now)));
            draw_spark(screen, spark, &window, lane, window.peak([lane]).unwrap_or(0.0), PART);
            draw_line(screen, value, &marked(sample, &suffix(&trace.unit), STRONG));
            draw_line(screen, trust, &sample.map(grade).unwrap_or_default().into());
        } else if browser.live_source().is_some_and(|live| live.fault(quantity).is_some()) {
            draw_line(screen, trust, &span("<not counted>", WARNING).into());
        }
        label
    });
}

fn name(browser: &Browser<'_>, row: NodeId) -> String {
    let (quantity, pmu) = &browser.pins.rows[row];
    match pmu.as_ref().filter(|&pmu| !quantity.name.starts_with(pmu)) {
        Some(pmu) => format!("{} [{pmu}]", quantity.name),
        None => quantity.name.clone(),
    }
}
