//! Works out each core type's top-down tree.
//!
//! This is part of the compiler, so that a table that a user imports has its trees too.

mod builtin;
mod fallback;
mod method;
mod vendors;

use pmuscope_core::Category;

use crate::Error;
use crate::data;
use crate::model::{Metric, Model, Node, Unit};

/// Gives each core type of a model its vendor's tree, or else ours if its events allow one.
pub(crate) fn add(architecture: &str, model: &mut Model) -> Result<(), Error> {
    let design = model.design.clone();
    for (_, core) in model.cores() {
        let branches = match architecture {
            "arm64" => method::extend(core, vendors::of_arm()),
            _ => vendors::by_groups(core),
        };
        core.tree = build_tree(core, &branches);
        if core.tree.is_empty() {
            let branches = builtin::define(architecture, &design, core)?;
            core.tree = build_tree(core, &branches);
        }
        fallback::add(architecture, core)?;
    }
    Ok(())
}

/// Whether a core has a vendor's metric of level 1.
pub(crate) fn has_root(core: &Unit) -> bool {
    ROOTS.iter().any(|&(name, _)| core.metrics.contains_key(name))
}

/// Whether a vendor's metric is a node of its tree, or one of those that come with Intel's.
pub(crate) fn is_part_of_method(metric: &Metric) -> bool {
    let is_level = |group: &String| {
        ["topdown", "pipelinel"].iter().any(|start| group.to_lowercase().starts_with(start))
    };
    metric.name.starts_with("tma_") || metric.groups.iter().any(is_level)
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
    /// Of the node above it that is at this level.
    WithinLevel(u8),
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
        let explanation = data::explanation(&branch.name);
        let sharing = data::sharing(&branch.name).unwrap_or_default();
        let parent = branch.parent.as_ref().and_then(|name| self.core.metrics.get(name));
        Node {
            name: branch.name.clone(),
            parent: parent.map(|parent| parent.name.clone()),
            level,
            category: self.category,
            share_scale: share_scale(metric),
            base_level: match branch.share {
                Share::OfWhole => 0,
                Share::OfParent => level - 1,
                Share::WithinLevel(base) => base,
            },
            overlaps: branch.overlaps,
            meaning: explanation.meaning,
            advice: explanation.advice,
            sample_with: self.sampling_events(branch, metric, explanation.sample_with),
            count_next: self.count_next(branch),
            sharing_advice: sharing.advice,
            sharing_events: self.first_countable(sharing.sample_with),
        }
    }

    /// The events of the vendor's method or metric, or else the first of ours that the core has.
    fn sampling_events(&self, branch: &Branch, metric: &Metric, ours: &str) -> Vec<String> {
        let of_method = self.core.step(&branch.name).map(|step| &step.sample_with);
        let mut lists = of_method.into_iter().chain([&metric.sample_with]);
        let is_usable = |list: &&Vec<String>| {
            !list.is_empty() && list.iter().all(|name| self.core.has_event(name))
        };
        lists.find(is_usable).cloned().unwrap_or_else(|| self.first_countable(ours))
    }

    /// The first of some choices, each of which is events with commas between, that the core has.
    fn first_countable(&self, choices: &str) -> Vec<String> {
        let mut choices = choices.split_whitespace().map(|choice| choice.split(','));
        let first = choices.find(|events| events.clone().all(|name| self.core.has_event(name)));
        first.into_iter().flatten().map(str::to_owned).collect()
    }

    /// The core's metrics and groups that the method goes on to, apart from the node's children.
    fn count_next(&self, branch: &Branch) -> Vec<String> {
        let exists = |name: &String| {
            let mut metrics = self.core.metrics.values();
            metrics.any(|metric| metric.name == *name || metric.groups.contains(name))
        };
        let next = self.core.step(&branch.name).into_iter().flat_map(|step| &step.next);
        let is_child = |name: &str| {
            self.branches
                .iter()
                .any(|it| it.name == name && it.parent.as_ref() == Some(&branch.name))
        };
        next.filter(|name| exists(name) && !is_child(name)).cloned().collect()
    }
}

/// The factor from a metric's value to a fraction. One with no unit, as hip08's are, is a fraction
/// already.
fn share_scale(metric: &Metric) -> f64 {
    let is_percentage = ["%", "percent"].iter().any(|it| metric.scale.unit.starts_with(it));
    if is_percentage { metric.scale.factor / 100.0 } else { 1.0 }
}
