//! The flags of `browse`.

use std::time::Duration;

use clap::{Arg, Args};

use crate::args::{CatalogArgs, FileArgs, RecordingArgs, RemoteArgs, TargetArgs, duration};

pub(crate) const EXAMPLES: &str = "\
In the browser, s searches, Enter counts, ? lists the keys and q quits.

Examples:
  pmuscope browse                           the whole system
  pmuscope browse -p 1234 -e page-faults -M insn_per_cycle
  pmuscope browse --save run.jsonl -- make  a command; its output is shown afterwards
  pmuscope browse --import run.jsonl        go back and forth through a recording
  pmuscope browse --model neoverse-n2       another CPU's tables";

/// The flags that only make sense while counting.
const COUNTING: [&str; 8] =
    ["events", "pid", "tid", "all_cpus", "cpu", "command", "interval", "save"];

#[derive(Debug, Args)]
#[command(mut_arg("cgroup", |flag| flag.hide(true)))]
#[command(mut_arg("command", |words| words.help("The command to count. With a flag above it is only run")))]
#[command(mut_args = for_browsing)]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model", "import"])))]
pub(crate) struct BrowseArgs {
    /// Events to pin from the start, in perf's syntax, separated by commas
    #[arg(short, long = "event", value_name = "LIST")]
    pub(crate) events: Vec<String>,
    /// Metrics, metric groups or `NAME = FORMULA` to pin from the start
    #[arg(short = 'M', long, value_name = "LIST")]
    pub(crate) metrics: Vec<String>,
    /// How often the counters are read: milliseconds, or a time such as 0.5s
    #[arg(short = 'I', long, value_name = "TIME", default_value = "100ms")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) interval: Duration,
    /// Draw with nothing but ASCII, whatever the locale and TERM say
    #[arg(long)]
    pub(crate) ascii: bool,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    #[command(flatten)]
    pub(crate) recording: RecordingArgs,
    #[command(flatten)]
    pub(crate) file: FileArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

/// Adapts the flags that `stat` shares.
fn for_browsing(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "save" => flag.help("Also write all that is counted as a recording").conflicts_with_all(["machine", "model"]),
        "import" => flag
            .help("Count nothing, and show a recording or the output of `perf stat`; `-` is standard input")
            .conflicts_with_all(COUNTING),
        _ => flag,
    }
}
