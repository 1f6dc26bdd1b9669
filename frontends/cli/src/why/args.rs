//! The flags of `why`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};

use crate::args::{RemoteArgs, SymbolArgs, duration};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope why -- ./a                       where its time goes, and what to try
  pmuscope why -p 1234 --timeout 10s        the same for a running process
  pmuscope why -G web.slice --timeout 10s   and for a cgroup
  pmuscope why -i why.data -o why.md        an earlier run, for a bug report";

/// The flags of `record` that `why` lacks.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    (
        "-e --event -F --freq -c --count -g --call-graph --off-cpu -m",
        "`why` chooses how to sample; `why -i` explains what `record` made",
    ),
    (
        "-a --all-cpus -C --cpu -t --tid",
        "`why` takes a command, processes with -p, or a cgroup with -G",
    ),
];

#[derive(Debug, Args)]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["input"])))]
pub(crate) struct WhyArgs {
    /// Look at running processes, with all their threads and children
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=i32::MAX.into()))]
    pub(crate) pid: Vec<u32>,
    /// Look at a cgroup, with those below it
    #[arg(short = 'G', long, value_name = "NAME", conflicts_with = "pid")]
    pub(crate) cgroup: Option<String>,
    /// Stop after this long, and end the command
    #[arg(long, value_name = "TIME", value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) timeout: Option<Duration>,
    /// Run nothing, and explain a recording; `-` is standard input
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["pid", "cgroup", "command", "timeout", "save"])]
    pub(crate) input: Option<PathBuf>,
    /// Where the recording goes; one that exists is kept as FILE.old [default: why.data]
    #[arg(long, value_name = "FILE")]
    pub(crate) save: Option<PathBuf>,
    /// How the answer is written
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: WhyFormat,
    /// Where the answer goes [default: standard error after a command, else standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// The command to run. With -p or -G it only says for how long
    #[arg(trailing_var_arg = true)]
    pub(crate) command: Vec<OsString>,
    #[command(flatten)]
    pub(crate) symbols: SymbolArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub(crate) enum WhyFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Jsonl,
    #[value(alias = "md")]
    Markdown,
    Html,
}
