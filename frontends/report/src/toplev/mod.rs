//! The layouts of toplev, for the scripts that read them. Everything here may allocate.
//!
//! The caller chooses and orders the [`Row`]s, and a [`Writer`] lays them out:
//!
//! ```
//! use pmuscope_report::toplev::{Layout, Options, Row, Writer};
//!
//! let row = Row::node("BE/Mem", "Backend_Bound.Memory_Bound", "% Slots", Some(0.563));
//! let row = Row { is_bottleneck: true, ..row };
//!
//! let mut text = String::new();
//! let mut writer = Writer::new(Layout::Csv(','), Options::default());
//! writer.write_block(&mut text, None, &[row])?;
//! writer.finish(&mut text)?;
//! assert!(text.ends_with("Backend_Bound.Memory_Bound,56.3,% Slots,,,0.0,100.0,<==,\n"));
//! # Ok::<(), std::fmt::Error>(())
//! ```

mod block;
mod csv;
mod row;
mod text;
mod trace;
mod writer;

pub use block::Options;
pub use row::Row;
pub use writer::{Layout, Writer, split_path};
