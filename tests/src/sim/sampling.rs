//! The simulated samples, and the rings that they are written to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use pmuscope_core::internal::read_format;
use pmuscope_core::internal::sample_type::{self, CALLCHAIN, PERIOD, REGS_USER};
use pmuscope_core::{
    Attr, Clock, Descriptor, Errno, Flag, Kernel, Rate, SampleAttr, SampleRing, Sampling, Subject,
};

use super::counters::{CounterId, Counters};
use super::{Sim, whole};

const EXIT: u64 = 4;
const FORK: u64 = 7;
const READ: u64 = 8;
const SAMPLE: u64 = 9;
const MMAP2: u64 = 10;
const INHERIT_STAT: u64 = 1 << 11;
const TASK: u64 = 1 << 13;
const USER: u64 = 2;
const USER_CONTEXT: u64 = 512_u64.wrapping_neg();

/// A ring that never fills.
#[derive(Clone, Default)]
pub struct Ring(Rc<RefCell<Vec<u8>>>);

/// The sampled events, and the code that each thread runs.
#[derive(Default)]
pub(super) struct Samplers {
    pub(super) events: Vec<(Descriptor, SampleAttr, Option<Ring>)>,
    stacks: HashMap<u32, Vec<u64>>,
}

impl Ring {
    fn write(&self, kind: u64, body: &[u64]) {
        let header = kind | USER << 32 | (8 + size_of_val(body) as u64) << 48;
        self.0.borrow_mut().extend([header].iter().chain(body).flat_map(|it| it.to_le_bytes()));
    }
}

impl SampleRing for Ring {
    fn drain<T>(&mut self, take: impl FnOnce([&[u8]; 2]) -> T) -> T {
        take([&self.0.take(), &[]])
    }
}

impl Sim {
    /// Has a process map code from a file, and tells the first event that tracks mappings.
    pub fn map_code(&self, pid: u32, path: &str, start: u64, len: u64) {
        let samplers = self.samplers.borrow();
        let tracker = samplers.events.iter().find(|(_, attr, _)| attr.raw().event.rate().is_none());
        let Some((event, _, Some(ring))) = tracker else { return };
        let (task, offset, device, inode, protection) = (ids(pid), 0, 0, 1, 5);
        let mut body = vec![task, start, len, offset, device, inode, 0, protection];
        let name = [path.as_bytes(), &[0; 8]].concat();
        body.extend(name.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
        body.extend([task, self.now_ns(), 0, id_of(*event)]);
        ring.write(MMAP2, &body);
    }

    /// Has a thread run at the first address of `stack`, called from the others.
    pub fn run_code(&self, tid: u32, stack: &[u64]) {
        self.samplers.borrow_mut().stacks.insert(tid, stack.to_vec());
    }

    pub(super) fn report_fork(&self, parent: u32, child: u32) {
        self.report_task(FORK, parent, child);
    }

    /// Tells the event that follows `parent` on its CPU of a process's start or end.
    fn report_task(&self, kind: u64, parent: u32, child: u32) {
        let cpu = self.threads.borrow().cpu_of(parent).unwrap_or(0);
        self.each_copy_in(parent, TASK, |event, ring, counters, id| {
            if counters[id].event.cpu == Some(cpu) {
                let (tasks, now) = (u64::from(parent) << 32 | u64::from(child), self.now_ns());
                ring.write(kind, &[tasks, tasks, now, ids(parent), now, cpu.into(), id_of(event)]);
            }
        });
    }

    /// Writes the counts of a thread's inherited counters. A leader's group has only itself by then.
    pub(super) fn report_exit(&self, tid: u32) {
        self.report_task(EXIT, tid, tid);
        if !self.reports_exits {
            return;
        }
        self.each_copy_in(tid, INHERIT_STAT, |event, ring, counters, id| {
            let (counter, leader) = (&counters[id], &counters[counters[id].leader]);
            if counter.original.is_some() {
                let (enabled, running) = (leader.time_enabled, leader.time_running);
                let events = &self.samplers.borrow().events;
                let is_group = |attr: &SampleAttr| attr.raw().read_format & read_format::GROUP != 0;
                if events.iter().any(|it| it.0 == event && is_group(&it.1)) {
                    ring.write(READ, &[ids(tid), 1, enabled, running, whole(counter.value)]);
                } else {
                    ring.write(READ, &[ids(tid), whole(counter.value), enabled, running]);
                }
            }
        });
    }

    /// Visits a thread's copy of each event that has a ring and this flag.
    fn each_copy_in(
        &self,
        tid: u32,
        flag: u64,
        visit: impl Fn(Descriptor, &Ring, &Counters, CounterId),
    ) {
        let (samplers, counters) = (self.samplers.borrow(), self.counters.borrow());
        for (event, _, ring) in samplers.events.iter().filter(|it| it.1.raw().flags & flag != 0) {
            let (Ok(original), Some(ring)) = (counters.find(*event), ring) else { continue };
            for id in
                counters.with_copies(original).filter(|&id| counters[id].event.thread == Some(tid))
            {
                visit(*event, ring, &counters, id);
            }
        }
    }

    /// What a read gives of a sampled event that is read by itself and with its times.
    pub(super) fn read_sampled(&self, event: Descriptor) -> Option<[u64; 4]> {
        let (samplers, counters) = (self.samplers.borrow(), self.counters.borrow());
        let (_, attr, _) = samplers.events.iter().find(|it| it.0 == event)?;
        if attr.raw().read_format != read_format::TIMES | read_format::ID {
            return None;
        }
        let mut words = [0, 0, 0, id_of(event)];
        for id in counters.with_copies(counters.find(event).ok()?) {
            let leader = &counters[counters[id].leader];
            words[0] += whole(counters[id].value);
            words[1] += leader.time_enabled;
            words[2] += leader.time_running;
        }
        Some(words)
    }

    /// Writes the samples that have fallen due while the tasks ran.
    pub(super) fn take_samples(&self) {
        let (samplers, mut counters) = (self.samplers.borrow(), self.counters.borrow_mut());
        for (event, attr, ring) in
            samplers.events.iter().filter(|it| it.1.raw().event.rate().is_some())
        {
            let (Ok(original), Some(ring)) = (counters.find(*event), ring) else { continue };
            for id in counters.with_copies(original).collect::<Vec<_>>() {
                let (counter, raw) = (&counters[id], attr.raw());
                let period = match raw.event.rate() {
                    Some(Rate::Period(events)) => events as f64,
                    // The kernel finds the period that gives this frequency.
                    Some(Rate::Frequency(hertz)) => {
                        counter.value / counters[counter.leader].time_running as f64 * 1e9
                            / hertz as f64
                    }
                    None => continue,
                };
                let (tid, cpu) =
                    (counter.event.thread.unwrap_or(0), counter.event.cpu.unwrap_or(0));
                let Some(stack) = samplers.stacks.get(&tid) else { continue };
                let mut body = vec![id_of(*event), stack[0], ids(tid), self.now_ns(), cpu.into()];
                body.extend((raw.sample_type & PERIOD != 0).then(|| whole(period)));
                if raw.sample_type & sample_type::READ != 0 {
                    body.extend(group_read(&counters, id, original));
                }
                if raw.sample_type & CALLCHAIN != 0 {
                    body.extend([1 + stack.len() as u64, USER_CONTEXT].iter().chain(stack));
                }
                // The registers are those of no known ABI.
                body.extend((raw.sample_type & REGS_USER != 0).then_some(0));
                let counter = &mut counters[id];
                while period > 0.0 && counter.value - counter.value_at_sample > period - 0.5 {
                    counter.value_at_sample += period;
                    ring.write(SAMPLE, &body);
                }
            }
        }
    }

    /// The time of a record. A reader takes 0 for no time at all.
    fn now_ns(&self) -> u64 {
        1 + u64::try_from(self.now().as_nanos()).expect("the time is under 584 years")
    }
}

impl Sampling for Sim {
    type Ring = Ring;

    fn architecture(&self) -> &'static str {
        if self.files.borrow().get("cpuid").is_some() { "x86_64" } else { "aarch64" }
    }

    fn page_size(&self) -> usize {
        4096
    }

    fn is_local(&self) -> bool {
        false
    }

    fn open_sampled(
        &self,
        attr: &SampleAttr,
        subject: Subject<'_>,
        cpu: u32,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        // As before Linux 6.0.
        if attr.raw().read_format & read_format::LOST != 0 {
            return Err(Errno::EINVAL);
        }
        let is_inherited = attr.raw().event.has(Flag::Inherit);
        if is_inherited
            && attr.raw().sample_type & sample_type::READ != 0
            && !self.inherits_group_readers
        {
            return Err(Errno::EINVAL);
        }
        let event = self.open(&attr.raw().event, subject, Some(cpu), leader)?;
        self.samplers.borrow_mut().events.push((event, *attr, None));
        Ok(event)
    }

    fn event_id(&self, event: Descriptor) -> Result<u64, Errno> {
        Ok(id_of(event))
    }

    fn map_ring(&self, _: &SampleAttr, _: u32, _: usize) -> Result<Ring, Errno> {
        Ok(Ring::default())
    }

    fn attach(&self, event: Descriptor, ring: &Ring) -> Result<(), Errno> {
        let events = &mut self.samplers.borrow_mut().events;
        events.iter_mut().find(|it| it.0 == event).ok_or(Errno::EBADF)?.2 = Some(ring.clone());
        Ok(())
    }

    fn watch_rings(&self, _: &mut dyn Iterator<Item = &Ring>) -> Result<Descriptor, Errno> {
        let idle = Attr::new(Attr::SOFTWARE, 9).with(Flag::ExcludeKernel, true);
        self.open(&idle, Subject::Thread(0), None, None)
    }
}

/// What a sample of one copy of an event holds of its group, with the times and the ids.
fn group_read(counters: &Counters, copy: CounterId, original: CounterId) -> Vec<u64> {
    let leader = &counters[counters[copy].leader];
    let members = counters.members(counters[copy].leader);
    let mut words = vec![0, leader.time_enabled, leader.time_running];
    let first = Some(counters[original].leader);
    for (member, id) in members.zip(successors(first, |&id| counters[id].next_member)) {
        words[0] += 1;
        words.extend([whole(member.value), id_of(id.into())]);
    }
    words
}

fn id_of(event: Descriptor) -> u64 {
    event.raw().unsigned_abs().into()
}

/// The word for a process's main thread.
fn ids(pid: u32) -> u64 {
    u64::from(pid) << 32 | u64::from(pid)
}
