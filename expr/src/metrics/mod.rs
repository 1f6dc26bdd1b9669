//! Named formulas, and sets of them.

mod group;
mod json;
mod metric;
mod references;
mod rewrite;

pub use group::MetricGroup;
pub use json::to_json;
pub use metric::{Constraint, Metric};
pub use rewrite::rewrite;
