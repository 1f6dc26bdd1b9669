//! The flags that say which rows `stat` prints, how and where.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use pmuscope_compare::Comparison;
use pmuscope_core::Aggregation;
use pmuscope_host::output::Destination;
use pmuscope_report::commands::stat;

use super::ComparisonFormat;

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
#[group(multiple = false)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct RowArgs {
    /// Give each CPU its own rows
    #[arg(short = 'A', long = "no-aggr")]
    per_cpu: bool,
    /// Give each core its own rows
    #[arg(long)]
    per_core: bool,
    /// Give each socket its own rows
    #[arg(long)]
    per_socket: bool,
    /// Give each thread its own rows
    #[arg(long)]
    per_thread: bool,
    /// Add up all CPUs or threads, even if a file has them apart
    #[arg(long)]
    global: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct LayoutArgs {
    /// How the results are laid out
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: StatFormat,
    /// Print perf's CSV layout with this separator
    #[arg(short = 'x', long, value_name = "SEP", conflicts_with = "format")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    field_separator: Option<String>,
    /// Print perf's JSON layout
    #[arg(short, long, alias = "json", conflicts_with_all = ["format", "field_separator"])]
    json_output: bool,
    /// Where results go; `-` is standard output [default: standard error if a command is run]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add to the file of -o instead of replacing it
    #[arg(long, requires = "output")]
    append: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum StatFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Jsonl,
    Wide,
    #[value(alias = "md")]
    Markdown,
}

impl RowArgs {
    pub(crate) fn aggregation(&self) -> Option<Aggregation> {
        match self {
            Self { per_cpu: true, .. } => Some(Aggregation::Cpu),
            Self { per_core: true, .. } => Some(Aggregation::Core),
            Self { per_socket: true, .. } => Some(Aggregation::Socket),
            Self { per_thread: true, .. } => Some(Aggregation::Thread),
            _ => self.global.then_some(Aggregation::All),
        }
    }
}

impl LayoutArgs {
    pub(crate) fn stat_format(&self) -> stat::Format<'_> {
        match (self.field_separator.as_deref(), self.format) {
            // As in perf, these two characters stand for a tab.
            (Some(r"\t"), _) => stat::Format::PerfCsv("\t"),
            (Some(separator), _) => stat::Format::PerfCsv(separator),
            _ if self.json_output => stat::Format::PerfJson,
            (None, StatFormat::Jsonl) => stat::Format::JsonLines,
            (None, StatFormat::Wide) => stat::Format::Wide,
            (None, StatFormat::Text | StatFormat::Markdown) => stat::Format::Table,
        }
    }

    pub(crate) fn destination(&self) -> Option<Destination<'_>> {
        Destination::named(self.output.as_deref(), self.append)
    }

    pub(crate) fn comparison_format(&self) -> ComparisonFormat {
        match self.format {
            StatFormat::Text | StatFormat::Wide => Comparison::write_text,
            StatFormat::Jsonl => Comparison::write_jsonl,
            StatFormat::Markdown => Comparison::write_markdown,
        }
    }
}
