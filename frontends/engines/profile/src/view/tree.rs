//! Call trees, one level at a time. A level costs as much as the nodes that it merges.

use std::sync::Arc;

use super::branch::Rest;
use super::forest::{Cursor, Forest, ForestBuilder, NodeId};
use super::grouping::Grouping;
use super::{Branch, Entry, Order, Source, View, printed};
use crate::model::Weight;
use crate::{Amount, Function};

impl<'p> View<'p> {
    /// The tops of an entry's call tree, the heaviest first.
    ///
    /// An entry that is one function has one root, itself: its outermost call in caller order, and
    /// its innermost in callee order. The exception is caller order without children, where the tree
    /// leads from the outermost frames down to the entry. Another tool's tree runs as it was printed.
    pub fn roots(&self, entry: &Entry<'p>, order: Order) -> Vec<Branch<'p>> {
        match &self.source {
            _ if !entry.has_tree => Vec::new(),
            Source::Samples(grouping) => grouping.roots(entry.source, order),
            Source::Printout { printout, .. } => {
                let frames = printout.rows[entry.source].frames.clone();
                printed::branches(self.profile, printout, frames, 0)
            }
        }
    }

    /// The frames directly below a branch of this view, the heaviest first.
    pub fn branches(&self, parent: &Branch<'p>) -> Vec<Branch<'p>> {
        match (&self.source, &parent.rest) {
            (Source::Samples(grouping), Rest::Nodes { forest, cursors, order }) => {
                let up = |it: &Cursor| Some(Cursor { node: forest[it.node].parent?, ..*it });
                let next = match order {
                    Order::Caller => {
                        cursors.iter().flat_map(|it| forest.children(Some(it.node))).collect()
                    }
                    Order::Callee => cursors.iter().filter_map(up).collect(),
                };
                grouping.fork(forest, next, *order, Some(parent.weight))
            }
            (&Source::Printout { printout, max_depth }, &Rest::Printed { frame, depth })
                if depth + 1 < max_depth =>
            {
                let below = frame + 1..frame + 1 + printout.frames[frame].descendants;
                printed::branches(self.profile, printout, below, depth + 1)
            }
            _ => Vec::new(),
        }
    }

    /// Whether [`View::branches`] would give any, which is quicker to tell than to make them.
    pub fn has_branches(&self, parent: &Branch<'p>) -> bool {
        let Rest::Nodes { forest, cursors, order } = &parent.rest else {
            return !self.branches(parent).is_empty();
        };
        cursors.iter().any(|it| match order {
            Order::Caller => forest.children(Some(it.node)).next().is_some(),
            Order::Callee => forest[it.node].parent.is_some(),
        })
    }

    /// The root of any function's tree of callees (in caller order) or of callers, over all of the
    /// view's samples.
    pub fn root_at(&self, function: Function<'_>, order: Order) -> Option<Branch<'p>> {
        let Source::Samples(grouping) = &self.source else { return None };
        let forest = &grouping.forest;
        let is_wanted = |&node: &NodeId| forest[node].function == function.id;
        let recursions = forest.recursions(1, |node| is_wanted(&node).then_some(0));
        let nodes: Vec<_> = forest.ids().filter(is_wanted).collect();
        grouping.fork(forest, forest.starts(&nodes, &recursions, order), order, None).pop()
    }

    /// The tops of the one tree that holds all of the view's stacks, as a flame graph draws it.
    pub fn all_roots(&self, order: Order) -> Vec<Branch<'p>> {
        let Source::Samples(grouping) = &self.source else { return Vec::new() };
        let leaves = grouping.leaves.iter();
        let starts = match order {
            Order::Caller => grouping.forest.children(None).collect(),
            Order::Callee => {
                leaves.map(|it| Cursor { node: it.innermost, weight: it.tally.weight }).collect()
            }
        };
        grouping.fork(&grouping.forest, starts, order, None)
    }
}

impl<'p> Grouping<'p> {
    fn roots(&self, group: usize, order: Order) -> Vec<Branch<'p>> {
        if self.selection.has_children {
            return self.fork(&self.forest, self.starts(group, order), order, None);
        }
        let leaves = self.self_samples(group).iter();
        if order == Order::Callee {
            let starts = leaves.map(|it| Cursor { node: it.self_frame, weight: it.tally.weight });
            return self.fork(&self.forest, starts.collect(), order, None);
        }
        // The way down to an entry is shared with other samples, so its own get a forest to themselves.
        let (stacks, tallies) = self.selection.extract(leaves.map(|it| it.tally), usize::MAX);
        let mut builder = ForestBuilder::new(&stacks, &self.selection.profile.code);
        for tally in tallies {
            builder.add(tally, tally.origin.stack);
        }
        let forest = Arc::new(builder.finish().0);
        self.fork(&forest, forest.children(None).collect(), order, None)
    }

    /// One branch for each function that the cursors are at. Roots have all their weight as a parent.
    fn fork(
        &self,
        forest: &Arc<Forest>,
        cursors: Vec<Cursor>,
        order: Order,
        parent: Option<Weight>,
    ) -> Vec<Branch<'p>> {
        let parent = parent.unwrap_or_else(|| cursors.iter().map(|it| it.weight).sum());
        let mut cursors: Vec<_> =
            cursors.into_iter().map(|it| (forest[it.node].function, it)).collect();
        // Only going outwards do stacks meet, and a few functions are far quicker to sort.
        match order {
            Order::Caller => cursors.sort_by_key(|&(function, _)| function),
            Order::Callee => cursors.sort_unstable_by_key(|&(function, it)| (function, it.node)),
        }
        let branch = |run: &[(_, Cursor)]| {
            let met = run.chunk_by(|a, b| a.1.node == b.1.node);
            let met =
                met.map(|it| Cursor { weight: it.iter().map(|it| it.1.weight).sum(), ..it[0].1 });
            let weight: Weight = run.iter().map(|it| it.1.weight).sum();
            let function = self.selection.profile.code.function(run[0].0);
            Branch {
                name: function.name(),
                function: Some(function),
                weight,
                of_total: Amount::new(weight.period, self.selection.total),
                of_parent: Amount::new(weight.period, parent.period),
                is_whole: weight.samples == parent.samples,
                printed_ending: None,
                rest: Rest::Nodes { forest: Arc::clone(forest), cursors: met.collect(), order },
            }
        };
        let mut branches: Vec<_> = cursors.chunk_by(|a, b| a.0 == b.0).map(branch).collect();
        branches.sort_by(|a, b| {
            b.weight.period.total_cmp(&a.weight.period).then_with(|| a.name.cmp(b.name))
        });
        branches
    }
}
