//! Numbers sub-expressions, so that comparing two of any size is comparing two integers.

use alloc::vec;
use alloc::vec::Vec;
use core::hash::Hash;
use core::ops::Index;

use hashbrown::HashMap;

use super::node::Leaf;
use super::{Expr, Node, Number};
use crate::Symbol;

/// A sub-expression in an [`Arena`]. It is greater than the ids of its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(usize);

/// Holds each distinct sub-expression once.
pub(crate) struct Arena<S> {
    nodes: Vec<Node<S, NodeId>>,
    ids: HashMap<Node<S, NodeId>, NodeId>,
}

impl<S: Copy + Eq + Hash> Arena<S> {
    pub(crate) fn new() -> Self {
        Self { nodes: Vec::new(), ids: HashMap::new() }
    }

    pub(crate) fn intern(&mut self, node: Node<S, NodeId>) -> NodeId {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            NodeId(self.nodes.len() - 1)
        })
    }

    /// Returns the value of a number, or of a negated one, which is how a tree holds `-1`.
    pub(crate) fn number(&self, id: NodeId) -> Option<f64> {
        let (sign, magnitude) = match self[id] {
            Node::Negate(operand) => (-1.0, self[operand]),
            node => (1.0, node),
        };
        match magnitude {
            Node::Number(Number(number)) => Some(sign * number),
            _ => None,
        }
    }
}

impl<'e> Arena<Symbol<'e>> {
    pub(crate) fn insert(&mut self, expr: &'e Expr) -> NodeId {
        expr.fold(|node| self.intern(node))
    }

    pub(super) fn extract(&self, root: NodeId) -> Expr {
        let mut nodes = Vec::new();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            nodes.push(self[id].map(|&symbol| Leaf::new(symbol), |_| ()));
            pending.extend(self[id].operands());
        }
        nodes.reverse();
        Expr { nodes: nodes.into() }
    }
}

impl<S> Index<NodeId> for Arena<S> {
    type Output = Node<S, NodeId>;

    fn index(&self, id: NodeId) -> &Self::Output {
        &self.nodes[id.0]
    }
}
