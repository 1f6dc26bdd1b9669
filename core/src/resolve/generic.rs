use crate::catalog::generic_event;
use crate::{Attr, Pmu};

/// The meaning of an event that every machine has a name for, however it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generic {
    pmu_type: u32,
    config: u64,
}

/// The vendors' architectural names for the same things.
const SYNONYMS: [(&str, &str); 8] = [
    ("cpu_cycles", "cycles"),
    ("cpu_clk_unhalted.thread", "cycles"),
    ("cpu_clk_unhalted.core", "cycles"),
    ("ls_not_halted_cyc", "cycles"),
    ("ex_ret_instr", "instructions"),
    ("inst_retired", "instructions"),
    ("inst_retired.any", "instructions"),
    ("inst_retired.any_p", "instructions"),
];

impl Generic {
    pub(crate) const CYCLES: Self = Self { pmu_type: Attr::HARDWARE, config: 0 };
    pub(crate) const INSTRUCTIONS: Self = Self { pmu_type: Attr::HARDWARE, config: 1 };

    pub(crate) fn of(attr: Attr) -> Self {
        Self { pmu_type: attr.pmu_type(), config: attr.config() }
    }

    /// `cpu-clock` or `task-clock`.
    pub(crate) fn is_clock(self) -> bool {
        matches!(self, Self { pmu_type: Attr::SOFTWARE, config: 0 | 1 })
    }

    /// Context switches, migrations or cgroup switches.
    pub(crate) fn is_schedulers(self) -> bool {
        matches!(self, Self { pmu_type: Attr::SOFTWARE, config: 3 | 4 | 11 })
    }

    /// The vendors' names for generic events.
    #[cfg(feature = "alloc")]
    pub(crate) fn synonyms() -> impl Iterator<Item = &'static str> {
        SYNONYMS.into_iter().map(|(vendors, _)| vendors)
    }

    pub(crate) fn named(pmu: Pmu<'_>, name: &str) -> Option<Self> {
        let synonym = SYNONYMS.iter().find(|(vendors, _)| vendors.eq_ignore_ascii_case(name));
        let event = generic_event(pmu, synonym.map_or(name, |(_, generic)| generic))?;
        let (term, config) = event.terms().next()?;
        Some(Self { pmu_type: legacy_type(term).unwrap_or(Attr::SOFTWARE), config })
    }
}

/// The event type that a generic event's one term in the tables stands for.
pub(super) fn legacy_type(term: &str) -> Option<u32> {
    match term {
        "legacy-hardware-config" => Some(Attr::HARDWARE),
        "legacy-cache-config" => Some(Attr::HW_CACHE),
        _ => None,
    }
}
