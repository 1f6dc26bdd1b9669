//! The layouts of toplev, for the scripts that read them. Everything here may allocate.
//!
//! The caller chooses and orders the [`Row`]s, and a [`Writer`] lays them out:
//!
//! ```
//! use pmuscope_report::toplev::{Layout, Options, Row, Writer};
//!
//! let row = Row::node("BE/Mem", "Backend_Bound.Memory_Bound", "% Slots", Some(0.563)).bottleneck(true);
//!
//! let mut text = String::new();
//! let mut writer = Writer::new(Layout::Csv(','), Options::new());
//! writer.write_block(&mut text, None, &[row])?;
//! writer.finish(&mut text)?;
//! assert!(text.ends_with("Backend_Bound.Memory_Bound,56.3,% Slots,,,0.0,100.0,<==,\n"));
//! # Ok::<(), std::fmt::Error>(())
//! ```

mod block;
mod columns;
mod csv;
mod descriptions;
mod human;
mod options;
mod row;
mod section;
mod series;
mod trace;
mod value;
mod widths;
mod writer;

pub use options::{Layout, Options};
pub use row::Row;
pub use section::Section;
pub use writer::Writer;
