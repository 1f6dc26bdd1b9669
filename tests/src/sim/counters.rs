//! The table of open counters, and their groups.

use std::iter;
use std::ops::{Index, IndexMut};

use pmuscope_core::{Attr, Descriptor, Errno, Flag};

use super::load::Demand;
use super::pmu::Role;

/// As in a real process, the standard streams come first.
const FIRST_DESCRIPTOR: usize = 3;

/// A place in [`Counters`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CounterId(usize);

impl From<CounterId> for Descriptor {
    fn from(id: CounterId) -> Self {
        Self::new((id.0 + FIRST_DESCRIPTOR).try_into().expect("the limit is an int"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Off,
    On,
    /// Pinned, and it did not fit. Enabling it tries again.
    Error,
    /// Its CPU went offline, or its task ended or ran a set-uid program.
    Detached,
}

/// What was asked for, and what the PMU makes of it.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) attr: Attr,
    /// None for everything on the CPU.
    pub(super) thread: Option<u32>,
    pub(super) cpu: Option<u32>,
    /// The index of its PMU, if that is a core or an uncore one.
    pub(super) hardware: Option<usize>,
    pub(super) role: Role,
    pub(super) demand: Demand,
}

pub(super) struct Counter {
    pub(super) event: Event,
    pub(super) state: State,
    pub(super) value: f64,
    /// The times and the turn are kept up only in a leader. The lowest turn is scheduled first.
    pub(super) time_enabled: u64,
    pub(super) time_running: u64,
    pub(super) turn: u64,
    pub(super) leader: CounterId,
    pub(super) next_member: Option<CounterId>,
    /// The counter that a child's copy adds to. A copy has no descriptor.
    pub(super) original: Option<CounterId>,
    /// Its value when its last sample was due.
    pub(super) value_at_sample: f64,
    /// Whether its samples read its group.
    pub(super) reads_group: bool,
    /// Its value, and a leader's running time, when `PERF_METRICS` was last reset.
    pub(super) value_at_reset: f64,
    pub(super) running_at_reset: u64,
}

/// All its memory is reserved at the start, and groups are linked lists within it.
pub(super) struct Counters {
    slots: Vec<Option<Counter>>,
    vacant: Vec<CounterId>,
    limit: usize,
    turns_given: u64,
    /// Spares the search for copies.
    has_forked: bool,
}

impl Counters {
    pub(super) fn with_limit(limit: usize) -> Self {
        let (slots, vacant) = (Vec::with_capacity(limit), Vec::with_capacity(limit));
        Self { slots, vacant, limit, turns_given: 0, has_forked: false }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.len() == self.limit
    }

    pub(super) fn find(&self, descriptor: Descriptor) -> Result<CounterId, Errno> {
        usize::try_from(descriptor.raw())
            .ok()
            .and_then(|number| number.checked_sub(FIRST_DESCRIPTOR))
            .filter(|&index| matches!(self.slots.get(index), Some(Some(_))))
            .map(CounterId)
            .ok_or(Errno::EBADF)
    }

    pub(super) fn leaders(&self) -> impl Iterator<Item = (CounterId, &Counter)> {
        (self.slots.iter().enumerate())
            .filter_map(|(index, slot)| Some((CounterId(index), slot.as_ref()?)))
            .filter(|(id, counter)| counter.leader == *id)
    }

    /// A group in the order of opening, leader first.
    pub(super) fn members(&self, leader: CounterId) -> impl Iterator<Item = &Counter> {
        iter::successors(Some(&self[leader]), |member| Some(&self[member.next_member?]))
    }

    pub(super) fn for_each_member(&mut self, leader: CounterId, mut act: impl FnMut(&mut Counter)) {
        let mut next = Some(leader);
        while let Some(id) = next {
            next = self[id].next_member;
            act(&mut self[id]);
        }
    }

    /// A group is scheduled by the PMU of its hardware members, even if software leads it.
    pub(super) fn hardware_of(&self, leader: CounterId) -> Option<usize> {
        self.members(leader).find_map(|member| member.event.hardware)
    }

    pub(super) fn insert(&mut self, event: Event, leader: Option<CounterId>) -> CounterId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            CounterId(self.slots.len() - 1)
        });
        if let Some(leader) = leader {
            self.for_each_member(leader, |member| {
                member.next_member = member.next_member.or(Some(id));
            });
        }
        self.slots[id.0] = Some(Counter {
            event,
            state: if event.attr.has(Flag::Disabled) { State::Off } else { State::On },
            value: 0.0,
            time_enabled: 0,
            time_running: 0,
            turn: 0,
            leader: leader.unwrap_or(id),
            next_member: None,
            original: None,
            value_at_sample: 0.0,
            reads_group: false,
            value_at_reset: 0.0,
            running_at_reset: 0,
        });
        self.send_to_back(id);
        id
    }

    /// A counter and the copies of it that living children have.
    pub(super) fn with_copies(&self, id: CounterId) -> impl Iterator<Item = CounterId> {
        let is_copy = move |other: &CounterId| self[*other].original == Some(id);
        let others = self.ids().take(if self.has_forked { usize::MAX } else { 0 });
        iter::once(id).chain(others.filter(is_copy))
    }

    /// The first of [`Counters::with_copies`] that comes after `previous`.
    pub(super) fn next_copy(&self, id: CounterId, previous: CounterId) -> Option<CounterId> {
        self.with_copies(id).skip_while(|&it| it != previous).nth(1)
    }

    /// Gives a new thread a copy of each inherited group of its parent's, in the parent's order.
    pub(super) fn inherit(&mut self, parent: u32, child: u32) {
        let is_inherited = |&(_, it): &(CounterId, &Counter)| {
            let (thread, attr) = (it.event.thread, it.event.attr);
            thread == Some(parent) && attr.has(Flag::Inherit) && it.state != State::Detached
        };
        let mut leaders: Vec<_> = self.leaders().filter(is_inherited).map(|(id, _)| id).collect();
        self.has_forked = true;
        leaders.sort_by_key(|&id| self[id].turn);
        for leader in leaders {
            let (mut next, mut new_leader) = (Some(leader), None);
            while let Some(id) = next {
                let Counter { event, state, original, reads_group, next_member, .. } = self[id];
                let copy = self.insert(Event { thread: Some(child), ..event }, new_leader);
                self[copy].state = if state == State::On { State::On } else { State::Off };
                (self[copy].original, self[copy].reads_group) =
                    (original.or(Some(id)), reads_group);
                (next, new_leader) = (next_member, new_leader.or(Some(copy)));
            }
        }
    }

    /// Takes every counter off a thread. The counts of its copies go to their originals.
    pub(super) fn detach(&mut self, tid: u32) {
        let of_thread: Vec<_> =
            self.ids().filter(|&id| self[id].event.thread == Some(tid)).collect();
        for id in of_thread {
            let Counter { original, value, time_enabled, time_running, .. } = self[id];
            self[id].state = State::Detached;
            if let Some(original) = original {
                let original = &mut self[original];
                original.value += value;
                original.value_at_reset += value;
                original.time_enabled += time_enabled;
                original.time_running += time_running;
                self.remove(id);
            }
        }
    }

    /// Rounds the shares of each group of a thread that leaves its CPU.
    pub(super) fn switch_out(&mut self, tid: u32) {
        for id in (0..self.slots.len()).map(CounterId) {
            let is_leader = |it: &Counter| it.leader == id && it.event.thread == Some(tid);
            if self.slots[id.0].as_ref().is_some_and(is_leader) {
                self.round_shares(id);
            }
        }
    }

    fn ids(&self) -> impl Iterator<Item = CounterId> {
        (0..self.slots.len()).filter(|&index| self.slots[index].is_some()).map(CounterId)
    }

    pub(super) fn remove(&mut self, id: CounterId) {
        while let Some(copy) = self.next_copy(id, id) {
            self.remove(copy);
        }
        let Counter { leader, next_member: successor, .. } = self[id];
        if leader == id {
            self.dissolve(leader);
        }
        self.for_each_member(leader, |member| {
            if member.next_member == Some(id) {
                member.next_member = successor;
            }
        });
        self.slots[id.0] = None;
        self.vacant.push(id);
    }

    pub(super) fn send_to_back(&mut self, leader: CounterId) {
        self.turns_given += 1;
        self[leader].turn = self.turns_given;
    }

    pub(super) fn enable_on_exec(&mut self, tid: u32) {
        for Counter { event, state, .. } in self.slots.iter_mut().flatten() {
            if event.thread == Some(tid) && event.attr.has(Flag::EnableOnExec) {
                event.attr = event.attr.with(Flag::EnableOnExec, false);
                *state = State::On;
            }
        }
    }

    pub(super) fn lose_cpu(&mut self, cpu: u32) {
        let is_lost = |event: &Event| event.thread.is_none() && event.cpu == Some(cpu);
        let lost = self.leaders().filter(|(_, leader)| is_lost(&leader.event)).map(|(id, _)| id);
        for leader in lost.collect::<Vec<_>>() {
            self.for_each_member(leader, |member| member.state = State::Detached);
            self.dissolve(leader);
        }
    }

    /// Makes each member the leader of a group of one.
    fn dissolve(&mut self, leader: CounterId) {
        let Counter { time_enabled, time_running, .. } = self[leader];
        let mut next = Some(leader);
        while let Some(id) = next {
            let member = &mut self[id];
            next = member.next_member.take();
            *member = Counter { leader: id, time_enabled, time_running, ..*member };
        }
    }
}

impl Index<CounterId> for Counters {
    type Output = Counter;

    fn index(&self, id: CounterId) -> &Counter {
        self.slots[id.0].as_ref().expect("the counter is open")
    }
}

impl IndexMut<CounterId> for Counters {
    fn index_mut(&mut self, id: CounterId) -> &mut Counter {
        self.slots[id.0].as_mut().expect("the counter is open")
    }
}
