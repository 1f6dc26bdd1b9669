//! A view's stacks, from which the page works out every tree.
//!
//! Where there are too many, cutting off the light branches would lose the callers of a function that
//! is called from everywhere. So the light stacks are sampled again instead, at even steps of weight
//! through the tree. That keeps the weight of each box of the flame graph to within a step, and favours
//! no function.

use serde::Serialize;

use super::Texts;
use crate::model::{Id, Pool, Trie, ids};
use crate::view::{CallId, Site};
use crate::write::colour::Colour;
use crate::write::rounded;
use crate::{Order, View};

/// About how many numbers may be written. Each takes about four bytes.
const BUDGET: usize = 400_000;
/// What a stack takes of that, besides its frames.
const OVERHEAD: usize = 4;

ids!(LabelId, SiteId);

#[derive(Serialize)]
pub(super) struct Stacks {
    /// Each a name, a library and a colour.
    labels: Vec<(usize, Option<usize>, usize)>,
    /// Each a label, and the row that it counts for.
    sites: Vec<(usize, Option<usize>)>,
    list: Vec<Stack>,
    /// The weight of a stack that stands for others.
    step: Option<f64>,
}

/// How many frames it shares with the one before; its other frames' sites, from the outermost; how
/// many of the innermost are inlined; and its weight, unless that is the step.
#[derive(Serialize)]
struct Stack(usize, Vec<usize>, usize, Option<f64>);

#[derive(Hash, PartialEq, Eq)]
struct Label<'p> {
    name: String,
    library: Option<&'p str>,
    colour: Colour,
}

type Calls = Trie<CallId, (LabelId, Option<usize>)>;

/// A distinct stack.
#[derive(Clone, Copy)]
struct Leaf {
    call: CallId,
    inlined: usize,
    period: f64,
}

/// A stack that is kept, with the calls that no earlier one has.
struct Kept {
    leaf: Leaf,
    new: Vec<CallId>,
}

impl Stacks {
    pub(super) fn new(view: &View<'_>, texts: &mut Texts) -> Self {
        let (mut labels, mut calls) = (Pool::<LabelId, _>::default(), Calls::default());
        let endings = view.merge(&mut calls, Order::Caller, |site| {
            let colour = Colour::of(&site);
            let (name, library, row) = match site {
                Site::Context(name) => (name, None, None),
                Site::Code(function, row) => (function.name().to_owned(), function.library(), row),
            };
            (labels.add(Label { name, library, colour }), row)
        });
        let leaves = endings.iter().map(|it| Leaf {
            call: it.call,
            inlined: it.inlined,
            period: it.weight.period,
        });
        let (kept, step) = fitting(&calls, &in_tree_order(&calls, leaves.collect()));

        // Only what the kept stacks name is written.
        let (mut used, mut sites) = (Pool::<LabelId, _>::default(), Pool::<SiteId, _>::default());
        let depths = depths(&calls);
        let stack = |Kept { leaf, new }| {
            let site = |&call: &CallId| {
                let (label, row) = calls[call].value;
                sites.add((used.add(label).index(), row)).index()
            };
            let weight = (leaf.period >= step).then(|| rounded(leaf.period));
            let shared = depths[leaf.call.index()] - new.len();
            Stack(shared, new.iter().rev().map(site).collect(), leaf.inlined, weight)
        };
        let list = kept.into_iter().map(stack).collect();
        let label = |id| {
            let Label { name, library, colour } = &labels[id];
            (texts.add(name), library.map(|it| texts.add(it)), texts.add(colour))
        };
        Self {
            labels: used.into_values().map(label).collect(),
            sites: sites.into_values().collect(),
            list,
            step: (step > 0.0).then_some(step),
        }
    }

    pub(super) fn step(&self) -> Option<f64> {
        self.step
    }
}

/// By call: how many frames its stack has.
fn depths(calls: &Calls) -> Vec<usize> {
    let mut depths = Vec::with_capacity(calls.nodes().len());
    for link in calls.nodes() {
        depths.push(1 + link.parent.map_or(0, |parent| depths[parent.index()]));
    }
    depths
}

/// With the equal ones added up, and those below each call together.
fn in_tree_order(calls: &Calls, mut leaves: Vec<Leaf>) -> Vec<Leaf> {
    let mut sizes = vec![1_usize; calls.nodes().len()];
    for (call, link) in calls.nodes().iter().enumerate().rev() {
        if let Some(parent) = link.parent {
            sizes[parent.index()] += sizes[call];
        }
    }
    // By call: its place in the order, and the first place below it that is not taken.
    let (mut places, mut free_at_top) = (Vec::<(usize, usize)>::with_capacity(sizes.len()), 0);
    for (link, size) in calls.nodes().iter().zip(sizes) {
        let free = link.parent.map_or(&mut free_at_top, |parent| &mut places[parent.index()].1);
        let place = std::mem::replace(free, *free + size);
        places.push((place, place + 1));
    }
    leaves.sort_by_cached_key(|leaf| places[leaf.call.index()].0);
    let sum = |equal: &[Leaf]| Leaf { period: equal.iter().map(|it| it.period).sum(), ..equal[0] };
    leaves.chunk_by(|a, b| a.call == b.call).map(sum).collect()
}

/// The stacks to keep, and about the least step with which they fit the budget.
fn fitting(calls: &Calls, leaves: &[Leaf]) -> (Vec<Kept>, f64) {
    let total: f64 = leaves.iter().map(|leaf| leaf.period).sum();
    let mut step = 0.0;
    loop {
        if let Some(kept) = thinned(calls, leaves, step) {
            return (kept, step);
        }
        step = (1.5 * step).max(total / BUDGET as f64).max(f64::MIN_POSITIVE);
    }
}

/// The stacks that weigh a step or more, and one of the others for each step of their weight.
fn thinned(calls: &Calls, leaves: &[Leaf], step: f64) -> Option<Vec<Kept>> {
    let mut is_written = vec![false; calls.nodes().len()];
    let (mut kept, mut left, mut owed) = (Vec::new(), BUDGET, step / 2.0);
    for &leaf in leaves {
        if leaf.period < step {
            owed += leaf.period;
            if owed < step {
                continue;
            }
            owed -= step;
        }
        let is_new = |call: &CallId| !std::mem::replace(&mut is_written[call.index()], true);
        let new: Vec<_> = calls.outwards(leaf.call).take_while(is_new).collect();
        left = left.checked_sub(OVERHEAD + new.len())?;
        kept.push(Kept { leaf, new });
    }
    Some(kept)
}
