//! Entries and their call trees as one tree of rows. A subtree is made when it is opened.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use pmuscope_profile::{Branch, Entry, Function, Order, Share, View};

use crate::search::{Fit, Match, Query, Searchable};
use crate::tree::{NodeId, Tree, ancestry};

/// The entries are its first nodes, in the order of their rows, and the frames follow.
pub(super) struct Calls<'p> {
    pub(super) view: Rc<View<'p>>,
    shape: Shape,
    /// The position in the view of each row's entry.
    entries: Vec<usize>,
    frames: Vec<Frame<'p>>,
    children: HashMap<Option<NodeId>, Range<NodeId>>,
}

/// What the trees are like.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    /// The direction of the trees. `None` if no trees are wanted.
    pub(super) order: Option<Order>,
    /// The least percentage of the total that a branch needs.
    pub(super) threshold: f64,
}

pub(super) enum Row<'c, 'p> {
    Entry(&'c Entry<'p>),
    Frame(&'c Frame<'p>),
}

pub(super) struct Frame<'p> {
    pub(super) name: &'p str,
    pub(super) function: Option<Function<'p>>,
    /// The percentages of the total and of the parent. `None` for a frame that only carries on a run.
    percents: Option<[Option<f64>; 2]>,
    parent: Option<NodeId>,
    /// Kept until it is opened, if there is anything below it.
    unopened: Option<Branch<'p>>,
}

impl<'p> Calls<'p> {
    pub(super) fn of_entries(view: Rc<View<'p>>, entries: Vec<usize>, shape: Shape) -> Self {
        let children = HashMap::from([(None, 0..entries.len())]);
        Self { view, shape, entries, frames: Vec::new(), children }
    }

    /// What a function calls, or in callee order what calls it.
    pub(super) fn around(view: Rc<View<'p>>, function: Function<'_>, order: Order) -> Self {
        let mut calls =
            Self::of_entries(view, Vec::new(), Shape { order: Some(order), threshold: 0.0 });
        let root = calls.view.root_at(function, order);
        for branch in root.map(|root| calls.view.branches(&root)).unwrap_or_default() {
            calls.add(None, branch, false);
        }
        calls.children.insert(None, 0..calls.frames.len());
        calls
    }

    pub(super) fn row(&self, node: NodeId) -> Row<'_, 'p> {
        match self.entries.get(node) {
            Some(&entry) => Row::Entry(&self.view.entries()[entry]),
            None => Row::Frame(&self.frames[node - self.entries.len()]),
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry<'p>> {
        self.entries.iter().map(|&entry| &self.view.entries()[entry])
    }

    /// The entry that a node is or is under.
    pub(super) fn entry_above(&self, node: NodeId) -> Option<&Entry<'p>> {
        Some(&self.view.entries()[*self.entries.get(ancestry(self, node).last()?)?])
    }

    pub(super) fn function(&self, node: NodeId) -> Option<Function<'p>> {
        match self.row(node) {
            Row::Entry(entry) => entry.function(),
            Row::Frame(frame) => frame.function,
        }
    }

    /// The texts of the rows from an entry down to a node.
    pub(super) fn path(&self, node: NodeId) -> Vec<String> {
        let mut texts: Vec<_> = ancestry(self, node).map(|it| self.text(it)).collect();
        texts.reverse();
        texts
    }

    /// The node at the end of such a path, if there is one.
    pub(super) fn follow(&mut self, path: &[String]) -> Option<NodeId> {
        path.iter().try_fold(None, |parent: Option<NodeId>, text| {
            if let Some(parent) = parent {
                self.unfold(parent);
            }
            self.children.get(&parent)?.clone().find(|&it| self.text(it) == *text).map(Some)
        })?
    }

    fn text(&self, node: NodeId) -> String {
        match self.row(node) {
            Row::Entry(entry) => format!("{:?}", entry.cells()),
            Row::Frame(frame) => frame.name.to_owned(),
        }
    }

    /// The heaviest fork among a node's children, or else the last frame of its run.
    pub(super) fn hottest_child(&self, node: NodeId) -> Option<NodeId> {
        let mut children = self.children.get(&Some(node))?.clone();
        let is_fork =
            |&child: &NodeId| matches!(self.row(child), Row::Frame(it) if it.percents.is_some());
        children.clone().find(is_fork).or(children.next_back())
    }

    fn below(&mut self, node: NodeId) -> Vec<Branch<'p>> {
        let Row::Entry(entry) = self.row(node) else {
            let branch = self.frames[node - self.entries.len()].unopened.take();
            return branch.map(|branch| self.view.branches(&branch)).unwrap_or_default();
        };
        let roots = self.shape.order.map(|order| self.view.roots(entry, order)).unwrap_or_default();
        let is_itself =
            |root: &Branch<'_>| entry.cells().iter().any(|it| it.to_string() == root.name());
        match roots.as_slice() {
            // A tree that starts with the entry need not repeat it, unless that is all there is.
            [root] if is_itself(root) && self.view.has_branches(root) => self.view.branches(root),
            _ => roots,
        }
    }

    fn add(&mut self, parent: Option<NodeId>, branch: Branch<'p>, is_in_run: bool) {
        let percents =
            (!is_in_run).then(|| [Share::Total, Share::Parent].map(|it| branch.percent(it)));
        let (name, function) = (branch.name(), branch.function());
        let unopened = Some(branch).filter(|branch| !is_in_run && self.view.has_branches(branch));
        self.frames.push(Frame { name, function, percents, parent, unopened });
    }

    fn end(&self) -> NodeId {
        self.entries.len() + self.frames.len()
    }
}

impl Frame<'_> {
    pub(super) fn percent(&self, share: Share) -> Option<f64> {
        self.percents?[usize::from(share == Share::Parent)]
    }
}

impl Tree for Calls<'_> {
    fn child_count(&self, parent: Option<NodeId>) -> usize {
        self.children.get(&parent).map_or(0, Range::len)
    }

    fn child(&self, parent: Option<NodeId>, position: usize) -> Option<NodeId> {
        self.children.get(&parent)?.clone().nth(position)
    }

    fn place(&self, node: NodeId) -> (Option<NodeId>, usize) {
        let parent = if let Row::Frame(frame) = self.row(node) { frame.parent } else { None };
        (parent, node - self.children.get(&parent).map_or(0, |siblings| siblings.start))
    }

    fn is_branch(&self, node: NodeId) -> bool {
        self.children.get(&Some(node)).map_or_else(
            || match self.row(node) {
                Row::Entry(entry) => entry.has_tree() && self.shape.order.is_some(),
                Row::Frame(frame) => frame.unopened.is_some(),
            },
            |children| !children.is_empty(),
        )
    }

    /// Makes a node's children: the frames that follow with no fork, and then the branches of the fork.
    fn unfold(&mut self, node: NodeId) {
        if self.children.contains_key(&Some(node)) {
            return;
        }
        let (first, mut branches) = (self.end(), self.below(node));
        while let Some(only) = branches.pop_if(|it| it.is_whole()) {
            branches = self.view.branches(&only);
            self.add(Some(node), only, true);
        }
        branches.retain(|it| it.percent(Share::Total).is_none_or(|it| it >= self.shape.threshold));
        for branch in branches {
            self.add(Some(node), branch, false);
        }
        self.children.insert(Some(node), first..self.end());
    }
}

impl Searchable for Calls<'_> {
    fn find(&self, query: &Query) -> Vec<Match> {
        let fit = |entry: &Entry<'_>| {
            let cells: Vec<_> = entry.cells().iter().map(ToString::to_string).collect();
            // The last column is the most particular: as a rule, the symbol.
            match cells.last() {
                Some(last) if query.is(last) => Some(Fit::WholeName),
                Some(last) if query.is_in(last) => Some(Fit::InName),
                _ => query.is_in(&cells.join(" ")).then_some(Fit::InDescription),
            }
        };
        self.entries()
            .enumerate()
            .filter_map(|(node, it)| Some(Match { node, fit: fit(it)? }))
            .collect()
    }

    fn searchable(&self, node: NodeId) -> NodeId {
        ancestry(self, node).last().unwrap_or(node)
    }
}
