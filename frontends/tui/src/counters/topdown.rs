//! The top-down trees of the machine, and which of their nodes are open.

use pmuscope_core::{Catalog, NodeInfo};

use super::history::History;
use super::request::Kind;
use crate::tree::{Arena, NodeId, Outline, ancestry};

#[derive(Default)]
pub(super) struct Trees<'c> {
    pub(super) parts: Arena<Part<'c>>,
    pub(super) outline: Outline,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Part<'c> {
    pub(super) pmu: &'c str,
    /// The row's node. `None` on the row that heads one of several core types.
    pub(super) node: Option<NodeInfo<'c>>,
}

impl<'c> Trees<'c> {
    pub(super) fn new(catalog: Catalog<'c>) -> Self {
        let mut trees = Self::default();
        let cores = catalog.machine().pmus().filter(|pmu| pmu.is_core());
        let with_tree: Vec<_> =
            cores.filter(|&it| catalog.topdown_nodes(it).next().is_some()).collect();
        for core in &with_tree {
            let pmu = core.name();
            let head =
                (with_tree.len() > 1).then(|| trees.parts.add(None, Part { pmu, node: None }));
            // Nodes come in preorder, so a parent is the last one of the level above.
            let mut path = Vec::new();
            for node in catalog.topdown_nodes(*core) {
                path.truncate(usize::from(node.level()) - 1);
                path.push(
                    trees.parts.add(path.last().copied().or(head), Part { pmu, node: Some(node) }),
                );
            }
        }
        trees.open(trees.heads());
        trees
    }

    /// Hides the nodes that a file does not have.
    pub(super) fn narrow_to(&mut self, history: &History) {
        self.parts.show_only(|_, part| {
            let trace = part.node.and_then(|node| history.trace(&Kind::Share.named(node.name())));
            trace.is_some_and(|trace| trace.total(Some(part.pmu)).is_some())
        });
    }

    /// Closes all nodes but one and those above it, so that its parts get the counters.
    pub(super) fn concentrate_on(&mut self, node: NodeId) {
        let open: Vec<_> =
            self.heads().into_iter().filter(|&it| self.outline.is_open(it)).collect();
        self.outline.close_others(&self.parts, node);
        self.open(open);
    }

    /// The names of the nodes whose parts are on the screen.
    pub(super) fn opened(&self) -> Vec<&'c str> {
        let is_open = |id| ancestry(&self.parts, id).all(|it| self.outline.is_open(it));
        let open = self.parts.iter().filter(|&(id, _)| is_open(id));
        open.filter_map(|(_, part)| Some(part.node?.name())).collect()
    }

    pub(super) fn current(&self) -> Option<Part<'c>> {
        self.outline.cursor(&self.parts).map(|node| self.parts[node])
    }

    /// Level 1 of one core type.
    pub(super) fn roots(&self, pmu: &str) -> impl Iterator<Item = NodeInfo<'c>> {
        let nodes = self.parts.iter().filter(move |(_, part)| part.pmu == pmu);
        nodes.filter_map(|(_, part)| part.node).filter(|node| node.level() == 1)
    }

    fn heads(&self) -> Vec<NodeId> {
        self.parts.iter().filter(|(_, part)| part.node.is_none()).map(|(id, _)| id).collect()
    }

    fn open(&mut self, nodes: Vec<NodeId>) {
        for node in nodes {
            self.outline.open(&mut self.parts, node);
        }
    }
}
