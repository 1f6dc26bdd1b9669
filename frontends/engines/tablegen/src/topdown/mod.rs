//! Works out each core type's top-down tree.
//!
//! This is part of the compiler, so that a table that a user imports has its trees too.

mod builtin;
mod fallback;
mod vendors;

use pmuscope_core::Category;

use crate::Error;
use crate::data::explanation;
use crate::model::{Metric, Node, Unit, Units, is_core};

/// Gives each core type of a model its vendor's tree, or else ours if its events allow one.
pub(crate) fn add(architecture: &str, units: &mut Units) -> Result<(), Error> {
    for (_, core) in units.0.iter_mut().filter(|((pmu, _), _)| is_core(pmu)) {
        let branches = match architecture {
            "arm64" => vendors::of_arm(),
            _ => vendors::by_groups(core),
        };
        core.tree = build_tree(core, &branches);
        if core.tree.is_empty() {
            let branches = builtin::define(architecture, core)?;
            core.tree = build_tree(core, &branches);
        }
        fallback::add(architecture, core)?;
        describe_metrics(core);
    }
    Ok(())
}

fn describe_metrics(core: &mut Unit) {
    for node in core.tree.iter().filter(|node| !node.meaning.is_empty()) {
        if let Some(metric) = core.metrics.get_mut(&node.name) {
            metric.description.builtin = Some(node.meaning.to_owned());
        }
    }
}

/// The names that level 1 has on any CPU, in the order in which it is shown.
const ROOTS: [(&str, Category); 10] = [
    ("tma_frontend_bound", Category::Frontend),
    ("frontend_bound", Category::Frontend),
    ("tma_bad_speculation", Category::BadSpeculation),
    ("bad_speculation", Category::BadSpeculation),
    ("slots_lost_misspeculation_fraction", Category::BadSpeculation),
    ("tma_backend_bound", Category::Backend),
    ("backend_bound", Category::Backend),
    ("tma_retiring", Category::Retiring),
    ("retiring", Category::Retiring),
    ("retired_fraction", Category::Retiring),
];

/// How a node's value relates to the rest of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Share {
    OfWhole,
    OfParent,
}

/// A metric's link to its parent. Siblings keep the order of their branches.
#[derive(Clone, Debug)]
struct Branch {
    name: String,
    parent: Option<String>,
    share: Share,
    overlaps: bool,
}

/// The tree in preorder. A branch is left out if the core lacks its metric, or an ancestor's.
fn build_tree(core: &Unit, branches: &[Branch]) -> Vec<Node> {
    let mut roots: Vec<_> = branches.iter().filter(|branch| branch.parent.is_none()).collect();
    let position = |root: &Branch| ROOTS.iter().position(|&(name, _)| name == root.name);
    roots.sort_by_key(|root| position(root).unwrap_or(ROOTS.len()));

    let mut nodes = Vec::new();
    for root in roots {
        let category = position(root).map_or(Category::Other, |position| ROOTS[position].1);
        Subtree { core, branches, category }.add(root, 1, &mut nodes);
    }
    nodes
}

/// One node of level 1, and all that is under it.
struct Subtree<'a> {
    core: &'a Unit,
    branches: &'a [Branch],
    category: Category,
}

impl Subtree<'_> {
    fn add(&self, branch: &Branch, level: u8, nodes: &mut Vec<Node>) {
        let Some(metric) = self.core.metrics.get(&branch.name) else { return };
        nodes.push(self.node(branch, metric, level));
        let Some(below) = level.checked_add(1) else { return };
        for child in self.branches.iter().filter(|it| it.parent.as_ref() == Some(&branch.name)) {
            self.add(child, below, nodes);
        }
    }

    fn node(&self, branch: &Branch, metric: &Metric, level: u8) -> Node {
        let explanation = explanation(&branch.name);
        let parent = branch.parent.as_ref().and_then(|name| self.core.metrics.get(name));
        Node {
            name: branch.name.clone(),
            parent: parent.map(|parent| parent.name.clone()),
            level,
            category: self.category,
            share_scale: share_scale(metric),
            is_share_of_parent: branch.share == Share::OfParent,
            overlaps: branch.overlaps,
            meaning: explanation.meaning,
            advice: explanation.advice,
            sample_with: self.sampling_events(metric, explanation.sample_with),
        }
    }

    /// The vendor's events, or else the first of ours that it has.
    fn sampling_events(&self, metric: &Metric, ours: &str) -> Vec<String> {
        let mut events = metric.sample_with.clone();
        if events.is_empty() {
            let first = ours.split_whitespace().find(|name| self.core.has_event(name));
            events.extend(first.map(str::to_owned));
        }
        events
    }
}

/// The factor from a metric's value to a fraction. One with no unit, as hip08's are, is a fraction
/// already.
fn share_scale(metric: &Metric) -> f64 {
    let is_percentage = ["%", "percent"].iter().any(|it| metric.scale.unit.starts_with(it));
    if is_percentage { metric.scale.factor / 100.0 } else { 1.0 }
}
