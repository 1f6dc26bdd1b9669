//! The running machine.

use std::hint::black_box;
use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use memmap2::{Advice, MmapMut};
use pmuscope_core::{
    Attr, Clock, Control, Counters, CpuList, Errno, Kernel, Plan, SampleAttr, SampleRing, Sampling,
    Subject, Target,
};
use pmuscope_sys::internal::{known_loop, page_size};
use pmuscope_sys::{Direct, Linux};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use super::{System, Workload};
use crate::Running;

/// Many periods of any event that is tried, even if the thread has to share its CPU.
const WAIT_FOR_SAMPLE: Duration = Duration::from_millis(200);
/// Several periods, since over a link there is time for only a few looks.
const BETWEEN_LOOKS: Workload = Workload::Laps(NonZeroUsize::new(5_000_000).unwrap());

/// A running machine. Dropping it lets the thread run where it could before.
pub struct Live<'h> {
    kernel: &'h Running,
    allowed_cpus: Option<CpuSet>,
}

impl<'h> Live<'h> {
    /// This machine, as the calling thread finds it.
    pub fn new() -> Self {
        const LOCAL: &Running = &Running::Local(Linux::new());
        Self::of(LOCAL)
    }

    /// Any machine. Another is as its agent finds it.
    pub fn of(kernel: &'h Running) -> Self {
        Self { kernel, allowed_cpus: sched_getaffinity(None).ok() }
    }

    fn move_to_any(&self, cpus: &[u32]) -> bool {
        if let Some(remote) = self.kernel.as_remote() {
            return remote.move_to(cpus).is_ok();
        }
        let mut set = CpuSet::new();
        let numbers = cpus.iter().map(|&cpu| cpu as usize);
        numbers.filter(|&cpu| cpu < CpuSet::MAX_CPU).for_each(|cpu| set.set(cpu));
        sched_setaffinity(None, &set).is_ok()
    }
}

impl Default for Live<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl System for Live<'_> {
    fn kernel(&self) -> &dyn Kernel {
        self.kernel
    }

    fn clock(&self) -> &dyn Clock {
        self.kernel
    }

    fn move_to(&self, cpus: CpuList<'_>) -> bool {
        self.move_to_any(cpus.as_slice())
    }

    fn run(&self, workload: Workload) -> Result<(), Errno> {
        match (workload, self.kernel.as_remote()) {
            (Workload::Laps(laps), Some(remote)) => drop(remote.work(laps.get(), 0)?),
            (Workload::Pages(pages), Some(remote)) => drop(remote.work(0, pages)?),
            (Workload::Laps(laps), None) => known_loop(laps),
            (Workload::Pages(pages), None) => touch_new_pages(pages).map_err(|_| Errno::ENOMEM)?,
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

    fn takes_samples(&self, attr: &Attr, cpus: CpuList<'_>) -> Result<bool, Errno> {
        // A ring is of one CPU.
        let cpu = cpus
            .as_slice()
            .iter()
            .copied()
            .find(|&cpu| self.move_to_any(&[cpu]))
            .ok_or(Errno::EINVAL)?;
        let mut ring =
            self.kernel.map_ring(&SampleAttr::new(&Attr::DUMMY), cpu, self.kernel.page_size())?;
        let event =
            self.kernel.open_sampled(&SampleAttr::new(attr), Subject::Thread(0), cpu, None)?;
        let started = self
            .kernel
            .attach(event, &ring)
            .and_then(|()| self.kernel.control(event, Control::Enable));
        let (end, mut has_sample) = (self.kernel.now() + WAIT_FOR_SAMPLE, false);
        while started.is_ok()
            && !has_sample
            && self.kernel.now() < end
            && self.run(BETWEEN_LOOKS).is_ok()
        {
            self.kernel.flush_rings();
            has_sample = ring.drain(|[records, _]| !records.is_empty());
        }
        self.kernel.close(event);
        started.map(|()| has_sample)
    }

    fn reads_directly(&self, plan: &Plan<'_>) -> bool {
        if !self.kernel.is_local() {
            return false;
        }
        let direct = Direct::new(plan);
        let counters = Counters::open(&direct, plan, Target::CallingThread);
        counters.is_ok_and(|mut counters| counters.start().is_ok() && direct.reads_registers())
    }

    fn descriptor_limit(&self) -> Result<u64, Errno> {
        self.kernel.raise_descriptor_limit()
    }
}

impl Drop for Live<'_> {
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
