//! Call trees, one level at a time. A level costs as much as the stacks that pass through it.

use super::branch::{Cursor, Rest};
use super::{Branch, Entry, Order, Selection, Source, View, printed};
use crate::model::FunctionId;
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
            Source::Samples(grouping) => {
                let starts = grouping.starts(entry.source, order);
                let parent = (entry.weight().size(), starts.len());
                grouping.selection.fork(starts.iter().copied(), order, parent)
            }
            Source::Printout { printout, .. } => {
                let frames = printout.rows[entry.source].frames.clone();
                printed::branches(self.profile, printout, frames, 0)
            }
        }
    }

    /// The frames directly below a branch of this view, the heaviest first.
    pub fn branches(&self, parent: &Branch<'p>) -> Vec<Branch<'p>> {
        match (&self.source, &parent.rest) {
            (Source::Samples(grouping), Rest::Stacks { cursors, order }) => {
                let selection = &grouping.selection;
                let next = cursors.iter().filter_map(|&cursor| selection.step(cursor, *order));
                selection.fork(next, *order, (parent.of_total.size(), cursors.len()))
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

    /// The root of any function's tree of callees (in caller order) or of callers, over all of the
    /// view's samples.
    pub fn root_at(&self, function: Function<'_>, order: Order) -> Option<Branch<'p>> {
        let selection = self.selection()?;
        let is_wanted = |&frame: &_| selection.function(frame) == function.id;
        let starts = selection.stacks.iter().enumerate().filter_map(|(number, stack)| {
            let position = match order {
                Order::Caller => stack.frames.iter().rposition(is_wanted),
                Order::Callee => stack.frames.iter().position(is_wanted),
            };
            Some(Cursor::new(number, position?))
        });
        selection.fork(starts, order, (selection.total, selection.stacks.len())).pop()
    }

    /// The tops of the one tree that holds all of the view's stacks, as a flame graph draws it.
    pub fn all_roots(&self, order: Order) -> Vec<Branch<'p>> {
        let Some(selection) = self.selection() else { return Vec::new() };
        let starts = selection.stacks.iter().enumerate().map(|(number, stack)| match order {
            Order::Caller => Cursor::new(number, stack.frames.len() - 1),
            Order::Callee => Cursor::new(number, 0),
        });
        selection.fork(starts, order, (selection.total, selection.stacks.len()))
    }
}

impl<'p> Selection<'p> {
    fn step(&self, cursor: Cursor, order: Order) -> Option<Cursor> {
        let frame = match order {
            Order::Caller => cursor.frame().checked_sub(1)?,
            Order::Callee => cursor.frame() + 1,
        };
        (frame < self.stacks[cursor.stack()].frames.len())
            .then(|| Cursor::new(cursor.stack(), frame))
    }

    /// One branch for each function that the cursors are at. The parent is a period and its stacks.
    fn fork(
        &self,
        cursors: impl Iterator<Item = Cursor>,
        order: Order,
        (parent_period, parent_stacks): (f64, usize),
    ) -> Vec<Branch<'p>> {
        let at = |cursor: Cursor| self.function(self.stacks[cursor.stack()].frames[cursor.frame()]);
        let mut cursors: Vec<(FunctionId, Cursor)> = cursors.map(|it| (at(it), it)).collect();
        cursors.sort_by_key(|&(function, _)| function);
        let branch = |run: &[(FunctionId, Cursor)]| {
            let tallies = run.iter().map(|(_, it)| self.stacks[it.stack()].tally);
            let (period, tallied) =
                tallies.fold((0.0, 0), |sum, it| (sum.0 + it.period, sum.1 + it.samples));
            let function = self.profile.code.function(run[0].0);
            Branch {
                name: function.name(),
                function: Some(function),
                of_total: Amount::new(period, self.total),
                of_parent: Amount::new(period, parent_period),
                tallied,
                is_whole: run.len() == parent_stacks,
                printed_ending: None,
                rest: Rest::Stacks { cursors: run.iter().map(|&(_, it)| it).collect(), order },
            }
        };
        let mut branches: Vec<_> = cursors.chunk_by(|a, b| a.0 == b.0).map(branch).collect();
        branches.sort_by(|a, b| {
            b.of_total.size().total_cmp(&a.of_total.size()).then_with(|| a.name.cmp(b.name))
        });
        branches
    }
}
