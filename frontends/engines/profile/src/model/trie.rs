//! Call stacks that share their outer frames.

use std::hash::Hash;
use std::ops::Index;

use hashbrown::HashMap;

use super::Id;

/// A stack is named by its innermost node. A node's id is greater than its parent's.
#[derive(Clone, Debug)]
pub(crate) struct Trie<I, T> {
    nodes: Vec<Link<I, T>>,
    /// Only the nodes that are not directly after their parent. Most are, and need no hashing.
    forks: HashMap<Link<I, T>, I>,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Link<I, T> {
    pub(crate) parent: Option<I>,
    pub(crate) value: T,
}

impl<I: Id + Hash + Eq, T: Copy + Hash + Eq> Trie<I, T> {
    /// Adds it if it is new.
    #[inline]
    pub(crate) fn child(&mut self, parent: Option<I>, value: T) -> I {
        let (link, new) = (Link { parent, value }, self.nodes.len());
        if after(parent) == new {
            return self.push(parent, value);
        }
        self.adjacent_child(parent, value).unwrap_or_else(|| {
            *self.forks.entry(link).or_insert_with(|| {
                self.nodes.push(link);
                I::new(new)
            })
        })
    }

    /// That child, if it is directly after its parent.
    #[inline]
    pub(crate) fn adjacent_child(&self, parent: Option<I>, value: T) -> Option<I> {
        (self.nodes.get(after(parent)) == Some(&Link { parent, value }))
            .then(|| I::new(after(parent)))
    }

    /// The stack of these values, the outermost first, unless there are none.
    pub(crate) fn intern(&mut self, values: impl Iterator<Item = T>) -> Option<I> {
        values.fold(None, |parent, value| Some(self.child(parent, value)))
    }

    /// Adds a node without looking for an equal one. [`child`](Self::child) may not find it.
    pub(crate) fn push(&mut self, parent: Option<I>, value: T) -> I {
        self.nodes.push(Link { parent, value });
        I::new(self.nodes.len() - 1)
    }

    /// A trie of these stacks alone, which are given their ids in it.
    pub(crate) fn only<'k>(&self, kept: impl Iterator<Item = &'k mut I>) -> Self
    where
        I: 'k,
    {
        let mut new = Self::default();
        for stack in kept {
            let values: Vec<_> = self.values(*stack).collect();
            *stack = new.intern(values.into_iter().rev()).unwrap_or(*stack);
        }
        new
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
    }

    /// The nodes of a stack, the innermost first.
    pub(crate) fn outwards(&self, stack: I) -> impl Iterator<Item = I> {
        std::iter::successors(Some(stack), |&node| self[node].parent)
    }

    /// The values of a stack, the innermost first.
    pub(crate) fn values(&self, stack: I) -> impl Iterator<Item = T> {
        self.outwards(stack).map(|node| self[node].value)
    }

    /// In the order of their ids.
    pub(crate) fn nodes(&self) -> &[Link<I, T>] {
        &self.nodes
    }
}

fn after(node: Option<impl Id>) -> usize {
    node.map_or(0, |node| node.index() + 1)
}

impl<I, T> Default for Trie<I, T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), forks: HashMap::new() }
    }
}

impl<I: Id, T> Index<I> for Trie<I, T> {
    type Output = Link<I, T>;

    fn index(&self, id: I) -> &Link<I, T> {
        &self.nodes[id.index()]
    }
}
