//! The other machine as a [`Kernel`] with a [`Link`].

use std::time::{Duration, Instant};

use pmuscope_agent::protocol::{AT_EXIT, Action, NOW, Opening, Request};
use pmuscope_core::internal::RawAttr;
use pmuscope_core::{
    Attr, Control, CpuIdentity, Descriptor, Errno, Kernel, Link, Step, Subject, When,
};

use super::Remote;
use super::inbox::Reads;
use super::opens::Site;

/// The bytes of a scheduled step's frame.
const STEP_BYTES: u32 = 20;
/// What a mark is a read of. No counter has this number.
const NO_COUNTER: u16 = u16::MAX;

impl Remote {
    /// The agent's number for an open counter.
    pub(super) fn number(&self, descriptor: Descriptor) -> Result<u16, Errno> {
        let number = u16::try_from(descriptor.raw()).ok();
        number.filter(|it| self.event_ids.borrow().contains_key(it)).ok_or(Errno::EBADF)
    }

    pub(super) fn site(
        &self,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Site, Errno> {
        Ok(Site::new(subject, cpu, leader.map(|it| self.number(it)).transpose()?))
    }

    pub(super) fn close_counter(&self, counter: u16) {
        self.connection.inbox().reads.retain(|_, reads| {
            reads.counters.retain(|&it| it != counter);
            reads.arrived.retain(|it| it.0 != counter);
            !reads.counters.is_empty()
        });
        self.arrived.borrow_mut().retain(|it| it.0 != counter);
        self.connection.send(&Request::Close { counter }, &[]);
        self.counters.give_back(counter);
    }

    pub(super) fn act(&self, when: When, action: Action, on: u16) {
        let time = match when {
            When::Now => NOW,
            When::At(time) => {
                u64::try_from(time.as_nanos()).unwrap_or(AT_EXIT).clamp(NOW + 1, AT_EXIT - 1)
            }
            When::Exit => AT_EXIT,
        };
        if matches!(action, Action::Read | Action::Mark) {
            self.connection.inbox().reads.entry(when).or_default().counters.push(on);
        }
        self.connection.send(&Request::Act { time, action, on }, &[]);
    }

    /// Waits for the reads of a time. `None` if there are none.
    fn take_reads(&self, when: When) -> Result<Option<Reads>, Errno> {
        self.connection.wait(|inbox| {
            // A task that had ended before they were scheduled has set off none.
            let is_over = when == When::Exit || inbox.reads.get(&when).is_none_or(Reads::is_whole);
            is_over.then(|| inbox.reads.remove(&when).filter(Reads::is_whole))
        })
    }

    /// Waits for the batch, whose first is large enough to tell the link's speed.
    fn complete_batch(&self) -> Result<Duration, Errno> {
        let (sent, before) = (Instant::now(), self.connection.inbox().bytes_received);
        let time = self.connection.ping()?;
        if self.byte_cost.get().is_none() {
            let inbox = self.connection.inbox();
            let first_pong = inbox.first_pong.unwrap_or(sent);
            self.round_trip.update(|least| least.min(first_pong - self.connection.started));
            let bytes = u32::try_from(inbox.bytes_received - before).unwrap_or(u32::MAX);
            self.byte_cost
                .set(sent.elapsed().saturating_sub(self.round_trip.get()).checked_div(bytes));
        }
        Ok(time)
    }
}

impl Link for Remote {
    fn round_trip(&self) -> Duration {
        // A little more than the least, which few reach.
        self.round_trip.get().min(Duration::from_secs(10)) * 9 / 8
    }

    fn step_cost(&self) -> Duration {
        self.byte_cost.get().unwrap_or_default() * STEP_BYTES
    }

    fn submit(&self, when: When, step: Step<'_>) {
        let on_counter =
            |action, leader| self.number(leader).map_or((), |it| self.act(when, action, it));
        match step {
            Step::Open { attr, subject, cpu, is_member } => {
                self.submit_open(attr, subject, cpu, is_member);
            }
            Step::Try => {
                for action in [Action::Enable, Action::Read, Action::Disable] {
                    self.opens.borrow().leader.inspect(|&leader| self.act(when, action, leader));
                }
            }
            Step::Control(leader, control) => on_counter(action_of(control), leader),
            Step::Read(leader) => on_counter(Action::Read, leader),
            Step::Refresh(leader) => on_counter(Action::Refresh, leader),
            Step::Mark => self.act(when, Action::Mark, NO_COUNTER),
            Step::Release => {
                if let Some((child, false)) = self.held.get() {
                    self.held.set(Some((child, true)));
                    self.act(when, Action::Release, child);
                }
            }
            Step::ReadFiles(pattern) => self.submit_files(pattern),
            _ => {}
        }
    }

    fn complete(&self, when: When) -> Result<Duration, Errno> {
        let batch = (when == When::Now).then(|| self.complete_batch()).transpose()?;
        let reads = self.take_reads(when)?;
        self.complete_opens();
        self.fetched.replace(self.take_files());
        let time = reads.as_ref().map(|reads| reads.time).or(batch);
        self.arrived.replace(reads.map(|reads| reads.arrived).unwrap_or_default());
        time.map_or_else(|| self.connection.ping(), Ok)
    }

    fn first_arrived(&self) -> Option<Duration> {
        match self.connection.inbox().reads.range(When::At(Duration::ZERO)..).next()? {
            (When::At(time), reads) if reads.is_whole() => Some(*time),
            _ => None,
        }
    }
}

impl Kernel for Remote {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let site = self.site(subject, cpu, leader)?;
        self.claim(attr, &site)
            .unwrap_or_else(|| self.open_now(&attr.into(), &site, Opening::Plain))
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        self.open_now(
            &RawAttr::of_group_reader(attr),
            &self.site(subject, cpu, Some(leader))?,
            Opening::GroupReader,
        )
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let leader = self.number(leader)?;
        self.close_unclaimed_members(leader);
        let position = self.arrived.borrow().iter().position(|it| it.0 == leader);
        let (_, read) = if let Some(position) = position {
            self.arrived.borrow_mut().remove(position)
        } else {
            self.act(When::Now, Action::Read, leader);
            self.take_reads(When::Now)?.and_then(|mut it| it.arrived.pop()).ok_or(Errno::EIO)?
        };
        let read = read?;
        words.get_mut(..read.len()).ok_or(Errno::ENOSPC)?.copy_from_slice(&read);
        Ok(read.len())
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        let leader = self.number(leader)?;
        self.close_unclaimed_members(leader);
        self.act(When::Now, action_of(control), leader);
        if self.is_lost() { Err(Errno::ENOLINK) } else { Ok(()) }
    }

    fn close(&self, descriptor: Descriptor) {
        if let Ok(counter) = self.number(descriptor) {
            self.close_unclaimed_members(counter);
            self.event_ids.borrow_mut().remove(&counter);
            self.close_counter(counter);
        }
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.read_range(path, 0, buffer)
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.read_range(path, offset, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.names(path).map(|names| names.iter().for_each(|name| visit(name)))
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.about.identity.clone()
    }

    fn link(&self) -> Option<&dyn Link> {
        Some(self)
    }
}

fn action_of(control: Control) -> Action {
    if control == Control::Enable { Action::Enable } else { Action::Disable }
}
