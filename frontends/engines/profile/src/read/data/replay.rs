//! Following a recording through time, and giving its samples and its waits to a sink.

use std::mem;
use std::sync::Arc;

use hashbrown::HashMap;
use pmuscope_perf_data::{Change, Metadata};

use super::delivery::{Delivery, Placed};
use super::events::Role;
use super::machine::Machine;
use super::naming::Names;
use super::placer::Placer;
use super::stage::{Batch, Stage};
use super::timeline::{Reading, Record, UnplacedSample, UserStack};
use super::unwinding::Unwinders;
use super::waits::{Interval, Place, Waits};
use crate::model::Id;
use crate::read::sink::SampleValue;
use crate::{FieldValue, ThreadState};

/// perf adds up short waits by their stack, and gives the sums times from here on.
pub(super) const TIME_OF_SUMS: u64 = u64::MAX << 32;
/// The bits of a tracepoint's `common_flags` that say that it was hit in an interrupt.
const IN_INTERRUPT: i128 = 0x08 | 0x10 | 0x40;
/// How many records have their chains fetched at once.
const PREFETCHED: usize = 64;

/// What a replay leaves.
pub(super) struct Replayed {
    pub(super) machine: Machine,
    pub(super) placer: Placer,
    pub(super) names: Names,
    /// Whether waits that have no time were left out for lying in no window.
    pub(super) has_left_out_sums: bool,
}

pub(super) struct Replay<'r> {
    pub(super) delivery: Delivery<'r>,
    /// Past so many frames the stacks are forgotten, for a sink that keeps none.
    most_frames: usize,
    waits: Waits,
    /// The last value of each counter, by its id and, if threads have their own, by thread.
    counters: HashMap<(u64, Option<i32>), u64>,
    unwinders: Unwinders,
    /// The values, the tracepoint's fields and the copied stack of the next sample.
    values: Vec<SampleValue>,
    raw: Box<[u8]>,
    user: Option<Box<UserStack>>,
}

impl Stage for Replay<'_> {
    fn take(&mut self, batch: &mut Batch, metadata: &Arc<Metadata>) {
        if let Some(events) = batch.events.take() {
            self.delivery.events = events;
        }
        if mem::take(&mut batch.renumbers_chains) {
            self.delivery.placer.forget_chains();
            self.forget_stacks();
        }
        self.delivery.placer.add_chains(&batch.chains);
        batch.chains.clear();
        // Forgetting goes through all the chains, which must not happen again and again.
        let least = 2 * self.delivery.placer.recorded_frames();
        for run in batch.records.split_inclusive_mut(|it| matches!(it.1, Record::Change(_))) {
            self.unwinders.unwind(
                run,
                &self.delivery.machine,
                self.delivery.naming.metadata(metadata),
            );
            for records in run.chunks_mut(PREFETCHED) {
                self.delivery.placer.prefetch(records);
                for (time_ns, record) in records {
                    self.apply(
                        *time_ns,
                        mem::replace(record, Record::Raw(Box::default())),
                        metadata,
                    );
                }
                if self.delivery.placer.frames() > self.most_frames.max(least) {
                    self.forget_stacks();
                }
            }
        }
        batch.records.clear();
        if mem::take(&mut batch.ends_round) {
            self.delivery.sink.end_round();
        }
        batch.is_awaited = false;
        if batch.is_last {
            self.end_waits(metadata);
        }
    }

    fn wants_more(&self) -> bool {
        self.delivery.sink.wants_more()
    }

    fn finish(self) -> Replayed {
        let Delivery { machine, placer, names, has_left_out_sums, .. } = self.delivery;
        Replayed { machine, placer, names, has_left_out_sums }
    }
}

impl<'r> Replay<'r> {
    /// One that unwinds on so many threads.
    pub(super) fn new(delivery: Delivery<'r>, most_frames: usize, threads: usize) -> Self {
        let (waits, counters, values, raw, user) = Default::default();
        let unwinders = Unwinders::new(threads);
        Self { delivery, most_frames, waits, counters, unwinders, values, raw, user }
    }

    fn apply(&mut self, time_ns: u64, record: Record, metadata: &Metadata) {
        let time_ns = if time_ns < TIME_OF_SUMS { time_ns } else { 0 };
        match record {
            Record::Change(change) => self.change(time_ns, *change, metadata),
            Record::Switch(place, state) => self.switch(time_ns, place, state, metadata),
            Record::Reading(reading) => self.add_rise(reading, metadata),
            Record::Raw(raw) => self.raw = raw,
            Record::UserStack(user) => self.user = Some(user),
            Record::Sample(mut sample @ UnplacedSample { event, period, .. }) => {
                self.values.extend(event.map(|it| SampleValue { event: it.index(), period }));
                if !self.values.is_empty() {
                    self.sample(time_ns, &mut sample, metadata);
                    self.values.clear();
                }
                (self.raw, self.user) = Default::default();
            }
        }
    }

    /// Ends the waits that are still open.
    fn end_waits(&mut self, metadata: &Metadata) {
        for interval in self.waits.forget_all(self.delivery.machine.now_ns) {
            // Without switch records it is not known how long a thread ran.
            if self.delivery.events.has_switches || interval.state != ThreadState::Running {
                self.delivery.interval(Some(interval), None, metadata);
            }
        }
    }

    /// Forgets all stacks but those of the open waits.
    fn forget_stacks(&mut self) {
        self.delivery.placer.forget_stacks(self.waits.stacks_mut());
        self.most_frames = self.most_frames.max(2 * self.delivery.placer.frames());
    }

    fn change(&mut self, time_ns: u64, change: Change, metadata: &Metadata) {
        let events = &self.delivery.events;
        match change {
            _ if time_ns == 0 || !events.has_waits() || !events.has_switches => {}
            Change::Fork { pid, tid, .. } => {
                self.waits.fork(time_ns, Place { pid, tid, cpu: None });
            }
            Change::Comm { pid, tid, is_exec: true, .. } => {
                self.waits.exec(time_ns, Place { pid, tid, cpu: None });
            }
            Change::Exit { tid } => {
                self.delivery.interval(self.waits.exit(time_ns, tid), None, metadata);
            }
            _ => {}
        }
        self.delivery.machine.apply(time_ns, change, metadata.dialect);
    }

    fn switch(
        &mut self,
        time_ns: u64,
        place: Place,
        state: Option<ThreadState>,
        metadata: &Metadata,
    ) {
        self.delivery.machine.now_ns = self.delivery.machine.now_ns.max(time_ns);
        if self.delivery.events.has_waits() {
            let ended = match state {
                Some(state) => self.waits.switch(time_ns, place, state),
                None => self.waits.forget(time_ns, place.tid),
            };
            self.delivery.interval(ended, None, metadata);
        }
        if let Some(state) = state {
            self.delivery.switch(time_ns, place, state);
        }
    }

    /// Gives the next sample the counter's rise since it was last read.
    fn add_rise(&mut self, Reading { event, tid, id, count }: Reading, metadata: &Metadata) {
        let event = event.index();
        let thread = metadata.attrs[event].is_inherited().then_some(tid);
        let period = count.saturating_sub(self.counters.insert((id, thread), count).unwrap_or(0));
        if period > 0 {
            self.values.push(SampleValue { event, period });
        }
    }

    fn sample(&mut self, time_ns: u64, sample: &mut UnplacedSample, metadata: &Metadata) {
        let SampleValue { event, period } = self.values[0];
        let (role, machine) = (self.delivery.events.roles[event], &self.delivery.machine);
        if role == Role::Waking {
            return self.wake(time_ns, sample.place, event, metadata);
        }
        let Place { pid, tid, .. } = &mut sample.place;
        // Some versions of perf exchange the two in the samples of long waits.
        if role == Role::Waited && machine.space(*pid).is_none() && machine.space(*tid).is_some() {
            mem::swap(pid, tid);
        }
        let Some(stack) = self.delivery.place(time_ns, sample, self.user.as_deref(), metadata)
        else {
            return;
        };
        let (place, has_switches) = (sample.place, self.delivery.events.has_switches);
        // Without switch records, a wait runs from the sample of its switch to its thread's next.
        if !has_switches && matches!(role, Role::Running(_) | Role::Leaving) {
            let ended = self.waits.switch(time_ns, place, ThreadState::Running);
            self.delivery.interval(ended, None, metadata);
        }
        let mut running_ns = None;
        match role {
            Role::Running(fixed_ns) => running_ns = fixed_ns.or(Some(period)),
            Role::Leaving => {
                self.waits.leaving(time_ns, place, stack);
                if !has_switches {
                    self.waits.switch(time_ns, place, ThreadState::Waiting);
                }
            }
            Role::Blocked => self.waits.blocked(place.tid, |at_switch| {
                at_switch.map_or(stack, |it| self.delivery.placer.with_longer_user_side(it, stack))
            }),
            Role::Waited => {
                let (state, stack) = (ThreadState::Waiting, Some(stack));
                let wait = Interval {
                    place,
                    end_ns: time_ns,
                    length_ns: period,
                    state,
                    stack,
                    is_start: false,
                };
                self.delivery.interval(Some(wait), None, metadata);
            }
            Role::None | Role::Waking => {}
        }
        if let Some(length_ns) = running_ns.filter(|_| has_switches) {
            self.delivery.interval(self.waits.sampled(time_ns, place, length_ns), None, metadata);
        }
        if !self.delivery.events.is_hidden[event] {
            let ip = sample.chain.map(|chain| self.delivery.placer.ip(chain));
            let ip = ip.or(self.user.as_ref().map(|user| user.ip)).unwrap_or_default();
            let placed = Placed { time_ns, place, ip, stack, raw: &self.raw };
            self.delivery.sample(placed, &mut self.values, running_ns, metadata);
        }
    }

    /// An interrupt runs in the name of whichever thread it stopped.
    fn wake(&mut self, time_ns: u64, waker: Place, event: usize, metadata: &Metadata) {
        let format = self.delivery.events.all[event].tracepoint();
        let number = |name| match format?.field(name)?.value(&self.raw)? {
            FieldValue::Number(number) => Some(number),
            _ => None,
        };
        let Some(woken) = number("pid").and_then(|tid| tid.try_into().ok()) else { return };
        let is_interrupt = number("common_flags").is_some_and(|flags| flags & IN_INTERRUPT != 0);
        let Some(wait) = self.waits.wake(time_ns, woken) else { return };
        let machine = &mut self.delivery.machine;
        let task = machine.task(waker.pid, waker.tid);
        let name = match machine.comm(task) {
            _ if is_interrupt => "an interrupt".to_owned(),
            Some(name) if waker.tid > 0 => name.to_owned(),
            _ => "another process".to_owned(),
        };
        self.delivery.interval(Some(wait), Some(&name), metadata);
    }
}
