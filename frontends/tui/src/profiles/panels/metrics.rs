//! The page of all the metrics of one entry.

use pmuscope_core::Trust;
use pmuscope_profile::{Entry, Metric, View};
use pmuscope_report::profile::metrics::{legend, title, value_text};

use crate::palette::{FAINT, KEY, PLAIN, STRONG, of_trust};
use crate::text::{Prose, span};

const WIDEST_NAME: usize = 48;

/// Top-down nodes are indented by their levels.
pub(in crate::profiles) fn metrics(view: &View<'_>, entry: &Entry<'_>) -> Prose {
    let (mut prose, cells) = (Prose::default(), entry.cells().iter().map(ToString::to_string));
    let extent = if view.has_children() { "with what it calls" } else { "in its own code" };
    prose
        .paragraph(format_args!("{}, {extent}", cells.collect::<Vec<_>>().join(" ")), STRONG)
        .gap();
    let name = |metric: &Metric| {
        let depth = metric.node.as_ref().map_or(0, |node| node.level.saturating_sub(1));
        "  ".repeat(depth.into()) + &title(metric)
    };
    let width =
        entry.metrics().iter().map(|it| name(&it.metric).len()).max().unwrap_or(0).min(WIDEST_NAME);
    for value in entry.metrics() {
        let (style, mark) = match value.trust {
            _ if value.is_cause => (KEY, ", the bottleneck"),
            Trust::Exact | Trust::Scaled | Trust::Mixed => (PLAIN, ""),
            trust => (of_trust(trust), ""),
        };
        let label = span(format_args!("{:width$}  ", name(&value.metric)), style);
        prose.labelled(label, format_args!("{}  {}{mark}", value_text(value), value.trust));
    }
    prose.gap();
    for line in legend([entry.metrics()].into_iter()) {
        prose.paragraph(line, FAINT);
    }
    prose
}
