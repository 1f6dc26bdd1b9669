//! A plan apart from what it borrows.

use super::{Fingerprint, GroupId, MachineRef, Places, Plan, PlanLists, PlanStorage};
use crate::catalog::CatalogMaker;
use crate::storage::{Run, Text};
use crate::{Capacity, Machine};

/// All of a plan but its machine, its places and its lists.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    make_catalog: CatalogMaker,
    counts_tasks: bool,
    cpus: Run,
    cgroup_root: Text,
    residency: Option<u32>,
    outranks_cpus: bool,
    cells: u32,
    fingerprint: Fingerprint,
    places_need_dies: bool,
    columns: u32,
    last_group: GroupId,
}

impl Plan<'_> {
    /// What it takes to [resume](Outline::resume) the plan, so that it may outlive its catalog.
    #[doc(hidden)]
    pub fn outline(&self) -> Outline {
        Outline {
            make_catalog: self.make_catalog,
            counts_tasks: self.counts_tasks,
            cpus: self.cpus,
            cgroup_root: self.cgroup_root,
            residency: self.residency,
            outranks_cpus: self.outranks_cpus,
            cells: self.cells,
            fingerprint: self.fingerprint,
            places_need_dies: self.places_need_dies,
            columns: self.columns,
            last_group: self.last_group,
        }
    }
}

impl Outline {
    /// The plan again, given its machine and the storage that it was last made in.
    pub fn resume<'a, C: Capacity>(
        self,
        machine: &'a Machine<'a>,
        storage: &'a mut PlanStorage<C>,
    ) -> Plan<'a> {
        self.filled(MachineRef::Borrowed(machine), storage.lend_as_it_is(), Places::default())
    }

    pub(super) fn filled<'a>(
        self,
        machine: MachineRef<'a>,
        lists: PlanLists<'a>,
        places: Places<'a>,
    ) -> Plan<'a> {
        Plan {
            machine,
            lists,
            places,
            make_catalog: self.make_catalog,
            counts_tasks: self.counts_tasks,
            cpus: self.cpus,
            cgroup_root: self.cgroup_root,
            residency: self.residency,
            outranks_cpus: self.outranks_cpus,
            cells: self.cells,
            fingerprint: self.fingerprint,
            places_need_dies: self.places_need_dies,
            columns: self.columns,
            last_group: self.last_group,
        }
    }
}
