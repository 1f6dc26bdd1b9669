//! Named regions, for any number of threads.

#![expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]

mod local;
mod record;

use alloc::rc::Rc;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::time::Duration;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pmuscope_core::{Plan, Scope};
use pmuscope_sys::internal::{process_time, thread_time};

use crate::opening::{OpenGuard, Reach};
use crate::planned::Planned;
use crate::{Error, Report, Request};
use local::Local;
use record::Record;
pub(crate) use record::ThreadLaps;

/// Named regions that nest, and that any thread may enter.
///
/// Each thread has one set of counters for all of its regions. It opens them when it first enters one,
/// or in [`Regions::attach`]. From then on entering and leaving allocate nothing and take no lock,
/// whatever the name.
///
/// ```
/// use std::sync::LazyLock;
///
/// use pmuscope_region::Regions;
///
/// static REGIONS: LazyLock<Regions> = LazyLock::new(|| Regions::open("task-clock", "").unwrap());
///
/// fn parse() {
///     let _lap = REGIONS.enter("parse");
/// }
///
/// let lap = REGIONS.enter("load");
/// (0..3).for_each(|_| parse());
/// drop(lap);
/// assert_eq!(REGIONS.report().region("parse").unwrap().laps(), 3);
/// ```
///
/// A thread may have [256 names](Request::most_names) of up to 248 bytes, and 64 laps open at once.
/// A lap past those limits is skipped, and the thread's rows are then `suspect`. The child of a `fork`
/// must not use its parent's regions.
#[derive(Debug)]
pub struct Regions(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    plan: Planned<'static>,
    reach: Reach,
    most_names: u16,
    /// Each thread that has attached. The first is the one that opened the regions.
    records: Mutex<Vec<Arc<Record>>>,
    /// The CPU time of the process's other threads at that opening.
    others_at_start: Duration,
    _open: OpenGuard,
}

/// A stay in one of some [`Regions`], which ends when this is dropped, also by a panic.
///
/// It stays on its thread. Held across an `await`, it also counts the tasks that run there meanwhile.
#[derive(Debug)]
#[must_use = "the lap ends when this is dropped"]
pub struct NamedLap<'r>(Option<(Rc<Local>, usize)>, PhantomData<&'r Regions>);

impl Regions {
    /// Opens regions that count the lists of [`Request::new`]. Allocates.
    ///
    /// Fails on bad syntax, on a name that this machine does not know, or if descriptors run out.
    pub fn open(events: &str, metrics: &str) -> Result<Self, Error> {
        Request::new(events, metrics).regions()
    }

    pub(crate) fn new(request: &Request<'_>) -> Result<Self, Error> {
        let [process, own] = [process_time(), thread_time(0)].map(Result::unwrap_or_default);
        let regions = Self(Arc::new(Shared {
            plan: request.plan(Scope::Tasks, None)?,
            reach: request.reach,
            most_names: request.most_names,
            records: Mutex::default(),
            others_at_start: process.saturating_sub(own),
            _open: OpenGuard::new(),
        }));
        regions.attach().map(|()| regions)
    }

    /// Opens the calling thread's counters now, and not at its first entry. Allocates.
    ///
    /// Fails if descriptors run out. The thread's rows are then missing, and have that reason.
    pub fn attach(&self) -> Result<(), Error> {
        Local::of(&self.0).and_then(|local| local.failure.clone()).map_or(Ok(()), Err)
    }

    /// Begins a lap of the region with this name, which lasts until the guard is dropped.
    ///
    /// A region that is entered within one of its own laps, as by recursion, stays in that lap.
    #[inline(always)]
    pub fn enter(&self, name: &str) -> NamedLap<'_> {
        let Some(local) = Local::of(&self.0) else { return NamedLap(None, PhantomData) };
        let region = local.enter(name);
        NamedLap(region.map(|region| (local, region)), PhantomData)
    }

    /// Begins a lap where a guard does not suit.
    #[inline(always)]
    pub fn start(&self, name: &str) {
        if let Some(local) = Local::of(&self.0) {
            local.enter(name);
        }
    }

    /// Ends the calling thread's innermost lap of this name, and says whether it had one.
    #[inline(always)]
    pub fn stop(&self, name: &str) -> bool {
        let Some(local) = Local::of(&self.0) else { return false };
        local.leave_named(name)
    }

    /// What is counted.
    pub fn plan(&self) -> &Plan<'_> {
        &self.0.plan
    }

    /// A copy of all laps that have ended, on any thread, to print or to save. Allocates.
    ///
    /// The other threads go on meanwhile, and never wait for it.
    pub fn report(&self) -> Report<'static> {
        let records = lock(&self.0.records).clone();
        // The process's clock is read first, so that time which passes meanwhile is never uncounted.
        let unexplained = process_time().unwrap_or_default().saturating_sub(self.0.others_at_start);
        let threads: Vec<_> = records.iter().map(|record| record.copy()).collect();
        Report::of_threads(self.0.plan.clone(), threads, unexplained)
    }
}

/// Other threads close their counters when they end, or next attach. Until then those are stopped, so
/// that they leave the PMU to others.
impl Drop for Regions {
    fn drop(&mut self) {
        lock(&self.0.records).iter().for_each(|record| record.stop());
        Local::detach(&self.0);
    }
}

impl Drop for NamedLap<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some((local, region)) = &self.0 {
            local.leave(*region);
        }
    }
}

/// Nothing that is locked is ever left half changed, so a panic elsewhere does no harm.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
