//! Sharing out the totals among the threads, for each interval and for the whole run.

use std::collections::{BTreeMap, HashMap};

use pmuscope_core::SampleRing;
use pmuscope_core::internal::ThreadReading;

use super::family::Family;
use super::tap::OverCpus;

/// What some threads counted: the run's clock first, and then each of a snapshot's readings.
pub(super) type Share = Vec<ThreadReading>;

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) roots: BTreeMap<u32, Root>,
    /// The threads that are ending, with how many copies have reported and what those had.
    ending: HashMap<u32, (usize, Vec<OverCpus>)>,
    /// The threads that have ended in this interval, each with its root.
    just_ended: Vec<(u32, u32, Share)>,
    /// Those that ended before. An id that was used again has the sum of its threads.
    ended: BTreeMap<u32, Share>,
    /// The number of this interval, from 0.
    pub(super) interval: u64,
}

pub(super) struct Root {
    /// How many copies of counters each descendant has to report.
    pub(super) copies: usize,
    pub(super) has_twins: bool,
    pub(super) now: Mark,
    /// The mark at the start of this interval.
    before: Mark,
    /// The number of its descendants that have reported, and what they had.
    reported: (u64, Share),
}

/// A root's counters at one read.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) total: Share,
    pub(super) twins: Share,
    /// Whether every descendant so far had reported.
    is_settled: bool,
}

impl Root {
    pub(super) fn new(slots: usize) -> Self {
        let zero = vec![ThreadReading::default(); slots];
        let mark = Mark { total: zero.clone(), twins: zero.clone(), is_settled: true };
        Self { copies: 0, has_twins: false, now: mark.clone(), before: mark, reported: (0, zero) }
    }

    /// Its own share since `start`, given that of the descendants that have rows for that time.
    fn own_since(&self, start: &Mark, descendants: &Share) -> Option<Share> {
        let left = less(&less(&self.now.total, &start.total), descendants);
        if start.is_settled && self.now.is_settled {
            return Some(left);
        }
        // The twins are not read at the same instant as the total.
        self.has_twins.then(|| combined(&less(&self.now.twins, &start.twins), &left, u64::min))
    }
}

impl Ledger {
    /// Takes in what one copy of a counter had in a thread that has ended.
    pub(super) fn report(&mut self, tid: u32, root: u32, slot: usize, reading: ThreadReading) {
        let Some(Root { copies, reported, .. }) = self.roots.get_mut(&root) else { return };
        let blank = || (0, vec![OverCpus::default(); reported.1.len()]);
        let (reports, sums) = self.ending.entry(tid).or_insert_with(blank);
        sums[slot].add(reading);
        *reports += 1;
        if reports == copies {
            let share = sums.iter().map(|sum| sum.total()).collect();
            *reported = (reported.0 + 1, plus(&reported.1, &share));
            self.just_ended.push((tid, root, share));
            self.ending.remove(&tid);
        }
    }

    /// Drops the reports of a thread that never gave them all, as its id has passed to another.
    pub(super) fn forget(&mut self, tid: u32) {
        self.ending.remove(&tid);
    }

    /// The threads whose shares of the interval that ends now are known. Starts the next one.
    pub(super) fn end_interval(
        &mut self,
        family: &Family<impl SampleRing>,
    ) -> BTreeMap<u32, Share> {
        let (mut rows, mut by_root) = (BTreeMap::new(), BTreeMap::new());
        for (tid, root, share) in self.just_ended.drain(..) {
            // What an older thread did in each of its intervals is not known.
            let first_interval = family.threads.get(&tid).map_or(0, |it| it.first_interval);
            if first_interval == self.interval {
                add_row(&mut rows, tid, &share);
                add_row(&mut by_root, root, &share);
            }
            add_row(&mut self.ended, tid, &share);
        }
        for (&tid, root) in &mut self.roots {
            root.now.is_settled = !family.has_gaps && family.descendants_of(tid) == root.reported.0;
            let descendants = by_root.remove(&tid).unwrap_or_default();
            if let Some(own) = root.own_since(&root.before, &descendants) {
                add_row(&mut rows, tid, &own);
            }
            root.before.clone_from(&root.now);
        }
        self.interval += 1;
        rows
    }

    /// The threads whose shares of the whole run are known, once its last interval has ended.
    pub(super) fn whole_run(&mut self) -> BTreeMap<u32, Share> {
        let mut rows = std::mem::take(&mut self.ended);
        let start = Root::new(0).before;
        for (&tid, root) in &self.roots {
            if let Some(own) = root.own_since(&start, &root.reported.1) {
                add_row(&mut rows, tid, &own);
            }
        }
        rows
    }

    /// How many descendants have not reported, and how many roots cannot be told from those.
    pub(super) fn unsplit(&self, family: &Family<impl SampleRing>) -> (u64, usize) {
        let roots = self.roots.iter();
        let unreported =
            roots.map(|(&tid, it)| family.descendants_of(tid).saturating_sub(it.reported.0));
        let hidden = self.roots.values().filter(|it| !it.now.is_settled && !it.has_twins);
        (unreported.sum(), hidden.count())
    }
}

/// Applies `operation` to each pair of numbers. An empty `right` is all zeros.
fn combined(left: &Share, right: &Share, operation: fn(u64, u64) -> u64) -> Share {
    let right = right.iter().copied().chain(std::iter::repeat(ThreadReading::default()));
    left.iter().zip(right).map(|(left, right)| left.combined(right, operation)).collect()
}

fn plus(left: &Share, right: &Share) -> Share {
    combined(left, right, u64::saturating_add)
}

fn less(left: &Share, right: &Share) -> Share {
    combined(left, right, u64::saturating_sub)
}

pub(super) fn add_row(rows: &mut BTreeMap<u32, Share>, tid: u32, share: &Share) {
    let row = rows.entry(tid).or_default();
    *row = plus(share, row);
}
