//! `report` beside `perf report`, on what perf has recorded of the [workload](super::workload).

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Comparison;
use super::usage::{Usages, memory_mb, program, wall_ms};
use super::workload::recording;

const FLAT: &[&str] = &["--no-children", "-g", "none"];
pub(super) const TREES: &[&str] = &["--children", "-g", "graph,0.5,caller"];

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let small = recording(20_000, "fp")?;
    let medium = recording(100_000, "fp")?;
    let large = recording(1_000_000, "fp")?;
    let dwarf = recording(5_000, "dwarf")?;

    let beside_perf = |rounds, file: &Path, flags| {
        let perf = || Ok(report(Command::new("perf"), file, flags));
        Usages::of_commands(rounds, || Ok(report(program()?, file, flags)), perf)
    };
    let flat = [beside_perf(11, &small, FLAT)?, beside_perf(5, &large, FLAT)?];
    let trees = [beside_perf(3, &small, TREES)?, beside_perf(1, &medium, TREES)?];
    let unwound = beside_perf(3, &dwarf, TREES)?;
    let ours = |file| Ok(report(program()?, file, TREES));
    let perfs_flat = || Ok(report(Command::new("perf"), &large, FLAT));
    let million = Usages::of_commands(5, || ours(&large), perfs_flat)?;
    Ok(vec![
        flat[0].compare("flat report of 20,000 samples, against perf", wall_ms, "ms", 0.5),
        flat[1].compare("flat report of a million samples, against perf", wall_ms, "ms", 0.15),
        trees[0].compare("call trees of 20,000 samples, against perf", wall_ms, "ms", 0.02),
        trees[0].compare("the same, peak memory", memory_mb, "MB", 0.1),
        trees[1].compare("call trees of 100,000 samples, against perf", wall_ms, "ms", 0.02),
        trees[1].compare("the same, peak memory", memory_mb, "MB", 0.1),
        unwound.compare("call trees of 5,000 DWARF stacks, against perf", wall_ms, "ms", 0.1),
        million.compare("call trees of a million, against perf's flat report", wall_ms, "ms", 0.6),
    ])
}

/// A `report` command with no debuginfod server, whose delays would be timed too.
pub(super) fn report(mut program: Command, file: &Path, flags: &[&str]) -> Command {
    program.env("DEBUGINFOD_URLS", "").args(["report", "--stdio", "-i"]).arg(file).args(flags);
    program
}
