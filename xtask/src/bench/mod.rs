//! `cargo xtask bench`: each speed and memory target, as a ratio to a peer in the same run.

mod browse;
mod group_read;
mod import;
mod programs;
mod region;
mod report;
mod rewrite;
mod serve;
mod usage;
mod workload;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// One figure of ours beside a peer's.
struct Comparison {
    name: &'static str,
    ours: f64,
    peer: f64,
    unit: &'static str,
    /// The target for `ours / peer`.
    at_most: f64,
}

impl Comparison {
    fn is_met(&self) -> bool {
        self.ours / self.peer <= self.at_most
    }
}

pub(crate) fn run() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::workspace_root());
    let cargo = env!("CARGO");
    if cfg!(debug_assertions) {
        // Built apart, since building both at once would give the program the features of both.
        cmd!(shell, "{cargo} build --release --package pmuscope").run()?;
        return Ok(cmd!(shell, "{cargo} run --release --package xtask -- bench").run()?);
    }
    println!("{:<52}{:>13}{:>13}{:>8}{:>8}", "", "ours", "peer", "ratio", "target");
    let mut missed = 0;
    // The programs come first, while this process is too small to show in their memory.
    for measure in [
        programs::measure,
        browse::measure,
        serve::measure,
        import::measure,
        report::measure,
        group_read::measure,
        region::measure,
        rewrite::measure,
    ] {
        for comparison in measure()? {
            let Comparison { name, ours, peer, unit, at_most } = comparison;
            let (ratio, verdict) = (ours / peer, if comparison.is_met() { "" } else { "  MISSED" });
            println!(
                "{name:<52}{ours:>10.2} {unit}{peer:>10.2} {unit}{ratio:>8.3}{at_most:>8}{verdict}"
            );
            missed += usize::from(!comparison.is_met());
        }
    }
    ensure!(missed == 0, "{missed} of the targets were missed");
    Ok(())
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
