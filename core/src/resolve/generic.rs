use crate::catalog::generic_event;
use crate::{Attr, Pmu};

/// The meaning of an event that every machine has a name for, however it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Generic {
    pmu_type: u32,
    config: u64,
}

/// The vendors' architectural names for the same things.
const SYNONYMS: [(&str, &str); 6] = [
    ("cpu_cycles", "cycles"),
    ("cpu_clk_unhalted.thread", "cycles"),
    ("cpu_clk_unhalted.core", "cycles"),
    ("inst_retired", "instructions"),
    ("inst_retired.any", "instructions"),
    ("inst_retired.any_p", "instructions"),
];

impl Generic {
    pub(crate) const CYCLES: Self = Self { pmu_type: Attr::HARDWARE, config: 0 };
    pub(crate) const INSTRUCTIONS: Self = Self { pmu_type: Attr::HARDWARE, config: 1 };

    pub(super) fn named(pmu: Pmu<'_>, name: &str) -> Option<Self> {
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
