//! `cargo xtask sweep`: every metric of an x86 CPU, counted in its guest and held against the truth.

mod rates;
mod truth;
mod vendor;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::rates::Rates;
use self::truth::{Run, Truth};
use self::vendor::Vendor;
use crate::board::guests::X86_CPUS;
use crate::board::{self, FAILED, Programs};
use crate::{cross, gen_tables};

/// How far a value may be from the truth, as a share of that.
const TOLERANCE: f64 = 0.03;
/// The tolerance in points, for a small percentage. `PERF_METRICS` has steps of 0.4.
const TOLERANCE_IN_POINTS: f64 = 0.25;

/// Counts each metric alone and then the whole tree. Each run's rows follow `run KIND LABEL`.
const SCRIPT: &str = r#"
    kind=task subject='-- guest-checks work steady 160'
    [ -d /sys/bus/event_source/devices/cpu_atom ] && kind=system subject='-a -- sleep 0.16'
    pmuscope list metric --format jsonl |
        sed -n 's/^{"kind":"definition","name":"\([^"]*\)".*/\1/p' | sort -u > /tmp/metrics
    for metric in $(cat /tmp/metrics); do
        echo "run $kind $metric"
        pmuscope stat -M "$metric" --format jsonl -o - $subject 2> /dev/null
    done
    for watchdog in 1 0; do
        echo $watchdog > /proc/sys/kernel/nmi_watchdog
        echo "run system the tree with nmi_watchdog=$watchdog"
        pmuscope topdown -l6 -a --format jsonl -o - -- sleep 2 2> /dev/null
    done"#;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Sweep only these CPUs [default: all]
    #[arg(value_name = "CPU", value_parser = X86_CPUS.map(|guest| guest.name))]
    cpus: Vec<String>,

    /// Linux's tools/perf/pmu-events/arch [default: ../shared/vendor/pmu-events-7.2.tar.xz]
    #[arg(long, value_name = "TAR_XZ")]
    from: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Right,
    Wrong,
    Missing,
    /// It needs an event that is not emulated, or is not one of the vendor's metrics.
    Unknown,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let shell = cross::shell()?;
    let mut programs = Programs::new(&shell)?;
    let archive = options.from.clone().unwrap_or_else(|| gen_tables::DEFAULT_SOURCE.into());
    let archive = (shell.read_binary_file(archive))
        .context("cannot read the vendors' data; name it with --from")?;

    let mut jobs = Vec::new();
    for guest in X86_CPUS {
        if options.cpus.is_empty() || options.cpus.iter().any(|cpu| cpu == guest.name) {
            let vendor = Vendor::read(&archive, guest.name)?;
            let rates = Rates::of_memory_bound_program(guest.name, &vendor);
            let image = guest.prepare(&shell, &mut programs, &(rates.script() + SCRIPT))?;
            jobs.push((image, Truth { vendor, rates }));
        }
    }
    let verdicts = board::in_parallel(&jobs, |shell, (image, truth)| {
        Ok(judge(image.name(), &image.boot(shell)?, truth))
    })?;
    ensure!(verdicts.iter().all(|&is_good| is_good), "some values are wrong or missing");
    Ok(())
}

/// Prints each fault and a tally, and says whether there was no fault.
fn judge(cpu: &str, lines: &[String], truth: &Truth) -> bool {
    let (mut tally, mut is_good) = (BTreeMap::new(), true);
    for line in lines.iter().filter(|line| line.starts_with(FAILED)) {
        println!("{cpu}: {line}");
        is_good = false;
    }
    for lines in lines.chunk_by(|_, next| !next.starts_with("run ")) {
        let Some(label) = lines[0].strip_prefix("run ") else { continue };
        let rows: Vec<Value> =
            lines.iter().filter_map(|it| serde_json::from_str(it).ok()).collect();
        if rows.is_empty() {
            println!("{cpu}: {label}: nothing was printed");
            is_good = false;
        }
        let run = Run::new(truth, label.starts_with("system"), &rows);
        for row in rows.iter().filter(|row| row["kind"] == "count" || row["kind"] == "metric") {
            let expected = run.true_value(row);
            let outcome = compare(row, expected);
            *tally.entry(outcome).or_insert(0) += 1;
            if let (Outcome::Wrong | Outcome::Missing, Some(expected)) = (outcome, expected) {
                println!("{cpu}: {label}: the truth is {expected} for {row}");
                is_good = false;
            }
        }
    }
    println!("{cpu}: {tally:?}");
    is_good && tally.get(&Outcome::Right) > tally.get(&Outcome::Unknown)
}

fn compare(row: &Value, expected: Option<f64>) -> Outcome {
    let Some(expected) = expected else { return Outcome::Unknown };
    let Some(value) = row["value"].as_f64() else { return Outcome::Missing };
    let least = if row["unit"] == "%" { TOLERANCE_IN_POINTS } else { 0.0 };
    if (value - expected).abs() <= least.max(TOLERANCE * expected.abs()) {
        Outcome::Right
    } else {
        Outcome::Wrong
    }
}
