//! The flags that several commands share. A command's other flags are in its folder.

pub(crate) mod call_graph;
pub(crate) mod duration;
mod file;
pub(crate) mod filter;
mod layout;
mod limits;
mod metrics;
mod profile;
mod remote;
mod sampling;
mod start;
mod target;
mod timing;

use std::fmt::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, HostOptions, Message};
use pmuscope_report::commands::write_assumptions;

pub(crate) use file::{FileArgs, RecordingArgs};
pub(crate) use filter::{FilterArgs, TimeArgs};
pub(crate) use layout::{LayoutArgs, RowArgs, StatFormat};
pub(crate) use limits::{ComparisonFormat, LimitArgs};
pub(crate) use metrics::MetricArgs;
pub(crate) use profile::{ScreenArgs, SymbolArgs};
pub(crate) use remote::{RemoteArgs, RemoteSamplingArgs};
pub(crate) use sampling::{SamplingArgs, for_sampling};
pub(crate) use start::StartArgs;
pub(crate) use target::{CgroupReach, TargetArgs};
pub(crate) use timing::TimingArgs;

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Machine and metrics")]
pub(crate) struct CatalogArgs {
    /// Use a saved machine: a folder with `sys`, `proc` and `cpuid`
    #[arg(long, value_name = "DIR")]
    pub(crate) machine: Option<PathBuf>,
    /// Assume a CPU, by a name such as `skylakex` or by its identifier
    #[arg(long, value_name = "NAME", conflicts_with = "machine")]
    pub(crate) model: Option<String>,
    /// Add the metrics in a file of perf's JSON; may be repeated
    #[arg(long = "metrics-file", value_name = "FILE")]
    pub(crate) metrics_files: Vec<PathBuf>,
}

impl CatalogArgs {
    pub(crate) fn options(&self) -> HostOptions<'_> {
        HostOptions {
            machine: self.machine.as_deref(),
            model: self.model.as_deref(),
            metrics_files: &self.metrics_files,
            ..HostOptions::new(Message::print)
        }
    }
}

#[derive(Debug, Args)]
pub(crate) struct ResultArgs {
    /// Text for people, or a JSON object a line for programs
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
    /// Where results go [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

impl ResultArgs {
    /// Writes the results in their format, after a note if there is one.
    pub(crate) fn write(
        &self,
        note: Option<&str>,
        text: impl FnOnce(&mut dyn Write) -> fmt::Result,
        jsonl: impl FnOnce(&mut dyn Write) -> fmt::Result,
    ) -> Result<(), Failure> {
        Output::named(self.output.as_deref())?.emit(|out| {
            write_assumptions(out, note, self.format == Format::Jsonl)?;
            match self.format {
                Format::Text => text(out),
                Format::Jsonl => jsonl(out),
            }
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Jsonl,
}

/// Fails with the cause of the first mistake that is made.
pub(crate) fn refuse_mistakes<const N: usize>(mistakes: [(bool, &str); N]) -> Result<(), Failure> {
    match mistakes.into_iter().find(|&(is_made, _)| is_made) {
        Some((_, cause)) => Err(Failure::usage(cause)),
        None => Ok(()),
    }
}
