//! The flags of `install-agent`.

use std::path::PathBuf;

use clap::Args;

use crate::args::RemoteArgs;

pub(crate) const EXAMPLES: &str = "\
The other machine needs only a shell such as BusyBox's.

Examples:
  pmuscope install-agent --remote 'ssh root@board'
  pmuscope install-agent --remote 'ssh board' --agent /tmp/pmuscope-agent";

#[derive(Debug, Args)]
#[command(mut_arg("remote", |it| it.required(true).help("The command that runs a program there, such as 'ssh root@board'")))]
#[command(mut_arg("agent", |it| it.help("Where it goes [default: a folder on that machine's path]")))]
pub(crate) struct InstallAgentArgs {
    /// The folder that has the agents [default: `agents` beside this program]
    #[arg(long, value_name = "DIR")]
    pub(crate) from: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}
