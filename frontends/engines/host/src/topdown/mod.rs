//! Choosing top-down nodes, planning their counters, and drilling down to the bottleneck.

mod cores;
mod options;
mod request;
mod selection;
mod selector;

pub use cores::{core_label, cpus_of};
pub use options::NodeOptions;
pub use request::{DrillDown, TopdownRequest, drill_down};
pub use selection::Selection;
