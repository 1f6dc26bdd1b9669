//! The flags of `record`, which are perf's.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::args::{
    MetricArgs, RemoteSamplingArgs, SamplingArgs, StartArgs, duration, for_sampling,
};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope record --call-graph dwarf -- ./a        where the time goes, and from which callers
  pmuscope record --call-graph dwarf -- ./a        the same for code without frame pointers
  pmuscope record -e cache-misses -c 1000 -p 1234  one in 1,000 misses of a running process
  pmuscope record -a -F 99 --timeout 10s           the whole system
  pmuscope record --off-cpu -- ./a                 where it waits, too
  pmuscope record --topdown -- ./a                 what holds each function back";

/// The flags of perf and simpleperf that `record` lacks, and what to do instead.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    ("-f", "give the frequency with -F"),
    ("--duration", "use --timeout, with a unit: --timeout 10s"),
    ("--all-user --all-kernel", "put :u or :k after an event or a group"),
    ("--group", "write the group in braces: -e '{cycles,instructions}'"),
    ("-k --clockid", "times are always by CLOCK_MONOTONIC, and jitdump files need no inject step"),
    ("-u --uid", "sample a user's processes with -p, or their cgroup with -G"),
    ("--per-thread", "sample one thread with -t"),
    ("--buildid-all --buildid-mmap -B --no-buildid", "every mapping of code has its build id"),
    ("-P --period -R --raw-samples", "samples have their weights, and tracepoints their fields"),
    ("-b --branch-any -j --branch-filter", "-g and --call-graph dwarf give the call stacks"),
    (
        "-d --data -W --weight -I --intr-regs --user-regs -n --no-samples -s --stat \
         -S --snapshot -r --realtime -v --verbose --filter --exclude-perf --overwrite --threads \
         --switch-events --switch-output --namespaces --all-cgroups --off-cpu-thresh \
         --max-size --aio --kcore --strict-freq --timestamp-filename --phys-data --app",
        "`--help` shows the flags that there are",
    ),
];

#[derive(Debug, Args)]
#[command(mut_args = for_sampling, mut_arg("level", |it| it.short('l')))]
pub(crate) struct RecordArgs {
    #[command(flatten)]
    pub(crate) sampling: SamplingArgs,
    /// Store the copies of the stack, 8192 bytes unless told otherwise, for `report` or perf to unwind
    #[arg(long, help_heading = "What to sample")]
    pub(crate) no_unwind: bool,
    #[command(flatten)]
    pub(crate) start: StartArgs,
    /// Stop after sampling for this long, and end the command
    #[arg(long, value_name = "TIME", help_heading = "When")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) timeout: Option<Duration>,
    /// The file to write; one that exists is kept as FILE.old, and `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "perf.data", help_heading = "Output")]
    pub(crate) output: PathBuf,
    /// Compress the records with zstd. perf's levels are all taken as 1
    #[arg(short = 'z', long, value_name = "LEVEL", help_heading = "Output", require_equals = true)]
    #[arg(num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u8).range(..=22))]
    pub(crate) compression_level: Option<u8>,
    /// Say nothing unless samples are lost or it fails
    #[arg(short, long, help_heading = "Output")]
    pub(crate) quiet: bool,
    #[command(flatten)]
    pub(crate) metrics: MetricArgs,
    /// Add the metrics in a file of perf's JSON; may be repeated
    #[arg(long = "metrics-file", value_name = "FILE", help_heading = "Metrics for each function")]
    pub(crate) metrics_files: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) other: RemoteSamplingArgs,
    /// These ask perf for what is always so here.
    #[arg(short = 'N', long = "no-buildid-cache", short_alias = 'T', hide = true)]
    #[arg(aliases = ["timestamp", "sample-cpu", "sample-identifier"])]
    _as_always: bool,
}
