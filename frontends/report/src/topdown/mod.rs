//! Writers of top-down trees.

mod advice;
#[cfg(feature = "alloc")]
mod html;
mod jsonl;
mod tree;

pub use advice::conclusion;
#[cfg(feature = "alloc")]
pub use html::Page;
#[cfg(feature = "commands")]
pub(crate) use tree::bar;
pub use tree::{Tree, TreeOptions};
