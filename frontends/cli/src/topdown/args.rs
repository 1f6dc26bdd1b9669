//! The flags of `topdown`, which are toplev's.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use pmuscope_core::Aggregation;
use pmuscope_host::{Failure, NodeOptions, Selection};
use pmuscope_report::commands::topdown::{Format, Options};
use pmuscope_report::toplev::{self, Layout};

use crate::args::{
    CatalogArgs, FileArgs, RecordingArgs, RemoteArgs, TargetArgs, TimingArgs, refuse_mistakes,
};

pub(crate) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope topdown -- ./a                           two levels, and what to do about the bottleneck
  pmuscope topdown --drilldown -- ./a               as deep as the bottleneck goes
  pmuscope topdown -l3 -a --per-core --timeout 10s  the whole system, core by core
  pmuscope topdown -l2 -I 1000 -x, -o out.csv ./a   toplev's CSV
  pmuscope topdown --format html -o page.html ./a   a page with bars over time
  pmuscope topdown --import perf.txt --model amdzen4";

pub(crate) const PLAN_EXAMPLES: &str = "\
Examples:
  pmuscope plan topdown -l3 -- ./a
  pmuscope plan topdown --model skylakex -l6 -a --smt off";

/// The aggregations, the finest first.
const AGGREGATIONS: [Aggregation; 4] =
    [Aggregation::Cpu, Aggregation::Core, Aggregation::Socket, Aggregation::All];

/// The flags that only make sense while counting.
const COUNTING: [&str; 12] = [
    "pid",
    "tid",
    "cpu",
    "cgroup",
    "command",
    "interval_count",
    "repeat",
    "delay",
    "control",
    "timeout",
    "save",
    "no_multiplex",
];

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("commands").args(["command"]))]
#[command(group = ArgGroup::new("intervals").args(["interval", "import"]).multiple(true))]
#[command(mut_args = RecordingArgs::excluding(&COUNTING))]
#[command(mut_arg("remote", |it| it.conflicts_with_all(["machine", "model", "import"])))]
pub(crate) struct TopdownArgs {
    #[command(flatten)]
    pub(crate) nodes: NodeArgs,
    /// Measure level 1, and then only under the bottleneck; a short command is run again
    #[arg(long, help_heading = "What to measure", conflicts_with_all = ["delay", "control"])]
    pub(crate) drilldown: bool,
    /// Run the command once for each group of counters, so that none has to take turns
    #[arg(long, help_heading = "What to measure", requires = "command", conflicts_with_all = ["interval", "drilldown"])]
    pub(crate) no_multiplex: bool,
    #[command(flatten)]
    pub(crate) target: TargetArgs,
    /// Count everything on these cores, such as `C0,C2-3` or `S1-C0`
    #[arg(long, value_name = "LIST", help_heading = "Whom to count", conflicts_with_all = ["pid", "tid", "cpu"])]
    pub(crate) core: Option<String>,
    #[command(flatten)]
    pub(crate) timing: TimingArgs,
    #[command(flatten)]
    pub(crate) view: ViewArgs,
    #[command(flatten)]
    pub(crate) recording: RecordingArgs,
    #[command(flatten)]
    pub(crate) file: FileArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) remote: RemoteArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "What to measure")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct NodeArgs {
    /// How deep to go [default: 2, or 1 in toplev's layouts, or as deep as a file allows]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    pub(crate) level: Option<u8>,
    /// Nodes or metrics to add (`+IPC`) or leave out (`-Retiring`), with wildcards; `!` first means only these
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub(crate) nodes: Vec<String>,
    /// Add the CPU's informative metrics
    #[arg(short, long)]
    pub(crate) metrics: bool,
    /// Add these metrics, metric groups or `NAME = FORMULA`; `-NAME` leaves a group's metrics out
    #[arg(short = 'M', long, value_name = "LIST", allow_hyphen_values = true)]
    pub(crate) metric_group: Vec<String>,
    /// Every level, and --metrics
    #[arg(long)]
    pub(crate) all: bool,
    /// The counted thread has its core to itself, so SMT can be ignored
    #[arg(short = 'S', long)]
    pub(crate) single_thread: bool,
    /// Count only the user side
    #[arg(long)]
    pub(crate) user: bool,
    /// Count only the kernel side
    #[arg(long)]
    pub(crate) kernel: bool,
}

impl NodeArgs {
    pub(crate) fn options(&self) -> NodeOptions<'_> {
        NodeOptions {
            level: self.level,
            nodes: &self.nodes,
            metrics: self.metrics,
            metric_group: &self.metric_group,
            all: self.all,
            single_thread: self.single_thread,
            user: self.user,
            kernel: self.kernel,
        }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct ViewArgs {
    /// How the results are laid out
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    format: Option<TopdownFormat>,
    /// Print toplev's CSV with this separator
    #[arg(short = 'x', long = "csv", value_name = "SEP", value_parser = separator, conflicts_with = "json")]
    pub(crate) separator: Option<char>,
    /// Print toplev's layout with a column for each location
    #[arg(long, conflicts_with = "json")]
    pub(crate) columns: bool,
    /// Print toplev's JSON, which is a trace
    #[arg(long)]
    pub(crate) json: bool,
    /// Show every node, and the idle locations
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Show only the bottleneck
    #[arg(long)]
    pub(crate) only_bottleneck: bool,
    /// Leave out what the bottleneck means and what to try
    #[arg(long)]
    pub(crate) no_desc: bool,
    /// In toplev's layouts, describe every node
    #[arg(long, conflicts_with = "no_desc")]
    pub(crate) desc: bool,
    /// In toplev's layouts, leave out the version line
    #[arg(long)]
    pub(crate) no_version: bool,
    /// In toplev's layouts, leave out the share of time counted
    #[arg(long)]
    pub(crate) no_mux: bool,
    /// In toplev's layouts, shorten the path that a row shares with the one above
    #[arg(long)]
    pub(crate) abbrev: bool,
    /// Rows are in the order of the tree in any case
    #[arg(long, hide = true)]
    no_sort: bool,
    /// Give each thread of the tasks, or with -a each CPU, its own tree. This and the next three can be combined
    #[arg(short = 'A', long, alias = "no-aggr")]
    per_thread: bool,
    /// Give each core its own tree
    #[arg(long)]
    per_core: bool,
    /// Give each socket its own tree
    #[arg(long)]
    per_socket: bool,
    /// One tree for all CPUs
    #[arg(long)]
    global: bool,
    /// Where results go; `.gz`, `.xz` and `.zst` compress [default: standard error if a command is run]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Write each of --per-thread, --per-core, --per-socket and --global to a file of its own
    #[arg(long, requires = "output")]
    pub(crate) split_output: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum TopdownFormat {
    #[value(aliases = ["tree", "table"])]
    Text,
    Jsonl,
    Toplev,
    Html,
}

impl TopdownArgs {
    /// Refuses the flags that mean nothing beside the others.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        let view = &self.view;
        refuse_mistakes([
            (
                view.names_toplev_layout() && view.format() != TopdownFormat::Toplev,
                "-x, --columns and --json are toplev's layouts; leave out --format",
            ),
            (
                self.file.is_given() && self.recording.import.is_none(),
                "--runs, --decimal-mark and --smt describe the file of --import",
            ),
            (
                view.split_output && view.output.as_deref().is_some_and(|it| it == "-"),
                "--split-output needs the name of a file",
            ),
        ])
    }

    /// How the results are printed. `target` is what was counted, for a profiler's command line.
    pub(crate) fn printing(&self, target: String) -> Options<'_> {
        let view = &self.view;
        let format = match (view.format(), view.separator) {
            (TopdownFormat::Text, _) => Format::Text,
            (TopdownFormat::Jsonl, _) => Format::Jsonl,
            (TopdownFormat::Html, _) => Format::Html,
            (_, Some(separator)) if view.columns => Format::Toplev(Layout::ColumnsCsv(separator)),
            (_, Some(separator)) => Format::Toplev(Layout::Csv(separator)),
            _ if view.columns => Format::Toplev(Layout::Columns),
            _ if view.json => Format::Toplev(Layout::TraceJson),
            _ => Format::Toplev(Layout::Human),
        };
        Options {
            format,
            toplev: toplev::Options {
                hides_mux: view.no_mux,
                abbreviates: view.abbrev,
                is_split: view.split_output,
                ..toplev::Options::default()
            },
            shows_version: !view.no_version && !view.only_bottleneck,
            shows_all: view.verbose,
            shows_only_bottleneck: view.only_bottleneck,
            explains: !view.no_desc,
            describes_all: view.desc,
            aggregations: view.aggregations(),
            cores: self.core.as_deref().filter(|_| self.recording.import.is_some()),
            smt: self.file.smt,
            selection: self.selection(),
            target,
        }
    }

    pub(crate) fn selection(&self) -> Selection<'_> {
        let usual_level = if self.view.format() == TopdownFormat::Toplev { 1 } else { 2 };
        Selection::new(
            self.nodes.options(),
            usual_level,
            self.drilldown && self.recording.import.is_none(),
        )
    }
}

impl ViewArgs {
    pub(crate) fn format(&self) -> TopdownFormat {
        self.format.unwrap_or(if self.names_toplev_layout() {
            TopdownFormat::Toplev
        } else {
            TopdownFormat::Text
        })
    }

    /// The file of each aggregation under `--split-output`. Without that there are none.
    pub(crate) fn split_paths(&self) -> Result<Vec<(Aggregation, PathBuf)>, Failure> {
        let Some(path) = self.output.as_ref().filter(|_| self.split_output) else {
            return Ok(Vec::new());
        };
        let path = path.to_str().ok_or(Failure::usage("--split-output needs a name in UTF-8"))?;
        Ok(AGGREGATIONS.map(|it| (it, toplev::split_path(path, it).into())).into())
    }

    fn names_toplev_layout(&self) -> bool {
        self.separator.is_some() || self.columns || self.json
    }

    /// The aggregations that were asked for, the finest first.
    pub(crate) fn aggregations(&self) -> Vec<Aggregation> {
        let flags = [self.per_thread, self.per_core, self.per_socket, self.global];
        AGGREGATIONS
            .into_iter()
            .zip(flags)
            .filter_map(|(it, is_set)| is_set.then_some(it))
            .collect()
    }
}

/// The two characters `\t` stand for a tab.
fn separator(text: &str) -> Result<char, &'static str> {
    if text == r"\t" { Ok('\t') } else { text.parse().map_err(|_| "expected one character") }
}
