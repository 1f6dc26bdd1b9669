//! A report that another tool printed. Its samples cannot be had back, so it is kept as it is.

use super::{Amount, Column, NameId};

#[derive(Clone, Debug, Default)]
pub(crate) struct Printout {
    /// Those that hold neither weights nor sample counts.
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<PrintedRow>,
    /// The rows' trees, each frame before its branches.
    pub(crate) frames: Vec<PrintedFrame>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PrintedRow {
    pub(crate) cells: Vec<NameId>,
    pub(crate) self_weight: Amount,
    pub(crate) children: Amount,
    pub(crate) samples: Option<u64>,
    pub(crate) is_kernel: Option<bool>,
    pub(crate) frames: std::ops::Range<usize>,
    pub(crate) is_tree_skipped: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PrintedFrame {
    pub(crate) name: NameId,
    pub(crate) amount: Amount,
    /// The percentage of its stacks that end here.
    pub(crate) ending: Option<f64>,
    /// How many of the frames that follow are below it.
    pub(crate) descendants: usize,
}
