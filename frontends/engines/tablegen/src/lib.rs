//! Compiles Linux's, Intel's and Arm's event data into the tables that [`pmuscope_core::Table`] reads.
//!
//! A [`Source`] is read into one [`Architecture`] for each table. That is then packed. The same
//! source always gives the same bytes.
//!
//! ```
//! use pmuscope_core::Table;
//! use pmuscope_tablegen::{Descriptions, Source};
//!
//! // `Source::open` takes a folder or an archive instead.
//! let source = Source::from_files([
//!     ("arm64/mapfile.csv", "0x00000000410fd030,v1,arm/cortex-a53,core"),
//!     ("arm64/arm/cortex-a53/bus.json", r#"[{"EventName": "BUS_READ", "EventCode": "0x60"}]"#),
//! ]);
//! let bytes = source.read()?[0].pack(Descriptions::Own)?;
//!
//! let model = Table::from_bytes(&bytes)?.model_for("0x410fd034");
//! assert_eq!(model.map(|model| model.name()), Some("cortex-a53"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Store`] runs the same compiler for a user who has newer data than the program, a
//! [`Glossary`] says what events and metrics mean, and a [`MetricFile`] reads a user's own metrics.

#![forbid(unsafe_code)]

mod architecture;
mod data;
mod describe;
mod everyday;
mod layout;
mod merge;
mod metric_file;
mod model;
mod pack;
mod pattern;
mod read;
mod source;
mod store;
#[cfg(test)]
mod tests;
mod topdown;
mod unpack;

use std::fmt;

pub use architecture::Architecture;
pub use describe::{Description, Glossary, OwnDescriptions};
pub use metric_file::{MetricFile, Problem};
pub use model::Descriptions;
pub use source::{Format, Source};
pub use store::{Origin, Store, Summary};

/// Why a source could not be compiled.
///
/// The message names the file and, where they apply, the entry and the field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    place: String,
    problem: String,
}

impl Error {
    fn new(place: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self { place: place.to_string(), problem: problem.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.problem)
    }
}

impl std::error::Error for Error {}
