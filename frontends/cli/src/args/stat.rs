//! The flags of `stat`, which are perf's.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgAction, Args};
use pmuscope_core::{Aggregation, Scope};

use super::{CatalogArgs, Format, TargetArgs, duration};
use crate::failure::Failure;
use crate::output::Destination;

pub(super) const EXAMPLES: &str = "\
A TIME is milliseconds, or has a unit: 100ms, 0.5s, 2min.

Examples:
  pmuscope stat -- make                            the usual events, and metrics from them
  pmuscope stat -e cycles:u,page-faults -r 5 ./a   chosen events, as the mean of five runs
  pmuscope stat -M insn_per_cycle -p 1234 -I 1s    a running process, every second
  pmuscope stat -a --per-core --timeout 10s        the whole system, core by core
  pmuscope stat --format jsonl -o counts.jsonl ./a for a program to read
  pmuscope stat -M 'cpi = cycles / instructions' ./a";

pub(super) const PLAN_EXAMPLES: &str = "\
Examples:
  pmuscope plan stat -d -- make
  pmuscope plan stat --model skylakex -M TopdownL1 -a
  pmuscope plan stat --machine server/ -e uncore_imc/cas_count_read/ --format jsonl";

#[derive(Debug, Args)]
pub(crate) struct StatArgs {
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
    rows: RowArgs,
    #[command(flatten)]
    pub(crate) layout: LayoutArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "When")]
pub(crate) struct TimingArgs {
    /// Print the counts of each interval of this length
    #[arg(short = 'I', long = "interval-print", alias = "interval", value_name = "TIME")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) interval: Option<Duration>,
    /// Stop after this many intervals
    #[arg(long, value_name = "N", requires = "interval")]
    pub(crate) interval_count: Option<NonZeroU32>,
    /// Print the total after the intervals
    #[arg(long, requires = "interval")]
    pub(crate) summary: bool,
    /// Run the command this many times and print the mean; 0 is until Ctrl-C
    #[arg(short, long, value_name = "N", requires = "command", conflicts_with = "interval")]
    pub(crate) repeat: Option<u32>,
    /// Wait this long before counting
    #[arg(short = 'D', long, value_name = "TIME", default_value = "0", hide_default_value = true)]
    #[arg(value_parser = duration::parse, allow_negative_numbers = true)]
    pub(crate) delay: Duration,
    /// Stop after counting for this long, and end the command
    #[arg(long, value_name = "TIME")]
    #[arg(value_parser = duration::parse_period, allow_negative_numbers = true)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
#[group(multiple = false)]
struct RowArgs {
    /// Give each CPU its own rows
    #[arg(short = 'A', long = "no-aggr")]
    per_cpu: bool,
    /// Give each core its own rows
    #[arg(long)]
    per_core: bool,
    /// Give each socket its own rows
    #[arg(long)]
    per_socket: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct LayoutArgs {
    /// A table for people, or a JSON object a line for programs
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: Format,
    /// Print perf's CSV layout with this separator
    #[arg(short = 'x', long, value_name = "SEP", conflicts_with = "format")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    field_separator: Option<String>,
    /// Print perf's JSON layout
    #[arg(short, long, alias = "json", conflicts_with_all = ["format", "field_separator"])]
    pub(crate) json_output: bool,
    /// Where results go; `-` is standard output [default: standard error if a command is run]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add to the file of -o instead of replacing it
    #[arg(long, requires = "output")]
    append: bool,
}

impl StatArgs {
    pub(crate) fn aggregation(&self) -> Aggregation {
        match self.rows {
            RowArgs { per_cpu: true, .. } => Aggregation::Cpu,
            RowArgs { per_core: true, .. } => Aggregation::Core,
            RowArgs { per_socket: true, .. } => Aggregation::Socket,
            _ => Aggregation::All,
        }
    }

    pub(crate) fn check_aggregation(&self, scope: Scope<'_>) -> Result<(), Failure> {
        if scope == Scope::Tasks && self.aggregation() != Aggregation::All {
            return Err(Failure::usage(
                "-A, --per-core and --per-socket divide the counts of whole CPUs; add -a or -C",
            ));
        }
        Ok(())
    }
}

impl LayoutArgs {
    /// As in perf, the two characters `\t` stand for a tab.
    pub(crate) fn separator(&self) -> Option<&str> {
        self.field_separator.as_deref().map(|text| if text == r"\t" { "\t" } else { text })
    }

    pub(crate) fn destination(&self) -> Option<Destination<'_>> {
        Destination::named(self.output.as_deref(), self.append)
    }
}
