//! The writers of pmuscope's results. Those of counts, plans and catalogs need neither `std` nor an
//! allocator. Features add the others:
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `alloc` | toplev's layouts, the top-down page, and the layout of flame graphs |
//! | `laps` | The table of a program's own regions |
//! | `profiles` | The module `profile`: every format of a profile and of an annotation. It needs `std` |
//! | `commands` | The module `commands`: what `stat`, `topdown`, `list` and the like print |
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

#![cfg_attr(not(feature = "profiles"), no_std)]
#![forbid(unsafe_code)]

#[cfg(any(feature = "alloc", feature = "laps"))]
extern crate alloc;
#[cfg(test)]
extern crate std;

#[cfg(feature = "commands")]
pub mod commands;
mod csv;
#[cfg(feature = "alloc")]
mod flame_layout;
mod jsonl;
#[cfg(feature = "laps")]
mod laps;
mod line;
mod listing;
mod perf;
mod plan;
#[cfg(feature = "profiles")]
pub mod profile;
mod remark;
mod table;
mod topdown;
#[cfg(feature = "alloc")]
pub mod toplev;
mod wide;

use core::fmt;
use core::time::Duration;

#[cfg(feature = "alloc")]
pub use flame_layout::{FlameBox, FlameLayout};
pub use jsonl::JsonLines;
#[cfg(feature = "laps")]
pub use laps::LapTable;
pub use listing::{Detail, Listing, Words};
pub use perf::{PerfCsv, PerfJson};
pub use plan::write_plan;
use pmuscope_core::Results;
pub use pmuscope_format::{
    JsonObject, counted, counter_label, duration, grouped, label, plain, precise, whole,
};
pub use remark::placeholder;
pub use table::Table;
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
