//! The flags of `diff`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use pmuscope_compare::Comparison;

use crate::args::{
    CatalogArgs, ComparisonFormat, FileArgs, LimitArgs, RowArgs, SymbolArgs, TimeArgs, call_graph,
};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope diff old.jsonl new.jsonl        two recordings of `stat -r 10 --save`
  pmuscope diff old.csv new.csv --runs 10  two outputs of `perf stat -r 10 -x,`
  pmuscope diff old.txt new.txt --format markdown --fail-above cycles=5
  pmuscope diff old.data new.data          the functions that gained and lost
  pmuscope diff old*.data --versus new*.data --fail-above eval=5 --only-significant
  pmuscope diff old.data new.data --format flamegraph -o diff.svg";

#[derive(Debug, Args)]
pub(crate) struct DiffArgs {
    /// From before, then from after: counts (a recording, or the output of `perf stat`), or profiles
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Several profiles from after; all of the other files are then from before
    #[arg(long, value_name = "FILE", num_args = 1..)]
    versus: Vec<PathBuf>,
    /// Metrics, metric groups or `NAME = FORMULA` to compute from the counts, or for each function
    #[arg(short = 'M', long, value_name = "LIST")]
    pub(crate) metrics: Vec<String>,
    #[command(flatten)]
    pub(crate) limits: LimitArgs,
    #[command(flatten)]
    pub(crate) file: FileArgs,
    #[command(flatten)]
    pub(crate) rows: RowArgs,
    /// A table for people or for a review, a JSON object a line for programs, or an SVG of two profiles
    #[arg(long, value_name = "NAME", value_enum, default_value_t, ignore_case = true)]
    pub(crate) format: DiffFormat,
    /// Where results go [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) profiles: ProfileArgs,
}

impl DiffArgs {
    /// The files from before, and those from after. Neither list is empty.
    pub(crate) fn sides(&self) -> Result<[&[PathBuf]; 2], &'static str> {
        match (self.files.len(), self.versus.len()) {
            (2, 0) => Ok(self.files.split_at(1).into()),
            (_, 0) => {
                Err("give two files, or several profiles a side as in `A1 A2 --versus B1 B2`")
            }
            _ => Ok([&self.files, &self.versus]),
        }
    }

    /// The first that was given of the flags that mean nothing for profiles.
    pub(crate) fn flag_for_counts(&self) -> Option<&'static str> {
        first_given([
            ("--runs", self.file.runs.is_some()),
            ("--decimal-mark", self.file.decimal_mark.is_some()),
            ("--smt", self.file.smt.is_some()),
            (
                "each of -A, --per-core, --per-socket and --global",
                self.rows.aggregation().is_some(),
            ),
        ])
    }

    /// The same of those that mean nothing for counts.
    pub(crate) fn flag_for_profiles(&self) -> Option<&'static str> {
        let (flags, symbols) = (&self.profiles, &self.profiles.symbols);
        first_given([
            ("--format flamegraph", self.format.is_flame_graph()),
            ("--event", flags.event.is_some()),
            ("--time", flags.time.time.is_some()),
            ("--children", flags.children),
            ("--normalize", flags.normalize),
            ("--period", flags.period.is_some()),
            ("--percent-limit", flags.percent_limit.is_some()),
            ("--symfs", symbols.symfs.is_some()),
            ("--kallsyms", symbols.kallsyms.is_some()),
            ("--vmlinux", symbols.vmlinux.is_some()),
            ("--no-inline", symbols.no_inline),
            ("--no-demangle", symbols.no_demangle),
            ("--no-show-ip", symbols.no_show_ip),
        ])
    }
}

fn first_given<const N: usize>(flags: [(&'static str, bool); N]) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum DiffFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Jsonl,
    #[value(alias = "svg")]
    Flamegraph,
}

impl DiffFormat {
    pub(crate) fn of_table(self) -> Option<ComparisonFormat> {
        match self {
            Self::Text => Some(Comparison::write_text),
            Self::Markdown => Some(Comparison::write_markdown),
            Self::Jsonl => Some(Comparison::write_jsonl),
            Self::Flamegraph => None,
        }
    }

    pub(crate) fn is_flame_graph(self) -> bool {
        self == Self::Flamegraph
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Profiles")]
pub(crate) struct ProfileArgs {
    /// The event to compare, by its name or its number from 0 [default: the first that both have, and any waits]
    #[arg(short, long, value_name = "NAME")]
    pub(crate) event: Option<String>,
    /// Also count what each function calls
    #[arg(long)]
    pub(crate) children: bool,
    /// Compare shares of each total, for recordings of unequal amounts of work
    #[arg(long, alias = "normalise")]
    pub(crate) normalize: bool,
    /// What one sample weighs in a file that does not count them: 1 for folded stacks of counts
    #[arg(long, value_name = "N", value_parser = period)]
    pub(crate) period: Option<f64>,
    /// Leave out changes below this share of the total [default: 0.1], or a flame graph's boxes
    #[arg(long, value_name = "PERCENT", value_parser = call_graph::percent)]
    pub(crate) percent_limit: Option<f64>,
    #[command(flatten)]
    pub(crate) time: TimeArgs,
    #[command(flatten)]
    pub(crate) symbols: SymbolArgs,
}

fn period(text: &str) -> Result<f64, &'static str> {
    let period = text.parse().ok().filter(|&period: &f64| period.is_normal() && period > 0.0);
    period.ok_or("expected a number above 0")
}
