//! The engine of pmuscope's counting commands.
//!
//! A [`Host`] is a local, remote, saved or assumed machine, with the user's metrics in its catalog. A
//! [`StatRequest`] or a [`TopdownRequest`] plans for it. A [`Measurement`] counts a plan, and an
//! [`Import`] reads counts from a file; both give their results to a [`ResultSink`]. [`doctor`]
//! finds what the machine can do. Only [`output`], [`profiles`] and [`Progress`] print: errors are [`Failure`]s, and warnings go to
//! a [`Warn`] function.
//!
//! ```
//! use pmuscope_host::Host;
//!
//! let host = Host::assumed("skylakex", |warning| eprintln!("{warning}"))?;
//! assert!(host.catalog().metrics_named("tma_retiring").next().is_some());
//! # Ok::<(), pmuscope_host::Failure>(())
//! ```

#![forbid(unsafe_code)]

mod access;
mod caveat;
mod cgroups;
mod control;
mod diagnostics;
pub mod doctor;
pub mod expr;
mod failure;
mod formula_symbols;
mod host;
mod import;
pub mod list;
mod measure;
mod memory;
mod message;
pub mod output;
mod planning;
pub mod profiles;
mod progress;
mod record;
pub mod remote;
mod result_sink;
mod running;
mod saved_machine;
mod store;
mod topdown;
pub mod toplev_names;
mod user_metrics;
pub mod why;

pub use access::Access;
pub use caveat::{Caveat, check_countable, grouped, reasons_and_remedies};
pub use cgroups::Cgroups;
pub use control::{Control, ControlSource};
pub use diagnostics::{explain, syntax_error};
pub use failure::{CANNOT_BE_DONE, Failure, REGRESSION, WRONG_USAGE, while_trying_to};
pub use host::{Host, HostOptions, Origin};
pub use import::{Extent, FileOptions, Import, Writer};
pub use measure::{
    Alternation, Attacher, Background, Ending, Launcher, Measurement, Multiplexing, RecordingSink,
    Runs, Saver, Schedule, Session, SplitsThreads, Splitter, Subject, Supervisor, TrialRun,
    shell_words, thread_splitter,
};
pub use memory::exit_for_lack_of_memory;
pub use message::{Message, Warn, listed, shortened};
pub use planning::StatRequest;
pub use pmuscope_tablegen::{Description, Glossary};
pub use progress::Progress;
pub use record::{MetricRequest, RecordRequest, Update, Watch};
pub use result_sink::{ResultSet, ResultSink};
pub use running::{Running, RunningProcesses};
pub use store::{all_tables, data_folder, unless_damaged};
pub use topdown::{
    DrillDown, NodeOptions, Selection, TopdownRequest, core_label, cpus_of, drill_down,
};
pub use user_metrics::{Finding, Validator};
