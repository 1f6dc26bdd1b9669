//! The top-down view: the tree, with a bar and a history for each node, and level 1 over time.

use pmuscope_core::{Category, NodeInfo};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use super::Panes;
use super::amount::grade;
use super::spark::{RISING, Window, draw_bar, draw_spark};
use crate::counters::request::Kind;
use crate::counters::tick::{Rank, Sample};
use crate::counters::unavailable::Unavailable;
use crate::counters::{Browser, Source};
use crate::palette::{ALARM, FAINT, PLAIN, STRONG};
use crate::text::{Prose, below, cells, draw_char, draw_line, span};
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
        draw_line(screen, trust, &sample.map(grade).unwrap_or_default().into());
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

fn colour_of(category: Category) -> Color {
    match category {
        Category::Frontend => Color::Magenta,
        Category::BadSpeculation => Color::Red,
        Category::Backend => Color::Blue,
        Category::Retiring => Color::Green,
        Category::Other => Color::Gray,
    }
}

/// The character that fills a category's bar, for where colours cannot tell them apart.
fn pattern_of(category: Category) -> char {
    match category {
        Category::Frontend => '▒',
        Category::BadSpeculation => '░',
        Category::Backend => '▓',
        Category::Retiring => '█',
        Category::Other => '▚',
    }
}

/// Draws level 1 over time, as stacked columns.
pub(super) fn draw_stack(browser: &Browser<'_>, screen: &mut Buffer, area: Rect) {
    let Some(part) = browser.trees.current() else { return };
    let roots: Vec<_> = browser.trees.roots(part.pmu).collect();
    let [legend, plot] = Layout::horizontal([Length(18), Fill(1)]).spacing(1).areas(area);
    let [plot, axis] = Layout::vertical([Fill(1), Length(1)]).areas(plot);
    let is_rich = browser.look.is_rich();
    for (row, node) in legend.rows().zip(&roots) {
        let (sample, style) = cell_of([Some(node.category()); 8], is_rich);
        let name = span(format_args!(" {}", node.category().as_str().replace('_', " ")), PLAIN);
        draw_line(screen, row, &Line::from(vec![span(sample, style), name]));
    }

    let lanes: Vec<_> = (roots.iter().rev())
        .filter_map(|node| {
            let trace = browser.history.trace(&Kind::Share.named(node.name()))?;
            Some((node.category(), trace.total(Some(part.pmu))?))
        })
        .collect();
    let window = Window::new(browser, plot.width);
    window.draw_axis(browser, screen, axis);
    let was_counted = |tick| lanes.iter().any(|(_, lane)| lane.at(tick).is_some());
    for (column, tick) in window.columns(plot).filter(|&(_, tick)| was_counted(tick)) {
        let category_at = |eighth: f64| {
            let mut height = 100.0 * (eighth + 0.5) / (8.0 * f64::from(column.height));
            let found = lanes.iter().find(|(_, lane)| {
                height -= lane.value_at(tick).unwrap_or(0.0).max(0.0);
                height < 0.0
            });
            found.map(|&(category, _)| category)
        };
        for (row, cell) in (0_usize..).zip(column.rows().rev()) {
            let eighths = std::array::from_fn(|eighth| category_at((8 * row + eighth) as f64));
            let (character, style) = cell_of(eighths, is_rich);
            draw_char(screen, cell, character, style);
        }
    }
}

/// A cell whose eighths, from the bottom, belong to these. What no node has stays open.
fn cell_of(eighths: [Option<Category>; 8], is_rich: bool) -> (char, Style) {
    let Some(lower) = eighths[if is_rich { 0 } else { 4 }] else { return ('·', FAINT) };
    let style = Style::new().fg(colour_of(lower));
    if !is_rich {
        return (pattern_of(lower), style);
    }
    let height = eighths.iter().take_while(|&&owner| owner == Some(lower)).count();
    let upper = eighths[height.midpoint(7)].filter(|_| height < 8);
    (RISING[height - 1], style.bg(upper.map_or(Color::Reset, colour_of)))
}
