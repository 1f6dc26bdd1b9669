//! What `expr explain` prints: what a metric is made of.

use std::collections::HashSet;
use std::fmt::{self, Write};

use pmuscope_core::MetricInfo;
use pmuscope_format::{JsonObject, plain};
use pmuscope_host::expr::{Node, Role};
use pmuscope_host::{Description, Glossary};

/// Writes each metric's tree, and the facts about it.
pub fn write_outlines_text(
    out: &mut dyn Write,
    outlines: &[(MetricInfo<'_>, Vec<Node<'_>>)],
    glossary: &Glossary,
) -> fmt::Result {
    let mut gap = "";
    outlines.iter().try_for_each(|&(metric, ref nodes)| {
        out.write_str(std::mem::replace(&mut gap, "\n"))?;
        write_tree(out, nodes)?;
        write_facts(out, metric, &glossary.of_metric(metric), nodes)
    })
}

/// Writes a `node` row.
pub fn write_node(out: &mut dyn Write, node: &Node<'_>) -> fmt::Result {
    let role = match node.role {
        Role::Metric => "metric",
        Role::Event => "event",
        Role::Constant => "constant",
        Role::Unknown => "unknown",
    };
    JsonObject::row(out, "node")
        .text("name", &node.name)
        .text("pmu", node.pmu)
        .bare("depth", node.depth)
        .text("role", role)
        .text_or_null("formula", node.formula)
        .float("value", node.value)
        .bare("needed", node.needed)
        .text_or_null("problem", node.problem.as_ref())
        .end()
}

fn write_tree(out: &mut dyn Write, nodes: &[Node<'_>]) -> fmt::Result {
    // For each level above the row, whether it has more rows to come.
    let mut open_levels = Vec::new();
    for node in nodes {
        open_levels.truncate(node.depth.saturating_sub(1));
        open_levels
            .iter()
            .try_for_each(|&is_open| out.write_str(if is_open { "│  " } else { "   " }))?;
        if node.depth > 0 {
            out.write_str(if node.is_last { "└─ " } else { "├─ " })?;
            open_levels.push(!node.is_last);
        }
        writeln!(out, "{}{}", plain(&node.name), plain(remark(node)))?;
    }
    Ok(())
}

fn remark(node: &Node<'_>) -> String {
    match node {
        Node { needed: false, .. } => "  (in a branch that this machine never takes)".to_owned(),
        Node { formula: Some(formula), .. } => format!(" = {}", one_line(formula)),
        Node { value: Some(value), .. } => format!(" = {value}"),
        Node { problem: Some(problem), .. } => format!("  ({problem})"),
        Node { role: Role::Metric, .. } => "  (see above)".to_owned(),
        Node { role: Role::Constant, .. } => "  (not known until counting starts)".to_owned(),
        _ => String::new(),
    }
}

fn write_facts(
    out: &mut dyn Write,
    metric: MetricInfo<'_>,
    description: &Description<'_>,
    nodes: &[Node<'_>],
) -> fmt::Result {
    let mut seen = HashSet::new();
    let events: Vec<_> = (nodes.iter())
        .filter(|node| node.needed && node.role == Role::Event && seen.insert(&node.name))
        .map(|node| node.name.as_str())
        .collect();
    let facts = [
        ("means", description.text().unwrap_or_default().to_owned()),
        ("vendor", description.vendors().unwrap_or_default().to_owned()),
        ("PMU", metric.default_pmu().family().to_owned()),
        ("times", if metric.scale() == 1.0 { String::new() } else { metric.scale().to_string() }),
        ("unit", metric.unit().to_owned()),
        ("threshold", one_line(metric.threshold().unwrap_or_default())),
        ("events", events.join(", ")),
    ];
    writeln!(out)?;
    let mut known = facts.iter().filter(|(_, fact)| !fact.is_empty());
    known.try_for_each(|(title, fact)| writeln!(out, "  {title:<11}{}", plain(fact)))
}

fn one_line(formula: &str) -> String {
    formula.split_whitespace().collect::<Vec<_>>().join(" ")
}
