//! A choice of stacks that is small enough for a page.
//!
//! Where there are too many, cutting off the light branches would lose the callers of a function that
//! is called from everywhere. So the light stacks are sampled again instead, at even steps of weight
//! through the tree. That keeps the weight of each box of the flame graph to within a step, and favours
//! no function.

use hashbrown::HashMap;

use super::merge::{CallId, Ending};
use super::selection::sample_cell;
use super::{Order, Site, View};
use crate::model::{Id, Origin, Pool, Trie, ids};
use crate::{Cell, Key};

/// About how many numbers may be written. Each takes about four bytes.
const BUDGET: usize = 400_000;
/// What a stack takes of that, besides its frames.
const OVERHEAD: usize = 5;
/// How often the first step is refined.
const ROUNDS: usize = 4;

ids!(SiteId, ContextId);

/// A view's stacks, or a fair choice of them, in the order of their tree.
#[derive(Debug)]
pub struct Thinned<'p> {
    /// The frames of the stacks, each once.
    pub sites: Vec<Site<'p>>,
    /// The samples' cells for the keys that were asked for, each combination once.
    pub contexts: Vec<Vec<Cell<'p>>>,
    /// The stacks.
    pub stacks: Vec<ThinnedStack>,
    /// The period of a stack that stands for others. `None` if every stack is there.
    pub step: Option<f64>,
}

/// One of the stacks of [`Thinned`].
#[derive(Debug)]
pub struct ThinnedStack {
    /// How many frames it shares with the stack before it.
    pub shared: usize,
    /// The positions of its other frames among the sites, from the outermost.
    pub sites: Vec<usize>,
    /// How many of the innermost frames are inlined.
    pub inlined: usize,
    /// The position of its context.
    pub context: usize,
    /// Its period. `None` if that is the step.
    pub period: Option<f64>,
}

type Calls = Trie<CallId, SiteId>;

/// A distinct stack in one context.
#[derive(Clone, Copy)]
struct Leaf {
    call: CallId,
    context: ContextId,
    inlined: usize,
    period: f64,
}

/// A stack that is kept, with the calls that no earlier one has.
struct Kept {
    leaf: Leaf,
    new: Vec<CallId>,
}

impl<'p> View<'p> {
    /// The stacks, thinned if there are too many. Sites name their entries only if there are
    /// `context_keys`, which are keys of a sample.
    pub fn thinned_stacks(&self, context_keys: Option<&[Key]>) -> Thinned<'p> {
        self.thin(context_keys, None)
    }

    /// `places` gets the position of the stack that each sample is part of, unless that is left
    /// out, and the factor by which the stack's period grew.
    pub(super) fn thin(
        &self,
        context_keys: Option<&[Key]>,
        places: Option<&mut HashMap<Origin, (usize, f64)>>,
    ) -> Thinned<'p> {
        let (mut all_sites, mut calls) = (Pool::default(), Calls::default());
        let endings = self.merge(&mut calls, Order::Caller, |site| match site {
            Site::Code(it, _) if context_keys.is_none() => all_sites.add(Site::Code(it, None)),
            _ => all_sites.add(site),
        });
        let (mut contexts, mut known) = (Pool::<ContextId, Vec<_>>::default(), HashMap::new());
        let leaves = endings.iter().map(|&Ending { call, origin, inlined, weight }| {
            let context = *known.entry((origin.task, origin.cpu)).or_insert_with(|| {
                let keys = context_keys.unwrap_or_default().iter();
                contexts.add(keys.map(|&key| sample_cell(self.profile, origin, key)).collect())
            });
            Leaf { call, context, inlined, period: weight.period }
        });
        let (kept, step) = fitting(&calls, &in_tree_order(&calls, leaves.collect()));
        if let Some(places) = places {
            let place = |(position, Kept { leaf, .. }): (usize, &Kept)| {
                ((leaf.call, leaf.context), (position, (step / leaf.period).max(1.0)))
            };
            let of_leaf: HashMap<_, _> = kept.iter().enumerate().map(place).collect();
            places.extend(endings.iter().filter_map(|&Ending { call, origin, .. }| {
                Some((origin, *of_leaf.get(&(call, known[&(origin.task, origin.cpu)]))?))
            }));
        }

        let (mut used, depths) = (Pool::<SiteId, SiteId>::default(), depths(&calls));
        let mut used_contexts = Pool::<ContextId, ContextId>::default();
        let stack = |Kept { leaf, new }| ThinnedStack {
            shared: depths[leaf.call.index()] - new.len(),
            sites: new.iter().rev().map(|&call| used.add(calls[call].value).index()).collect(),
            inlined: leaf.inlined,
            context: used_contexts.add(leaf.context).index(),
            period: (leaf.period >= step).then_some(leaf.period),
        };
        Thinned {
            stacks: kept.into_iter().map(stack).collect(),
            sites: used.into_values().map(|site| all_sites[site].clone()).collect(),
            contexts: used_contexts.into_values().map(|it| Vec::clone(&contexts[it])).collect(),
            step: (step > 0.0).then_some(step),
        }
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

/// The leaves with the equal ones added up, and those below each call together.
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
    leaves.sort_by_cached_key(|leaf| (places[leaf.call.index()].0, leaf.context));
    let sum = |equal: &[Leaf]| Leaf { period: equal.iter().map(|it| it.period).sum(), ..equal[0] };
    leaves.chunk_by(|a, b| (a.call, a.context) == (b.call, b.context)).map(sum).collect()
}

/// The stacks to keep, and about the least step with which they fit the budget.
fn fitting(calls: &Calls, leaves: &[Leaf]) -> (Vec<Kept>, f64) {
    let mut step = 0.0;
    loop {
        if let Some(kept) = thinned(calls, leaves, step) {
            return (kept, step);
        }
        let periods = leaves.iter().map(|leaf| leaf.period);
        step = if step > 0.0 { 1.5 * step } else { first_step(&periods, BUDGET / OVERHEAD) };
        // Counts should stay whole numbers. Only weights that are fractions need a finer step.
        if step > 1.0 {
            step = step.round();
        }
    }
}

/// About the least step with which a [`Sieve`] keeps no more than `most` of these weights. A few
/// heavy ones, such as long waits, do not make it coarse.
pub(super) fn first_step(weights: &(impl Iterator<Item = f64> + Clone), most: usize) -> f64 {
    let mut step = weights.clone().sum::<f64>() / most as f64;
    // Each round leaves out of the sum those that are kept anyway.
    for _ in 0..ROUNDS {
        let light = weights.clone().filter(|&it| it < step).sum::<f64>();
        let room = most.saturating_sub(weights.clone().filter(|&it| it >= step).count());
        if light <= 0.0 || room == 0 {
            break;
        }
        step = light / room as f64;
    }
    step.max(f64::MIN_POSITIVE)
}

/// Keeps what weighs a step or more, and one of the others for each step of their weight.
pub(super) struct Sieve {
    step: f64,
    owed: f64,
}

impl Sieve {
    pub(super) fn new(step: f64) -> Self {
        Self { step, owed: step / 2.0 }
    }

    pub(super) fn keeps(&mut self, weight: f64) -> bool {
        if weight >= self.step {
            return true;
        }
        self.owed += weight;
        let is_due = self.owed >= self.step;
        if is_due {
            self.owed -= self.step;
        }
        is_due
    }
}

/// The stacks that a step leaves, if they fit the budget.
fn thinned(calls: &Calls, leaves: &[Leaf], step: f64) -> Option<Vec<Kept>> {
    let mut is_written = vec![false; calls.nodes().len()];
    let (mut kept, mut left, mut sieve) = (Vec::new(), BUDGET, Sieve::new(step));
    for &leaf in leaves.iter().filter(|leaf| sieve.keeps(leaf.period)) {
        let is_new = |call: &CallId| !std::mem::replace(&mut is_written[call.index()], true);
        let new: Vec<_> = calls.outwards(leaf.call).take_while(is_new).collect();
        left = left.checked_sub(OVERHEAD + new.len())?;
        kept.push(Kept { leaf, new });
    }
    Some(kept)
}
