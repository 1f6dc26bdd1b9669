//! Holding the counters against work whose counts are known.

use std::num::NonZeroUsize;

use pmuscope_core::{Catalog, Missing};

use super::trial::Trial;
use super::{System, Workload, facts};

const LAPS: usize = 10_000_000;
const PAGES: usize = 4000;

/// The share by which a count may be off. Starting and reading the counters, and each interrupt, add a
/// few events of their own.
pub const TOLERANCE: f64 = 0.001;

/// Disturbances only add, so the least of a few runs is the counter's own answer.
const RUNS: usize = 3;

/// Counts of small kernels, beside what they should be.
#[derive(Clone, Debug)]
pub struct Verification {
    /// The counts.
    pub readings: Vec<Reading>,
}

/// A count, beside what it should be.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The event.
    pub event: &'static str,
    /// The core type, for a hardware event.
    pub pmu: Option<String>,
    /// The true count.
    pub expected: f64,
    /// The least count of a few runs, or why there is none.
    pub counted: Result<f64, Missing>,
}

impl Verification {
    /// Counts instructions and branches on each type of core, and page faults.
    pub fn of(system: &dyn System, catalog: Catalog<'_>) -> Self {
        let trial = Trial { system, catalog };
        let laps = Workload::Laps(const { NonZeroUsize::new(LAPS).unwrap() });
        let mut cores: Vec<_> = facts::core_pmus(catalog).map(Some).collect();
        cores.resize(cores.len().max(1), None);
        let mut readings = Vec::new();
        for core in cores {
            let is_there = core.is_none_or(|pmu| system.move_to(pmu.cpus()));
            for (event, each_lap) in [("instructions", 2), ("branches", 1)] {
                let pmu = core.map(|pmu| pmu.name().to_owned());
                let name =
                    pmu.as_ref().map_or(format!("{event}:"), |pmu| format!("{pmu}/{event}/"));
                let counted =
                    if is_there { least(trial, &name, laps) } else { Err(Missing::NotOnTheseCpus) };
                readings.push(Reading { event, pmu, expected: (each_lap * LAPS) as f64, counted });
            }
        }
        let counted = least(trial, "page-faults:", Workload::Pages(PAGES));
        readings.push(Reading { event: "page-faults", pmu: None, expected: PAGES as f64, counted });
        Self { readings }
    }

    /// Whether something was counted, and all that was is right.
    pub fn is_believable(&self) -> bool {
        let mut verdicts = self.readings.iter().filter_map(Reading::is_right).peekable();
        verdicts.peek().is_some() && verdicts.all(|is_right| is_right)
    }

    /// What the counts come to, in a sentence or two.
    pub fn conclusion(&self) -> &'static str {
        let counted = || self.readings.iter().filter(|it| it.counted.is_ok());
        match (self.is_believable(), counted().count()) {
            (_, 0) => "Nothing could be counted, so nothing is verified.",
            (false, _) => "This machine's counters cannot be believed.",
            _ if counted().all(|it| it.event == "page-faults") => {
                "Software events can be believed. No hardware event could be verified."
            }
            (true, all) if all == self.readings.len() => "This machine's counters can be believed.",
            (true, _) => "The events that could be counted can be believed.",
        }
    }
}

impl Reading {
    /// The error, as a share of what was expected.
    pub fn error(&self) -> Option<f64> {
        Some(self.counted.ok()? / self.expected - 1.0)
    }

    /// Whether the count is within the tolerance. `None` if there is none.
    pub fn is_right(&self) -> Option<bool> {
        self.error().map(|error| error.abs() <= TOLERANCE)
    }
}

/// `event` lacks only its modifiers. It is pinned, so that no count is an estimate.
fn least(trial: Trial<'_>, event: &str, workload: Workload) -> Result<f64, Missing> {
    let mut counts = (0..RUNS).map(|_| trial.count(&format!("{event}uD"), workload));
    counts.try_fold(f64::INFINITY, |least, count| Ok(least.min(count?)))
}
