//! The flags of `doctor`.

use std::path::PathBuf;

use clap::Args;

use crate::args::{CatalogArgs, RemoteArgs, ResultArgs};

pub(crate) const EXAMPLES: &str = "\
It changes nothing: each fix is yours to run.

Examples:
  pmuscope doctor                  what works for this user, and why not the rest
  pmuscope doctor --verify         whether the counters count rightly
  pmuscope doctor --save machine/  this machine, for a bug report and for --machine";

#[derive(Debug, Args)]
#[command(mut_arg("metrics_files", |flag| flag.hide(true)))]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model"])))]
pub(crate) struct DoctorArgs {
    /// Count small kernels whose counts are known, and fail if the counters disagree
    #[arg(long, conflicts_with_all = ["machine", "model"])]
    pub(crate) verify: bool,
    /// Also write this machine into a new or empty folder, with nothing private in it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["machine", "model"])]
    pub(crate) save: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) results: ResultArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}
