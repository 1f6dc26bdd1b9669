//! Merging stacks by function, and placing the boxes that are wide enough.

use std::array;
use std::borrow::Cow;

use hashbrown::HashMap;
use indexmap::IndexMap;
use pmuscope_profile::{Call, Key, Order, Site, View};

use super::percent;
use crate::profile::colour::Colour;
use crate::{FlameBox, FlameLayout};

const MOST_BOXES: usize = 20_000;

/// The stacks of `N` views in one tree.
pub(super) struct Calls<'p, const N: usize> {
    /// Each label with its colour, and its library in each view.
    labels: IndexMap<Label<'p>, (Colour, [Option<&'p str>; N])>,
    tree: Vec<Call<usize, N>>,
    totals: [f64; N],
}

/// What the frames of one box have in common.
#[derive(Hash, PartialEq, Eq)]
enum Label<'p> {
    Context(String),
    /// A function's name, with its line in a view by line, and its library unless two builds are
    /// compared, whose files differ.
    Code(Cow<'p, str>, Option<&'p str>),
}

/// One view's graph.
pub(super) struct Panel {
    /// The boxes, each before those below it.
    pub(super) blocks: Vec<Block>,
    /// The percentage of the width under which boxes were left out, if any were.
    pub(super) cut: Option<f64>,
}

pub(super) struct Block {
    pub(super) name: String,
    pub(super) library: Option<String>,
    pub(super) details: String,
    pub(super) colour: Colour,
    pub(super) depth: usize,
    /// The left edge, from 0 to 1 as the width is.
    pub(super) start: f64,
    pub(super) width: f64,
}

impl<'p, const N: usize> Calls<'p, N> {
    pub(super) fn new(views: [&View<'p>; N], order: Order) -> Self {
        let mut labels = IndexMap::new();
        let tree = View::call_tree(views, order, |side, site| {
            let colour = Colour::of(&site);
            let (label, library) = match site {
                Site::Context(name) => (Label::Context(name), None),
                Site::Code(it, row) => {
                    let cell = row.zip(views[side].column(Key::Srcline));
                    let line =
                        cell.and_then(|(row, at)| views[side].entries()[row].cells()[at].text());
                    let name = line
                        .map_or(it.name().into(), |line| format!("{} {line}", it.name()).into());
                    (Label::Code(name, it.library().filter(|_| N == 1)), it.library())
                }
            };
            let entry = labels.entry(label);
            let position = entry.index();
            entry.or_insert((colour, [None; N])).1[side] = library;
            position
        });
        let roots = || tree.iter().rev().filter(|call| call.parent.is_none());
        let totals = array::from_fn(|side| roots().fold(0.0, |sum, it| sum + it.periods[side]));
        Self { labels, tree, totals }
    }

    /// The boxes of one view, by name from left to right. `describe` has the last word on their colour.
    pub(super) fn panel(
        &self,
        side: usize,
        threshold: f64,
        describe: impl Fn(&Block, [f64; N]) -> (Colour, String),
    ) -> Panel {
        let labels = self.labels.keys();
        let name = |call: usize| match &labels[self.tree[call].label] {
            Label::Context(name) => name.as_str(),
            Label::Code(name, _) => name.as_ref(),
        };
        let (mut shown, cut) = self.widest(side, threshold);
        shown.sort_by_key(|&call| name(call));
        let mut below = HashMap::<_, Vec<_>>::new();
        for call in shown {
            let Call { parent, periods, .. } = self.tree[call];
            below.entry(parent).or_default().push((Some(call), periods[side] / self.totals[side]));
        }
        let (mut layout, mut blocks, mut pending) =
            (FlameLayout::new(None::<usize>, 1.0), Vec::new(), vec![0]);
        while let Some(number) = pending.pop() {
            let FlameBox { call, depth, start, width, .. } = layout[number];
            let ((colour, libraries), periods) = match call.map(|call| self.tree[call]) {
                Some(call) => (self.labels[call.label], call.periods),
                None => ((Colour::NEUTRAL, [None; N]), self.totals),
            };
            let (name, library) =
                (call.map_or("all", name).into(), libraries[side].map(Into::into));
            let block =
                Block { name, library, details: String::new(), colour, depth, start, width };
            let (colour, details) = describe(&block, periods);
            blocks.push(Block { details, colour, ..block });
            let callees = below.remove(&call).unwrap_or_default().into_iter();
            pending.extend(layout.children(number, |_| callees).rev());
        }
        Panel { blocks, cut }
    }

    /// The calls to draw, and the cut. A call is no wider than its parent and comes after it, so the
    /// parent is always among them.
    fn widest(&self, side: usize, threshold: f64) -> (Vec<usize>, Option<f64>) {
        let share = |call: usize| percent(self.tree[call].periods[side], self.totals[side]);
        let sampled = (0..self.tree.len()).filter(|&call| share(call) > 0.0);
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
