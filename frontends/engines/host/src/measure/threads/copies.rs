//! Counters that are opened on each thread by itself, and read as one.
//!
//! Each also has an inherited counter, by whose descriptor the run knows it. For a software event that
//! one counts the same, and so the sum is whole. For another it only keeps time, since it would take
//! a second of the CPU's counters, and the sum is then scaled up as if it had been multiplexed.

use std::collections::BTreeMap;

use pmuscope_core::internal::ThreadReading;
use pmuscope_core::{Attr, Control, Descriptor, Errno, Flag, Kernel, Subject};

use super::HEADER_WORDS;
use super::ledger::Share;

#[derive(Default)]
pub(super) struct Copies {
    counters: BTreeMap<Descriptor, Counter>,
    /// How many places a [`Share`] has.
    slots: usize,
    /// What each thread has been found to count in this interval.
    rows: BTreeMap<u32, Share>,
}

/// What a counter is, for the way in which it is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Software,
    Hardware,
    GroupReader,
}

struct Counter {
    attr: Attr,
    kind: Kind,
    root: u32,
    cpu: Option<u32>,
    leader: Descriptor,
    /// If it leads a group, the counters of that in their order, itself first.
    group: Vec<Descriptor>,
    is_enabled: bool,
    /// Its place in a [`Share`]. A sampler has none.
    slot: Option<usize>,
    /// Each thread with its copy and that one's last reading, in the same order throughout a group.
    copies: Vec<(u32, Descriptor, ThreadReading)>,
    /// What all its copies have had, and what only the inherited counter has.
    sum: ThreadReading,
    rest: ThreadReading,
}

impl Counter {
    /// Opens it on one thread. A leader starts disabled, unless the thread is the root.
    fn open_copy(
        &self,
        kernel: &dyn Kernel,
        tid: u32,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let (mut attr, subject) = (self.attr.with(Flag::Inherit, false), Subject::Thread(tid));
        if tid != self.root {
            attr = attr.with(Flag::Disabled, leader.is_none()).with(Flag::EnableOnExec, false);
        }
        match leader.filter(|_| self.kind == Kind::GroupReader) {
            Some(leader) => kernel.open_group_reader(&attr, subject, self.cpu, leader),
            None => kernel.open(&attr, subject, self.cpu, leader),
        }
    }
}

impl Copies {
    /// Opens a counter on a root.
    pub(super) fn open(
        &mut self,
        kernel: &dyn Kernel,
        (attr, kind): (Attr, Kind),
        (root, cpu): (u32, Option<u32>),
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let own_leader =
            leader.map(|it| self.counters.get(&it).ok_or(Errno::EINVAL)).transpose()?;
        let (group, slot, copies, sum, rest) = Default::default();
        let mut counter = Counter {
            attr,
            kind,
            root,
            cpu,
            leader: Descriptor::new(-1),
            group,
            is_enabled: !attr.has(Flag::Disabled) || attr.has(Flag::EnableOnExec),
            slot,
            copies,
            sum,
            rest,
        };
        let copy = counter.open_copy(kernel, root, own_leader.map(|it| it.copies[0].1))?;
        let with_flag = |clock: Attr, flag| clock.with(flag, attr.has(flag));
        let flags = [Flag::Inherit, Flag::Disabled, Flag::EnableOnExec];
        let clock = flags.into_iter().fold(Attr::DUMMY, with_flag);
        let inherited = if kind == Kind::Software { attr } else { clock };
        let inherited = kernel.open(&inherited, Subject::Thread(root), cpu, leader);
        let inherited = inherited.inspect_err(|_| kernel.close(copy))?;
        counter.copies.push((root, copy, ThreadReading::default()));
        counter.leader = leader.unwrap_or(inherited);
        self.counters.insert(inherited, counter);
        self.counters.entry(leader.unwrap_or(inherited)).and_modify(|it| it.group.push(inherited));
        Ok(inherited)
    }

    /// Takes the place in a snapshot of each of the plan's counters. Any other leader is the run's clock.
    pub(super) fn set_slots(&mut self, readings: &[(Descriptor, usize)]) {
        for counter in self.counters.values_mut() {
            counter.slot = (!counter.group.is_empty()).then_some(0);
        }
        for &(counter, at) in readings {
            self.counters.entry(counter).and_modify(|it| it.slot = Some(1 + at));
        }
        self.slots = readings.iter().map(|it| 2 + it.1).max().unwrap_or(1);
    }

    pub(super) fn slots(&self) -> usize {
        self.slots
    }

    pub(super) fn is_counting(&self) -> bool {
        self.counters.values().any(|it| !it.group.is_empty() && it.is_enabled)
    }

    fn leaders(&self, is_wanted: impl Fn(&Counter) -> bool) -> Vec<Descriptor> {
        let wanted = self.counters.values().filter(|it| !it.group.is_empty() && is_wanted(it));
        wanted.map(|it| it.leader).collect()
    }

    /// Opens all of a root's counters on a new thread, or none.
    pub(super) fn attach(&mut self, kernel: &dyn Kernel, root: u32, tid: u32) -> Result<(), Errno> {
        let (mut opened, mut enabled) = (Vec::new(), Vec::new());
        let open_group = |leader| {
            let (Counter { group, is_enabled, slot, .. }, mut own) =
                (&self.counters[&leader], None);
            for &member in group {
                let copy = self.counters[&member].open_copy(kernel, tid, own)?;
                opened.push((member, copy));
                own = own.or(Some(copy));
            }
            enabled.extend(own.filter(|_| *is_enabled).map(|own| (*slot == Some(0), own)));
            Ok(())
        };
        let outcome = self.leaders(|it| it.root == root).into_iter().try_for_each(open_group);
        // The clock starts last, so that no group seems to have missed some of its time.
        enabled.sort_by_key(|&(is_clock, _)| is_clock);
        let enable = |&(_, copy): &_| kernel.control(copy, Control::Enable);
        let outcome = outcome.and_then(|()| enabled.iter().try_for_each(enable));
        for (member, copy) in opened {
            match self.counters.get_mut(&member).filter(|_| outcome.is_ok()) {
                Some(counter) => counter.copies.push((tid, copy, ThreadReading::default())),
                None => kernel.close(copy),
            }
        }
        outcome
    }

    /// Takes the last counts of a new thread that has ended, and closes its copies.
    pub(super) fn detach(&mut self, kernel: &dyn Kernel, tid: u32) {
        // A root's copy stays, as it takes the place of the group.
        let position =
            |it: &Counter| it.copies.iter().rposition(|it| it.0 == tid).filter(|&at| at > 0);
        for leader in self.leaders(|it| position(it).is_some()) {
            let (group, at) =
                (self.counters[&leader].group.clone(), position(&self.counters[&leader]));
            let Some(at) = at else { continue };
            // What cannot be read stays with the inherited counter.
            let _ = self.read_copy(kernel, &group, at, &mut vec![0; HEADER_WORDS + group.len()]);
            for member in group.into_iter().rev() {
                self.counters
                    .entry(member)
                    .and_modify(|it| kernel.close(it.copies.swap_remove(at).1));
            }
        }
    }

    /// Adds what one thread's copy of a group has gained. Returns whether it still has its counters.
    fn read_copy(
        &mut self,
        kernel: &dyn Kernel,
        group: &[Descriptor],
        at: usize,
        words: &mut [u64],
    ) -> Result<bool, Errno> {
        let (tid, copy, _) = self.counters[&group[0]].copies[at];
        if kernel.read(copy, words)? != HEADER_WORDS + group.len() {
            return Ok(false);
        }
        let row = self.rows.entry(tid).or_default();
        row.resize(self.slots, ThreadReading::default());
        for (member, now) in group.iter().zip(readings(words)) {
            let Some(counter) = self.counters.get_mut(member) else { continue };
            let last = &mut counter.copies[at].2;
            let gain = now.combined(*last, u64::saturating_sub);
            let in_row = counter.slot.and_then(|slot| row.get_mut(slot));
            for total in [last, &mut counter.sum].into_iter().chain(in_row) {
                *total = total.combined(gain, u64::saturating_add);
            }
        }
        Ok(true)
    }

    /// Reads as [`Kernel::read`] does. The inherited group starts last, and is read and stopped first,
    /// so whatever it has beyond the copies is what they have missed.
    pub(super) fn read(
        &mut self,
        kernel: &dyn Kernel,
        leader: Descriptor,
        words: &mut [u64],
    ) -> Result<usize, Errno> {
        let len = kernel.read(leader, words)?;
        let Some(Counter { group, copies, .. }) = self.counters.get(&leader).filter(|_| len > 0)
        else {
            return Ok(len);
        };
        let (group, inherited) = (group.clone(), words[..len].to_vec());
        for at in 0..copies.len() {
            if !self.read_copy(kernel, &group, at, words)? {
                return Ok(0);
            }
        }
        let is_whole = group.iter().all(|member| self.counters[member].kind == Kind::Software);
        // A pinned group's time stops when it loses its counters, and the run must see that.
        let Counter { root, attr, .. } = self.counters[&leader];
        let clock = || self.counters.values().find(|it| it.root == root && it.slot == Some(0));
        let most_missed =
            attr.has(Flag::Pinned).then(clock).flatten().map(|it| it.rest.time_enabled);
        for (at, (member, all)) in group.iter().zip(readings(&inherited)).enumerate() {
            let Some(Counter { sum, rest, .. }) = self.counters.get_mut(member) else {
                continue;
            };
            let mut missed = all.combined(*sum, u64::saturating_sub);
            if !is_whole {
                let time_enabled = missed.time_enabled.min(most_missed.unwrap_or(u64::MAX));
                missed = ThreadReading { time_enabled, ..ThreadReading::default() };
            }
            *rest = rest.combined(missed, u64::max);
            let total = sum.combined(*rest, u64::saturating_add);
            (words[1], words[2]) = (total.time_enabled, total.time_running);
            words[HEADER_WORDS + at] = total.value;
        }
        Ok(len)
    }

    pub(super) fn control(
        &mut self,
        kernel: &dyn Kernel,
        leader: Descriptor,
        control: Control,
    ) -> Result<(), Errno> {
        let Some(counter) = self.counters.get_mut(&leader) else {
            return kernel.control(leader, control);
        };
        counter.is_enabled = control == Control::Enable;
        let mut all = counter.copies.iter().map(|it| it.1).chain([leader]);
        let switch = |it| kernel.control(it, control);
        if counter.is_enabled { all.try_for_each(switch) } else { all.rev().try_for_each(switch) }
    }

    pub(super) fn close(&mut self, kernel: &dyn Kernel, descriptor: Descriptor) {
        if let Some(Counter { leader, copies, .. }) = self.counters.remove(&descriptor) {
            self.counters.entry(leader).and_modify(|it| it.group.retain(|&it| it != descriptor));
            for (_, copy, _) in copies {
                kernel.close(copy);
            }
        }
        kernel.close(descriptor);
    }

    /// The threads' shares of the interval that the last read has ended.
    pub(super) fn take_rows(&mut self) -> BTreeMap<u32, Share> {
        std::mem::take(&mut self.rows)
    }
}

/// The reading of each member, from the words of a group's read.
fn readings(words: &[u64]) -> impl Iterator<Item = ThreadReading> {
    let (time_enabled, time_running) = (words[1], words[2]);
    words[HEADER_WORDS..].iter().map(move |&value| ThreadReading {
        value,
        time_enabled,
        time_running,
    })
}
