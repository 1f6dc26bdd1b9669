//! Writers of top-down trees.

mod advice;
#[cfg(feature = "alloc")]
mod html;
mod jsonl;
mod tree;

pub use advice::conclusion;
#[cfg(feature = "alloc")]
pub use html::Page;
pub use tree::{Tree, TreeOptions};
