//! Importing a large file of perf's intervals, beside `awk` adding up one of its columns.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use pmuscope_core::{Catalog, Machine, Planner, Scope, Table};

use super::Comparison;
use super::usage::{Usages, memory_mb, program, wall_ms};

const MODEL: &str = "skylakex";
const METRICS: &str = "TopdownL1,TopdownL2,TopdownL3";
const CPUS: u32 = 80;
const INTERVALS: u32 = 30;
const BYTES_AN_INTERVAL: usize = 22_000_000 / INTERVALS as usize;
const ROUNDS: usize = 11;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let folder = tempfile::tempdir()?;
    let [short, long] = ["short.csv", "long.csv"].map(|name| folder.path().join(name));
    let events = events()?;
    write_counts(&short, &events, INTERVALS)?;
    write_counts(&long, &events, 10 * INTERVALS)?;

    let import = |file: &Path, format: &str| {
        let mut command = program()?;
        command
            .args(["stat", "--model", MODEL, "-M", METRICS, "--format", format, "--import"])
            .arg(file);
        anyhow::Ok(command)
    };
    let awk = || {
        let mut command = std::process::Command::new("awk");
        command.args(["-F;", "{ sum += $3 } END { print sum }"]).arg(&short);
        Ok(command)
    };
    let beside_awk = Usages::of_commands(ROUNDS, || import(&short, "wide"), awk)?;
    let tenfold = Usages::of_commands(3, || import(&long, "wide"), || import(&short, "wide"))?;
    Ok(vec![
        beside_awk.compare("import 22 MB to wide CSV, against awk", wall_ms, "ms", 1.5),
        // The peak of one program varies by a few pages from run to run.
        tenfold.compare("import ten times the intervals, peak memory", memory_mb, "MB", 1.05),
    ])
}

/// The raw encodings of what counting the metrics opens, each with its group.
fn events() -> Result<Vec<(String, u32)>> {
    let (machine, kernel) = (Machine::assume(MODEL, Table::builtin())?, pmuscope_sys::Linux::new());
    let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::AllCpus)?;
    planner.add_metrics(METRICS)?;
    let plan = planner.finish()?;
    let spell = |counter: pmuscope_core::PlannedCounter<'_>| {
        let attr = counter.attr();
        let [event, umask, flags, cmask, ..] = attr.config().to_le_bytes();
        let optional = [
            ("edge", flags >> 2 & 1),
            ("any", flags >> 5 & 1),
            ("inv", flags >> 7),
            ("cmask", cmask),
        ];
        let terms = optional
            .iter()
            .filter(|(_, value)| *value != 0)
            .map(|(name, value)| format!(",{name}={value}"));
        let is_raw = counter.pmu() == "cpu"
            && attr.pmu_type() == pmuscope_core::Attr::RAW
            && attr.config1() == 0;
        let raw = format!("cpu/event={event:#x},umask={umask:#x}{}/", terms.collect::<String>());
        (if is_raw { raw } else { counter.name().to_owned() }, counter.group())
    };
    Ok(plan.counters().map(spell).collect())
}

/// Writes `perf stat -x';' -A -I 1000`. The groups are repeated until an interval has its size.
fn write_counts(path: &Path, events: &[(String, u32)], intervals: u32) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut noise = 1_u32;
    for interval in 1..=intervals {
        let mut bytes = 0;
        for (name, group) in events.iter().cycle() {
            for cpu in 0..CPUS {
                noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let (count, running) = (200_000_000 + noise / 8, 50_000_000 + 1000 * group);
                let line =
                    format!("{interval:6}.000137000;CPU{cpu};{count};;{name};{running};5.00;;\n");
                file.write_all(line.as_bytes())?;
                bytes += line.len();
            }
            if bytes >= BYTES_AN_INTERVAL {
                break;
            }
        }
    }
    Ok(file.flush()?)
}
