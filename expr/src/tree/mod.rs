//! Formulas as values.

mod arena;
pub(crate) mod build;
mod events;
mod expr;
mod leaf;
mod node;
mod operators;
mod simplify;
mod substitute;

pub(crate) use arena::{Arena, NodeId};
pub use expr::Expr;
pub(crate) use node::{Node, Number};
