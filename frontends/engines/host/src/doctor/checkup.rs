//! The findings about one machine.

use pmuscope_core::internal::Files;
use pmuscope_core::{Catalog, Kernel, Missing, Pmu};

use super::capacity::Capacity;
use super::trial::Trial;
use super::{System, facts};

/// A machine's description, and what works on it.
#[derive(Debug)]
pub struct Checkup<'c> {
    /// The machine's catalog.
    pub catalog: Catalog<'c>,
    /// The CPU's marketing name.
    pub cpu_name: Option<String>,
    /// The kernel's release.
    pub release: Option<String>,
    /// This user's capabilities that lift `perf_event_paranoid`. `None` for a saved machine.
    pub capabilities: Option<Vec<&'static str>>,
    /// For each core PMU that could be tried.
    pub(super) capacities: Vec<(&'c str, Capacity)>,
    pub(super) checks: Vec<Check>,
    /// Whether counters were opened, as opposed to only files read.
    pub was_tried: bool,
}

/// One thing that works, or the cause for which it does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    name: &'static str,
    outcome: Result<String, Missing>,
}

/// The instances of one kind of PMU.
pub struct PmuKind<'c> {
    /// The first instance.
    pub first: Pmu<'c>,
    /// The number of instances.
    pub instances: usize,
    /// The general counters of a core PMU that could be tried.
    pub capacity: Option<Capacity>,
}

impl<'c> Checkup<'c> {
    /// Tries each thing as the calling user. It changes nothing outside this process.
    pub fn by_trying(system: &'c dyn System, catalog: Catalog<'c>) -> Self {
        let trial = Trial { system, catalog };
        let tried: Vec<_> =
            facts::core_pmus(catalog).map(|pmu| (pmu.name(), Capacity::of(pmu, trial))).collect();
        let capacities: Vec<_> = tried.iter().map(|&(_, capacity)| capacity).collect();
        Self {
            checks: trial.examine(&capacities),
            capacities: tried.into_iter().filter_map(|(pmu, it)| Some((pmu, it.ok()?))).collect(),
            was_tried: true,
            ..Self::from_files(system.kernel(), catalog)
        }
    }

    /// Only what files can tell, as for a saved machine. Nothing is opened.
    pub fn from_files(kernel: &dyn Kernel, catalog: Catalog<'c>) -> Self {
        let machine = catalog.machine();
        let watchdog = machine.has_watchdog() && machine.has_core_pmu();
        let faults = [
            (Check::HARDWARE, machine.missing_core_pmu()),
            (Check::ALL_COUNTERS, watchdog.then_some(Missing::Watchdog)),
        ];
        let faults = faults.into_iter().filter_map(|(name, it)| Some(Check::new(name, Err(it?))));
        let table = Check::new(Check::TABLE, facts::tables(catalog));
        Self {
            catalog,
            cpu_name: Files(kernel).field("/proc/cpuinfo", "model name"),
            release: Files(kernel).setting("osrelease"),
            capabilities: facts::capabilities(kernel),
            capacities: Vec::new(),
            checks: [table].into_iter().chain(faults).collect(),
            was_tried: false,
        }
    }

    /// The checks, always in the same order.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// The kinds of PMU.
    pub fn families(&self) -> Vec<PmuKind<'c>> {
        let mut families: Vec<PmuKind<'c>> = Vec::new();
        for pmu in self.catalog.machine().pmus() {
            if let Some(known) = families.iter_mut().find(|it| it.first.family() == pmu.family()) {
                known.instances += 1;
                continue;
            }
            let capacity = self.capacities.iter().find(|(name, _)| *name == pmu.name());
            families.push(PmuKind { first: pmu, instances: 1, capacity: capacity.map(|it| it.1) });
        }
        families
    }
}

impl Check {
    pub(super) const TABLE: &str = "event table";
    pub(super) const HARDWARE: &str = "hardware events";
    pub(super) const ALL_COUNTERS: &str = "all counters";

    pub(super) fn new(name: &'static str, outcome: Result<String, Missing>) -> Self {
        Self { name, outcome }
    }

    /// What was tried, such as `whole system`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What was found, which may be empty, or the cause of the failure.
    pub fn outcome(&self) -> Result<&str, Missing> {
        self.outcome.as_deref().map_err(|&cause| cause)
    }
}

impl PmuKind<'_> {
    /// The name of the only instance, or else of the family.
    pub fn name(&self) -> &str {
        if self.instances == 1 { self.first.name() } else { self.first.family() }
    }
}
