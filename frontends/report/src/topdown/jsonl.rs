use core::fmt::{self, Write};
use core::time::Duration;

use pmuscope_core::{Breakdown, Node, Results, Verdict};

use crate::JsonLines;
use crate::jsonl::{add_place, add_row, object, write_counts, write_metric, write_timers};
use crate::remark::node_reasons;

impl JsonLines {
    /// Writes the counts of `results`, and then each tree: a `metric` for each node, the other
    /// metrics, and a `verdict`.
    pub fn write_topdown(
        self,
        out: &mut dyn Write,
        results: &Results<'_>,
        breakdowns: &[Breakdown<'_>],
        time: Option<Duration>,
    ) -> fmt::Result {
        write_counts(out, results, time)?;
        for &breakdown in breakdowns {
            breakdown.nodes().try_for_each(|node| write_node(out, breakdown, node, time))?;
            breakdown.other_metrics().try_for_each(|metric| write_metric(out, metric, time))?;
            write_verdict(out, breakdown, time)?;
        }
        write_timers(out, results, time)
    }
}

fn write_node(
    out: &mut dyn Write,
    breakdown: Breakdown<'_>,
    node: Node<'_>,
    time: Option<Duration>,
) -> fmt::Result {
    let (object, row, share) = (&mut object(out, "metric"), node.row(), node.share().ok());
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
    let (verdict, node, lacking) = match breakdown.verdict() {
        Verdict::Bottleneck(node) => ("bottleneck", Some(node), None),
        Verdict::Open { within, lacking } => ("open", within, Some(lacking)),
        Verdict::Partial => ("open", None, None),
        _ => ("balanced", None, None),
    };
    object(out, "verdict")
        .text("pmu", breakdown.pmu())
        .text("location", breakdown.location())
        .number("time", time.map(|time| time.as_nanos() as f64 / 1e9))
        .text("verdict", verdict)
        .text_or_null("node", node.map(Node::name))
        .text_or_null("lacking", lacking.map(Node::name))
        .bare("idle", breakdown.is_idle())
        .end()
}
