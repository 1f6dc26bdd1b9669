//! A ring for each CPU.

use pmuscope_core::{Descriptor, Errno, Plan, Rate, SampleRing, Sampling};

use super::{Adjustment, Options};
use crate::record::Error;

/// What the kernel lets every user lock for each CPU.
const USUAL_BYTES: usize = 512 << 10;
/// For stacks that are copied, and for events whose samples may come at any pace.
const LARGE_BYTES: usize = 4 << 20;
/// Large buffers get smaller where there are so many CPUs that they would take more than this.
const LARGE_TOTAL_BYTES: usize = 256 << 20;
const MOST_BYTES: usize = 1 << 30;

pub(crate) struct Buffers<'m, S: Sampling> {
    machine: &'m S,
    /// The online CPUs, in order, and the ring of each.
    cpus: Vec<u32>,
    rings: Vec<S::Ring>,
    bytes: usize,
    /// Some ring has been half full, and so may have had no room for a record.
    pub(crate) were_crowded: bool,
    /// What to wait on for records.
    pub(crate) watch: Descriptor,
    pub(super) shrunk: Option<Adjustment>,
}

impl<'m, S: Sampling> Buffers<'m, S> {
    /// Maps rings as large as is wanted, or else as large as this user may lock.
    pub(super) fn new(machine: &'m S, plan: &Plan<'_>, options: &Options) -> Result<Self, Error> {
        let cpus = plan.machine().online_cpus().as_slice();
        let least = least_bytes(options.largest_stack_copy(plan)).max(machine.page_size());
        let wanted = options.buffer_bytes.unwrap_or_else(|| suitable_bytes(plan, options));
        let wanted = wanted.clamp(least, MOST_BYTES).next_power_of_two();
        let mut bytes = wanted;
        let rings: Vec<_> = loop {
            match cpus.iter().map(|&cpu| machine.map_ring(cpu, bytes)).collect() {
                Ok(rings) => break rings,
                Err(Errno::EPERM | Errno::ENOMEM) if bytes > least => bytes /= 2,
                Err(Errno::EPERM | Errno::ENOMEM) => return Err(Error::LockedMemory),
                Err(errno) => return Err(Error::System { action: "map the buffers", errno }),
            }
        };
        let watch =
            machine.watch_rings(&rings).map_err(Error::while_trying_to("watch the buffers"))?;
        let shrunk = Adjustment::BuffersShrunk { from: wanted, to: bytes };
        Ok(Self {
            machine,
            cpus: cpus.to_vec(),
            rings,
            bytes,
            were_crowded: false,
            watch,
            shrunk: (bytes < wanted).then_some(shrunk),
        })
    }

    pub(super) fn attach(&self, event: Descriptor, cpu: u32) -> Result<(), Error> {
        let attached = match self.cpus.binary_search(&cpu) {
            Ok(at) => self.machine.attach(event, &self.rings[at]),
            Err(_) => Err(Errno::ENODEV),
        };
        attached.map_err(Error::while_trying_to("give an event its buffer"))
    }

    /// Moves every ring's records to the end of `records`.
    pub(crate) fn drain_into(&mut self, records: &mut Vec<u8>) {
        for ring in &mut self.rings {
            let before = records.len();
            ring.drain(|pieces| pieces.into_iter().for_each(|it| records.extend_from_slice(it)));
            self.were_crowded |= records.len() - before >= self.bytes / 2;
        }
    }
}

impl<S: Sampling> Drop for Buffers<'_, S> {
    fn drop(&mut self) {
        self.machine.close(self.watch);
    }
}

/// Room for two samples.
fn least_bytes(stack_copy: Option<u16>) -> usize {
    let stack = usize::from(stack_copy.unwrap_or(0));
    (2 * (stack + 2048)).next_power_of_two()
}

fn suitable_bytes(plan: &Plan<'_>, options: &Options) -> usize {
    let has_period = plan.counters().any(|it| matches!(it.attr().rate(), Some(Rate::Period(_))));
    if !has_period && options.largest_stack_copy(plan).is_none() {
        return USUAL_BYTES;
    }
    let cpus = plan.machine().online_cpus().as_slice().len();
    (LARGE_TOTAL_BYTES / cpus.next_power_of_two()).clamp(USUAL_BYTES, LARGE_BYTES)
}
