//! A plan apart from what it borrows.

use super::{CounterEntry, Fingerprint, GroupId, MachineRef, Places, Plan, PlanStorage};
use crate::storage::{Run, Text};
use crate::table::BuiltinTables;
use crate::{Capacity, Error, ErrorKind, Machine};

/// The most readings in a snapshot: 8,192 CPUs with 2,048 counters each.
const MOST_CELLS: u32 = 1 << 24;

/// All of a plan but its machine, its places and its lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outline {
    pub(crate) builtin: BuiltinTables,
    pub(crate) counts_tasks: bool,
    /// The CPUs of the scope.
    pub(crate) cpus: Run,
    /// Where the cgroup hierarchy is mounted.
    pub(crate) cgroup_root: Text,
    /// The counter that tells how long a task ran on each CPU, if any other needs to know.
    pub(crate) residency: Option<u32>,
    /// Whether the groups on core PMUs are opened pinned, to go before another tool's CPU-wide ones.
    pub(crate) outranks_cpus: bool,
    /// The number of readings in a snapshot.
    pub(crate) cells: u32,
    pub(crate) fingerprint: Fingerprint,
    /// Whether dies of one socket among the places have cores of the same number.
    pub(crate) places_need_dies: bool,
    /// The number of imported events, which come first.
    pub(crate) columns: u32,
    pub(crate) last_group: GroupId,
}

impl Outline {
    /// The plan again, given its machine and the storage that it was last made in.
    pub fn resume<'a, C: Capacity>(
        self,
        machine: &'a Machine<'a>,
        storage: &'a mut PlanStorage<C>,
    ) -> Plan<'a> {
        let (machine, lists) = (MachineRef::Borrowed(machine), storage.lend_as_it_is());
        Plan { machine, lists, places: Places::default(), outline: self }
    }

    /// Gives a counter, which counts on `cpus`, the next readings of a snapshot.
    pub(crate) fn add_cells(
        &mut self,
        counter: &mut CounterEntry,
        cpus: &[u32],
    ) -> Result<(), Error> {
        counter.first_cell = self.cells;
        self.fingerprint.add(counter, cpus);
        let cells = u32::try_from(counter.cells().end).ok().filter(|&cells| cells <= MOST_CELLS);
        self.cells = cells.ok_or(ErrorKind::Limit { what: "readings", max: MOST_CELLS })?;
        Ok(())
    }
}
