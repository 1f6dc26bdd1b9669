//! `cargo xtask bench`: each speed and memory target, as a ratio to a peer in the same run.

mod call_graph;
mod embedding;
mod growth;
mod import;
mod programs;
mod reading;
mod report;
mod rewrite;
mod serve;
mod terminal;
mod time;
mod unwinding;
mod usage;
mod why;
mod workload;

use std::env;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::cmd;

use crate::cross;

/// One figure of ours beside a peer's.
struct Comparison {
    name: &'static str,
    ours: f64,
    peer: f64,
    unit: &'static str,
    /// The target for `ours / peer`, which is infinite if there is none.
    at_most: f64,
}

impl Comparison {
    fn new(name: &'static str, ours: f64, peer: f64, unit: &'static str, at_most: f64) -> Self {
        Self { name, ours, peer, unit, at_most }
    }
}

/// A set of benchmarks. The programs come first, while this process is too small to show in their memory.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Programs,
    Browse,
    Serve,
    Import,
    Report,
    CallGraph,
    Growth,
    Unwinding,
    Time,
    Why,
    GroupRead,
    Region,
    LibrarySize,
    Rewrite,
    Sizes,
}

/// The parts that do not run the program.
const OF_THE_LIBRARY: [Part; 4] = [Part::GroupRead, Part::Region, Part::LibrarySize, Part::Rewrite];

impl Part {
    fn measure(self) -> Result<Vec<Comparison>> {
        match self {
            Self::Programs => programs::short_commands(),
            Self::Browse => programs::browse(),
            Self::Serve => serve::measure(),
            Self::Import => import::measure(),
            Self::Report => report::measure(),
            Self::CallGraph => call_graph::measure(),
            Self::Growth => growth::measure(),
            Self::Unwinding => unwinding::measure(),
            Self::Time => time::measure(),
            Self::Why => why::measure(),
            Self::GroupRead => reading::group_read(),
            Self::Region => reading::region(),
            Self::LibrarySize => embedding::sizes(),
            Self::Rewrite => rewrite::measure(),
            Self::Sizes => programs::sizes(),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Measure only these [default: all]
    parts: Vec<Part>,
}

pub(crate) fn run(Options { parts }: &Options) -> Result<()> {
    let shell = cross::shell()?;
    let cargo = env!("CARGO");
    if cfg!(debug_assertions) {
        // Built apart, since building both at once would give the program the features of both.
        if parts.is_empty() || parts.iter().any(|part| !OF_THE_LIBRARY.contains(part)) {
            cmd!(shell, "{cargo} build --release --package pmuscope").run()?;
        }
        let again = cmd!(shell, "{cargo} run --release --package xtask --");
        return Ok(again.args(env::args_os().skip(1)).run()?);
    }
    println!("{:<58}{:>13}{:>13}{:>8}{:>8}", "", "ours", "peer", "ratio", "target");
    let mut missed = 0;
    for part in Part::value_variants().iter().filter(|it| parts.is_empty() || parts.contains(it)) {
        for Comparison { name, ours, peer, unit, at_most } in part.measure()? {
            let ratio = ours / peer;
            let is_met = ratio <= at_most;
            let verdict = if is_met { "" } else { "  MISSED" };
            println!(
                "{name:<58}{ours:>10.2} {unit}{peer:>10.2} {unit}{ratio:>8.3}{at_most:>8}{verdict}"
            );
            missed += usize::from(!is_met);
        }
    }
    ensure!(missed == 0, "{missed} of the targets were missed");
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
