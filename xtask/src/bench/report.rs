//! `report` beside `perf report`, on what perf has recorded of the [workload](super::workload).

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::usage::{Usages, memory_mb, program, wall_ms};
use super::{Comparison, workload};

const FLAT: &[&str] = &["--no-children", "-g", "none"];
const TREES: &[&str] = &["--children", "-g", "graph,0.5,caller"];

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let folder = tempfile::tempdir()?;
    let workload = workload::build(folder.path())?;
    let small = record(&workload, 20_000, "fp")?;
    let medium = record(&workload, 100_000, "fp")?;
    let large = record(&workload, 1_000_000, "fp")?;
    let dwarf = record(&workload, 5_000, "dwarf")?;

    let beside_perf = |rounds, file: &Path, flags| {
        let perf = || Ok(report(Command::new("perf"), file, flags));
        Usages::in_turns(rounds, || Ok(report(program()?, file, flags)), perf)
    };
    let flat = [beside_perf(11, &small, FLAT)?, beside_perf(5, &large, FLAT)?];
    let trees = [beside_perf(3, &small, TREES)?, beside_perf(1, &medium, TREES)?];
    let unwound = beside_perf(3, &dwarf, TREES)?;
    let ours = |file| Ok(report(program()?, file, TREES));
    let tenfold = Usages::in_turns(5, || ours(&large), || ours(&medium))?;
    Ok(vec![
        flat[0].compare("flat report of 20,000 samples, against perf", wall_ms, "ms", 0.5),
        flat[1].compare("flat report of a million samples, against perf", wall_ms, "ms", 0.5),
        trees[0].compare("call trees of 20,000 samples, against perf", wall_ms, "ms", 0.02),
        trees[0].compare("the same, peak memory", memory_mb, "MB", 0.1),
        trees[1].compare("call trees of 100,000 samples, against perf", wall_ms, "ms", 0.02),
        trees[1].compare("the same, peak memory", memory_mb, "MB", 0.1),
        unwound.compare("call trees of 5,000 DWARF stacks, against perf", wall_ms, "ms", 0.1),
        tenfold.compare("call trees of ten times the samples", wall_ms, "ms", 12.0),
    ])
}

/// perf would ask servers for debug information, and time would tell of the network.
fn report(mut program: Command, file: &Path, flags: &[&str]) -> Command {
    program.env("DEBUGINFOD_URLS", "").args(["report", "--stdio", "-i"]).arg(file).args(flags);
    program
}

/// The file is put beside the workload.
fn record(workload: &Path, samples: u32, stacks: &str) -> Result<PathBuf> {
    let file = workload.with_file_name(format!("{samples}-{stacks}.data"));
    // A DWARF sample has 8 KiB of stack, and at the higher rate most would be lost.
    let hertz = if stacks == "fp" { 20_000 } else { 2_000 };
    let mut perf = Command::new("perf");
    perf.args(["record", "-q", "-e", "cpu-clock:u", "-m", "2048", "--no-buildid-cache"]);
    perf.args(["-F", &hertz.to_string(), "--call-graph", stacks, "-o"]).arg(&file);
    perf.arg(workload).arg((f64::from(samples) / f64::from(hertz)).to_string());
    ensure!(perf.status().context("cannot run perf")?.success(), "{perf:?} failed");

    let mut count = report(program()?, &file, FLAT);
    let rows =
        count.args(["--format", "jsonl", "--sort", "comm"]).stderr(Stdio::null()).output()?;
    let profile = rows.stdout.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let recorded = serde_json::from_slice::<serde_json::Value>(profile)?["samples"].as_f64();
    ensure!(
        recorded.is_some_and(|recorded| recorded > 0.9 * f64::from(samples)),
        "perf recorded {recorded:?} of {samples} samples; see kernel.perf_event_max_sample_rate"
    );
    Ok(file)
}
