//! The rings of each CPU.

use pmuscope_core::internal::Files;
use pmuscope_core::{Attr, Descriptor, Errno, Plan, Rate, SampleRing, Sampling};
use pmuscope_perf_data::RawRecord;

use super::opener::Opener;
use super::{Adjustment, Options};
use crate::record::Error;
use crate::record::description::memory_kib;

/// What the kernel lets every user lock for each CPU.
const USUAL_BYTES: usize = 512 << 10;
/// For stacks that are copied, and for events whose samples may come at any pace.
const LARGE_BYTES: usize = 4 << 20;
/// For the largest copies of the stack, if this user may lock it. It holds 64 ms at the usual rate.
const LARGEST_BYTES: usize = 16 << 20;
/// Large buffers get smaller where there are so many CPUs that they would take more than this.
const LARGE_TOTAL_BYTES: usize = 256 << 20;
/// Nor do they take more than one part in so many of the memory.
const PARTS_OF_MEMORY: usize = 16;
const MOST_BYTES: usize = 1 << 30;
const FIRST_RECORDERS_KIND: u32 = 64;
const TRACKER_BYTES: usize = 256 << 10;
const SWITCH_BYTES: usize = 1 << 20;

/// What a ring is for, in the order in which they are drained. Any that is lacking shares the samples'.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// Switch records, which must not be lost when large samples are.
    Switches,
    Samples,
    /// It wakes us at once, so that a file is opened while the process that mapped it lives.
    Tracker,
}

pub(crate) struct Buffers<'m, S: Sampling> {
    machine: &'m S,
    /// The online CPUs, in order.
    pub(super) cpus: Vec<u32>,
    /// By [`Purpose`]: a ring for each CPU, or none if there was no room or no need.
    rings: [Vec<S::Ring>; 3],
    bytes: usize,
    /// Whether some ring has been half full, and so may have had no room for a record.
    pub(crate) were_crowded: bool,
    /// What to wait on for records.
    pub(crate) watch: Descriptor,
    pub(super) shrunk: Option<Adjustment>,
}

impl<'m, S: Sampling> Buffers<'m, S> {
    /// Maps rings as large as is wanted, or else as large as this user may lock.
    pub(super) fn new(
        opener: &Opener<'m, S>,
        plan: &Plan<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (machine, cpus) = (opener.machine, plan.machine().online_cpus().as_slice());
        let map = |bytes: usize, wakeup: usize| -> Result<Vec<_>, _> {
            let owner =
                opener.sample_attr(&Attr::DUMMY).waking_after(wakeup.try_into().unwrap_or(1));
            cpus.iter().map(|&cpu| machine.map_ring(&owner, cpu, bytes)).collect()
        };
        let least = least_bytes(options.largest_stack_copy(plan)).max(machine.page_size());
        let wanted = options.buffer_bytes.unwrap_or_else(|| {
            suitable_bytes(plan, options).min(affordable_bytes(machine, cpus.len()))
        });
        let mut bytes = wanted.clamp(least, MOST_BYTES).next_power_of_two();
        let needed = if options.buffer_bytes.is_some() { bytes } else { bytes.min(LARGE_BYTES) };
        let samples = loop {
            match map(bytes, bytes.min(LARGE_BYTES) / 4) {
                Ok(rings) => break rings,
                Err(Errno::EPERM | Errno::ENOMEM) if bytes > least => bytes /= 2,
                Err(Errno::EPERM | Errno::ENOMEM) => return Err(Error::LockedMemory),
                Err(errno) => return Err(Error::System { action: "map the buffers", errno }),
            }
        };
        let tracker = map(TRACKER_BYTES, 1).unwrap_or_default();
        let switches =
            options.has_waits.then(|| map(SWITCH_BYTES, SWITCH_BYTES / 4).ok()).flatten();
        let rings = [switches.unwrap_or_default(), samples, tracker];
        let watch = machine.watch_rings(&mut rings.iter().flatten());
        let watch = watch.map_err(Error::while_trying_to("watch the buffers"))?;
        let shrunk =
            (bytes < needed).then_some(Adjustment::BuffersShrunk { from: needed, to: bytes });
        Ok(Self { machine, cpus: cpus.to_vec(), rings, bytes, were_crowded: false, watch, shrunk })
    }

    pub(super) fn attach(
        &self,
        event: Descriptor,
        cpu: u32,
        purpose: Purpose,
    ) -> Result<(), Error> {
        let own = Some(&self.rings[purpose as usize]).filter(|rings| !rings.is_empty());
        let rings = own.unwrap_or(&self.rings[Purpose::Samples as usize]);
        let attached = match self.cpus.binary_search(&cpu) {
            Ok(at) => self.machine.attach(event, &rings[at]),
            Err(_) => Err(Errno::ENODEV),
        };
        attached.map_err(Error::while_trying_to("give an event its buffer"))
    }

    /// Shows `take` each record of every ring.
    pub(crate) fn drain(&mut self, mut take: impl FnMut(RawRecord<'_>)) {
        let sets = self.rings.iter_mut().zip([SWITCH_BYTES, self.bytes, TRACKER_BYTES]);
        for (ring, capacity) in
            sets.flat_map(|(rings, bytes)| rings.iter_mut().map(move |it| (it, bytes)))
        {
            ring.drain(|pieces| {
                self.were_crowded |= pieces[0].len() + pieces[1].len() >= capacity / 2;
                each_record(pieces, &mut take);
            });
        }
    }
}

impl<S: Sampling> Drop for Buffers<'_, S> {
    fn drop(&mut self) {
        self.machine.close(self.watch);
    }
}

/// Cuts the two pieces of a ring into records. Only the one that lies in both is copied.
fn each_record([first, second]: [&[u8]; 2], take: &mut impl FnMut(RawRecord<'_>)) {
    let mut take_whole = |mut bytes: &[u8]| {
        while let Some(record) = RawRecord::take(&mut bytes) {
            // Only a recorder writes the others, and no ring may pass for one.
            if record.kind < FIRST_RECORDERS_KIND {
                take(record);
            }
        }
        bytes.len()
    };
    // Sizes are multiples of 8, so a header is never parted.
    let start = &first[first.len() - take_whole(first)..];
    let lacking = RawRecord::parse(start).map_or(0, |(_, size)| size.saturating_sub(start.len()));
    if let Some((end, rest)) = second.split_at_checked(lacking) {
        take_whole(&[start, end].concat());
        take_whole(rest);
    }
}

/// The most that each CPU's ring should take of a small machine's memory.
fn affordable_bytes(machine: &impl Sampling, cpus: usize) -> usize {
    let kib = memory_kib(Files(machine)).and_then(|kib| usize::try_from(kib).ok());
    let share =
        kib.map_or(MOST_BYTES, |kib| (kib / PARTS_OF_MEMORY / cpus.max(1)).saturating_mul(1024));
    1 << share.max(USUAL_BYTES).ilog2()
}

/// Room for two samples.
fn least_bytes(stack_copy: Option<u16>) -> usize {
    let stack = usize::from(stack_copy.unwrap_or(0));
    (2 * (stack + 2048)).next_power_of_two()
}

fn suitable_bytes(plan: &Plan<'_>, options: &Options) -> usize {
    let has_period = plan.counters().any(|it| matches!(it.attr().rate(), Some(Rate::Period(_))));
    let most = match options.largest_stack_copy(plan) {
        Some(16_385..) => LARGEST_BYTES,
        Some(_) if options.has_waits => LARGEST_BYTES,
        None if !has_period => return USUAL_BYTES,
        _ => LARGE_BYTES,
    };
    let cpus = plan.machine().online_cpus().as_slice().len();
    (LARGE_TOTAL_BYTES / cpus.next_power_of_two()).clamp(USUAL_BYTES, most)
}

#[cfg(test)]
mod tests {
    use pmuscope_perf_data::Put;

    use super::*;

    #[test]
    fn records_are_whole_wherever_the_ring_wraps() {
        let (bodies, mut bytes) = ([&[1; 16][..], &[], &[3; 24]], Vec::new());
        for body in bodies {
            bytes.record(9, 0, body);
        }
        for end in (0..=bytes.len()).step_by(8) {
            let mut found = Vec::new();
            each_record([&bytes[..end], &bytes[end..]], &mut |it| found.push(it.body.to_vec()));
            assert_eq!(found, bodies, "{end}");
        }
    }
}
