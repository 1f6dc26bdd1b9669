//! The flags of `tables`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::args::ResultArgs;

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope tables --models                 the names that --model takes
  pmuscope tables import ~/linux           newer events and metrics, from a Linux tree
  pmuscope tables import ~/perfmon         the same from Intel's files, or from Arm's
  perf list -j | pmuscope tables import -  the descriptions that perf has";

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct TablesArgs {
    #[command(subcommand)]
    pub(crate) command: Option<TablesCommand>,
    /// List the CPUs that --model takes
    #[arg(long)]
    pub(crate) models: bool,
    #[command(flatten)]
    pub(crate) results: ResultArgs,
}

#[derive(Debug, Subcommand)]
pub(crate) enum TablesCommand {
    /// Add tables or descriptions to the user's data folder
    #[command(after_help = "Examples:\n  pmuscope tables import ~/linux")]
    Import {
        /// A folder or .tar.xz that holds Linux's `pmu-events`, Intel's `perfmon` or Arm's JSON files;
        /// one file of Arm's; or the output of `perf list -j`, which may be `-` for standard input
        path: PathBuf,
        /// Take only the descriptions, and go on using the present tables
        #[arg(long)]
        descriptions: bool,
        #[command(flatten)]
        results: ResultArgs,
    },
    /// Remove what was imported
    #[group(required = true, multiple = false)]
    #[command(after_help = "Examples:\n  pmuscope tables forget arm64")]
    Forget {
        /// x86, arm64, riscv, powerpc or s390
        architecture: Option<String>,
        /// Remove everything, the descriptions from `perf list -j` too
        #[arg(long)]
        all: bool,
    },
}
