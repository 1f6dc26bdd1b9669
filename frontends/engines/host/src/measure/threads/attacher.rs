//! Telling threads apart on a kernel that does not report the counts of those that end.
//!
//! Each new thread gets counters of its own as soon as its fork is seen. What it did until then is
//! known only from an inherited counter, along with the starts of all the others.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use pmuscope_core::{
    Attr, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, Machine, Pmu, Sampling, Snapshot,
    Subject,
};
use pmuscope_format::counted;

use super::SplitsThreads;
use super::copies::{Copies, Kind};
use super::family::{Family, Life};
use super::ledger::{Share, add_row};

/// The [`SplitsThreads`] that opens counters on each thread.
pub struct Attacher<'k, S: Sampling> {
    kernel: &'k S,
    cpus: Vec<u32>,
    /// The types of the PMUs whose events are never multiplexed, and so can be counted twice.
    software_types: Vec<u32>,
    state: RefCell<State<S::Ring>>,
}

struct State<R> {
    copies: Copies,
    /// `None` until a run opens its first counter.
    family: Option<Family<R>>,
    /// The starts and ends that have been seen and not yet acted on.
    lives: Vec<(u32, Life)>,
    /// How many threads have got their counters while those ran: in all, and before this interval.
    late: [u64; 2],
    /// How many that may have counted something have got none.
    missed: u64,
    /// The threads' shares of the intervals so far. `None` during the first.
    totals: Option<BTreeMap<u32, Share>>,
}

impl<R> Default for State<R> {
    fn default() -> Self {
        let (copies, family, lives, late, missed, totals) = Default::default();
        Self { copies, family, lives, late, missed, totals }
    }
}

impl<R: pmuscope_core::SampleRing> State<R> {
    fn update_family(&mut self, kernel: &impl Sampling) {
        kernel.flush_rings();
        self.lives.extend(self.family.iter_mut().flat_map(|family| family.update(0)));
    }

    /// The threads' shares of the interval that the last read has ended.
    fn end_interval(&mut self, kernel: &impl Sampling) -> BTreeMap<u32, Share> {
        self.update_family(kernel);
        let (rows, totals) = (self.copies.take_rows(), self.totals.get_or_insert_default());
        for (&tid, share) in &rows {
            add_row(totals, tid, share);
        }
        rows
    }
}

impl<'k, S: Sampling> Attacher<'k, S> {
    /// An attacher for the CPUs that are online in `machine`.
    pub fn new(kernel: &'k S, machine: &Machine<'_>) -> Self {
        let software = machine.pmus().filter(|pmu| pmu.is_software());
        let software_types = software.map(Pmu::pmu_type).collect();
        Self {
            kernel,
            cpus: machine.online_cpus().as_slice().to_vec(),
            software_types,
            state: RefCell::default(),
        }
    }

    fn open_counter(
        &self,
        (attr, kind): (&Attr, Kind),
        (root, cpu): (u32, Option<u32>),
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let state = &mut *self.state.borrow_mut();
        let family = state.family.get_or_insert_with(|| Family::new(self.kernel, &self.cpus));
        family.follow(self.kernel, root)?;
        state.copies.open(self.kernel, (*attr, kind), (root, cpu), leader)
    }
}

impl<S: Sampling> SplitsThreads for Attacher<'_, S> {
    fn reset(&self) {
        if let Some(family) = self.state.take().family {
            family.close(self.kernel);
        }
    }

    fn prepare(&self, readings: &[(Descriptor, usize)]) {
        self.state.borrow_mut().copies.set_slots(readings);
    }

    fn shows_waiting(&self) -> bool {
        false
    }

    /// It is short, as a new thread is not counted by itself until the next.
    fn draining_period(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn drain(&self) {
        let state = &mut *self.state.borrow_mut();
        state.update_family(self.kernel);
        let Some(family) = &state.family else { return };
        for (tid, life) in state.lives.drain(..) {
            if life != Life::Started {
                state.copies.detach(self.kernel, tid);
            }
            if life != Life::Ended {
                let root = family.threads[&tid].root;
                match (state.copies.attach(self.kernel, root, tid), state.copies.is_counting()) {
                    (Ok(()) | Err(Errno::ESRCH), false) => {}
                    (Ok(()), true) => state.late[0] += 1,
                    (Err(_), _) => state.missed += 1,
                }
            }
        }
    }

    fn cost_of_exits(&self, most_exits: u64) -> Duration {
        let state = &mut *self.state.borrow_mut();
        state.update_family(self.kernel);
        let copies = |_| 2 * state.copies.slots();
        state.family.as_ref().map(|it| it.cost_of_exits(most_exits, &copies)).unwrap_or_default()
    }

    fn split_interval(&self, snapshot: &mut Snapshot<'_>) {
        let state = &mut *self.state.borrow_mut();
        let (is_first, rows) = (state.totals.is_none(), state.end_interval(self.kernel));
        let Some(family) = &state.family else { return };
        family.set_threads(self.kernel, snapshot, rows, is_first);
        let [all, before] = &mut state.late;
        snapshot.note_late_starts(mem::replace(before, *all) < *all);
    }

    fn split_total(&self, snapshot: &mut Snapshot<'_>) -> Vec<String> {
        let state = &mut *self.state.borrow_mut();
        state.end_interval(self.kernel);
        let Some((family, rows)) = state.family.as_ref().zip(state.totals.take()) else {
            return Vec::new();
        };
        family.set_threads(self.kernel, snapshot, rows, true);
        snapshot.note_late_starts(state.late[0] > 0);
        let unseen = state.lives.iter().filter(|(_, life)| *life != Life::Ended).count();
        let note = match state.missed + unseen as u64 {
            _ if family.has_gaps => {
                "new threads may have no rows: they came faster than they could \
                                     be followed, or no memory could be locked for that"
                    .to_owned()
            }
            0 => return Vec::new(),
            missed => format!(
                "{} ended too soon to be told apart, or found no descriptors; this kernel does not \
                 report the counts of a thread that has ended",
                counted(missed, "thread")
            ),
        };
        vec![note]
    }
}

impl<S: Sampling> Kernel for Attacher<'_, S> {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        match (subject, attr.has(Flag::Inherit)) {
            (Subject::Thread(root), true) => {
                let is_software = self.software_types.contains(&attr.pmu_type());
                let kind = if is_software { Kind::Software } else { Kind::Hardware };
                self.open_counter((attr, kind), (root, cpu), leader)
            }
            _ => self.kernel.open(attr, subject, cpu, leader),
        }
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        match (subject, attr.has(Flag::Inherit)) {
            (Subject::Thread(root), true) => {
                self.open_counter((attr, Kind::GroupReader), (root, cpu), Some(leader))
            }
            _ => self.kernel.open_group_reader(attr, subject, cpu, leader),
        }
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        self.state.borrow_mut().copies.read(self.kernel, leader, words)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        self.state.borrow_mut().copies.control(self.kernel, leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.state.borrow_mut().copies.close(self.kernel, descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.kernel.read_file(path, buffer)
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.kernel.read_file_at(path, offset, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.kernel.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.kernel.identify_cpu()
    }
}

impl<S: Sampling> Drop for Attacher<'_, S> {
    fn drop(&mut self) {
        self.reset();
    }
}
