//! The flags of `stat`, which are perf's.

use std::env;
use std::ffi::OsString;

use clap::{ArgAction, ArgGroup, Args};
use pmuscope_core::{Aggregation, Scope};
use pmuscope_host::{Failure, StatRequest};

use crate::args::{
    CatalogArgs, CgroupReach, FileArgs, LayoutArgs, LimitArgs, RecordingArgs, RemoteArgs, RowArgs,
    StatFormat, TargetArgs, TimingArgs, refuse_mistakes,
};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope stat -- make                             the usual events, and metrics from them
  pmuscope stat -e cycles:u,page-faults -r 5 ./a    chosen events, as the mean of five runs
  pmuscope stat -M insn_per_cycle -p 1234 -I 1s     a running process, every second
  pmuscope stat -a --per-core --timeout 10s         the whole system, core by core
  pmuscope stat --per-thread ./a                    each thread that it starts, and each process
  pmuscope stat -D -1 --control fifo:ctl,ack ./a    only between its `enable` and `disable`
  pmuscope stat --format jsonl -o counts.jsonl ./a  for a program to read
  pmuscope stat -r 10 --save old.jsonl ./a          a recording, for --import and `diff`
  pmuscope stat --import perf.txt --model amdzen4   every metric that perf's output allows
  pmuscope stat -r 10 --compare './old' './new'     whether a change helped
  pmuscope stat -M 'cpi = cycles / instructions' ./a";

pub(crate) const PLAN_EXAMPLES: &str = "\
Examples:
  pmuscope plan stat -d -- make
  pmuscope plan stat --model skylakex -M TopdownL1 -a
  pmuscope plan stat --machine server/ -e uncore_imc/cas_count_read/ --format jsonl";

/// The flags that only make sense while counting.
const COUNTING: [&str; 15] = [
    "events", "detailed", "pid", "tid", "all_cpus", "cpu", "cgroup", "command", "interval",
    "repeat", "delay", "control", "timeout", "save", "compare",
];

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("commands").args(["command", "compare"]))]
#[command(group = ArgGroup::new("intervals").args(["interval", "import"]))]
#[command(mut_args = RecordingArgs::excluding(&COUNTING))]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model", "import"])))]
pub(crate) struct StatArgs {
    #[command(flatten)]
    pub(crate) cgroup_reach: CgroupReach,
    /// Events to count, in perf's syntax, separated by commas
    #[arg(short, long = "event", value_name = "LIST", help_heading = "What to count")]
    pub(crate) events: Vec<String>,
    /// Metrics, metric groups or `NAME = FORMULA`, separated by commas
    #[arg(short = 'M', long, value_name = "LIST", help_heading = "What to count")]
    pub(crate) metrics: Vec<String>,
    /// Also count data caches; twice, instruction caches and TLBs; three times, prefetches
    #[arg(short, long, action = ArgAction::Count, help_heading = "What to count")]
    pub(crate) detailed: u8,
    /// Do not count the events that only the metrics' thresholds need
    #[arg(long, help_heading = "What to count")]
    pub(crate) metric_no_threshold: bool,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    #[command(flatten)]
    pub(crate) timing: TimingArgs,
    #[command(flatten)]
    pub(crate) rows: RowArgs,
    #[command(flatten)]
    pub(crate) layout: LayoutArgs,
    #[command(flatten)]
    pub(crate) recording: RecordingArgs,
    #[command(flatten)]
    pub(crate) file: FileArgs,
    /// Run two commands in turn, 10 times each or as -r says, and show what differs
    #[arg(long, num_args = 2, value_names = ["CMD_A", "CMD_B"], action = ArgAction::Set, help_heading = "Comparing")]
    #[arg(conflicts_with_all = ["pid", "tid", "interval", "save", "field_separator", "json_output"])]
    pub(crate) compare: Vec<String>,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

impl StatArgs {
    pub(crate) fn aggregation(&self) -> Aggregation {
        self.rows.aggregation().unwrap_or_default()
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        self.target.scope(!self.compare.is_empty())
    }

    /// The request, given the lists of `-M` with only names in them.
    pub(crate) fn request<'r>(
        &'r self,
        metric_lists: &'r [String],
        cgroups: &'r [&'r str],
    ) -> StatRequest<'r> {
        StatRequest {
            scope: self.scope(),
            event_lists: &self.events,
            metric_lists,
            wants_thresholds: !self.metric_no_threshold,
            cache_detail: self.detailed,
            cgroups,
            lists_in_cgroup: self.cgroup_reach.lists,
        }
    }

    pub(crate) fn counts_tasks(&self) -> bool {
        self.scope() == Scope::Tasks
    }

    /// Refuses the flags that mean nothing beside the others.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let (imports, compares) = (self.recording.import.is_some(), !self.compare.is_empty());
        let (timing, limits, format) = (&self.timing, &self.limits, self.layout.format);
        let by_thread = self.aggregation() == Aggregation::Thread;
        let has_limits =
            limits.fail_above.len() + limits.fail_below.len() > 0 || limits.only_significant;
        let is_subcommand = |word: &OsString| {
            (word == "record" || word == "report") && env::args_os().all(|it| it != "--")
        };
        refuse_mistakes([
            (
                self.target.command.first().is_some_and(is_subcommand),
                "perf's `stat record` and `stat report` are --save and --import here; \
                 put `--` before a command of that name",
            ),
            (
                by_thread && !imports && !self.counts_tasks(),
                "--per-thread divides the counts of a command, of -p or of -t; -A divides those of CPUs",
            ),
            (
                by_thread && (timing.repeat.is_some() || compares),
                "--per-thread cannot go with -r or --compare, as each run has other threads",
            ),
            (
                self.counts_tasks() && !by_thread && self.aggregation() != Aggregation::All,
                "-A, --per-core and --per-socket divide the counts of whole CPUs; add -a or -C",
            ),
            (
                self.file.is_given() && !imports,
                "--runs, --decimal-mark and --smt describe the file of --import; -r repeats a command",
            ),
            (
                has_limits && !compares,
                "--fail-above and --fail-below need --compare, or `pmuscope diff`",
            ),
            (
                format == StatFormat::Markdown && !compares,
                "--format markdown needs --compare, or `pmuscope diff`",
            ),
            // clap waives a requirement that conflicts with another flag.
            (
                timing.interval_count.is_some() && timing.interval.is_none(),
                "--interval-count needs -I",
            ),
            (format == StatFormat::Wide && compares, "--compare prints text, markdown or jsonl"),
        ])
    }
}
