//! The flags for saving counts, and for importing them.

use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Arg, Args, value_parser};
use pmuscope_host::output::Destination;
use pmuscope_host::{Extent, FileOptions, Import};

use super::CatalogArgs;

#[derive(Debug, Args)]
pub(crate) struct RecordingArgs {
    /// Also write the raw counts as a recording; `-` is standard output
    #[arg(long, value_name = "FILE", help_heading = "Files")]
    save: Option<PathBuf>,
    /// Count nothing, and read a recording or the output of `perf stat`; `-` is standard input
    #[arg(long, value_name = "FILE", help_heading = "Files")]
    pub(crate) import: Option<PathBuf>,
}

impl RecordingArgs {
    /// Makes `--import` conflict with a command's flags that only make sense while counting.
    pub(crate) fn excluding(counting: &'static [&'static str]) -> impl Fn(Arg) -> Arg {
        move |flag| if flag.get_id() == "import" { flag.conflicts_with_all(counting) } else { flag }
    }

    pub(crate) fn save(&self) -> Option<Destination<'_>> {
        Destination::named(self.save.as_deref(), false)
    }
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
        self.options().is_given()
    }

    fn options(&self) -> FileOptions {
        FileOptions { runs: self.runs, decimal_mark: self.decimal_mark, smt: self.smt }
    }

    /// The import of a file's results as they were made, with no thresholds and no tree.
    pub(crate) fn import<'a>(
        &self,
        path: &'a Path,
        catalog: &'a CatalogArgs,
        metrics: &'a [String],
    ) -> Import<'a> {
        let (file, catalog) = (self.options(), catalog.options());
        Import {
            path,
            file,
            catalog,
            metrics,
            topdown: None,
            wants_thresholds: false,
            extent: Extent::AsMade,
        }
    }
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "." | "point" | "dot" => Ok('.'),
        "," | "comma" => Ok(','),
        _ => Err("expected `.` or `,`"),
    }
}
