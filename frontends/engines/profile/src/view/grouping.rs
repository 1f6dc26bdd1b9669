//! Adding up samples by their sort keys.

use std::sync::{Arc, OnceLock};

use super::forest::{Cursor, Forest, ForestBuilder, Leaf, NodeId};
use super::places::Places;
use super::selection::{frame_cell, sample_cell};
use super::{Entry, Order, Selection};
use crate::model::{FrameId, Id, Origin, Pool, Tally, Weight, ids};
use crate::{Amount, Cell, Event, Function, Key};

ids!(ContextId, GroupId);

/// A selection's samples in groups. A group becomes an entry: it is a place in the code, in a context
/// such as a thread.
#[derive(Debug)]
pub(super) struct Grouping<'p> {
    pub(super) selection: Selection<'p>,
    pub(super) forest: Arc<Forest>,
    /// The ends of the stacks, in the order in which they were added.
    pub(super) leaves: Vec<Leaf>,
    groups: Vec<Group>,
    /// Each node's group. `None` for one that is filtered out.
    group_of: Vec<Option<GroupId>>,
    /// By node: the nearest above it in the same group. Only with children.
    recursions: Vec<Option<NodeId>>,
    /// By group: its nodes, in order. Made when a tree is first asked for.
    members: OnceLock<Vec<Vec<NodeId>>>,
    /// By group: its self samples. Made when they are first asked for.
    self_leaves: OnceLock<Vec<Vec<Leaf>>>,
}

#[derive(Debug)]
struct Group {
    /// A sample and a frame that have its cells.
    example: (Origin, FrameId),
    self_weight: Weight,
    children: Weight,
}

impl<'p> Grouping<'p> {
    pub(super) fn new(selection: Selection<'p>, keys: &[Key]) -> Self {
        let mut builder = ForestBuilder::new(&selection.stacks, &selection.profile.code);
        let mut contexts = Vec::new();
        for runs in by_context(&selection, keys) {
            let tallies = || runs.iter().copied().flatten();
            let counted: Vec<_> =
                tallies().map(|it| selection.counted_frame(it.origin.stack)).collect();
            for (&tally, counted) in tallies().zip(counted) {
                builder.add(tally, counted);
            }
            contexts.push((runs[0][0].origin, builder.end_context()));
        }
        let (forest, leaves) = builder.finish();
        let mut grouping = Self {
            forest: Arc::new(forest),
            leaves,
            groups: Vec::new(),
            group_of: Vec::new(),
            recursions: Vec::new(),
            members: OnceLock::new(),
            self_leaves: OnceLock::new(),
            selection,
        };
        grouping.assign(&contexts, keys);
        grouping.add_up();
        grouping
    }

    /// Gives each node its group. A context is given as one of its samples, and the node after its last.
    fn assign(&mut self, contexts: &[(Origin, usize)], keys: &[Key]) {
        let mut places = Places::new(&self.selection, keys);
        // By place. The groups from before a context's first are another's.
        let mut latest = Vec::<Option<GroupId>>::new();
        self.group_of.reserve_exact(self.forest.nodes.len());
        for &(origin, end) in contexts {
            let first = self.groups.len();
            for node in &self.forest.nodes[self.group_of.len()..end] {
                let Some(place) = places.of(node.frame) else {
                    self.group_of.push(None);
                    continue;
                };
                if place.index() == latest.len() {
                    latest.push(None);
                }
                let latest = &mut latest[place.index()];
                if latest.is_none_or(|group| group.index() < first) {
                    *latest = Some(GroupId::new(self.groups.len()));
                    let example = (origin, node.frame);
                    self.groups.push(Group {
                        example,
                        self_weight: Weight::default(),
                        children: Weight::default(),
                    });
                }
                self.group_of.push(*latest);
            }
        }
    }

    fn add_up(&mut self) {
        let group = |node: NodeId| self.group_of[node.index()].map(Id::index);
        for leaf in &self.leaves {
            if let Some(group) = group(leaf.self_frame) {
                self.groups[group].self_weight += leaf.tally.weight;
            }
        }
        if self.selection.has_children {
            self.recursions = self.forest.recursions(self.groups.len(), group);
            for node in self.forest.ids().filter(|node| self.recursions[node.index()].is_none()) {
                if let Some(group) = group(node) {
                    self.groups[group].children += self.forest[node].weight;
                }
            }
        }
    }

    /// The entries, the heaviest first.
    pub(super) fn entries(&self, event: &Event, keys: &[Key]) -> Vec<Entry<'p>> {
        let Selection { profile, total, has_children, .. } = self.selection;
        let entry = |(source, group): (usize, &Group)| {
            let function =
                keys.contains(&Key::Symbol).then(|| profile.code.function_at(group.example.1));
            Entry {
                cells: self.cells(source, keys),
                self_weight: Amount::new(group.self_weight.period, total),
                children: if has_children {
                    Amount::new(group.children.period, total)
                } else {
                    Amount::default()
                },
                samples: event.samples.map(|_| group.self_weight.samples),
                function,
                is_kernel: function.and_then(Function::owner).map(|library| library.is_kernel),
                is_tree_skipped: false,
                metrics: Vec::new(),
                has_tree: event.has_stacks,
                source,
            }
        };
        let groups = self.groups.iter().enumerate();
        let mut entries: Vec<_> = groups
            .filter(|(_, it)| has_children || it.self_weight.samples > 0)
            .map(entry)
            .collect();
        entries.sort_by(Entry::order);
        entries
    }

    pub(super) fn cells(&self, group: usize, keys: &[Key]) -> Vec<Cell<'p>> {
        let (profile, (origin, frame)) = (self.selection.profile, self.groups[group].example);
        let cell = |&key: &Key| {
            if key.is_of_sample() {
                sample_cell(profile, origin, key)
            } else {
                frame_cell(profile, frame, key)
            }
        };
        keys.iter().map(cell).collect()
    }

    /// Each group's function, and its samples: with those of its children if they are counted.
    pub(super) fn weights(&self) -> impl Iterator<Item = (Function<'p>, Weight)> {
        let Selection { profile, has_children, .. } = self.selection;
        self.groups.iter().map(move |it| {
            (
                profile.code.function_at(it.example.1),
                if has_children { it.children } else { it.self_weight },
            )
        })
    }

    /// The groups that a leaf's samples count for, in rising order.
    pub(super) fn groups_of(&self, leaf: &Leaf) -> Vec<usize> {
        if !self.selection.has_children {
            return self.group(leaf.self_frame).into_iter().collect();
        }
        let nodes = std::iter::successors(Some(leaf.innermost), |&node| self.forest[node].parent);
        let mut groups: Vec<_> = nodes.filter_map(|node| self.group(node)).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// With children: a group's first frame in each stack, in the order in which the tree runs.
    pub(super) fn starts(&self, group: usize, order: Order) -> Vec<Cursor> {
        let members = self.members.get_or_init(|| self.by_group(self.forest.ids(), |&node| node));
        self.forest.starts(&members[group], &self.recursions, order)
    }

    /// A node's group. `None` if it is filtered out.
    pub(super) fn group(&self, node: NodeId) -> Option<usize> {
        self.group_of[node.index()].map(Id::index)
    }

    pub(super) fn self_samples(&self, group: usize) -> &[Leaf] {
        &self
            .self_leaves
            .get_or_init(|| self.by_group(self.leaves.iter().copied(), |it| it.self_frame))[group]
    }

    fn by_group<T: Clone>(
        &self,
        items: impl Iterator<Item = T>,
        node: impl Fn(&T) -> NodeId,
    ) -> Vec<Vec<T>> {
        let mut lists = vec![Vec::new(); self.groups.len()];
        for item in items {
            if let Some(group) = self.group_of[node(&item).index()] {
                lists[group.index()].push(item);
            }
        }
        lists
    }
}

/// For each context, its runs of tallies that are of one thread and CPU.
fn by_context<'s>(selection: &'s Selection<'_>, keys: &[Key]) -> Vec<Vec<&'s [Tally]>> {
    let (mut distinct, mut contexts) = (Pool::<ContextId, Vec<Cell<'_>>>::default(), Vec::new());
    let source = |tally: &Tally| (tally.origin.task, tally.origin.cpu);
    for run in selection.tallies.chunk_by(|a, b| source(a) == source(b)) {
        let cell = |&key: &Key| sample_cell(selection.profile, run[0].origin, key);
        let context = distinct.add(keys.iter().map(cell).collect());
        contexts.resize_with(distinct.len(), Vec::new);
        contexts[context.index()].push(run);
    }
    contexts
}
