//! The other machine's rings, whose records the agent sends by itself.

use std::rc::Rc;
use std::sync::Arc;

use pmuscope_agent::protocol::{Opening, Request};
use pmuscope_core::{Descriptor, Errno, SampleAttr, SampleRing, Sampling, Subject};

use super::connection::Connection;
use super::inbox::Records;
use super::{Numbers, Remote};

/// A ring of the agent's. It shows the records of the sweeps that have arrived.
pub struct RemoteRing {
    connection: Arc<Connection>,
    numbers: Rc<Numbers>,
    number: u16,
}

impl Sampling for Remote {
    type Ring = RemoteRing;

    fn architecture(&self) -> &'static str {
        self.about.architecture
    }

    fn page_size(&self) -> usize {
        self.about.page_size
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
        let event =
            self.open_now(attr.raw(), &self.site(subject, Some(cpu), leader)?, Opening::Plain)?;
        self.copies_stacks.update(|any| any || attr.raw().sample_stack_user > 0);
        Ok(event)
    }

    fn event_id(&self, event: Descriptor) -> Result<u64, Errno> {
        Ok(self.event_ids.borrow()[&self.number(event)?])
    }

    fn map_ring(&self, owner: &SampleAttr, cpu: u32, capacity: usize) -> Result<RemoteRing, Errno> {
        let (attr, wakes) = (owner.raw().to_words(), owner.raw().wakeup_bytes > 0);
        let size = capacity.try_into().map_err(|_| Errno::ENOMEM)?;
        let number = self.rings.take().map_err(|_| Errno::ENOMEM)?;
        let ring =
            RemoteRing { connection: self.connection.clone(), numbers: self.rings.clone(), number };
        self.call(&Request::MapRing { ring: number, attr, cpu, capacity: size, wakes }, &[])?;
        // Not before, as records of an earlier ring of this number may have been on their way.
        self.connection.inbox().rings.insert(number, Records { capacity, ..Records::default() });
        Ok(ring)
    }

    fn attach(&self, event: Descriptor, ring: &RemoteRing) -> Result<(), Errno> {
        let (counter, copies_stacks) = (self.number(event)?, self.copies_stacks.get());
        self.call(&Request::Attach { counter, ring: ring.number, copies_stacks }, &[]).map(drop)
    }

    /// Any sweep ends a wait for samples, so the descriptor stands for nothing.
    fn watch_rings(&self, _: &mut dyn Iterator<Item = &RemoteRing>) -> Result<Descriptor, Errno> {
        Ok(Descriptor::new(-1))
    }

    fn flush_rings(&self) {
        let tag = self.connection.inbox().next_tag();
        self.connection.send(&Request::Sweep { tag }, &[]);
        // If the link is lost, there is no more to wait for.
        let _ = self.connection.wait(|inbox| (inbox.swept >= tag).then_some(()));
    }
}

impl RemoteRing {
    /// Takes the whole records, or all and the ring itself, and lets the agent send as many more.
    fn take(&self, is_last: bool) -> Vec<u8> {
        let mut inbox = self.connection.inbox();
        let whole = match inbox.rings.get_mut(&self.number) {
            Some(Records { bytes, swept, .. }) if is_last || *swept > 0 => {
                let later =
                    bytes.split_off(if is_last { bytes.len() } else { std::mem::take(swept) });
                std::mem::replace(bytes, later)
            }
            _ => Vec::new(),
        };
        if is_last {
            inbox.rings.remove(&self.number);
        }
        let bytes = whole.len() + std::mem::take(&mut inbox.orphaned);
        drop(inbox);
        if bytes > 0 {
            self.connection
                .send(&Request::RecordsTaken { bytes: bytes.try_into().unwrap_or(u32::MAX) }, &[]);
        }
        whole
    }
}

impl SampleRing for RemoteRing {
    fn drain<T>(&mut self, take: impl FnOnce([&[u8]; 2]) -> T) -> T {
        take([&self.take(false), &[]])
    }
}

impl Drop for RemoteRing {
    fn drop(&mut self) {
        self.take(true);
        self.connection.send(&Request::UnmapRing { ring: self.number }, &[]);
        self.numbers.give_back(self.number);
    }
}
