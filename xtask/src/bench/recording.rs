//! What perf records of the [workload]. It is kept in `target/bench`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::usage::program;
use super::workload;

/// `stacks` is what `--call-graph` takes.
pub(super) fn recording(samples: u32, stacks: &str) -> Result<PathBuf> {
    let folder = crate::workspace_root().join("target/bench");
    let (workload, file) =
        (folder.join("workload"), folder.join(format!("{samples}-{stacks}.data")));
    if !workload.exists() {
        fs::create_dir_all(&folder)?;
        workload::build(&workload)?;
    }
    if !file.exists() {
        let unchecked = file.with_extension("new");
        record(&workload, samples, stacks, &unchecked)?;
        fs::rename(unchecked, &file)?;
    }
    Ok(file)
}

fn record(workload: &Path, samples: u32, stacks: &str, file: &Path) -> Result<()> {
    // A DWARF sample has 8 KiB of stack, and at the higher rate most would be lost.
    let hertz = if stacks == "fp" { 20_000 } else { 2_000 };
    let mut perf = Command::new("perf");
    perf.args(["record", "-q", "-e", "cpu-clock:u", "-m", "2048", "--no-buildid-cache"]);
    perf.args(["-F", &hertz.to_string(), "--call-graph", stacks, "-o"]).arg(file);
    perf.arg(workload).arg((f64::from(samples) / f64::from(hertz)).to_string());
    ensure!(perf.status().context("cannot run perf")?.success(), "{perf:?} failed");

    let mut count = program()?;
    count.args(["report", "--no-children", "--format", "jsonl", "--sort", "comm"]).arg(file);
    let rows = count.stderr(Stdio::null()).output()?;
    let profile = rows.stdout.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let recorded = serde_json::from_slice::<serde_json::Value>(profile)?["samples"].as_f64();
    ensure!(
        recorded.is_some_and(|recorded| recorded > 0.9 * f64::from(samples)),
        "perf recorded {recorded:?} of {samples} samples; see kernel.perf_event_max_sample_rate"
    );
    Ok(())
}
