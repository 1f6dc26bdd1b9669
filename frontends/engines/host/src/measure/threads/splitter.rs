//! Setting up the rings for a run's threads, and handing out what comes through them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use pmuscope_core::{Attr, Descriptor, Flag, Machine, SampleAttr, Sampling, Snapshot, Subject};
use pmuscope_format::counted;

use super::family::{Family, Life};
use super::ledger::{Ledger, Root, Share};
use super::tap::Tap;
use super::{SplitsThreads, records};

/// The memory that the counters' rings share, on any machine and for each CPU of a large one. An
/// ordinary user may lock 516 KiB for each CPU, and usually 8 MiB more.
const RINGS_BYTES: usize = 4 << 20;
const RINGS_BYTES_PER_CPU: usize = 256 << 10;
const LARGEST_RING_BYTES: usize = 256 << 10;
const MOST_RINGS: usize = 16_384;

/// The [`SplitsThreads`] of a kernel that reports the counts of each thread that ends.
pub struct Splitter<'k, S: Sampling> {
    pub(super) kernel: &'k S,
    pub(super) cpus: Vec<u32>,
    pub(super) state: RefCell<State<S::Ring>>,
}

pub(super) struct State<R> {
    pub(super) taps: BTreeMap<Descriptor, Tap<R>>,
    /// `None` until a run opens its first counter.
    pub(super) family: Option<Family<R>>,
    pub(super) ledger: Ledger,
    /// Whether some thread's report may have found no room in a ring.
    has_lost_reports: bool,
    capacity: usize,
}

impl<'k, S: Sampling> Splitter<'k, S> {
    /// A splitter for the CPUs that are online in `machine`.
    pub fn new(kernel: &'k S, machine: &Machine<'_>) -> Self {
        let (taps, family, ledger, has_lost_reports, capacity) = Default::default();
        let state = State { taps, family, ledger, has_lost_reports, capacity };
        Self { kernel, cpus: machine.online_cpus().as_slice().to_vec(), state: state.into() }
    }

    /// Gives the counters rings of one size, root by root. Returns whether they all have them.
    fn map_rings(&self, state: &mut State<S::Ring>, capacity: usize) -> bool {
        let owner = SampleAttr::new(&Attr::DUMMY.with(Flag::Disabled, true));
        let mut taps: Vec<_> = state.taps.values_mut().filter(|tap| tap.slot.is_some()).collect();
        taps.sort_by_key(|tap| tap.root);
        for tap in &mut taps {
            tap.rings.clear();
        }
        state.capacity = capacity;
        let mut mapped = 0;
        taps.into_iter().all(|tap| {
            let rings = tap.copies.iter().map(|&(cpu, copy)| {
                let ring = self.kernel.map_ring(&owner, cpu, capacity).ok()?;
                self.kernel.attach(copy, &ring).ok().map(|()| ring)
            });
            tap.rings = rings.collect::<Option<_>>().unwrap_or_default();
            mapped += tap.rings.len();
            !tap.rings.is_empty() && mapped < MOST_RINGS
        })
    }

    /// Counts each event once more in its root alone, if none of them takes one of the CPU's counters.
    fn open_twins(&self, state: &mut State<S::Ring>) {
        let is_free =
            |tap: &Tap<_>| matches!(tap.attr.pmu_type(), Attr::SOFTWARE | Attr::TRACEPOINT);
        let are_free = state.taps.values().all(is_free);
        for root in state.ledger.roots.values_mut() {
            root.has_twins = are_free;
        }
        let leaders = state.taps.values().filter(|_| are_free);
        let groups: Vec<_> = leaders.map(|tap| (tap.attr, tap.group.clone())).collect();
        for (leader_attr, group) in groups {
            for member in group {
                let Some(tap) = state.taps.get_mut(&member) else { continue };
                let attr = (tap.attr.with(Flag::Inherit, false).with(Flag::Disabled, true))
                    .with(Flag::EnableOnExec, leader_attr.has(Flag::EnableOnExec));
                tap.twin = self.kernel.open(&attr, Subject::Thread(tap.root), tap.cpu, None).ok();
                state
                    .ledger
                    .roots
                    .entry(tap.root)
                    .and_modify(|it| it.has_twins &= tap.twin.is_some());
            }
        }
    }

    fn set_threads(
        &self,
        snapshot: &mut Snapshot<'_>,
        state: &State<S::Ring>,
        rows: BTreeMap<u32, Share>,
        covers_run: bool,
    ) {
        let Some(family) = &state.family else { return };
        family.set_threads(self.kernel, snapshot, rows, covers_run);
        if family.may_have_exchanged() {
            snapshot.doubt_multiplexed();
        }
    }
}

impl<R: pmuscope_core::SampleRing> State<R> {
    fn update_family(&mut self) {
        let lives = self.family.as_mut().map(|family| family.update(self.ledger.interval));
        let reused = lives.into_iter().flatten().filter(|&(_, life)| life == Life::Restarted);
        reused.for_each(|(tid, _)| self.ledger.forget(tid));
    }

    pub(super) fn take_reports(&mut self, counter: Descriptor) {
        let Some(Tap { rings, root, group, slot: Some(slot), .. }) = self.taps.get_mut(&counter)
        else {
            return;
        };
        for ring in rings {
            let mut longest = 0;
            let len = records::drain(ring, |kind, body| {
                longest = longest.max(body.len());
                if let Some((tid, reading)) = records::exit(kind, body, !group.is_empty()) {
                    self.ledger.report(tid, *root, *slot, reading);
                }
            });
            self.has_lost_reports |= len + 2 * longest > self.capacity;
        }
    }

    fn end_interval(&mut self) -> BTreeMap<u32, Share> {
        // Every thread that ran before the read has been announced by now.
        self.update_family();
        self.family.as_ref().map(|family| self.ledger.end_interval(family)).unwrap_or_default()
    }

    /// A note on the threads that have no rows of their own, if there are any.
    fn note(&self) -> Option<String> {
        let family = self.family.as_ref()?;
        let (unreported, roots) = self.ledger.unsplit(family);
        let lacks_rings = self.taps.values().any(|tap| tap.slot.is_some() && tap.rings.is_empty());
        let threads = counted(unreported, "thread");
        let mut note = if family.has_gaps {
            "threads started or ended faster than they could be followed, so some may have no \
             name, or be in the rows of `other`"
                .to_owned()
        } else if unreported == 0 {
            return None;
        } else if lacks_rings {
            format!(
                "the rows of `other` have {threads} still running at the end, or with no ring for \
                 want of locked memory or descriptors"
            )
        } else if self.has_lost_reports {
            format!(
                "the rows of `other` have {threads} still running at the end, or ending faster \
                 than they could be followed"
            )
        } else {
            format!("the rows of `other` have {threads} still running at the end")
        };
        if roots > 0 {
            note = format!(
                "{note}; `other` also has {} from the start of the run",
                counted(roots as u64, "thread")
            );
        }
        Some(note)
    }
}

impl<S: Sampling> SplitsThreads for Splitter<'_, S> {
    fn reset(&self) {
        let state = &mut *self.state.borrow_mut();
        (state.ledger, state.has_lost_reports) = Default::default();
        if let Some(family) = state.family.take() {
            family.close(self.kernel);
        }
    }

    fn prepare(&self, readings: &[(Descriptor, usize)]) {
        let state = &mut *self.state.borrow_mut();
        let slots: HashMap<_, _> =
            readings.iter().map(|&(counter, at)| (counter, 1 + at)).collect();
        let len = slots.values().max().map_or(1, |last| last + 1);
        let mut copies = 0;
        for (counter, tap) in &mut state.taps {
            // A leader that is not the plan's is the run's clock.
            tap.slot = slots.get(counter).copied().or((!tap.group.is_empty()).then_some(0));
            let reporting = if tap.slot.is_some() { tap.copies.len() } else { 0 };
            state.ledger.roots.entry(tap.root).or_insert_with(|| Root::new(len)).copies +=
                reporting;
            copies += reporting;
        }
        self.open_twins(state);
        let (page, room) =
            (self.kernel.page_size(), RINGS_BYTES.max(self.cpus.len() * RINGS_BYTES_PER_CPU));
        let mut capacity = 1 << (room / copies.max(1)).min(LARGEST_RING_BYTES).max(page).ilog2();
        while !self.map_rings(state, capacity) && capacity > page {
            capacity /= 2;
        }
    }

    fn shows_waiting(&self) -> bool {
        true
    }

    fn draining_period(&self) -> Duration {
        Duration::from_millis(10)
    }

    fn drain(&self) {
        let state = &mut *self.state.borrow_mut();
        state.update_family();
        let Some(family) = &state.family else { return };
        // Most threads of a large process start none, and their rings need no look.
        let may_report = |tap: &Tap<_>| family.has_gaps || family.descendants_of(tap.root) > 0;
        let counters: Vec<_> =
            state.taps.iter().filter(|it| may_report(it.1)).map(|it| *it.0).collect();
        for counter in counters {
            state.take_reports(counter);
        }
    }

    fn cost_of_exits(&self, most_exits: u64) -> Duration {
        let state = &mut *self.state.borrow_mut();
        state.update_family();
        let copies = |root| state.ledger.roots.get(&root).map_or(0, |it| it.copies);
        state.family.as_ref().map(|it| it.cost_of_exits(most_exits, &copies)).unwrap_or_default()
    }

    fn split_interval(&self, snapshot: &mut Snapshot<'_>) {
        let state = &mut *self.state.borrow_mut();
        let (is_first, rows) = (state.ledger.interval == 0, state.end_interval());
        self.set_threads(snapshot, state, rows, is_first);
    }

    fn split_total(&self, snapshot: &mut Snapshot<'_>) -> Vec<String> {
        let state = &mut *self.state.borrow_mut();
        state.end_interval();
        let rows = state.ledger.whole_run();
        self.set_threads(snapshot, state, rows, true);
        state.note().into_iter().collect()
    }
}

impl<S: Sampling> Drop for Splitter<'_, S> {
    fn drop(&mut self) {
        self.reset();
    }
}
