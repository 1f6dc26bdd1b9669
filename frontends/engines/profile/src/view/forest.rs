//! Stacks with the weight of the samples that pass through each node, linked both ways.

use std::iter::successors;
use std::ops::Index;

use super::Order;
use crate::model::{Code, FrameId, FunctionId, Id, StackId, Stacks, Tally, Weight, ids};

ids!(NodeId);

/// The trees of stacks, apart for each context such as a thread. A node's id is greater than its parent's.
#[derive(Debug, Default)]
pub(super) struct Forest {
    pub(super) nodes: Vec<Node>,
    first_root: Option<NodeId>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) frame: FrameId,
    pub(super) function: FunctionId,
    pub(super) parent: Option<NodeId>,
    first_child: Option<NodeId>,
    next_sibling: Option<NodeId>,
    pub(super) weight: Weight,
}

/// Some of the samples that pass through a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) node: NodeId,
    pub(super) weight: Weight,
}

pub(super) struct ForestBuilder<'s> {
    forest: Forest,
    stacks: &'s Stacks,
    code: &'s Code,
    /// Each stack's node. The nodes from before `first` are another context's.
    nodes_by_stack: Vec<Option<NodeId>>,
    first: usize,
    path: Vec<StackId>,
}

impl<'s> ForestBuilder<'s> {
    pub(super) fn new(stacks: &'s Stacks, code: &'s Code) -> Self {
        let nodes_by_stack = vec![None; stacks.nodes().len()];
        let forest = Forest { nodes: Vec::with_capacity(nodes_by_stack.len()), first_root: None };
        Self { forest, stacks, code, nodes_by_stack, first: 0, path: Vec::new() }
    }

    /// Ends a context, and returns the number of nodes so far.
    pub(super) fn end_context(&mut self) -> usize {
        self.first = self.forest.nodes.len();
        self.first
    }

    /// Adds samples, and returns the node that they end at.
    pub(super) fn add(&mut self, tally: &Tally) -> NodeId {
        let node = self.node(tally.origin.stack);
        self.forest.nodes[node.index()].weight += tally.weight;
        node
    }

    pub(super) fn node(&mut self, stack: StackId) -> NodeId {
        let nodes_by_stack = |stack: StackId| {
            self.nodes_by_stack[stack.index()].filter(|it| it.index() >= self.first)
        };
        if let Some(node) = nodes_by_stack(stack) {
            return node;
        }
        self.path
            .extend(self.stacks.outwards(stack).take_while(|&it| nodes_by_stack(it).is_none()));
        let mut parent = self.path.last().and_then(|&it| nodes_by_stack(self.stacks[it].parent?));
        let Forest { nodes, first_root } = &mut self.forest;
        for stack in self.path.drain(..).rev() {
            let (id, frame) = (NodeId::new(nodes.len()), self.stacks[stack].value);
            let siblings = parent.map_or(&mut *first_root, |it| &mut nodes[it.index()].first_child);
            let (function, next_sibling) = (self.code.frame(frame).function, siblings.replace(id));
            nodes.push(Node {
                frame,
                function,
                parent,
                first_child: None,
                next_sibling,
                weight: Weight::default(),
            });
            parent = Some(id);
            self.nodes_by_stack[stack.index()] = parent;
        }
        NodeId::new(nodes.len() - 1)
    }

    pub(super) fn finish(self) -> Forest {
        let mut forest = self.forest;
        for node in (0..forest.nodes.len()).rev() {
            if let Node { parent: Some(parent), weight, .. } = forest.nodes[node] {
                forest.nodes[parent.index()].weight += weight;
            }
        }
        forest
    }
}

impl Forest {
    /// A node's children, or the roots for `None`.
    pub(super) fn children(&self, parent: Option<NodeId>) -> impl Iterator<Item = Cursor> {
        let first = parent.map_or(self.first_root, |parent| self[parent].first_child);
        successors(first, |&node| self[node].next_sibling).map(|node| self.whole(node))
    }

    pub(super) fn whole(&self, node: NodeId) -> Cursor {
        Cursor { node, weight: self[node].weight }
    }

    /// By node: the nearest node above it that is of the same class, of which there are `classes`.
    /// One with none is an outermost call, and so has all of its recursion's samples.
    pub(super) fn recursions(
        &self,
        classes: usize,
        class: impl Fn(NodeId) -> Option<usize>,
    ) -> Vec<Option<NodeId>> {
        let (mut above, mut nearest) = (vec![None; self.nodes.len()], vec![None; classes]);
        let mut next = self.first_root;
        while let Some(node) = next {
            if let Some(class) = class(node) {
                above[node.index()] = nearest[class].replace(node);
            }
            next = self[node].first_child;
            let mut done = Some(node);
            while let (None, Some(node)) = (next, done) {
                if let Some(class) = class(node) {
                    nearest[class] = above[node.index()];
                }
                (next, done) = (self[node].next_sibling, self[node].parent);
            }
        }
        above
    }

    /// Where the tree of one class starts, given its nodes in order. In caller order those are the
    /// outermost with all their samples, and else each with those for which it is the innermost.
    pub(super) fn starts(
        &self,
        class: &[NodeId],
        recursions: &[Option<NodeId>],
        order: Order,
    ) -> Vec<Cursor> {
        let above = |node: &NodeId| recursions[node.index()];
        if order == Order::Caller {
            return class
                .iter()
                .filter(|it| above(it).is_none())
                .map(|&it| self.whole(it))
                .collect();
        }
        let mut starts: Vec<_> = class.iter().map(|&node| self.whole(node)).collect();
        for node in class {
            if let Some(Ok(outer)) = above(node).map(|outer| class.binary_search(&outer)) {
                starts[outer].weight -= self[*node].weight;
            }
        }
        starts.retain(|start| start.weight.samples > 0);
        starts
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }
}

impl Index<NodeId> for Forest {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
