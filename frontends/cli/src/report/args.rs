//! The flags of `report`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::args::{CatalogArgs, FilterArgs, MetricArgs, ScreenArgs, SymbolArgs, call_graph};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope report                               browse perf.data, with children and call trees
  pmuscope report --no-children -g none -n      where the samples themselves fell
  pmuscope report -g fractal,5,callee -S lex    who calls one function
  pmuscope report -e wall-time --time 1s,2.5s   running and waiting, in one part of the run
  pmuscope report --by insn_per_cycle           by a metric, after `record -M`
  pmuscope report --format html -o out.html     one page to share, with a flame graph
  pmuscope report --format flamegraph -o a.svg  the flame graph alone
  pmuscope report --via simpleperf -- -g        what another tool makes of its own file";

/// Flags of perf, separated by spaces, and what to do instead.
pub(crate) const PERF: &[(&str, &str)] = &[
    ("-t --field-separator -F --fields -w --column-widths", "use --format jsonl"),
    ("-T --threads --tasks", "use --sort comm,pid,tid"),
    ("-p --parent -x --exclude-other --ignore-callees", "-S NAME shows what a function calls"),
    ("--symbol-filter", "name whole symbols with -S"),
    ("--group --group-sort-idx", "each event of a group has a table of its own"),
    ("--header --header-only -I --show-info --stats", "the lines with `#` say what was recorded"),
    (
        "-b --branch-stack --branch-history -D --dump-raw-trace --disassembler-style -m \
         --modules -U --hide-unresolved -v --verbose --asm-raw --demangle-kernel --disable-order \
         --full-source-path -H --hierarchy --ignore-vmlinux --itrace --mem-mode --mmaps --ns \
         --percent-type --prefix --prefix-strip --pretty --raw-trace --samples \
         --show-cpu-utilization --show-on-off-events --show-ref-call-graph --skip-empty \
         --socket-filter --stdio-color --stitch-lbr --switch-off --switch-on \
         --time-quantum --total-cycles",
        "`--via perf -- FLAGS` hands flags to perf",
    ),
];

pub(crate) const SIMPLEPERF: &[(&str, &str)] = &[
    ("--csv --csv-separator", "use --format jsonl"),
    ("--symdir", "use --symfs"),
    ("--brief-callgraph", "no tree is skipped here; a threshold shortens them: -g graph,5"),
    (
        "--exclude-pid --exclude-tid --exclude-process-name --exclude-thread-name --include-pid \
         --include-tid --include-process-name --include-thread-name --filter-file",
        "`--via simpleperf -- FLAGS` hands flags to simpleperf",
    ),
];

#[derive(Debug, Args)]
#[command(mut_arg("level", |it| it.short('l')))]
pub(crate) struct ReportArgs {
    /// A perf.data, the text of `perf report`, `perf script` or `simpleperf report`, or folded
    /// stacks; `-` is standard input [default: standard input if it is redirected, else perf.data]
    #[arg(value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    pub(crate) input: Option<PathBuf>,
    /// Show the report that this perf or simpleperf prints when it is given ARGS
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["file", "input"])]
    pub(crate) via: Option<PathBuf>,
    /// The arguments for --via
    #[arg(last = true, value_name = "ARGS", requires = "via")]
    pub(crate) via_args: Vec<OsString>,
    /// What to write
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: ReportFormat,
    /// Where results go [default: the browser on a terminal, else standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Leave out the lines that start with `#`, and the warnings
    #[arg(short, long)]
    pub(crate) quiet: bool,
    #[command(flatten)]
    pub(crate) table: TableArgs,
    #[command(flatten)]
    pub(crate) filters: FilterArgs,
    /// Whether percentages are of the whole event, or of what the filters leave
    #[arg(long, value_name = "OF", value_parser = ["absolute", "relative"], default_value = "absolute")]
    #[arg(help_heading = "Filters")]
    pub(crate) percentage: String,
    #[command(flatten)]
    pub(crate) metrics: MetricArgs,
    /// Order the entries by this metric, the highest first, and colour flame graphs by it
    #[arg(long, value_name = "METRIC", help_heading = "Metrics for each function")]
    pub(crate) by: Option<String>,
    /// Put the lowest first
    #[arg(long, requires = "by", help_heading = "Metrics for each function")]
    pub(crate) ascending: bool,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) screen: ScreenArgs,
    #[command(flatten)]
    pub(crate) symbols: SymbolArgs,
    /// These ask perf for what is always so here
    #[arg(short, long, hide = true, aliases = ["source", "no-group", "no-branch-stack"])]
    force: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReportFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Jsonl,
    Folded,
    Pprof,
    #[value(alias = "svg")]
    Flamegraph,
    Html,
    Firefox,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Entries and call trees")]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct TableArgs {
    /// Group by these: comm, pid, tid, cpu, dso, symbol, srcline, vaddr_in_file, a wait's state or waker,
    /// or a tracepoint's fields; `+KEYS` adds to the default [default: comm,dso,symbol]
    #[arg(short, long, value_name = "KEYS")]
    #[expect(clippy::doc_markdown, reason = "it is help text")]
    pub(crate) sort: Option<String>,
    /// Also count what each entry calls, and order by that [default: if there are call stacks]
    #[arg(long, overrides_with = "no_children")]
    pub(crate) children: bool,
    /// Count only the samples in an entry's own code
    #[arg(long)]
    pub(crate) no_children: bool,
    /// Add a column of sample counts
    #[arg(short = 'n', long = "show-nr-samples")]
    pub(crate) shows_samples: bool,
    /// Add a column of periods
    #[arg(long = "show-total-period", aliases = ["print-event-count", "raw-period"])]
    pub(crate) shows_periods: bool,
    /// Call trees: graph, fractal, flat, folded or none; the least percentage; caller or callee;
    /// percent, period or count [default: graph,0.5,caller, or callee without children]
    #[arg(short = 'g', long, value_name = "WORDS", num_args = 0..=1, default_missing_value = "")]
    pub(crate) call_graph: Option<String>,
    /// The same as -g caller
    #[arg(short = 'G', long)]
    pub(crate) inverted: bool,
    /// Show every branch, however small
    #[arg(long)]
    pub(crate) full_callgraph: bool,
    /// Leave out the entries and branches below this
    #[arg(long, value_name = "PERCENT", value_parser = call_graph::percent)]
    pub(crate) percent_limit: Option<f64>,
    /// Keep only the innermost frames of each stack
    #[arg(long, value_name = "N")]
    pub(crate) max_stack: Option<u32>,
}
