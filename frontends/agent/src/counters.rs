//! The open counters, and the steps that are scheduled for them.

use heapless::binary_heap::{BinaryHeap, Min};
use pmuscope_core::internal::AttrWords;
use pmuscope_core::{Control, Descriptor, Errno, Kernel, Sampling, Subject};
use pmuscope_sys::Linux;
use pmuscope_sys::internal::{open_event, open_group_reader};

use crate::link::Sender;
use crate::protocol::{AT_EXIT, Action, MOST_COUNTERS, NOT_TRIED, NOW, Opening, Reply};
use crate::slots::Slots;

const LINUX: Linux = Linux::new();

/// It has room for two distant reads of every counter, so a full schedule always has steps that are near.
const MOST_STEPS: usize = 4 * MOST_COUNTERS;
/// The words of the largest group's read, with ids and losses.
const MOST_WORDS: usize = 512;

/// A step of the schedule. Those of one time keep the order in which they came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Step {
    pub(crate) time: u64,
    order: u32,
    pub(crate) on: u16,
    /// `None` if it has been dropped.
    pub(crate) action: Option<Action>,
}

pub(crate) struct Counters {
    open: Slots<Descriptor, MOST_COUNTERS>,
    was_forbidden: bool,
    schedule: BinaryHeap<Step, Min, MOST_STEPS>,
    steps_so_far: u32,
    read_at_exit: heapless::Vec<u16, { 2 * MOST_COUNTERS }>,
}

impl Counters {
    pub(crate) const fn new() -> Self {
        Self {
            open: Slots::new(),
            was_forbidden: false,
            schedule: BinaryHeap::new(),
            steps_so_far: 0,
            read_at_exit: heapless::Vec::new(),
        }
    }

    /// Returns the event's id.
    pub(crate) fn open(
        &mut self,
        counter: u16,
        attr: &AttrWords,
        (subject, cpu): (Subject<'_>, Option<u32>),
        leader: Option<u16>,
        opening: Opening,
    ) -> Result<u64, Errno> {
        if !core::mem::take(&mut self.was_forbidden) && opening == Opening::Retry {
            return Err(NOT_TRIED);
        }
        let leader = leader.map(|leader| self.descriptor(leader)).transpose()?;
        let slot = self.open.slot(counter)?;
        let opened = match leader.filter(|_| opening == Opening::GroupReader) {
            Some(leader) => open_group_reader(attr, subject, cpu, leader),
            None => open_event(attr, subject, cpu, leader),
        };
        self.was_forbidden = matches!(opened, Err(Errno::EACCES | Errno::EPERM));
        Ok(LINUX.event_id(*slot.insert(opened?)).unwrap_or(0))
    }

    pub(crate) fn descriptor(&mut self, counter: u16) -> Result<Descriptor, Errno> {
        self.open.get(counter).copied()
    }

    pub(crate) fn close(&mut self, counter: u16) {
        self.drop_steps(counter, Action::Refresh);
        self.read_at_exit.retain(|&it| it != counter);
        if let Some(descriptor) = self.open.take(counter) {
            LINUX.close(descriptor);
        }
    }

    /// Drops a counter's scheduled steps, up to the `last` kind of action.
    pub(crate) fn drop_steps(&mut self, counter: u16, last: Action) {
        for step in self.schedule.iter_mut().filter(|step| step.on == counter) {
            step.action = step.action.filter(|&action| action > last);
        }
    }

    pub(crate) fn has_room(&self) -> bool {
        !self.schedule.is_full()
    }

    pub(crate) fn schedule(&mut self, time: u64, action: Action, on: u16) {
        self.steps_so_far = self.steps_so_far.wrapping_add(1);
        let _ = match time {
            AT_EXIT => self.read_at_exit.push(on).is_ok(),
            _ => self
                .schedule
                .push(Step { time, order: self.steps_so_far, on, action: Some(action) })
                .is_ok(),
        };
    }

    /// The time of the next step.
    pub(crate) fn deadline(&self) -> u64 {
        self.schedule.peek().map_or(u64::MAX, |step| step.time)
    }

    /// The next step, if it is for this time.
    pub(crate) fn take_step(&mut self, time: u64) -> Option<Step> {
        if self.deadline() == time { self.schedule.pop() } else { None }
    }

    /// Makes the reads that wait for a task's end.
    pub(crate) fn read_at_exit(&mut self, now: u64, sender: &mut Sender) {
        for at in 0..self.read_at_exit.len() {
            self.act(Action::Read, self.read_at_exit[at], [AT_EXIT, now], sender);
        }
    }

    /// Carries out a step that was `due` at one `time`, or [`NOW`].
    pub(crate) fn act(
        &mut self,
        action: Action,
        counter: u16,
        [due, time]: [u64; 2],
        sender: &mut Sender,
    ) {
        let (leader, mut words) = (self.descriptor(counter), [0; MOST_WORDS]);
        let read = match action {
            Action::Enable | Action::Disable => {
                if due == NOW {
                    self.drop_steps(counter, Action::Disable);
                }
                let control =
                    if action == Action::Enable { Control::Enable } else { Control::Disable };
                // It fails only for a counter that is not open, and then so does its read.
                let _ = leader.and_then(|leader| LINUX.control(leader, control));
                return;
            }
            Action::Mark | Action::Release => Ok(0),
            Action::Read | Action::Refresh => {
                leader.and_then(|leader| LINUX.read(leader, &mut words))
            }
        };
        if action != Action::Refresh {
            let mut bytes = heapless::Vec::<_, MOST_WORDS>::new();
            bytes.extend(words.iter().take(read.unwrap_or(0)).map(|word| word.to_le_bytes()));
            let outcome = read.map(drop);
            sender.send(&Reply::Counts { due, time, counter, outcome }, bytes.as_flattened());
        }
    }
}
