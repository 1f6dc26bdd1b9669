//! Following a recording through time, and giving its samples and its waits to a sink.

use hashbrown::HashMap;
use pmuscope_perf_data::{Change, Metadata};

use super::chain::ChainId;
use super::delivery::{Delivery, Placed};
use super::events::Role;
use super::timeline::{Reading, Record, Trace, UnplacedSample};
use super::waits::{Interval, Place, Waits};
use crate::read::sink::SampleValue;
use crate::{FieldValue, ThreadState};

/// perf adds up short waits by their stack, and gives the sums times from here on.
pub(super) const TIME_OF_SUMS: u64 = u64::MAX << 32;
/// The bits of a tracepoint's `common_flags` that say that it was hit in an interrupt.
const IN_INTERRUPT: i128 = 0x08 | 0x10 | 0x40;

pub(super) struct Replay<'r> {
    pub(super) delivery: Delivery<'r>,
    waits: Waits,
    /// The last value of each counter, by its id and, if threads have their own, by thread.
    counters: HashMap<(u64, Option<i32>), u64>,
    /// The values and the tracepoint's fields of the next sample.
    values: Vec<SampleValue>,
    raw: Box<[u8]>,
}

impl<'r> Replay<'r> {
    pub(super) fn new(delivery: Delivery<'r>) -> Self {
        let (waits, counters, values, raw) = Default::default();
        Self { delivery, waits, counters, values, raw }
    }

    pub(super) fn apply(&mut self, time_ns: u64, record: Record, metadata: &Metadata) {
        let time_ns = if time_ns < TIME_OF_SUMS { time_ns } else { 0 };
        match record {
            Record::Change(change) => self.change(time_ns, *change, metadata),
            Record::Switch(place, state) => self.switch(time_ns, place, state, metadata),
            Record::Reading(reading) => self.add_rise(reading, metadata),
            Record::Raw(raw) => self.raw = raw,
            Record::Sample(mut sample) => {
                self.values.extend(sample.value);
                if !self.values.is_empty() {
                    self.sample(time_ns, &mut sample, metadata);
                    self.values.clear();
                }
                self.raw = Box::default();
            }
        }
    }

    /// Ends the waits that are still open.
    pub(super) fn finish(&mut self, metadata: &Metadata) {
        for interval in self.waits.forget_all(self.delivery.machine.now_ns) {
            // Without switch records it is not known how long a thread ran.
            if self.delivery.events.has_switches || interval.state != ThreadState::Running {
                self.delivery.interval(Some(interval), None, metadata);
            }
        }
    }

    /// Forgets all stacks but those of the open waits, and all chains but these.
    pub(super) fn forget_stacks<'k>(&mut self, kept: impl Iterator<Item = &'k mut ChainId>) {
        self.delivery.placer.forget_stacks(kept, self.waits.stacks_mut());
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
            std::mem::swap(pid, tid);
        }
        let Some(stack) = self.delivery.place(time_ns, sample, metadata) else { return };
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
            let ip = match &sample.trace {
                Trace::Chain(chain) => self.delivery.placer.chains.all[*chain].value.value,
                Trace::Registers(user) => user.ip,
            };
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
