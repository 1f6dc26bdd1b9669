//! The flags of `diff`, and those that `stat` shares with it.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum, value_parser};
use pmuscope_compare::Limit;

use super::{CatalogArgs, RowArgs};

pub(super) const EXAMPLES: &str = "\
Examples:
  pmuscope diff old.jsonl new.jsonl                two recordings of `stat -r 10 --save`
  pmuscope diff old.csv new.csv --runs 10          two outputs of `perf stat -r 10 -x,`
  pmuscope diff old.txt new.txt --format markdown --fail-above cycles=5";

#[derive(Debug, Args)]
pub(crate) struct DiffArgs {
    /// The counts from before: a recording, or the output of `perf stat`
    #[arg(value_name = "A")]
    pub(crate) before: PathBuf,
    /// The counts from after
    #[arg(value_name = "B")]
    pub(crate) after: PathBuf,
    /// Metrics, metric groups or `NAME = FORMULA` to compute from the counts
    #[arg(short = 'M', long, value_name = "LIST")]
    pub(crate) metrics: Vec<String>,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
    #[command(flatten)]
    pub(crate) file: FileArgs,
    #[command(flatten)]
    pub(crate) rows: RowArgs,
    /// A table for people or for a review, or a JSON object a line for programs
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: ComparisonFormat,
    /// Where results go [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum ComparisonFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Jsonl,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Comparing")]
pub(crate) struct LimitArgs {
    /// Exit with 3 if an event or a metric rose by more than this; may be repeated
    #[arg(long, value_name = "NAME=PERCENT")]
    pub(crate) fail_above: Vec<Limit>,
    /// The same if it fell by more than this
    #[arg(long, value_name = "NAME=PERCENT")]
    pub(crate) fail_below: Vec<Limit>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "What perf's output may not say")]
pub(crate) struct FileArgs {
    /// How many runs the counts are the mean of
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..))]
    pub(crate) runs: Option<u32>,
    /// The decimal mark of its numbers: `.` or `,`
    #[arg(long, value_name = "MARK", value_parser = decimal_mark)]
    pub(crate) decimal_mark: Option<char>,
    /// Whether the machine ran several threads on a core
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub(crate) smt: Option<bool>,
}

impl FileArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.runs.is_some() || self.decimal_mark.is_some() || self.smt.is_some()
    }
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "." | "point" | "dot" => Ok('.'),
        "," | "comma" => Ok(','),
        _ => Err("expected `.` or `,`"),
    }
}
