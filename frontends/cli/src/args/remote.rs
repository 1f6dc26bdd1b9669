//! The flags that name another machine to measure.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use pmuscope_host::remote::Transport;
use pmuscope_host::{Failure, HostOptions};

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Another machine")]
pub(crate) struct RemoteArgs {
    /// Measure the machine on which COMMAND runs a program, such as 'ssh root@board'
    #[arg(long, value_name = "COMMAND")]
    remote: Option<Transport>,
    /// Where the agent is on that machine [default: pmuscope-agent]
    #[arg(long, value_name = "PATH", requires = "remote")]
    agent: Option<String>,
    #[arg(skip)]
    transport: OnceLock<Option<Transport>>,
}

impl RemoteArgs {
    pub(crate) fn transport(&self) -> Option<&Transport> {
        let both = || Some(self.remote.as_ref()?.with_agent(self.agent.as_deref()));
        self.transport.get_or_init(both).as_ref()
    }

    /// The options, for the other machine if one is named.
    pub(crate) fn choose<'a>(&'a self, options: HostOptions<'a>) -> HostOptions<'a> {
        HostOptions { remote: self.transport(), ..options }
    }

    /// The outcome of a command, or else the failure that its link was lost.
    pub(crate) fn unless_lost(&self, outcome: Result<u8, Failure>) -> Result<u8, Failure> {
        match self.transport() {
            Some(transport) => transport.unless_lost(outcome),
            None => outcome,
        }
    }
}

// For a command that names what it samples. clap would show a doc comment as that command's summary.
#[derive(Debug, Args)]
pub(crate) struct RemoteSamplingArgs {
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
    /// Look for its programs and libraries under this folder, before fetching them
    #[arg(long, value_name = "DIR", requires = "remote", help_heading = "Another machine")]
    symfs: Option<PathBuf>,
}

impl RemoteSamplingArgs {
    pub(crate) fn symfs(&self) -> Result<Option<&Path>, Failure> {
        let check = |path| {
            std::fs::metadata(path).map(|_| path).map_err(|it| {
                Failure::cannot(format_args!("--symfs {}: {it}", Path::display(path)))
            })
        };
        self.symfs.as_deref().map(check).transpose()
    }
}
