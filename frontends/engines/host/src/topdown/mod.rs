//! Choosing top-down nodes, planning their counters, and drilling down to the bottleneck.

mod cores;
mod request;
mod selection;
mod selector;

pub use cores::{core_label, cpus_of};
pub use request::{DrillDown, TopdownRequest, drill_down};
pub use selection::{NodeOptions, Selection};
