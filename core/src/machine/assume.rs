//! A machine that is not at hand: one of a known model, or one of which only the core PMUs are known.

use super::pmu::{Attribute, PmuEntry};
use super::{Cpu, Machine, MachineStorage, PmuKind};
use crate::storage::Run;
use crate::table::PmuLayout;
use crate::{Capacity, CpuIdentity, Error, ErrorKind, Table};

const CORES_OF_EACH_TYPE: u32 = 4;

impl<'s> Machine<'s> {
    /// Assumes a machine with the CPU `model`: see [`Machine::assume_in`]. Allocates.
    #[cfg(feature = "alloc")]
    pub fn assume<'t>(
        model: &str,
        tables: impl IntoIterator<Item = Table<'t>>,
    ) -> Result<Self, Error> {
        Self::empty(super::MachineLists::growing()).assumed(model, &mut tables.into_iter())
    }

    /// Assumes a machine with the CPU `model`, which is one of [`Table::cpu_names`] or a CPU
    /// identifier.
    ///
    /// It has one socket with four cores of each type, SMT on where the CPU has it, no watchdog
    /// and no uncore PMU.
    pub fn assume_in<'t, C: Capacity>(
        model: &str,
        tables: impl IntoIterator<Item = Table<'t>>,
        storage: &'s mut MachineStorage<C>,
    ) -> Result<Self, Error> {
        Self::empty(storage.lend()).assumed(model, &mut tables.into_iter())
    }

    fn assumed(
        mut self,
        wanted: &str,
        tables: &mut dyn Iterator<Item = Table<'_>>,
    ) -> Result<Self, Error> {
        let mut found = tables.filter_map(|table| {
            let named = table.cpu_names().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            let id = named.map_or(wanted, |(_, id)| id);
            Some((CpuIdentity::new(id), table.model_for(id)?))
        });
        let (identity, model) = found.next().ok_or(ErrorKind::UnknownModel)?;
        (self.identity, self.is_assumed) = (identity, true);
        for layout in model.layouts().filter(|layout| layout.is_core()) {
            let cpus = self.add_cores(layout.threads_per_core().max(1).into())?;
            self.add_layout(layout, PmuKind::Core, cpus)?;
        }
        self.online = self.lists.cpu_numbers.since(0);
        if self.online.is_empty() {
            return Err(ErrorKind::UnknownModel.into());
        }
        self.present_cpus = self.online.len();
        self.smt_active = self.cores().count() < self.cpus().len();
        for layout in model.layouts().filter(|layout| !layout.is_core()) {
            self.add_layout(layout, PmuKind::Software, self.online)?;
        }
        self.completed()
    }

    pub(super) fn add_cores(&mut self, threads: u32) -> Result<Run, Error> {
        let first = self.lists.cpus.next_index();
        let first_core = self.cpus().last().map_or(0, |cpu| cpu.core + 1);
        let numbers = first..first + CORES_OF_EACH_TYPE * threads;
        self.lists.cpus.extend(numbers.clone().map(|number| {
            let core = (number - first) / threads;
            Cpu {
                number,
                socket: 0,
                die: 0,
                core: first_core + core,
                first_sibling: first + core * threads,
            }
        }))?;
        self.lists.cpu_numbers.extend(numbers)
    }

    fn add_layout(&mut self, layout: PmuLayout<'_>, kind: PmuKind, cpus: Run) -> Result<(), Error> {
        let pmu = PmuEntry {
            name: self.lists.text.keep(layout.name())?,
            kind,
            pmu_type: layout.pmu_type(),
            slots: layout.slots(),
            cpus,
            formats: self.add_files(layout.formats())?,
            events: self.add_files(layout.aliases())?,
            ..PmuEntry::default()
        };
        self.lists.pmus.push(pmu).map(drop)
    }

    fn add_files<'t>(
        &mut self,
        files: impl Iterator<Item = (&'t str, &'t str)>,
    ) -> Result<Run, Error> {
        let start = self.lists.attributes.next_index();
        for (name, content) in files {
            let file = Attribute {
                name: self.lists.text.keep(name)?,
                content: self.lists.text.keep(content)?,
            };
            self.lists.attributes.push(file)?;
        }
        Ok(self.lists.attributes.since(start))
    }
}

/// The kernel numbers the PMUs that have no fixed type from here.
#[cfg(feature = "alloc")]
const FIRST_DYNAMIC_TYPE: u32 = crate::Attr::BREAKPOINT + 1;

#[cfg(feature = "alloc")]
#[doc(hidden)]
impl Machine<'_> {
    /// A machine with an unknown CPU, for counts from elsewhere. Allocates.
    ///
    /// It has the generic events and the common metrics on each of `core_pmus`, or on `cpu` if
    /// there are none.
    pub fn generic(core_pmus: &[&str]) -> Result<Self, Error> {
        let mut machine = Self::empty(super::MachineLists::growing());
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
