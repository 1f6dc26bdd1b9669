//! Top-down trees as JSON Lines.

use core::fmt::{self, Write};
use core::time::Duration;

use pmuscope_core::{Breakdown, Node, NodeInfo, Results, Verdict};
use pmuscope_format::JsonObject;

use super::advice::conclusion;
use crate::JsonLines;
use crate::jsonl::{add_place, add_row, write_counts, write_metric, write_timers};
use crate::remark::node_reasons;

impl JsonLines {
    /// Writes the counts of `results`, and then each tree: a `metric` for each node, the other
    /// metrics, and a `verdict`. Each core type that has no tree or no values gets a `left_out`.
    pub fn write_topdown(
        self,
        out: &mut dyn Write,
        results: &Results<'_>,
        breakdowns: &[Breakdown<'_>],
        time: Option<Duration>,
    ) -> fmt::Result {
        write_counts(out, results, time)?;
        for &breakdown in breakdowns {
            let ranking = breakdown.ranking();
            for node in breakdown.nodes() {
                let rank = ranking.clone().position(|it| it == node).map(|place| place + 1);
                write_node(out, breakdown, node, rank, time)?;
            }
            breakdown.other_metrics().try_for_each(|metric| write_metric(out, metric, time))?;
            write_verdict(out, breakdown, time)?;
        }
        for core_type in breakdowns.iter().take(1).flat_map(|it| it.left_out()) {
            JsonObject::row(out, "left_out")
                .text("pmu", core_type.pmu())
                .number("time", time.map(seconds))
                .number("work_share", core_type.work_share())
                .text("reason", core_type.reason())
                .end()?;
        }
        write_timers(out, results, time)
    }
}

fn write_node(
    out: &mut dyn Write,
    breakdown: Breakdown<'_>,
    node: Node<'_>,
    rank: Option<usize>,
    time: Option<Duration>,
) -> fmt::Result {
    let (object, row, share) = (&mut JsonObject::row(out, "metric"), node.row(), node.share().ok());
    let bound = |side: f64| Some(share? + side * node.margin()?);
    let deviation = row.stddev().or(row.standard_error()).or(row.multiplexing_error());
    add_row(add_place(object, row, breakdown.location(), time), row, deviation)
        .text("trust", node.trust())
        .texts("notes", || node_reasons(node))
        .bare_or_null("over_threshold", node.is_over_threshold())
        .bare("level", node.level())
        .text_or_null("parent", node.parent().map(Node::name))
        .text("category", node.category())
        .bare("bottleneck", node.is_bottleneck())
        .bare_or_null("rank", rank)
        .number("share", share)
        .number("low", bound(-1.0))
        .number("high", bound(1.0))
        .end()
}

fn write_verdict(
    out: &mut dyn Write,
    breakdown: Breakdown<'_>,
    time: Option<Duration>,
) -> fmt::Result {
    let verdict = breakdown.verdict();
    let (word, node, lacking) = match verdict {
        Verdict::Bottleneck(node) => ("bottleneck", Some(node), None),
        Verdict::Open { within, lacking } => ("open", within, Some(lacking)),
        Verdict::Partial => ("open", None, None),
        Verdict::Balanced => ("balanced", None, None),
        _ => ("withheld", None, None),
    };
    let object = &mut JsonObject::row(out, "verdict");
    object.text("pmu", breakdown.pmu()).text("location", breakdown.location());
    if let Some(name) = breakdown.thread_name() {
        object.text("comm", name);
    }
    object
        .number("time", time.map(seconds))
        .text("verdict", word)
        .text_or_null("node", node.map(Node::name))
        .text_or_null("lacking", lacking.map(Node::name))
        .texts("count_next", || {
            node.and_then(Node::info).into_iter().flat_map(NodeInfo::count_next)
        })
        .bare("idle", breakdown.is_idle())
        .number("work_share", breakdown.work_share())
        .text_or_null("reason", verdict.is_withheld().then(|| conclusion(verdict)))
        .end()
}

fn seconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e9
}
