//! What was recorded: the tabs of the events, and the lines below them.

use pmuscope_profile::{Order, Share};
use pmuscope_report::{duration, grouped};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use crate::palette::{FAINT, KEY, PLAIN, WARNING};
use crate::profiles::ProfileBrowser;
use crate::profiles::columns::period;
use crate::tabs::Tabs;
use crate::text::{Prose, cells, draw_line, span};

fn tabs(browser: &ProfileBrowser<'_>) -> Tabs {
    let names =
        browser.tabs.iter().map(|(table, _)| table.view().event().name().unwrap_or("samples"));
    Tabs::new(names, browser.tab, browser.screen.width)
}

pub(super) fn draw_header(browser: &ProfileBrowser<'_>, screen: &mut Buffer, row: Rect) {
    let rest = tabs(browser).draw(screen, row);
    let title = Line::from(span(&browser.title, FAINT));
    let width = cells(title.width()).min(rest.width);
    draw_line(screen, Rect { x: rest.right() - width, width, ..rest }, &title);
}

pub(in crate::profiles) fn tab_at(browser: &ProfileBrowser<'_>, at: Position) -> Option<usize> {
    tabs(browser).at(at)
}

/// The facts about the recording that the input tells, each with its label.
fn facts(browser: &ProfileBrowser<'_>) -> impl Iterator<Item = (&'static str, String)> {
    let view = browser.table().view();
    let profile = view.profile();
    let unit = match view.event() {
        _ if browser.is_live => " a second",
        event if event.includes_off_cpu() => ", on and off the CPU",
        _ => "",
    };
    let facts = [
        ("Arch", profile.architecture().map(str::to_owned)),
        ("Event", view.event().name().map(str::to_owned)),
        ("Samples", view.samples().map(|it| grouped(it).to_string())),
        ("Total", view.total().map(|it| format!("{}{unit}", period(it, view.event().is_time())))),
        ("Duration", profile.duration().map(|it| duration(it.as_nanos() as f64).to_string())),
        (
            "Broken stacks",
            view.event().broken_stacks().map(|it| format!("{:.1}%", 100.0 * it.share())),
        ),
        ("Lost", profile.lost_samples().filter(|&lost| lost > 0).map(|it| grouped(it).to_string())),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?)))
}

pub(super) fn lines(browser: &ProfileBrowser<'_>) -> Vec<Line<'static>> {
    let fact = |label: &str, value: &str, style| {
        [span(format_args!("{label} "), FAINT), span(value, style), Span::raw("  ")]
    };
    let command = browser.table().view().profile().command_line();
    let command = command.map(|it| fact("Command", it, PLAIN).into_iter().take(2).collect());
    let mut facts: Line<'_> =
        facts(browser).flat_map(|(label, value)| fact(label, &value, PLAIN)).collect();
    facts.spans.pop();
    let broken = browser.table().view().event().broken_stacks();
    let broken = broken.filter(|it| it.remedy().is_some()).map(|it| span(it, WARNING).into());
    let zooms: Vec<_> = browser.table().choices.zooms.iter().map(ToString::to_string).collect();
    let zoom = (!zooms.is_empty()).then(|| Line::from_iter(fact("Only", &zooms.join(", "), KEY)));
    command.into_iter().chain([facts]).chain(broken).chain(zoom).collect()
}

/// What the user should know about the input, and about the stacks of the event that is shown.
pub(super) fn warnings(browser: &ProfileBrowser<'_>) -> Vec<String> {
    let broken = browser.table().view().event().broken_stacks().filter(|it| it.remedy().is_some());
    browser.warnings.iter().cloned().chain(broken.map(|it| it.to_string())).collect()
}

/// How the call trees are to be read, if there are any.
pub(super) fn trees(browser: &ProfileBrowser<'_>) -> Option<String> {
    let (table, view) = (browser.table(), browser.table().view());
    view.entries().first().filter(|it| it.has_tree() && table.choices.threshold.is_some())?;
    let direction = match (table.choices.order_in(view), view.has_children()) {
        _ if view.event().is_printed() => return Some("Trees are as they were printed".into()),
        (Order::Callee, _) => "up to the callers",
        (Order::Caller, true) => "down to the callees",
        (Order::Caller, false) => "from the outermost caller",
    };
    Some(format!("Trees run {direction}, in {}", share(browser.share)))
}

pub(super) fn share(share: Share) -> &'static str {
    match share {
        Share::Total => "% of the total",
        Share::Parent => "% of the parent",
    }
}

/// The page of all the facts, with the warnings.
pub(in crate::profiles) fn about(browser: &ProfileBrowser<'_>) -> Prose {
    let mut prose = Prose::default();
    let command = browser.table().view().profile().command_line();
    prose.fact("Input", &browser.title).fact("Command", command.unwrap_or_default());
    for (label, value) in facts(browser) {
        prose.fact(label, value);
    }
    for warning in warnings(browser) {
        prose.gap().paragraph(warning, WARNING);
    }
    prose
}
