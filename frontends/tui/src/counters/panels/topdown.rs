//! The top-down tree, with a bar and a history for each node.

use pmuscope_core::NodeInfo;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::Panes;
use super::amount::standing;
use super::spark::{draw_bar, draw_spark};
use super::stack::colour_of;
use super::window::Window;
use crate::counters::request::Kind;
use crate::counters::tick::{Rank, Sample};
use crate::counters::unavailable::Unavailable;
use crate::counters::{Browser, Source};
use crate::palette::{ALARM, FAINT, PLAIN, STRONG};
use crate::text::{Prose, below, cells, draw_line, span};
use crate::tree::{ancestry, draw_tree};

pub(super) fn draw(browser: &Browser<'_>, screen: &mut Buffer, panes: &Panes) {
    let trees = &browser.trees;
    let Some(current) = trees.current() else {
        why_not(browser).draw(screen, below(panes.body, 1));
        return;
    };
    let moment = browser.now().and_then(|now| browser.history.moment(now));
    let verdict = moment.and_then(|it| it.verdicts.iter().find(|(pmu, _)| pmu == current.pmu));
    if let Some((_, verdict)) = verdict.filter(|_| panes.list.y > panes.body.y) {
        draw_line(
            screen,
            Rect { y: panes.list.y - 1, height: 1, ..panes.list },
            &span(verdict, STRONG).into(),
        );
    }
    let width_of = |id| {
        let name = trees.parts[id].node.map_or("", NodeInfo::name);
        2 * ancestry(&trees.parts, id).count() + name.len()
    };
    let widest =
        trees.outline.rows(&trees.parts, panes.list.height).into_iter().map(width_of).max();
    let names = cells(widest.unwrap_or(0)).max(24).min(panes.list.width / 2);
    let columns =
        Layout::horizontal([Length(names), Length(6), Fill(2), Length(3), Fill(3), Length(15)])
            .spacing(1);

    draw_tree(screen, panes.list, (&trees.parts, &trees.outline), |screen, id, row| {
        let [name, value, bar, mark, spark, trust] =
            columns.areas(Rect { y: row.y, height: 1, ..panes.list });
        let (part, name) = (trees.parts[id], name.intersection(row));
        let Some(node) = part.node else {
            draw_line(screen, name, &span(part.pmu, STRONG).into());
            return name;
        };
        let lane = browser
            .history
            .trace(&Kind::Share.named(node.name()))
            .and_then(|it| it.total(Some(part.pmu)));
        let sample = lane.zip(browser.now()).and_then(|(lane, now)| lane.at(now));
        let (style, mark_text) = match sample.map(|sample| sample.rank) {
            Some(Rank::Bottleneck) => (ALARM, "<=="),
            Some(Rank::UnderThreshold) => (FAINT, "?"),
            _ => (PLAIN, ""),
        };
        let colour = PLAIN.fg(colour_of(node.category()));
        draw_line(screen, name, &span(node.name(), style).into());
        draw_line(screen, mark, &span(mark_text, style).into());
        if let Some(&Sample { value: Ok(percent), .. }) = sample {
            draw_line(
                screen,
                value,
                &Line::from(span(format_args!("{percent:.1}%"), style)).right_aligned(),
            );
            draw_bar(screen, bar, percent, colour);
        }
        if let Some(lane) = lane {
            draw_spark(screen, spark, &Window::new(browser, spark.width), lane, 100.0, colour);
        }
        draw_line(screen, trust, &sample.map(standing).unwrap_or_default().into());
        name
    });
}

fn why_not(browser: &Browser<'_>) -> Prose {
    let unavailable = match (
        &browser.source,
        browser.catalog_tree.catalog.machine().missing_core_pmu(),
    ) {
        (Source::Replay(_), _) => Unavailable::new(
            "This file has no top-down nodes.",
            Some(
                "record with `pmuscope topdown --save`, or name the CPU of perf's output with --model",
            ),
        ),
        (_, Some(reason)) => Unavailable::new(
            format_args!("Top-down needs hardware events, which are {reason}."),
            reason.remedy(),
        ),
        (_, None) => Unavailable::new(
            "This CPU has no top-down tree, as its tables have no events that tell why a cycle was lost. \
             The metric group Everyday has its IPC and miss rates.",
            None,
        ),
    };
    unavailable.prose()
}
