//! Writers for counts, plans and catalogs. They need neither `std` nor an allocator.
//!
//! Each layout of counts is a [`Layout`], and writes to any [`core::fmt::Write`]:
//!
//! ```
//! use pmuscope_core::{Aggregation, Catalog, Machine, Planner, Results, Scope};
//! use pmuscope_report::{JsonLines, Layout};
//!
//! let kernel = pmuscope_sys::Linux::new();
//! let machine = Machine::discover(&kernel)?;
//! let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
//! planner.add_events("page-faults")?;
//! let plan = planner.finish()?;
//!
//! let mut text = String::new();
//! JsonLines.write(&mut text, &Results::new(&plan, Aggregation::All)?, None)?;
//! assert!(text.contains(r#""trust":"missing","notes":["counting had not started"]"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Names come from users and from files, so every writer keeps them as plain text.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod fields;
mod footnotes;
mod json;
mod jsonl;
mod label;
mod listing;
mod number;
mod perf;
mod plan;
mod remark;
mod table;
mod text;
mod topdown;
#[cfg(feature = "alloc")]
pub mod toplev;
mod wide;

use core::fmt;
use core::time::Duration;

pub use json::Object as JsonObject;
pub use jsonl::JsonLines;
pub use label::{counter_label, label};
pub use listing::{Detail, Listing};
pub use number::{grouped, precise, whole};
pub use perf::{PerfCsv, PerfJson};
pub use plan::write_plan;
use pmuscope_core::Results;
pub use remark::placeholder;
pub use table::Table;
pub use text::plain;
#[cfg(feature = "alloc")]
pub use topdown::Page;
pub use topdown::{Tree, TreeOptions, conclusion};
pub use wide::Wide;

/// One way to write counts and metrics.
pub trait Layout {
    /// Writes the rows of an interval that ended at `time`, or those of a total.
    fn write(
        &mut self,
        out: &mut dyn fmt::Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result;

    /// Writes a message as one line that a reader of this layout will pass over.
    fn write_note(&mut self, out: &mut dyn fmt::Write, note: &dyn fmt::Display) -> fmt::Result;
}
