//! A machine of which only the names of its core PMUs are known.

use super::pmu::PmuEntry;
use super::{Machine, MachineLists, PmuKind};
use crate::{Attr, Error};

/// The kernel numbers the PMUs that have no fixed type from here.
const FIRST_DYNAMIC_TYPE: u32 = Attr::BREAKPOINT + 1;

impl Machine<'_> {
    /// A machine with an unknown CPU, for counts from elsewhere. Allocates.
    ///
    /// It has the generic events and the common metrics on each of `core_pmus`, or on `cpu` if
    /// there are none.
    pub fn generic(core_pmus: &[&str]) -> Result<Self, Error> {
        let mut machine = Self::empty(MachineLists::growing());
        let names = if core_pmus.is_empty() { &["cpu"] } else { core_pmus };
        for (pmu_type, name) in (FIRST_DYNAMIC_TYPE..).zip(names) {
            let (name, cpus) = (machine.lists.text.keep(name)?, machine.add_cores(1)?);
            let pmu = PmuEntry { name, kind: PmuKind::Core, pmu_type, cpus, ..PmuEntry::default() };
            machine.lists.pmus.push(pmu)?;
        }
        machine.online = machine.lists.cpu_numbers.since(0);
        machine.present_cpus = machine.online.len();
        machine.is_assumed = true;
        machine.completed()
    }
}
