//! A plan's counters, open in a kernel.

mod attempt;
mod descendants;
mod opener;
mod refusal;
mod sampler;
mod snapshot;
mod target;
#[cfg(feature = "alloc")]
mod threads;
mod upkeep;

pub use descendants::{Descendants, each_descendant};
pub(crate) use snapshot::{BATCHES, Cell, Phase, SLICES_OF_A_TREND};
#[cfg(feature = "replay")]
pub(crate) use snapshot::{Sliced, SnapshotLists};
pub use snapshot::{Snapshot, SnapshotStorage, ThreadReading};
pub use target::Target;
#[cfg(feature = "alloc")]
pub(crate) use threads::Split;
#[cfg(feature = "alloc")]
pub use threads::ThreadCounts;

use crate::kernel::control_at;
use crate::plan::{Fingerprint, MAX_GROUP_SIZE};
use crate::storage::{Run, storage};
use crate::trust::Notes;
use crate::{
    Capacity, Control, Descriptor, Errno, Error, ErrorKind, Kernel, Missing, Plan, PlannedCounter,
    When,
};
use attempt::Start;
use opener::Opener;

/// A read gives the number of members and the two times before the values.
pub(crate) const HEADER_WORDS: usize = 3;
pub(crate) const MOST_WORDS: usize = HEADER_WORDS + MAX_GROUP_SIZE as usize;

storage! {
    /// Room for [`Counters`] without an allocator.
    pub struct CounterStorage lends CounterLists {
        groups: [OpenGroup; Readings] = "open groups",
        members: [Member; Readings] = "open counters",
        base: [Cell; Readings] = "readings",
        threads: [u32; Threads] = "threads",
    }
}

/// What had to be changed for a counter to open, or why it did not.
pub(crate) type Outcome = Result<Notes, Missing>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenGroup {
    leader: Descriptor,
    members: Run,
    start: Start,
    pub(crate) is_pinned: bool,
    /// Whether a rotation has ever stopped it, and its `time_enabled` with it.
    pub(crate) was_switched: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) descriptor: Descriptor,
    /// The counter's index in the plan. A sampler has its leader's.
    pub(crate) counter: u32,
    /// The threads of a target add up in one cell.
    pub(crate) cell: u32,
}

impl Member {
    /// A sampler's cell, which no snapshot has.
    const NO_CELL: u32 = u32::MAX;
}

/// The open counters of a [`Plan`]. They begin stopped, and are closed on drop.
///
/// By themselves they suit a thread that counts itself. For other tasks and for CPUs, give them to
/// a [`Run`](crate::Run).
#[derive(Debug)]
pub struct Counters<'s, K: Kernel> {
    kernel: K,
    lists: CounterLists<'s>,
    phase: Phase,
    fingerprint: Fingerprint,
    /// Kept here because clearing it for each read would cost more than the rest of the read.
    words: [u64; MOST_WORDS],
}

impl<'s, K: Kernel> Counters<'s, K> {
    /// Opens the plan's counters: see [`Counters::open_in`]. Allocates.
    #[cfg(feature = "alloc")]
    pub fn open(kernel: K, plan: &Plan<'_>, target: Target<'_>) -> Result<Self, Error> {
        Self::with_lists(kernel, plan, target, None, CounterLists::growing())
    }

    /// Opens only one of the plan's [parts](Plan::parts), numbered from 0. Allocates.
    #[doc(hidden)]
    #[cfg(feature = "alloc")]
    pub fn open_part(
        kernel: K,
        plan: &Plan<'_>,
        target: Target<'_>,
        part: usize,
    ) -> Result<Self, Error> {
        Self::with_lists(kernel, plan, target, Some(part), CounterLists::growing())
    }

    /// Opens the plan's counters, keeping track of them in lent storage.
    ///
    /// A counter that the kernel refuses is no error: its rows will be [`Missing`]. Where only the
    /// user side may be counted, that is done, and the rows say so. Fails if a task has gone or
    /// descriptors run out, and then leaves nothing open.
    pub fn open_in<C: Capacity>(
        kernel: K,
        plan: &Plan<'_>,
        target: Target<'_>,
        storage: &'s mut CounterStorage<C>,
    ) -> Result<Self, Error> {
        Self::with_lists(kernel, plan, target, None, storage.lend())
    }

    fn with_lists(
        kernel: K,
        plan: &Plan<'_>,
        target: Target<'_>,
        part: Option<usize>,
        lists: CounterLists<'s>,
    ) -> Result<Self, Error> {
        let mut counters = Self::unopened(kernel, plan, lists);
        Opener::new(&counters.kernel, plan, target, &mut counters.lists).open_all(part)?;
        Ok(counters)
    }

    fn unopened(kernel: K, plan: &Plan<'_>, lists: CounterLists<'s>) -> Self {
        Self {
            kernel,
            lists,
            phase: Phase::default(),
            fingerprint: plan.outline.fingerprint,
            words: [0; _],
        }
    }

    /// The descriptors of one of the plan's counters: one for each CPU and thread that took it.
    #[doc(hidden)]
    pub fn descriptors(&self, counter: PlannedCounter<'_>) -> impl Iterator<Item = Descriptor> {
        let cells = counter.cells();
        let members = self.lists.members.iter();
        members.filter(move |it| cells.contains(&(it.cell as usize))).map(|it| it.descriptor)
    }

    /// Why the kernel refused one of the plan's counters, if it did so anywhere.
    pub fn refusal(&self, counter: PlannedCounter<'_>) -> Option<Missing> {
        self.lists.base.get(counter.cells())?.iter().find_map(|cell| cell.outcome.err())
    }

    /// Starts counting, or goes on after [`Counters::stop`].
    ///
    /// With [`Target::Command`], call it just before the command may run: the command's own
    /// counters then start at its `exec`.
    pub fn start(&mut self) -> Result<(), Error> {
        self.start_at(When::Now)
    }

    #[inline]
    pub(crate) fn start_at(&mut self, when: When) -> Result<(), Error> {
        let is_first = self.phase.starts == 0;
        self.phase = Phase { starts: self.phase.starts + 1, is_counting: true };
        let awaits_exec = |group: &OpenGroup| is_first && group.start == Start::AtExec;
        let mut groups = self.lists.groups.iter().filter(|group| !awaits_exec(group));
        groups.try_for_each(|group| control_at(&self.kernel, when, group.leader, Control::Enable))
    }

    /// Stops counting. The counts stay, and can be read.
    pub fn stop(&mut self) -> Result<(), Error> {
        self.phase.is_counting = false;
        self.lists.groups.iter().rev().try_for_each(|group| self.control(group, Control::Disable))
    }

    fn control(&self, group: &OpenGroup, control: Control) -> Result<(), Error> {
        control_at(&self.kernel, When::Now, group.leader, control)
    }

    /// Fills `snapshot` with the counts so far, by one system call for each group.
    ///
    /// Fails only if the snapshot's storage is too small, or the [`Link`](crate::Link) is lost.
    #[expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]
    #[inline(always)]
    pub fn read(&mut self, snapshot: &mut Snapshot<'_>) -> Result<(), Error> {
        snapshot.fingerprint = self.fingerprint;
        let cells = snapshot.reset(&self.lists.base, self.phase)?;
        if self.phase.starts == 0 {
            for cell in cells {
                cell.lose(Missing::NotStarted);
            }
            return Ok(());
        }
        self.read_into(cells)
    }

    /// Reads each group, and hands its members' counts to `sink`.
    #[expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]
    #[inline(always)]
    pub(crate) fn read_into(&mut self, sink: &mut (impl Sink + ?Sized)) -> Result<(), Error> {
        // The clock of residency is started last, so it is read first, and never exceeds a group.
        for group in self.lists.groups.iter().rev() {
            let members = self.lists.members.run(group.members);
            let read = self.kernel.read(group.leader, &mut self.words);
            match read.map(|len| self.words.get(..len)) {
                Ok(Some(&[_, enabled, running, ref values @ ..]))
                    if values.len() == members.len() =>
                {
                    for (member, &value) in members.iter().zip(values) {
                        sink.add(member.cell as usize, value, enabled, running);
                    }
                }
                Ok(Some([])) => lose(sink, members, Missing::Busy),
                // The kernel breaks up the groups of a CPU that goes offline.
                Ok(_) => lose(sink, members, Missing::CpuWentOffline),
                Err(Errno::ENOLINK) => return Err(ErrorKind::LinkLost.into()),
                Err(errno) => lose(sink, members, Missing::Refused(errno)),
            }
        }
        Ok(())
    }

    /// Whether any reading is the sum of several counters.
    pub(crate) fn shares_cells(&self) -> bool {
        let cells = || self.lists.members.iter().filter(|it| it.is_counted()).map(|it| it.cell);
        // If there are more counters than readings, this soon finds two with the same.
        cells().enumerate().any(|(at, cell)| cells().take(at).any(|earlier| earlier == cell))
    }

    /// What came of opening each reading's counter.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.lists.base.iter().map(|cell| cell.outcome)
    }
}

#[doc(hidden)]
#[cfg(feature = "alloc")]
impl<K: Kernel> Counters<'_, K> {
    /// Stands in for counters that could not be opened, so that each row has the reason.
    pub fn refused(kernel: K, plan: &Plan<'_>, reason: Missing) -> Self {
        let mut counters = Self::unopened(kernel, plan, CounterLists::growing());
        // A growing list has room for any plan's readings.
        let _ = counters.lists.base.extend((0..plan.outline.cells).map(|_| Cell::new(Err(reason))));
        counters
    }

    /// The leader of each group.
    pub fn leaders(&self) -> impl Iterator<Item = Descriptor> {
        self.lists.groups.iter().map(|group| group.leader)
    }

    /// Whether they were opened on the thread with this id.
    pub fn has_thread(&self, tid: u32) -> bool {
        self.lists.threads.binary_search(&tid).is_ok()
    }
}

/// What takes the counts of a read, each by the position of its cell. A sampler's is past the end.
pub(crate) trait Sink {
    fn add(&mut self, cell: usize, value: u64, time_enabled: u64, time_running: u64);

    fn lose(&mut self, cell: usize, reason: Missing);
}

impl Sink for [Cell] {
    #[inline]
    fn add(&mut self, cell: usize, value: u64, time_enabled: u64, time_running: u64) {
        if let Some(cell) = self.get_mut(cell) {
            cell.add(value, time_enabled, time_running);
        }
    }

    fn lose(&mut self, cell: usize, reason: Missing) {
        self[cell].lose(reason);
    }
}

#[cold]
fn lose(sink: &mut (impl Sink + ?Sized), members: &[Member], reason: Missing) {
    for member in members.iter().filter(|member| member.is_counted()) {
        sink.lose(member.cell as usize, reason);
    }
}

impl<K: Kernel> Drop for Counters<'_, K> {
    fn drop(&mut self) {
        self.lists.close_from(0, &self.kernel);
    }
}

impl CounterLists<'_> {
    /// Members go before their leader, or the kernel would make a group of each.
    fn close_from(&mut self, first: usize, kernel: &dyn Kernel) {
        for member in self.members[first..].iter().rev() {
            kernel.close(member.descriptor);
        }
        self.members.truncate(first);
    }
}
