//! Named formulas, and sets of them.

mod faults;
mod group;
mod json;
mod metric;
#[cfg(test)]
mod notation;
mod references;
mod rewrite;
mod scope;

pub use faults::{Fault, faults};
pub use group::MetricGroup;
pub use json::to_json;
pub use metric::Metric;
pub use rewrite::rewrite;
