//! A frame of a call tree.

use std::sync::Arc;

use super::Order;
use super::forest::{Cursor, Forest};
use crate::model::Weight;
use crate::{Amount, Function};

/// What a branch's percentage is a share of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// The view's total.
    Total,
    /// The frame above it, or for a root the entry.
    Parent,
}

/// A frame of a call tree. [`View::branches`](crate::View::branches) gives those below it.
#[derive(Clone, Debug)]
pub struct Branch<'p> {
    pub(super) name: &'p str,
    pub(super) function: Option<Function<'p>>,
    pub(super) of_total: Amount,
    pub(super) of_parent: Amount,
    /// Zero in a printed report.
    pub(super) weight: Weight,
    pub(super) is_whole: bool,
    pub(super) printed_ending: Option<f64>,
    pub(super) rest: Rest,
}

#[derive(Clone, Debug)]
pub(super) enum Rest {
    /// The nodes that the branch merges.
    Nodes { forest: Arc<Forest>, cursors: Vec<Cursor>, order: Order },
    /// A position in a printout's frames.
    Printed { frame: usize, depth: usize },
}

impl<'p> Branch<'p> {
    /// The name of its function.
    pub fn name(&self) -> &'p str {
        self.name
    }

    /// Its function. `None` in a printed report.
    pub fn function(&self) -> Option<Function<'p>> {
        self.function
    }

    /// The period of the samples that pass through it.
    pub fn period(&self) -> Option<f64> {
        self.of_total.period
    }

    /// Its percentage. In a printed report it is as printed, whatever `share` is, and `None` for a
    /// frame that continues its parent.
    pub fn percent(&self, share: Share) -> Option<f64> {
        self.amount(share).percent
    }

    /// Whether it has all of its parent's samples, so that the two are a run with no fork.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// The number of samples that pass through it, or 0 in a printed report.
    pub fn samples(&self) -> u64 {
        self.weight.samples
    }

    /// The percentage that simpleperf printed as `[hit in function]`.
    pub fn printed_ending(&self) -> Option<f64> {
        self.printed_ending
    }

    /// Its period and its percentage.
    pub fn amount(&self, share: Share) -> Amount {
        match share {
            Share::Total => self.of_total,
            Share::Parent => self.of_parent,
        }
    }
}
