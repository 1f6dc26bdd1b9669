//! What other threads know of a thread's regions, while it lives and after.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;
use std::sync::Mutex;

use pmuscope_core::internal::{Files, Laps, Ledger};
use pmuscope_core::{Control, Descriptor, Kernel};
use pmuscope_sys::internal::{thread_id, thread_time};

use super::lock;
use crate::opening::{LINUX, Reach};

/// More than the CPU time of a thread's end, which comes after we have last seen its clock.
const ENDING: Duration = Duration::from_micros(500);

#[derive(Debug)]
pub(super) struct Record(Mutex<State>);

#[derive(Debug)]
struct State {
    /// It has the laps only once the thread has ended.
    known: ThreadLaps,
    /// While the thread lives, its ledger and the leaders of its groups.
    open: Option<(Arc<Ledger>, Vec<Descriptor>)>,
}

/// A copy of one thread's laps.
#[derive(Clone, Debug)]
pub(crate) struct ThreadLaps {
    pub(crate) tid: u32,
    pub(crate) name: String,
    pub(crate) reach: Reach,
    /// All of the thread's CPU time.
    pub(crate) cpu_time: Duration,
    pub(crate) regions: Vec<(String, Laps)>,
    pub(crate) has_skipped: bool,
}

impl Record {
    /// A record for the calling thread.
    pub(super) fn new(ledger: Arc<Ledger>, leaders: Vec<Descriptor>, reach: Reach) -> Self {
        let known = ThreadLaps {
            tid: thread_id(),
            name: Files(LINUX).text("/proc/thread-self/comm").unwrap_or_default().trim_end().into(),
            reach,
            cpu_time: Duration::ZERO,
            regions: Vec::new(),
            has_skipped: false,
        };
        Self(Mutex::new(State { known, open: Some((ledger, leaders)) }))
    }

    pub(super) fn copy(&self) -> ThreadLaps {
        lock(&self.0).copy()
    }

    /// Keeps only the laps, and lets go of the room for more. The thread itself calls it.
    pub(super) fn close(&self) {
        let mut state = lock(&self.0);
        let known = state.copy();
        *state =
            State { known: ThreadLaps { cpu_time: known.cpu_time + ENDING, ..known }, open: None };
    }

    /// Stops the thread's counters, if they are still open.
    pub(super) fn stop(&self) {
        for &leader in lock(&self.0).open.iter().flat_map(|(_, leaders)| leaders) {
            // One that will not stop only goes on counting.
            let _ = LINUX.control(leader, Control::Disable);
        }
    }
}

impl State {
    fn copy(&self) -> ThreadLaps {
        let Some((ledger, _)) = &self.open else { return self.known.clone() };
        ThreadLaps {
            regions: ledger.regions(std::thread::yield_now),
            cpu_time: thread_time(self.known.tid).unwrap_or_default(),
            has_skipped: ledger.has_skipped(),
            ..self.known.clone()
        }
    }
}
