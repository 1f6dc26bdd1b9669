//! A view's stacks with other labels on their frames, so that more of them are equal.

use std::array;
use std::hash::Hash;
use std::iter::successors;

use hashbrown::HashMap;

use super::forest::NodeId;
use super::selection::sample_cell;
use super::{Order, Source, View};
use crate::model::{Id, Link, Origin, Trie, Weight, ids};
use crate::{Column, Function};

ids!(CallId);

/// A frame of a merged stack, before it is labelled.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub enum Site<'p> {
    /// The cells that do not come from the code, such as a command. It is outside the outermost frame.
    Context(String),
    /// A function, with its position in [`View::entries`], if it counts for one.
    Code(Function<'p>, Option<usize>),
}

/// A node of [`View::call_tree`].
#[derive(Clone, Copy, Debug)]
pub struct Call<T, const N: usize> {
    /// The position of the call above it.
    pub parent: Option<usize>,
    /// The label that its frames were given.
    pub label: T,
    /// The period that passes through it in each view.
    pub periods: [f64; N],
}

/// Samples, and the last node of their stack.
pub(super) struct Ending {
    pub(super) call: CallId,
    pub(super) origin: Origin,
    /// How many of the innermost frames are inlined into the one that the samples count for.
    pub(super) inlined: usize,
    pub(super) weight: Weight,
}

impl<'p> View<'p> {
    /// Adds every stack to `calls`, which may hold another view's. A printed report has none.
    pub(super) fn merge<T: Copy + Hash + Eq>(
        &self,
        calls: &mut Trie<CallId, T>,
        order: Order,
        mut label: impl FnMut(Site<'p>) -> T,
    ) -> Vec<Ending> {
        let Source::Samples(grouping) = &self.source else { return Vec::new() };
        let forest = &grouping.forest;
        let outwards = |node: NodeId| successors(Some(node), |&node| forest[node].parent);
        let rows: HashMap<_, _> = self.entries.iter().map(|entry| entry.source).zip(0..).collect();
        let (mut contexts, mut labels) = (HashMap::new(), HashMap::new());
        // Only in caller order do stacks that share a node share all that comes before it.
        let (mut merged, mut path) = (vec![None; forest.nodes.len()], Vec::new());
        let mut endings = Vec::with_capacity(grouping.leaves.len());
        for leaf in &grouping.leaves {
            let origin = leaf.tally.origin;
            let context = *(contexts.entry((origin.task, origin.cpu)))
                .or_insert_with(|| self.context(origin).map(&mut label));
            let mut label_of = |node: NodeId| {
                let (function, group) = (forest[node].function, grouping.group(node));
                *labels.entry((function, group)).or_insert_with(|| {
                    let row = group.and_then(|group| rows.get(&group).copied());
                    label(Site::Code(self.profile.code.function(function), row))
                })
            };
            let stack = || outwards(leaf.innermost);
            let call = if order == Order::Callee {
                calls.intern(stack().map(label_of).chain(context))
            } else {
                path.extend(stack().take_while(|node| merged[node.index()].is_none()));
                let known = stack().nth(path.len()).and_then(|node| merged[node.index()]);
                let start = known.or_else(|| Some(calls.child(None, context?)));
                path.drain(..).rev().fold(start, |parent, node| {
                    merged[node.index()] = Some(calls.child(parent, label_of(node)));
                    merged[node.index()]
                })
            };
            let inlined = stack().take_while(|&node| node != leaf.self_frame).count();
            let weight = leaf.tally.weight;
            endings.extend(call.map(|call| Ending { call, origin, inlined, weight }));
        }
        endings
    }

    /// The stacks of several views as one tree, in which frames that get one label under one parent
    /// are one call. `label` is also given the view's position. A call comes after its parent.
    pub fn call_tree<T: Copy + Hash + Eq, const N: usize>(
        views: [&Self; N],
        order: Order,
        mut label: impl FnMut(usize, Site<'p>) -> T,
    ) -> Vec<Call<T, N>> {
        let mut tree = Trie::default();
        let endings: [_; N] =
            array::from_fn(|side| views[side].merge(&mut tree, order, |site| label(side, site)));
        let call = |link: &Link<CallId, T>| Call {
            parent: link.parent.map(Id::index),
            label: link.value,
            periods: [0.0; N],
        };
        let mut calls: Vec<_> = tree.nodes().iter().map(call).collect();
        for (side, endings) in endings.iter().enumerate() {
            for ending in endings {
                calls[ending.call.index()].periods[side] += ending.weight.period;
            }
            for call in (0..calls.len()).rev() {
                if let Call { parent: Some(parent), periods, .. } = calls[call] {
                    calls[parent].periods[side] += periods[side];
                }
            }
        }
        calls
    }

    fn context(&self, origin: Origin) -> Option<Site<'p>> {
        let keys = self.columns.iter().filter_map(Column::key);
        let cells: Vec<_> = (keys.filter(|key| key.is_of_sample()))
            .map(|key| sample_cell(self.profile, origin, key).to_string())
            .collect();
        (!cells.is_empty()).then(|| Site::Context(cells.join(" ")))
    }
}
