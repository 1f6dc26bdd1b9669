//! Writers of top-down trees.

mod advice;
#[cfg(feature = "alloc")]
mod chart;
#[cfg(feature = "alloc")]
mod html;
mod jsonl;
mod tree;

pub use advice::conclusion;
#[cfg(feature = "alloc")]
pub use html::Page;
use pmuscope_core::{Breakdown, Node, Verdict};
pub use tree::{Tree, TreeOptions};

/// The node that the tree is opened down to: the bottleneck, or the last that is sure to hold it.
fn focus(breakdown: Breakdown<'_>) -> Option<Node<'_>> {
    match breakdown.verdict() {
        Verdict::Bottleneck(node) => Some(node),
        Verdict::Open { within, .. } => within,
        _ => None,
    }
}
