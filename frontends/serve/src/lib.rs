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

mod error;
mod exporter;
mod http;
mod page;
mod planned;
mod promql;
mod request;
mod service;
mod subject;

pub use error::{Error, Notice};
pub use exporter::Exporter;
pub use promql::{NoQuery, Query, Selection, queries};
pub use request::Request;
pub use service::Service;
