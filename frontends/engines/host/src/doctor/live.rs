//! The running machine.

use std::hint::black_box;
use std::io;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use memmap2::{Advice, MmapMut};
use pmuscope_core::{
    Attr, Clock, Control, Counters, CpuList, Errno, Kernel, Plan, SampleAttr, SampleRing, Sampling,
    Subject, Target,
};
use pmuscope_sys::internal::{known_loop, page_size};
use pmuscope_sys::{Direct, Linux, raise_descriptor_limit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::{System, Workload};

/// Many periods of any event that is tried, even if the thread has to share its CPU.
const WAIT_FOR_SAMPLE: Duration = Duration::from_millis(200);
const LAPS_BETWEEN_LOOKS: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();

/// The running machine. Dropping it lets the thread run where it could before.
#[derive(Debug)]
pub struct Live {
    kernel: Linux,
    allowed_cpus: Option<CpuSet>,
}

impl Live {
    /// The machine as the calling thread finds it.
    pub fn new() -> Self {
        Self { kernel: Linux::new(), allowed_cpus: sched_getaffinity(None).ok() }
    }
}

impl Default for Live {
    fn default() -> Self {
        Self::new()
    }
}

impl System for Live {
    fn kernel(&self) -> &dyn Kernel {
        &self.kernel
    }

    fn clock(&self) -> &dyn Clock {
        &self.kernel
    }

    fn move_to(&self, cpus: CpuList<'_>) -> bool {
        let mut set = CpuSet::new();
        let numbers = cpus.as_slice().iter().map(|&cpu| cpu as usize);
        numbers.filter(|&cpu| cpu < CpuSet::MAX_CPU).for_each(|cpu| set.set(cpu));
        sched_setaffinity(None, &set).is_ok()
    }

    fn run(&self, workload: Workload) -> Result<(), Errno> {
        match workload {
            Workload::Laps(laps) => known_loop(laps),
            Workload::Pages(pages) => touch_new_pages(pages).map_err(|_| Errno::ENOMEM)?,
        }
        Ok(())
    }

    fn map_buffers(&self, cpus: CpuList<'_>, bytes: usize) -> Result<(), Errno> {
        let rings = cpus
            .as_slice()
            .iter()
            .map(|&cpu| self.kernel.map_ring(&SampleAttr::new(&Attr::DUMMY), cpu, bytes));
        rings.collect::<Result<Vec<_>, _>>().map(drop)
    }

    fn takes_samples(&self, attr: &Attr) -> Result<bool, Errno> {
        // A ring is of one CPU.
        let (cpu, mut only) = (sched_getcpu(), CpuSet::new());
        only.set(cpu.min(CpuSet::MAX_CPU - 1));
        sched_setaffinity(None, &only).map_err(|_| Errno::EINVAL)?;
        let cpu = u32::try_from(cpu).map_err(|_| Errno::EINVAL)?;
        let mut ring = self.kernel.map_ring(&SampleAttr::new(&Attr::DUMMY), cpu, page_size())?;
        let event =
            self.kernel.open_sampled(&SampleAttr::new(attr), Subject::Thread(0), cpu, None)?;
        let started = self
            .kernel
            .attach(event, &ring)
            .and_then(|()| self.kernel.control(event, Control::Enable));
        let (start, mut has_sample) = (Instant::now(), false);
        while started.is_ok() && !has_sample && start.elapsed() < WAIT_FOR_SAMPLE {
            known_loop(LAPS_BETWEEN_LOOKS);
            has_sample = ring.drain(|[records, _]| !records.is_empty());
        }
        self.kernel.close(event);
        started.map(|()| has_sample)
    }

    fn reads_directly(&self, plan: &Plan<'_>) -> bool {
        let direct = Direct::new(plan);
        let counters = Counters::open(&direct, plan, Target::CallingThread);
        counters.is_ok_and(|mut counters| counters.start().is_ok() && direct.reads_registers())
    }

    fn descriptor_limit(&self) -> Result<u64, Errno> {
        raise_descriptor_limit()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.allowed_cpus.map(|cpus| sched_setaffinity(None, &cpus));
    }
}

fn touch_new_pages(pages: usize) -> io::Result<()> {
    let page_size = page_size();
    let mut memory = MmapMut::map_anon(pages * page_size)?;
    // One fault would bring in many pages. A kernel without huge pages refuses the advice.
    let _ = memory.advise(Advice::NoHugePage);
    memory.iter_mut().step_by(page_size).for_each(|byte| *black_box(byte) = 1);
    Ok(())
}
