//! Following who starts whom, and what each thread is called.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use pmuscope_core::internal::{Files, ThreadCounts, ThreadReading};
use pmuscope_core::{Attr, Descriptor, Errno, Flag, SampleAttr, Sampling, Snapshot, Subject};

use super::ledger::Share;
use super::records::{self, Change};

const RING_BYTES: usize = 128 << 10;
/// More than any record of a tracker. A ring with less room left may have dropped one.
const RECORD_BYTES: usize = 128;

/// An upper bound on the time of reporting and freeing one thread's copy of a counter.
const NS_PER_CLOSED_COPY: u64 = 3_000;

/// The roots and all that they have started.
pub(super) struct Family<R> {
    /// Each CPU's ring. There are none if this user may lock no more memory.
    rings: Vec<(u32, R)>,
    capacity: usize,
    descriptors: Vec<Descriptor>,
    /// Changes that are not applied yet, as an earlier one may still be in another ring.
    waiting: Vec<(u64, u32, Change)>,
    pub(super) threads: HashMap<u32, Thread>,
    /// How many descendants each root has had.
    descendants: HashMap<u32, u64>,
    /// Whether some thread may have started unseen.
    pub(super) has_gaps: bool,
    lets_counters_be_exchanged: bool,
    has_grandchildren: bool,
}

/// A turn in a thread's life.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Started,
    /// It has started with the id that another has had.
    Restarted,
    Ended,
}

pub(super) struct Thread {
    pub(super) root: u32,
    pub(super) name: String,
    /// The number of the interval in which it started, from 0.
    pub(super) first_interval: u64,
}

impl<R: pmuscope_core::SampleRing> Family<R> {
    pub(super) fn new(kernel: &impl Sampling<Ring = R>, cpus: &[u32]) -> Self {
        let owner = SampleAttr::new(&Attr::DUMMY.with(Flag::Disabled, true));
        let map = |capacity| {
            let rings = cpus.iter().map(|&cpu| Ok((cpu, kernel.map_ring(&owner, cpu, capacity)?)));
            Some((rings.collect::<Result<_, Errno>>().ok()?, capacity))
        };
        let sizes = [RING_BYTES.max(kernel.page_size()), kernel.page_size()];
        let (rings, capacity): (Vec<_>, _) = sizes.into_iter().find_map(map).unwrap_or_default();
        Self {
            has_gaps: rings.is_empty(),
            rings,
            capacity,
            descriptors: Vec::new(),
            waiting: Vec::new(),
            threads: HashMap::new(),
            descendants: HashMap::new(),
            lets_counters_be_exchanged: false,
            has_grandchildren: false,
        }
    }

    /// Follows a root, unless that is done. It must come before the root's counters, so that no
    /// thread inherits those unseen.
    pub(super) fn follow(
        &mut self,
        kernel: &impl Sampling<Ring = R>,
        root: u32,
    ) -> Result<(), Errno> {
        if self.descendants.contains_key(&root) {
            return Ok(());
        }
        match self.open_trackers(kernel, root) {
            Err(errno @ (Errno::ESRCH | Errno::EMFILE | Errno::ENFILE)) => return Err(errno),
            opened => self.has_gaps |= opened.is_err(),
        }
        let name = name_of(kernel, root).unwrap_or_default();
        self.threads.insert(root, Thread { root, name, first_interval: 0 });
        self.descendants.insert(root, 0);
        Ok(())
    }

    fn open_trackers(&mut self, kernel: &impl Sampling<Ring = R>, root: u32) -> Result<(), Errno> {
        let subject = Subject::Thread(root);
        // At a switch between a parent and its child, the kernel exchanges their counts by their
        // places in two lists, and a root's list has another order. An event that is not inherited
        // keeps the root out of that.
        let anchor = Attr::DUMMY.with(Flag::Disabled, true);
        self.descriptors.push(kernel.open(&anchor, subject, None, None)?);
        let attr = SampleAttr::new(&Attr::DUMMY.with(Flag::Inherit, true)).following_tasks();
        for (cpu, ring) in &self.rings {
            let open = |attr| kernel.open_sampled(&attr, subject, *cpu, None);
            let tracker = open(attr.keeping_counters_apart())
                .or_else(|_| open(attr).inspect(|_| self.lets_counters_be_exchanged = true))?;
            self.descriptors.push(tracker);
            kernel.attach(tracker, ring)?;
        }
        Ok(())
    }

    /// Applies all that happened before this call, and returns the threads that have started or ended.
    pub(super) fn update(&mut self, interval: u64) -> Vec<(u32, Life)> {
        self.drain();
        let Some(latest) = self.waiting.iter().map(|change| change.0).max() else {
            return Vec::new();
        };
        // Whatever led to those changes was written before them, and so is in the rings by now.
        self.drain();
        self.waiting.sort_by_key(|change| change.0);
        let later = self.waiting.split_off(self.waiting.partition_point(|it| it.0 <= latest));
        let mut lives = Vec::new();
        for (_, tid, change) in std::mem::replace(&mut self.waiting, later) {
            match change {
                Change::StartedBy(parent) => {
                    let Some(Thread { root, name, .. }) = self.threads.get(&parent) else {
                        continue;
                    };
                    let thread =
                        Thread { root: *root, name: name.clone(), first_interval: interval };
                    *self.descendants.entry(thread.root).or_default() += 1;
                    self.has_grandchildren |= parent != thread.root;
                    let earlier = self.threads.insert(tid, thread);
                    lives.push((tid, earlier.map_or(Life::Started, |_| Life::Restarted)));
                }
                Change::Ended => lives.push((tid, Life::Ended)),
                Change::Named(name) => {
                    self.threads.entry(tid).and_modify(|thread| thread.name = name);
                }
            }
        }
        lives
    }

    fn drain(&mut self) {
        for (_, ring) in &mut self.rings {
            let len =
                records::drain(ring, |kind, body| self.waiting.extend(records::change(kind, body)));
            self.has_gaps |= len + RECORD_BYTES > self.capacity;
        }
    }

    /// How many descendants a root has had, as far as they were seen.
    pub(super) fn descendants_of(&self, root: u32) -> u64 {
        self.descendants.get(&root).copied().unwrap_or(0)
    }

    /// The most CPU time that ending threads have spent on their `copies` of a root's counters.
    pub(super) fn cost_of_exits(&self, most_exits: u64, copies: &dyn Fn(u32) -> usize) -> Duration {
        let closed = self.descendants.iter().map(|(&root, descendants)| {
            let exits = if self.has_gaps { most_exits } else { 1 + descendants };
            exits.saturating_mul((copies(root) + self.rings.len()) as u64)
        });
        Duration::from_nanos(closed.fold(0, u64::saturating_add).saturating_mul(NS_PER_CLOSED_COPY))
    }

    /// Sets the threads of a snapshot. Of those that never ran in its time, only living roots are shown.
    pub(super) fn set_threads(
        &self,
        kernel: &impl Sampling,
        snapshot: &mut Snapshot<'_>,
        rows: BTreeMap<u32, Share>,
        covers_run: bool,
    ) {
        let is_shown = |(tid, share): &(u32, Share)| {
            share.iter().any(|it| *it != ThreadReading::default())
                || self.descendants.contains_key(tid) && name_of(kernel, *tid).is_some()
        };
        let threads = rows.into_iter().filter(is_shown).map(|(tid, mut readings)| {
            let name = self.threads.get(&tid).map(|it| it.name.clone()).unwrap_or_default();
            let clock = readings.remove(0);
            (ThreadCounts { tid, name, readings }, clock.time_enabled)
        });
        snapshot.set_threads(threads, covers_run);
    }

    /// Whether threads may have exchanged counts of different events, if those were multiplexed.
    /// Multiplexing changes the order in which a thread's children inherit its counters.
    pub(super) fn may_have_exchanged(&self) -> bool {
        self.lets_counters_be_exchanged && (self.has_grandchildren || self.has_gaps)
    }

    pub(super) fn close(self, kernel: &impl Sampling) {
        self.descriptors.into_iter().for_each(|descriptor| kernel.close(descriptor));
    }
}

/// A thread's name. `None` once it is gone.
fn name_of(kernel: &impl Sampling, tid: u32) -> Option<String> {
    let name = Files(kernel).bytes(&format!("/proc/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(name.strip_suffix(b"\n").unwrap_or(&name)).into_owned())
}
