//! Stacks with the weight of the samples that pass through each node.

use std::iter::successors;
use std::ops::{Index, Range};

use super::Order;
use crate::model::{
    Code, FrameId, FunctionId, Id, Link, StackId, Stacks, Tally, Trie, Weight, ids,
};

ids!(NodeId);

/// The trees of stacks, apart for each context such as a thread.
///
/// The nodes are in depth-first order: all that is below a node follows it. So what a walk comes to
/// next is near in memory, and a node needs no links to its children.
#[derive(Debug, Default)]
pub(super) struct Forest {
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) frame: FrameId,
    pub(super) function: FunctionId,
    pub(super) parent: Option<NodeId>,
    /// The first node that is not below it.
    end: NodeId,
    pub(super) weight: Weight,
}

/// Where a tally's samples are in the forest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub(super) tally: Tally,
    pub(super) innermost: NodeId,
    /// The node that they count for: as a rule, the innermost that is not inlined.
    pub(super) self_frame: NodeId,
}

/// Some of the samples that pass through a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) node: NodeId,
    pub(super) weight: Weight,
}

/// Collects the nodes as they come, and then puts them in order.
pub(super) struct ForestBuilder<'s> {
    nodes: Trie<NodeId, FrameId>,
    leaves: Vec<Leaf>,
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
        let (nodes, leaves, path) = Default::default();
        Self { nodes, leaves, stacks, code, nodes_by_stack, first: 0, path }
    }

    /// Ends a context, and returns the number of nodes so far.
    pub(super) fn end_context(&mut self) -> usize {
        self.first = self.nodes.nodes().len();
        self.first
    }

    /// Adds samples, which count for the frame at which their stack is `counted`.
    pub(super) fn add(&mut self, tally: Tally, counted: StackId) {
        let [innermost, self_frame] = [tally.origin.stack, counted].map(|it| self.node(it));
        self.leaves.push(Leaf { tally, innermost, self_frame });
    }

    fn node(&mut self, stack: StackId) -> NodeId {
        let nodes_by_stack = |stack: StackId| {
            self.nodes_by_stack[stack.index()].filter(|it| it.index() >= self.first)
        };
        if let Some(node) = nodes_by_stack(stack) {
            return node;
        }
        self.path
            .extend(self.stacks.outwards(stack).take_while(|&it| nodes_by_stack(it).is_none()));
        let mut parent = self.path.last().and_then(|&it| nodes_by_stack(self.stacks[it].parent?));
        for stack in self.path.drain(..).rev() {
            parent = Some(self.nodes.push(parent, self.stacks[stack].value));
            self.nodes_by_stack[stack.index()] = parent;
        }
        NodeId::new(self.nodes.nodes().len() - 1)
    }

    /// The forest, and the ends of the stacks in the order in which they were added.
    pub(super) fn finish(self) -> (Forest, Vec<Leaf>) {
        let (links, mut leaves) = (self.nodes.nodes(), self.leaves);
        let spans = depth_first_spans(links);
        let moved = |node: NodeId| NodeId::new(spans[node.index()].start as usize);
        let (frame, function, weight) = (FrameId::new(0), FunctionId::new(0), Weight::default());
        let blank = Node { frame, function, parent: None, end: NodeId::new(0), weight };
        let mut nodes = vec![blank; links.len()];
        for (&Link { parent, value: frame }, span) in links.iter().zip(&spans) {
            let (function, end) = (self.code.frame(frame).function, NodeId::new(span.end as usize));
            nodes[span.start as usize] =
                Node { frame, function, parent: parent.map(moved), end, weight };
        }
        for leaf in &mut leaves {
            (leaf.innermost, leaf.self_frame) = (moved(leaf.innermost), moved(leaf.self_frame));
            nodes[leaf.innermost.index()].weight += leaf.tally.weight;
        }
        for node in (0..nodes.len()).rev() {
            if let Node { parent: Some(parent), weight, .. } = nodes[node] {
                nodes[parent.index()].weight += weight;
            }
        }
        (Forest { nodes }, leaves)
    }
}

/// For each node, the positions that it and all below it have in depth-first order. Siblings keep
/// their order, and so the nodes of a context stay where they are as a whole.
fn depth_first_spans(links: &[Link<NodeId, FrameId>]) -> Vec<Range<u32>> {
    // At first a span's start is how far the node is from its parent's end.
    let (mut spans, mut after) = (vec![0..1; links.len()], 0);
    for (node, link) in links.iter().enumerate().rev() {
        let size = spans[node].end;
        let taken = link.parent.map_or(&mut after, |parent| &mut spans[parent.index()].end);
        *taken += size;
        spans[node].start = *taken - u32::from(link.parent.is_some());
    }
    for (node, link) in links.iter().enumerate() {
        let end = link.parent.map_or(after, |parent| spans[parent.index()].end);
        let start = end - spans[node].start;
        spans[node] = start..start + spans[node].end;
    }
    spans
}

impl Forest {
    /// A node's children, or the roots for `None`.
    pub(super) fn children(&self, parent: Option<NodeId>) -> impl Iterator<Item = Cursor> {
        let first = NodeId::new(parent.map_or(0, |parent| parent.index() + 1));
        let end = parent.map_or(NodeId::new(self.nodes.len()), |parent| self[parent].end);
        let within = move |node: NodeId| (node < end).then_some(node);
        successors(within(first), move |&node| within(self[node].end)).map(|node| self.whole(node))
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
        let (mut above, mut latest) = (vec![None; self.nodes.len()], vec![None; classes]);
        for node in self.ids() {
            if let Some(class) = class(node) {
                let mut earlier = latest[class].replace(node);
                while let Some(ended) = earlier.filter(|&it| self[it].end <= node) {
                    earlier = above[ended.index()];
                }
                above[node.index()] = earlier;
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
