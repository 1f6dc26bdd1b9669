//! The flags of `script`.

use std::path::PathBuf;

use clap::Args;
use pmuscope_report::profile::SampleFields;

use crate::args::{FilterArgs, ResultArgs, SymbolArgs};

pub(crate) const EXAMPLES: &str = "\
Examples:
  pmuscope script                          each sample of perf.data, with its stack
  pmuscope script -F comm,tid,time,ip,sym  only these fields
  pmuscope script -e off-cpu --time 1s,2s  the waits of one second
  pmuscope script --format jsonl           for programs, with a tracepoint's fields by name";

/// Flags of perf, separated by spaces, and what to do instead.
pub(crate) const INSTEAD: &[(&str, &str)] = &[
    (
        "-s --script -g --gen-script -l --list --dlfilter",
        "give `--format jsonl` to a program of your own",
    ),
    ("--header --header-only -I --show-info", "`pmuscope report` says what was recorded"),
    ("--per-event-dump", "choose an event with -e"),
    (
        "-D --dump-raw-trace -L --Latency -a --all-cpus -v --verbose --addr-range --call-trace --deltatime \
         --demangle-kernel --full-source-path --insn-trace --itrace --reltime --show-bpf-events \
         --show-cgroup-events --show-kernel-path --show-lost-events --show-mmap-events \
         --show-namespace-events --show-round-events --show-task-events --stitch-lbr --stop-bt \
         --switch-off --switch-on --xed",
        "`--help` shows the flags that there are",
    ),
];

#[derive(Debug, Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct ScriptArgs {
    /// A perf.data, or the text of `perf script`; `-` is standard input [default: standard input if it
    /// is redirected, else perf.data]
    #[arg(value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
    /// The same as FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
    pub(crate) input: Option<PathBuf>,
    /// The fields of the text: comm, pid, tid, cpu, time, period, event, trace, ip, sym, symoff, dso,
    /// srcline; or changes to the usual ones, as in +pid,-period
    #[arg(short = 'F', long, value_name = "LIST", allow_hyphen_values = true)]
    pub(crate) fields: Option<SampleFields>,
    /// Print no call stacks
    #[arg(short = 'G', long)]
    pub(crate) hide_call_graph: bool,
    /// Print only the innermost frames of each stack
    #[arg(long, value_name = "N")]
    pub(crate) max_stack: Option<usize>,
    /// Print times to the nanosecond
    #[arg(long)]
    pub(crate) ns: bool,
    /// Also print when each thread gets and leaves a CPU, if that was recorded
    #[arg(long)]
    pub(crate) show_switch_events: bool,
    #[command(flatten)]
    pub(crate) results: ResultArgs,
    #[command(flatten)]
    pub(crate) filters: FilterArgs,
    #[command(flatten)]
    pub(crate) symbols: SymbolArgs,
    /// It asks perf for what is always so here
    #[arg(short, long, hide = true)]
    force: bool,
}
