//! What one region and named ones share in opening their counters.

use core::sync::atomic::{AtomicUsize, Ordering};
use core::time::Duration;

use pmuscope_core::CounterProbe;
use pmuscope_core::internal::Coverage;
use pmuscope_sys::Linux;

pub(crate) const LINUX: &Linux = &Linux::new();

/// How many sets of counters this process has open.
static OPEN: AtomicUsize = AtomicUsize::new(0);

/// A guard that counts a set of counters as open for as long as it lives.
#[derive(Debug)]
pub(crate) struct OpenGuard(());

impl OpenGuard {
    pub(crate) fn new() -> Self {
        OPEN.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for OpenGuard {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The probe for new counters. All share the PMU, so only the first may pin their groups.
pub(crate) fn probe() -> CounterProbe {
    CounterProbe::new().sharing(OPEN.load(Ordering::Relaxed) > 0)
}

pub(crate) fn wall_clock() -> Duration {
    pmuscope_sys::internal::now().unwrap_or_default()
}

/// Whose work a lap counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "the choice needs an allocator"))]
pub(crate) enum Reach {
    /// That of its thread. The rows say if others did more.
    Thread,
    /// The same, where other threads are known to have work of their own.
    IndependentThread,
    Process {
        may_miss_threads: bool,
    },
}

impl Reach {
    /// `witness` gives the CPU time of other threads, and the part of that which was in no region.
    pub(crate) fn coverage(
        self,
        threads: usize,
        witness: impl FnOnce() -> [Duration; 2],
    ) -> Coverage {
        match self {
            Self::Thread => {
                let [others, uncounted] = witness();
                Coverage::Threads { others, uncounted }
            }
            Self::IndependentThread => Coverage::THREAD,
            Self::Process { may_miss_threads } => {
                Coverage::Process { may_miss_threads, may_overlap: threads > 1 }
            }
        }
    }
}

#[cfg(feature = "alloc")]
mod growing {
    use pmuscope_core::{Counters, Error, Kernel, Plan, Target};
    use pmuscope_sys::internal::process_id;
    use pmuscope_sys::{Direct, IS_SUPPORTED};

    use super::{LINUX, Reach};

    /// How often counters are opened on a process whose threads keep starting.
    const ATTEMPTS: u32 = 16;

    impl Reach {
        /// Opens counters for the calling thread's laps, and notes what came of that.
        pub(crate) fn open(&mut self, plan: &Plan<'_>) -> Result<Counters<'static, Direct>, Error> {
            let process = [process_id()];
            let is_process = IS_SUPPORTED && matches!(self, Self::Process { .. });
            let target =
                if is_process { Target::Processes(&process) } else { Target::CallingThread };
            let mut attempts = 1;
            loop {
                let counters = Counters::open(Direct::new(plan), plan, target)?;
                // A thread that began meanwhile has inherited all of them, some or none.
                let mut has_new = false;
                if is_process {
                    let _ = LINUX.list_dir("/proc/self/task", &mut |name| {
                        has_new |= name.parse().is_ok_and(|tid| !counters.has_thread(tid));
                    });
                    *self = Self::Process { may_miss_threads: has_new };
                }
                if !has_new || attempts == ATTEMPTS {
                    return Ok(counters);
                }
                attempts += 1;
            }
        }
    }
}
