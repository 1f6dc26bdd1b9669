//! How a report's time and memory grow with the samples, and with the processes.

use std::path::PathBuf;

use anyhow::Result;

use super::Comparison;
use super::report::{TREES, report};
use super::usage::{Usages, memory_mb, program, wall_ms};
use super::workload::{recording, recording_of_processes};

/// Ten times the input may take this much more, which allows for noise and for the processor's caches.
const LINEAR: f64 = 12.0;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let tenfold = |larger: PathBuf, smaller: PathBuf| {
        let trees = |file| Ok(report(program()?, file, TREES));
        Usages::of_commands(3, || trees(&larger), || trees(&smaller))
    };
    let samples = tenfold(recording(10_000_000, "fp")?, recording(1_000_000, "fp")?)?;
    let processes = tenfold(recording_of_processes(10_000)?, recording_of_processes(1000)?)?;
    Ok(vec![
        samples.compare("call trees of ten million samples, against one", wall_ms, "ms", LINEAR),
        samples.compare("the same, peak memory", memory_mb, "MB", LINEAR),
        processes.compare("call trees of 10,000 processes, against 1,000", wall_ms, "ms", LINEAR),
        processes.compare("the same, peak memory", memory_mb, "MB", LINEAR),
    ])
}
