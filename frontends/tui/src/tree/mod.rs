//! The tree widget. It borrows its model, and touches only the rows that are on the screen.

mod arena;
mod outline;
mod view;

pub(crate) use arena::Arena;
pub(crate) use outline::Outline;
pub(crate) use view::{draw_lines, draw_tree, indent_of};

/// One place in a tree. Something that is shown in two places has two.
pub(crate) type NodeId = usize;

/// What an [`Outline`] walks through. The parent of the roots is `None`.
pub(crate) trait Tree {
    fn child_count(&self, parent: Option<NodeId>) -> usize;

    fn child(&self, parent: Option<NodeId>, position: usize) -> Option<NodeId>;

    /// A node's parent, and which of its children it is.
    fn place(&self, node: NodeId) -> (Option<NodeId>, usize);

    /// Whether it has children, or would after [`Tree::unfold`].
    fn is_branch(&self, node: NodeId) -> bool {
        self.child_count(Some(node)) > 0
    }

    /// Comes before a node is opened, so that children need only be made when they are shown.
    fn unfold(&mut self, _node: NodeId) {}

    fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.place(node).0
    }
}

/// A node, and then each above it.
pub(crate) fn ancestry(tree: &impl Tree, node: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(node), |&node| tree.parent(node))
}
