//! What a machine has to count with: its CPUs and PMUs.

mod assume;
mod core_types;
mod discover;
mod identify;
mod location;
mod midr;
mod pmu;
mod pmu_name;
mod topology;

pub(crate) use identify::{lacks_sscofpmf, nominal_hz};
pub use location::Location;
pub use pmu::Pmu;
pub(crate) use pmu::{Alias, Attribute, PmuEntry, PmuId, PmuKind};
#[cfg(feature = "alloc")]
pub(crate) use pmu_name::without_uncore;
pub(crate) use pmu_name::{family, names_instance};
pub(crate) use topology::{Cpu, count_distinct};

use crate::kernel::Files;
use crate::storage::{Run, storage};
use crate::{Capacity, CpuIdentity, CpuList, Error, Kernel, Missing};

storage! {
    /// Room for a [`Machine`] without an allocator.
    pub struct MachineStorage lends MachineLists {
        pmus: [PmuEntry; Pmus] = "PMUs",
        cpus: [Cpu; Cpus] = "CPUs",
        cpu_numbers: [u32; Cpus] = "CPUs in the PMUs' masks",
        attributes: [Attribute; Files] = "format and event files",
        text: [u8; Text] = "bytes of names",
    }
}

/// A machine's CPUs and PMUs, with each PMU's bit layout and named events.
///
/// It is read once and needs the kernel no more, so it describes a saved or an assumed machine as
/// well as the running one.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Machine<'s> {
    pub(crate) lists: MachineLists<'s>,
    pub(crate) identity: CpuIdentity,
    pub(crate) online: Run,
    /// Offline CPUs included.
    pub(crate) present_cpus: u32,
    pub(crate) smt_active: bool,
    pub(crate) smt_switched_off: bool,
    /// The major and minor numbers.
    kernel_version: Option<(u16, u16)>,
    pub(crate) has_watchdog: bool,
    pub(crate) paranoid: Option<i8>,
    pub(crate) lacks_core_pmu: bool,
    lacks_pmu_node: bool,
    is_assumed: bool,
    /// Whether dies of one socket have cores of the same number, so that a core's name needs its die.
    cores_need_dies: bool,
    /// A recording tells. Any other machine is asked when a formula wants to know.
    pub(crate) has_pmem: Option<bool>,
}

impl<'s> Machine<'s> {
    /// Reads the machine that `kernel` describes. Allocates.
    #[cfg(feature = "alloc")]
    pub fn discover(kernel: &dyn Kernel) -> Result<Self, Error> {
        Self::empty(MachineLists::growing()).discovered(Files(kernel))
    }

    /// Reads the machine that `kernel` describes into lent storage.
    ///
    /// Fails if the storage is too small or the online CPUs are not listed.
    pub fn discover_in<C: Capacity>(
        kernel: &dyn Kernel,
        storage: &'s mut MachineStorage<C>,
    ) -> Result<Self, Error> {
        Self::empty(storage.lend()).discovered(Files(kernel))
    }

    pub(crate) fn empty(lists: MachineLists<'s>) -> Self {
        Self {
            lists,
            identity: CpuIdentity::default(),
            online: Run::default(),
            present_cpus: 0,
            smt_active: false,
            smt_switched_off: false,
            kernel_version: None,
            has_watchdog: false,
            paranoid: None,
            lacks_core_pmu: false,
            lacks_pmu_node: false,
            is_assumed: false,
            cores_need_dies: false,
            has_pmem: None,
        }
    }

    /// A copy that borrows no storage.
    #[cfg(feature = "alloc")]
    pub(crate) fn to_growing(&self) -> Machine<'static> {
        let own = &self.lists;
        let lists = MachineLists {
            pmus: own.pmus.to_growing(),
            cpus: own.cpus.to_growing(),
            cpu_numbers: own.cpu_numbers.to_growing(),
            attributes: own.attributes.to_growing(),
            text: own.text.to_growing(),
        };
        Machine {
            lists,
            identity: self.identity.clone(),
            online: self.online,
            present_cpus: self.present_cpus,
            smt_active: self.smt_active,
            smt_switched_off: self.smt_switched_off,
            kernel_version: self.kernel_version,
            has_watchdog: self.has_watchdog,
            paranoid: self.paranoid,
            lacks_core_pmu: self.lacks_core_pmu,
            lacks_pmu_node: self.lacks_pmu_node,
            is_assumed: self.is_assumed,
            cores_need_dies: self.cores_need_dies,
            has_pmem: self.has_pmem,
        }
    }

    /// What the first CPU says about itself.
    pub fn identity(&self) -> &CpuIdentity {
        &self.identity
    }

    /// The CPUs that are online.
    pub fn online_cpus(&self) -> CpuList<'_> {
        CpuList(self.lists.cpu_numbers.run(self.online))
    }

    /// Whether cores run more than one thread each.
    pub fn is_smt_active(&self) -> bool {
        self.smt_active
    }

    /// Whether the kernel is of this version or a later one, if its version is known.
    pub(crate) fn kernel_is_at_least(&self, major: u16, minor: u16) -> Option<bool> {
        self.kernel_version.map(|version| version >= (major, minor))
    }

    /// Whether a generic event can be opened for this core PMU and no other.
    ///
    /// x86's driver has allowed that since it knew of core types, and Arm's since Linux 6.6.
    pub(crate) fn routes_generic_events(&self, pmu: Pmu<'_>) -> bool {
        let is_old = self.kernel_is_at_least(6, 6) == Some(false);
        !(pmu.is_shared() || pmu.is_arm() && self.is_hybrid() && is_old)
    }

    /// Whether the kernel offers the CPU's own counters. Most virtual machines do not.
    pub fn has_core_pmu(&self) -> bool {
        !self.lacks_core_pmu
    }

    /// Why hardware events cannot be counted, if there is no core PMU.
    pub fn missing_core_pmu(&self) -> Option<Missing> {
        self.lacks_core_pmu.then(|| self.no_pmu())
    }

    /// The PMUs: one for each core type first, then the others by name.
    pub fn pmus(&self) -> impl Iterator<Item = Pmu<'_>> + Clone {
        self.all_pmus().skip(usize::from(self.lacks_core_pmu))
    }

    /// Includes the stand-in for an absent core PMU, which lets `cycles` mean something.
    pub(crate) fn all_pmus(&self) -> impl Iterator<Item = Pmu<'_>> + Clone {
        (0..self.lists.pmus.next_index()).map(|index| self.pmu(PmuId(index)))
    }

    pub(crate) fn core_pmus(&self) -> impl Iterator<Item = Pmu<'_>> + Clone {
        self.all_pmus().take_while(|pmu| pmu.is_core())
    }

    pub(crate) fn is_intel(&self) -> bool {
        self.identity.id().starts_with("GenuineIntel")
    }

    pub(crate) fn is_hybrid(&self) -> bool {
        self.core_pmus().nth(1).is_some()
    }

    pub(crate) fn pmu(&self, id: PmuId) -> Pmu<'_> {
        Pmu::new(&self.lists, id)
    }

    pub(crate) fn has_pmem(&self, files: Files<'_>) -> bool {
        self.has_pmem.unwrap_or_else(|| identify::has_persistent_memory(files))
    }

    /// Why there are no hardware events, if there is no core PMU.
    pub(crate) fn no_pmu(&self) -> Missing {
        if self.lacks_pmu_node {
            Missing::NoPmuInDeviceTree
        } else {
            Missing::NoPmu { virtualized: self.identity.is_virtualized() }
        }
    }
}

#[doc(hidden)]
impl Machine<'_> {
    /// Whether it is Linux that keeps each core to one thread, and not the firmware.
    ///
    /// The core is then still divided, so a thread does not get its sibling's counters.
    pub fn is_smt_switched_off(&self) -> bool {
        self.smt_switched_off
    }

    /// Whether its CPUs are made up, as those of [`Machine::assume_in`] are.
    pub fn is_assumed(&self) -> bool {
        self.is_assumed
    }

    /// Whether the NMI watchdog is on, and so holds a counter of each core.
    pub fn has_watchdog(&self) -> bool {
        self.has_watchdog
    }

    /// The `perf_event_paranoid` level.
    pub fn paranoid(&self) -> Option<i8> {
        self.paranoid
    }
}
