//! Merging stacks by name, and placing the boxes that are wide enough.

use hashbrown::HashMap;

use super::percent;
use crate::model::{Id, Pool, Trie, ids};
use crate::view::{CallId, Site};
use crate::write::colour::Colour;
use crate::{Order, View};

const MOST_BOXES: usize = 20_000;

ids!(LabelId);

/// The stacks of `N` views in one tree.
pub(super) struct Calls<const N: usize> {
    labels: Pool<LabelId, (String, bool)>,
    /// By label.
    colours: Vec<Colour>,
    tree: Trie<CallId, LabelId>,
    /// By call: the period that passes through it in each view.
    weights: Vec<[f64; N]>,
    totals: [f64; N],
}

pub(super) struct Panel {
    /// Each comes before those below it.
    pub(super) blocks: Vec<Block>,
    /// The percentage of the width under which boxes were left out, if any were.
    pub(super) cut: Option<f64>,
}

pub(super) struct Block {
    pub(super) name: String,
    pub(super) details: String,
    pub(super) colour: Colour,
    pub(super) depth: usize,
    /// From 0 to 1, as is the width.
    pub(super) start: f64,
    pub(super) width: f64,
}

impl<const N: usize> Calls<N> {
    pub(super) fn new(views: [&View<'_>; N], order: Order) -> Self {
        let (mut labels, mut colours) = (Pool::<LabelId, _>::default(), Vec::new());
        let mut tree = Trie::default();
        let endings = views.map(|view| {
            view.merge(&mut tree, order, |site| {
                let colour = Colour::of(&site);
                let label = labels.add(match site {
                    Site::Context(name) => (name, false),
                    Site::Code(function, _) => (function.name().to_owned(), true),
                });
                colours.resize(labels.len(), colour);
                label
            })
        });
        let (mut weights, mut totals) = (vec![[0.0; N]; tree.nodes().len()], [0.0; N]);
        for (side, endings) in endings.iter().enumerate() {
            for ending in endings {
                weights[ending.call.index()][side] += ending.weight.period;
            }
            for (call, link) in tree.nodes().iter().enumerate().rev() {
                let weight = weights[call][side];
                link.parent.map_or(&mut totals, |it| &mut weights[it.index()])[side] += weight;
            }
        }
        Self { labels, colours, tree, weights, totals }
    }

    pub(super) fn weights(&self) -> impl Iterator<Item = [f64; N]> {
        self.weights.iter().copied().chain([self.totals])
    }

    /// The boxes of one view, by name from left to right. `describe` has the last word on their colour.
    pub(super) fn panel(
        &self,
        side: usize,
        threshold: f64,
        describe: impl Fn(Colour, [f64; N]) -> (Colour, String),
    ) -> Panel {
        let width = |call: CallId| self.weights[call.index()][side] / self.totals[side];
        let name = |call: CallId| &self.labels[self.tree[call].value].0;
        let (mut shown, cut) = self.widest(side, threshold);
        shown.sort_by_key(|&call| name(call));
        let mut below = HashMap::<_, Vec<_>>::new();
        for call in shown {
            below.entry(self.tree[call].parent).or_default().push(call);
        }
        let (mut blocks, mut pending) = (Vec::new(), vec![(None::<CallId>, 0, 0.0)]);
        while let Some((call, depth, start)) = pending.pop() {
            let (colour, details) = call.map_or_else(
                || describe(Colour::NEUTRAL, self.totals),
                |it| describe(self.colours[self.tree[it].value.index()], self.weights[it.index()]),
            );
            let name = call.map_or("all", |call| name(call)).to_owned();
            blocks.push(Block {
                name,
                details,
                colour,
                depth,
                start,
                width: call.map_or(1.0, width),
            });
            let (first, mut next) = (pending.len(), start);
            for callee in below.remove(&call).unwrap_or_default() {
                pending.push((Some(callee), depth + 1, next));
                next += width(callee);
            }
            pending[first..].reverse();
        }
        Panel { blocks, cut }
    }

    /// A call is no wider than its parent and has a greater id, so the parent is always among them.
    fn widest(&self, side: usize, threshold: f64) -> (Vec<CallId>, Option<f64>) {
        let share = |call: CallId| percent(self.weights[call.index()][side], self.totals[side]);
        let sampled = (0..self.weights.len()).map(CallId::new).filter(|&call| share(call) > 0.0);
        let mut shown: Vec<_> = sampled.clone().filter(|&call| share(call) >= threshold).collect();
        let mut cut = (shown.len() < sampled.count()).then_some(threshold);
        if shown.len() > MOST_BOXES {
            shown.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
            cut = Some(share(shown[MOST_BOXES]));
            shown.truncate(MOST_BOXES);
        }
        (shown, cut)
    }
}
