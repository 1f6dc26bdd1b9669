//! The tree from a metric down to its events, as rows in the order of reading.

use std::collections::HashSet;

use pmuscope_core::{Meaning, MetricInfo};
use pmuscope_host::{Interpreter, Mention};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Metric,
    Event,
    Constant,
    /// The machine has nothing of this name.
    Unknown,
}

#[derive(Debug)]
pub(super) struct Node<'h> {
    pub(super) name: String,
    pub(super) pmu: &'h str,
    pub(super) depth: usize,
    pub(super) role: Role,
    /// A metric has it only where its parts follow.
    pub(super) formula: Option<&'h str>,
    pub(super) value: Option<f64>,
    /// Whether this machine may take the branch that it is in.
    pub(super) needed: bool,
    pub(super) problem: Option<String>,
    /// Whether it is its parent's last part.
    pub(super) is_last: bool,
}

/// Each metric is opened once, since some trees would have thousands of rows if none were shared.
pub(super) fn outline<'h>(
    root: MetricInfo<'h>,
    interpreter: &mut Interpreter<'h>,
) -> Vec<Node<'h>> {
    let (mut nodes, mut opened) = (Vec::new(), HashSet::new());
    let mut pending = vec![(Node::new(root.name().to_owned(), root, 0), Some(root))];
    while let Some((mut node, metric)) = pending.pop() {
        let identity = |metric: &MetricInfo<'h>| (metric.formula().as_ptr(), metric.name());
        if let Some(metric) = metric.filter(|it| node.needed && opened.insert(identity(it))) {
            node.formula = Some(metric.formula());
            let mentions = interpreter.mentions(metric.formula(), metric, |_| true);
            pending.extend(mentions.iter().rev().enumerate().map(|(from_end, mention)| {
                let (child, metric) = Node::of(mention, root, node.depth + 1);
                (Node { is_last: from_end == 0, ..child }, metric)
            }));
        }
        nodes.push(node);
    }
    nodes
}

impl<'h> Node<'h> {
    fn new(name: String, root: MetricInfo<'h>, depth: usize) -> Self {
        Self {
            name,
            pmu: root.default_pmu().family(),
            depth,
            role: Role::Metric,
            formula: None,
            value: None,
            needed: true,
            problem: None,
            is_last: true,
        }
    }

    fn of(
        mention: &Mention<'h>,
        root: MetricInfo<'h>,
        depth: usize,
    ) -> (Self, Option<MetricInfo<'h>>) {
        let mut node = Self::new(mention.symbol.to_string(), root, depth);
        node.needed = !mention.is_ruled_out;
        match mention.meaning {
            Ok(Meaning::Metric(metric)) => return (node, Some(metric)),
            Ok(Meaning::Constant(value)) => (node.role, node.value) = (Role::Constant, value),
            Ok(_) => node.role = Role::Event,
            Err(error) => (node.role, node.problem) = (Role::Unknown, Some(error.to_string())),
        }
        (node, None)
    }
}
