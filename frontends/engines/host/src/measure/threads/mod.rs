//! Telling apart the counts of a run's threads.
//!
//! A new thread inherits its parent's counters, and a read gives only the sum of them all. With
//! `inherit_stat` the kernel also writes each copy's count to a ring, but only as its thread ends, and
//! only for a counter that is bound to one CPU. So a [`Splitter`] stands between the run and the
//! kernel, and opens each counter once for every CPU. The run sees their sum, and works as ever.
//!
//! A *root* is a thread that the counters were opened on. Its own count is the total less those of
//! its descendants, once they have all ended.
//!
//! From Linux 5.13 until its commit c418d8b4d7a4 those reports never come. There, an [`Attacher`]
//! takes the splitter's place.

mod attacher;
mod copies;
mod family;
mod kernel;
mod ledger;
mod records;
mod splitter;
mod tap;

use std::time::Duration;

use pmuscope_core::{
    Attr, Command, Descriptor, Flag, Kernel, Machine, Processes, SampleAttr, Sampling, Snapshot,
    Subject,
};

pub use attacher::Attacher;
pub use splitter::Splitter;

/// A read gives the number of members and the two times before the values.
const HEADER_WORDS: usize = 3;

/// A kernel that can tell which threads its counts are of. It serves one run at a time.
pub trait SplitsThreads: Kernel {
    /// Forgets the run before, whose counters have been closed.
    fn reset(&self);

    /// Gets ready once the run has opened everything. `readings` says where each of the plan's
    /// counters is in a snapshot.
    fn prepare(&self, readings: &[(Descriptor, usize)]);

    /// Whether a group that ran for less than it was enabled has waited for the CPU's counters.
    fn shows_waiting(&self) -> bool;

    /// How often the rings are to be emptied.
    fn draining_period(&self) -> Duration;

    /// Empties the rings.
    fn drain(&self);

    /// The most CPU time that ending threads have spent on their copies of the counters, if no more
    /// than `most_exits` have ended.
    fn cost_of_exits(&self, most_exits: u64) -> Duration;

    /// Gives a snapshot that has just been read the threads of the interval that it ends.
    fn split_interval(&self, snapshot: &mut Snapshot<'_>);

    /// Gives the last snapshot the threads of the whole run, and returns notes for the user.
    fn split_total(&self, snapshot: &mut Snapshot<'_>) -> Vec<String>;
}

/// The way to tell threads apart that this kernel allows.
pub fn thread_splitter<'k, S: Sampling>(
    kernel: &'k S,
    machine: &Machine<'_>,
    processes: &impl Processes,
) -> Box<dyn SplitsThreads + 'k> {
    let cpu = machine.online_cpus().as_slice().first();
    match cpu.and_then(|&cpu| reports_exits(kernel, cpu, processes)) {
        Some(false) => Box::new(Attacher::new(kernel, machine)),
        _ => Box::new(Splitter::new(kernel, machine)),
    }
}

/// Whether the end of a child is reported, if that can be tried. Distributions carry the fix in older
/// kernels, so the version does not tell.
fn reports_exits(kernel: &impl Sampling, cpu: u32, processes: &impl Processes) -> Option<bool> {
    let idle = Attr::DUMMY.with(Flag::Disabled, true);
    let mut ring = kernel.map_ring(&SampleAttr::new(&idle), cpu, kernel.page_size()).ok()?;
    let attr = SampleAttr::reporting_exits(&Attr::DUMMY.with(Flag::Inherit, true), true);
    let event = kernel.open_sampled(&attr, Subject::Thread(0), cpu, None).ok()?;
    // A child that is dropped while it is held is killed and reaped, and never runs its command.
    let hold = |()| processes.hold(&Command::new(&[c"true"], &[])).map(drop);
    let has_ended = kernel.attach(event, &ring).and_then(hold).is_ok();
    kernel.flush_rings();
    kernel.close(event);
    has_ended.then(|| records::drain(&mut ring, |_, _| {}) > 0)
}
