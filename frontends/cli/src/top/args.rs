//! The flags of `top`, which are perf's.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::args::{
    Format, RemoteSamplingArgs, SamplingArgs, ScreenArgs, call_graph, duration, for_sampling,
};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope top                       what is hot on the whole machine
  pmuscope top -g -p 1234            in one process, with call trees
  pmuscope top --off-cpu -- ./a      where a command runs and waits
  pmuscope top --stdio --timeout 5s  as text, once a second";

/// Flags of perf, separated by spaces, and what to do instead.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    ("-z --zero", "give a short --half-life"),
    ("-u --uid", "sample a user's processes with -p, or their cgroup with -G"),
    ("-K --hide_kernel_symbols -U --hide_user_symbols", "put :u or :k after the event"),
    ("-f --count-filter", "use --percent-limit"),
    ("-n --show-nr-samples", "samples fade here, so --show-total-period has their rate"),
    ("-k --vmlinux --kallsyms", "`pmuscope record` and `pmuscope report` take these"),
    (
        "-b --branch-any -j --branch-filter -D --dump-symtab -M --disassembler-style -r --realtime -v \
         --verbose -w --column-widths --fields --group --hierarchy --max-stack --overwrite --percentage \
         --sym-annotate",
        "`--help` shows the flags that there are",
    ),
];

#[derive(Debug, Args)]
#[command(mut_args = for_sampling)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct TopArgs {
    /// The time between two screens [default: 1s]
    #[arg(short = 'I', long, value_name = "TIME", value_parser = duration::parse_period)]
    interval: Option<Duration>,
    /// The same as -I, in whole seconds
    #[arg(short, long, value_name = "SECONDS", conflicts_with = "interval")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    delay: Option<u32>,
    /// The time in which a sample's weight halves
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = duration::parse_period)]
    pub(crate) half_life: Duration,
    /// Stop after this long, and end the command
    #[arg(long, value_name = "TIME", value_parser = duration::parse_period)]
    pub(crate) timeout: Option<Duration>,
    /// Group by these, as `report` does [default: comm,dso,symbol]
    #[arg(short, long, value_name = "KEYS")]
    pub(crate) sort: Option<String>,
    /// Count only the samples in an entry's own code
    #[arg(long, overrides_with = "children")]
    pub(crate) no_children: bool,
    #[arg(long, hide = true)]
    children: bool,
    /// Add a column of periods a second
    #[arg(long = "show-total-period")]
    pub(crate) shows_periods: bool,
    /// Leave out the entries below this [default: 0, and 0.5 in what is printed]
    #[arg(long, value_name = "PERCENT", value_parser = call_graph::percent)]
    pub(crate) percent_limit: Option<f64>,
    /// Only threads with these names
    #[arg(long, value_name = "LIST", alias = "comm")]
    pub(crate) comms: Vec<String>,
    /// Only these programs and libraries
    #[arg(long, value_name = "LIST", alias = "dso")]
    pub(crate) dsos: Vec<String>,
    /// Only these functions; a name may lack its path and its parameters
    #[arg(long, value_name = "LIST", alias = "symbol")]
    pub(crate) symbols: Vec<String>,
    /// Add inlined functions to call stacks; samples may be lost while debug information is read
    #[arg(long)]
    pub(crate) inline: bool,
    /// Print each profile in this format, and open no browser
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    pub(crate) format: Option<Format>,
    /// Where they are printed [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) screen: ScreenArgs,
    #[command(flatten)]
    pub(crate) sampling: SamplingArgs,
    #[command(flatten)]
    pub(crate) other: RemoteSamplingArgs,
}

impl TopArgs {
    pub(crate) fn interval(&self) -> Duration {
        self.interval.unwrap_or(Duration::from_secs(self.delay.unwrap_or(1).into()))
    }
}
