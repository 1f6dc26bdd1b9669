//! The choices of how call trees are shown, and walking through one in that order.

use crate::{Branch, Entry, Order, Share, View};

const USUAL_THRESHOLD: f64 = 0.5;

/// The shape that a call tree is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A tree, with shares of the total.
    #[default]
    Graph,
    /// A tree, with shares of the parent.
    Fractal,
    /// Each distinct stack, a frame to a line.
    Flat,
    /// Each distinct stack on one line.
    Folded,
}

/// What a branch is labelled with in text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// Its share.
    #[default]
    Percent,
    /// The sum of its samples' periods.
    Period,
    /// The number of its samples.
    Count,
}

/// How call trees are written. Another tool's trees keep their order and their percentages.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trees {
    /// The shape.
    pub layout: Layout,
    /// The direction. `None` is caller order with children and callee order without.
    pub order: Option<Order>,
    /// The least percentage that is written. `None` is 0.5, or 0 for another tool's trees.
    pub threshold: Option<f64>,
    /// What branches are labelled with.
    pub value: Value,
}

/// A branch, as a walk comes to it.
#[derive(Debug)]
pub struct Step<'p> {
    /// The branch.
    pub branch: Branch<'p>,
    /// How many branches are above it.
    pub depth: usize,
    /// Whether no sibling follows.
    pub is_last: bool,
    /// The period of its stacks that go no further.
    pub ending_period: f64,
    /// The number of their samples.
    pub ending_samples: u64,
}

impl Trees {
    /// What the percentages are shares of.
    pub fn share(self) -> Share {
        if self.layout == Layout::Fractal { Share::Parent } else { Share::Total }
    }

    /// The direction of a view's trees.
    pub fn order_in(self, view: &View<'_>) -> Order {
        self.order.unwrap_or(if view.has_children() { Order::Caller } else { Order::Callee })
    }

    /// The least percentage that a view's trees show.
    pub fn threshold_in(self, view: &View<'_>) -> f64 {
        self.threshold.unwrap_or(if view.event().is_printed() { 0.0 } else { USUAL_THRESHOLD })
    }

    /// Each branch that reaches the threshold, before those below it. Nothing below the others is built.
    pub fn walk<'p>(self, view: &View<'p>, entry: &Entry<'p>) -> impl Iterator<Item = Step<'p>> {
        let threshold = self.threshold_in(view);
        let reaches = move |percent: Option<f64>| percent.is_none_or(|it| it >= threshold);
        let shown = move |mut branches: Vec<Branch<'p>>| {
            branches.retain(|branch| reaches(branch.percent(self.share())));
            branches.into_iter()
        };
        let is_too_light = self.share() == Share::Total && !reaches(entry.weight().percent());
        let roots = if is_too_light { Vec::new() } else { view.roots(entry, self.order_in(view)) };
        let mut levels = vec![shown(roots)];
        std::iter::from_fn(move || {
            while levels.pop_if(|level| level.len() == 0).is_some() {}
            let level = levels.last_mut()?;
            let (branch, is_last) = (level.next()?, level.len() == 0);
            let (depth, below) = (levels.len() - 1, view.branches(&branch));
            let mut ending = branch.weight;
            ending -= below.iter().map(|it| it.weight).sum();
            levels.push(shown(below));
            Some(Step {
                branch,
                depth,
                is_last,
                ending_period: ending.period,
                ending_samples: ending.samples,
            })
        })
    }
}
