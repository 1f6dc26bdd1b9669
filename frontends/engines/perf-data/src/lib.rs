//! The `perf.data` format, as perf, simpleperf and pmuscope write it.
//!
//! [`layout`] has the format's numbers. [`read`] cuts a file or a pipe into records, which are parsed in
//! place with no allocation for a sample. [`write`](mod@write) makes both forms. What the samples mean is
//! left to `pmuscope-profile`.
//!
//! ```
//! use pmuscope_perf_data::layout::kind;
//! use pmuscope_perf_data::write;
//!
//! let mut bytes = Vec::new();
//! write::put_comm(&mut bytes, 7, 7, b"sh");
//! assert!(write::records_in(&mut bytes).map(|it| it.record().kind).eq([kind::COMM]));
//! ```

#![forbid(unsafe_code)]

mod attr;
mod bytes;
mod embedded;
mod error;
pub mod layout;
mod metadata;
pub mod read;
mod record;
mod sample;
mod tracepoint;
pub mod write;

pub use attr::{Attr, Planned, Totals};
pub use bytes::{Put, words};
pub use embedded::{Embedded, EmbeddedFile};
pub use error::Error;
pub use metadata::{Dialect, Metadata};
pub use pmuscope_core::internal::sample_type;
pub use record::{Change, Map, Mapping, Mode, RawRecord};
pub use sample::RawSample;
pub use tracepoint::{Field, FieldValue, Tracepoint};
