//! Counters for Prometheus.
//!
//! An [`Exporter`] keeps a [`Request`] counted while CPUs and cgroups come and go, and writes the
//! text format. A [`Service`] hands that to scrapers or to a file. [`queries`] turns a metric into
//! a query over what many exporters serve.
//!
//! ```
//! use pmuscope_core::{Catalog, Machine, Table};
//! use pmuscope_serve::{Selection, queries};
//!
//! let machine = Machine::assume("neoverse-n2", Table::builtin())?;
//! let (catalog, kernel) = (Catalog::new(&machine), pmuscope_sys::Linux::new());
//! let selection = Selection::new(std::time::Duration::from_secs(300)).by("instance")?;
//! let ipc = queries(catalog, &kernel, "insn_per_cycle", &selection)?;
//! assert!(ipc[0].text()?.starts_with("sum by (instance) ("));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod exporter;
mod http;
mod notice;
mod page;
mod planned;
mod promql;
mod service;
mod subject;

pub use exporter::Exporter;
pub use notice::Notice;
pub use planned::Request;
pub use promql::{Error, NoQuery, Query, Selection, queries, write_jsonl, write_text};
pub use service::Service;
