//! A row of a view.

use std::cmp::Ordering;

use crate::{Amount, Cell, Function, MetricValue};

/// A row of a [`View`](crate::View).
#[derive(Clone, Debug)]
pub struct Entry<'p> {
    pub(super) cells: Vec<Cell<'p>>,
    pub(super) self_weight: Amount,
    pub(super) children: Amount,
    pub(super) samples: Option<u64>,
    pub(super) function: Option<Function<'p>>,
    pub(super) is_kernel: Option<bool>,
    pub(super) is_tree_skipped: bool,
    pub(super) has_tree: bool,
    pub(super) metrics: Vec<MetricValue>,
    /// Its number in the grouping or the printout that it comes from.
    pub(super) source: usize,
}

impl<'p> Entry<'p> {
    /// Its cells, one for each of the view's columns.
    pub fn cells(&self) -> &[Cell<'p>] {
        &self.cells
    }

    /// Self: the samples that fell in the entry's own code, or in code inlined into it.
    pub fn self_weight(&self) -> Amount {
        self.self_weight
    }

    /// The samples that have the entry anywhere on their stack, each counted once.
    pub fn children(&self) -> Amount {
        self.children
    }

    /// How many samples make up [`self_weight`](Self::self_weight).
    pub fn samples(&self) -> Option<u64> {
        self.samples
    }

    /// The function that it stands for, if samples were grouped by symbol.
    pub fn function(&self) -> Option<Function<'p>> {
        self.function
    }

    /// Whether its function is the kernel's. `None` if the input does not say.
    pub fn is_kernel(&self) -> Option<bool> {
        self.is_kernel
    }

    /// Its value of each of the [profile's metrics](crate::Profile::metrics), with its children if the
    /// view counts those. Empty unless the query [asks for them](crate::Query::with_metrics).
    pub fn metrics(&self) -> &[MetricValue] {
        &self.metrics
    }

    /// Whether it has a call tree.
    pub fn has_tree(&self) -> bool {
        self.has_tree
    }

    /// Whether simpleperf left its tree out, as it does without `--full-callgraph`.
    pub fn is_tree_skipped(&self) -> bool {
        self.is_tree_skipped
    }

    /// The weight that it is ordered and limited by.
    pub(crate) fn weight(&self) -> Amount {
        if self.children.is_known() { self.children } else { self.self_weight }
    }

    /// The order of entries: the heaviest first, and then the caller, which has less self weight.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        (other.weight().size().total_cmp(&self.weight().size()))
            .then(self.self_weight.size().total_cmp(&other.self_weight.size()))
            .then_with(|| self.cells.cmp(&other.cells))
    }
}
