//! The flags of `annotate`.

use std::path::PathBuf;

use clap::Args;

use crate::args::{CatalogArgs, Format, MetricArgs, ScreenArgs, SymbolArgs, TimeArgs};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope annotate                the hottest function of perf.data
  pmuscope annotate parse --stdio  one function, as text
  pmuscope annotate memcpy -d libc.so.6 -i board.data --symfs rootfs/";

/// Flags of perf, separated by spaces, and what to do instead.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    (
        "-n --show-nr-samples --show-total-period --percent-type",
        "--format jsonl has each instruction's period",
    ),
    ("--disassembler-style --asm-raw", "--objdump takes a script that adds objdump's flags"),
    (
        "-C --cpu -D --dump-raw-trace -l --print-line -m --modules -P --full-paths -q --quiet -v --verbose \
         --demangle-kernel --group --gtk --ignore-vmlinux --itrace --percent-limit --prefix \
         --prefix-strip --skip-missing --stdio-color",
        "`--help` shows the flags that there are",
    ),
];

#[derive(Debug, Args)]
pub(crate) struct AnnotateArgs {
    /// The function [default: the one with the most samples of its own]
    #[arg(value_name = "SYMBOL")]
    pub(crate) function: Option<String>,
    /// The same as SYMBOL
    #[arg(short, long, value_name = "SYMBOL", conflicts_with = "function")]
    pub(crate) symbol: Option<String>,
    /// A perf.data; `-` is standard input [default: standard input if it is redirected, else perf.data]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) input: Option<PathBuf>,
    /// Only this event, by its name or its number from 0
    #[arg(short, long, value_name = "NAME")]
    pub(crate) event: Option<String>,
    /// Only in these programs and libraries
    #[arg(short, long, value_name = "LIST", alias = "dso")]
    pub(crate) dsos: Vec<String>,
    #[command(flatten)]
    pub(crate) time: TimeArgs,
    /// Text for people, or a JSON object a line for programs
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    pub(crate) format: Option<Format>,
    /// Where results go [default: the browser on a terminal, else standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) metrics: MetricArgs,
    #[command(flatten)]
    pub(crate) catalog: CatalogArgs,
    #[command(flatten)]
    pub(crate) screen: ScreenArgs,
    #[command(flatten)]
    pub(crate) symbols: SymbolArgs,
    /// It asks perf for what is always so here
    #[arg(short, long, hide = true, alias = "source")]
    force: bool,
}
