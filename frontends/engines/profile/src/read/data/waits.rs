//! Following each thread from state to state, to find how long it waited and where.

use hashbrown::HashMap;

use crate::ThreadState::{self, Runnable, Running, Waiting};
use crate::model::StackId;

/// The sample of a switch comes microseconds before its record. An older one is of a switch whose
/// records were lost.
const OLDEST_SAMPLE_OF_SWITCH_NS: u64 = 10_000_000;
/// Running time that no sample stands for is handed on once there is so much.
const LEAST_UNSAMPLED_NS: i64 = 4_000_000;

/// A stretch of one thread's time that has ended: a wait, or running that no sample stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub(super) place: Place,
    pub(super) end_ns: u64,
    pub(super) length_ns: u64,
    pub(super) state: ThreadState,
    pub(super) stack: Option<StackId>,
    /// Whether it is the time before a new thread first ran.
    pub(super) is_start: bool,
}

/// A thread, and the CPU that it was last seen on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) pid: i32,
    pub(super) tid: i32,
    pub(super) cpu: Option<u32>,
}

#[derive(Debug)]
struct Thread {
    place: Place,
    /// `None` once it has ended.
    state: Option<ThreadState>,
    /// Up to when its time is accounted for.
    since_ns: u64,
    /// Where it waits or is about to, and when that was seen.
    stack: Option<(u64, StackId)>,
    /// How long it has run beyond what its samples stand for.
    unsampled_ns: i64,
    /// Whether it was forked and has not been seen since. It may not be one that is recorded.
    is_new: bool,
}

/// The threads' states. Each method takes one thing that happened, and gives any interval that it ends.
#[derive(Debug, Default)]
pub(super) struct Waits {
    threads: HashMap<i32, Thread>,
}

impl Waits {
    pub(super) fn fork(&mut self, time_ns: u64, place: Place) {
        let thread = Thread { is_new: true, ..Thread::new(time_ns, place, Runnable) };
        self.threads.insert(place.tid, thread);
    }

    /// A command's events start at its `exec`. A thread that is not the first of its process ends all
    /// the others by one, and takes the id of the first.
    pub(super) fn exec(&mut self, time_ns: u64, place: Place) {
        if self.threads.get(&place.tid).is_some_and(|thread| thread.state.is_none()) {
            self.threads.retain(|_, thread| thread.place.pid != place.pid);
        }
        let new = || Thread { is_new: true, ..Thread::new(time_ns, place, Running) };
        self.threads.entry(place.tid).or_insert_with(new);
    }

    /// An ended thread is remembered, as a recording of whole CPUs has its last switches too.
    pub(super) fn exit(&mut self, time_ns: u64, tid: i32) -> Option<Interval> {
        let thread = self.threads.get_mut(&tid)?;
        let last = thread.close(time_ns);
        thread.state = None;
        last
    }

    /// Ends the watch on a thread.
    pub(super) fn forget(&mut self, time_ns: u64, tid: i32) -> Option<Interval> {
        self.threads.get(&tid)?.state?;
        self.threads.remove(&tid)?.close(time_ns)
    }

    /// Ends the watch on all threads.
    pub(super) fn forget_all(&mut self, time_ns: u64) -> Vec<Interval> {
        let mut last: Vec<_> =
            self.threads.drain().filter_map(|(_, mut it)| it.close(time_ns)).collect();
        last.sort_unstable_by_key(|interval| interval.place.tid);
        last
    }

    /// Takes a thread's getting or leaving a CPU. If it leaves twice running, a record between was
    /// lost, and that time goes to no state.
    pub(super) fn switch(
        &mut self,
        time_ns: u64,
        place: Place,
        next: ThreadState,
    ) -> Option<Interval> {
        let thread = self.live(time_ns, place)?;
        let is_in_turn = (thread.state == Some(Running)) != (next == Running);
        let ended = if is_in_turn { thread.account(time_ns, LEAST_UNSAMPLED_NS) } else { None };
        let is_its_own = |&(seen_ns, _): &(u64, _)| {
            is_in_turn
                && next != Running
                && time_ns.saturating_sub(seen_ns) < OLDEST_SAMPLE_OF_SWITCH_NS
        };
        (thread.stack, thread.is_new) = (thread.stack.filter(is_its_own), false);
        (thread.place, thread.state, thread.since_ns) = (place, Some(next), time_ns);
        ended
    }

    /// Takes the stack of a thread that is about to leave its CPU.
    pub(super) fn leaving(&mut self, time_ns: u64, place: Place, stack: StackId) {
        if let Some(thread) = self.live(time_ns, place).filter(|it| it.state == Some(Running)) {
            thread.stack = Some((time_ns, stack));
        }
    }

    /// Takes the stack of a blocked thread. `choose` is given any that its wait has already.
    pub(super) fn blocked(&mut self, tid: i32, choose: impl FnOnce(Option<StackId>) -> StackId) {
        if let Some(thread) = self.threads.get_mut(&tid).filter(|it| it.state == Some(Waiting)) {
            thread.stack = Some((thread.since_ns, choose(thread.stack.map(|it| it.1))));
        }
    }

    /// Takes a thread's being woken. It is runnable from then on, in the same place.
    pub(super) fn wake(&mut self, time_ns: u64, tid: i32) -> Option<Interval> {
        let thread = self.threads.get_mut(&tid).filter(|it| it.state == Some(Waiting))?;
        let wait = thread.account(time_ns, 0);
        thread.state = Some(Runnable);
        wait
    }

    /// Takes a sample that stands for so much running.
    pub(super) fn sampled(
        &mut self,
        time_ns: u64,
        place: Place,
        length_ns: u64,
    ) -> Option<Interval> {
        let thread = self.live(time_ns, place)?;
        thread.is_new &= thread.state != Some(Running);
        thread.unsampled_ns = thread.unsampled_ns.saturating_sub_unsigned(length_ns);
        if thread.state == Some(Running) {
            thread.account(time_ns, LEAST_UNSAMPLED_NS)
        } else {
            None
        }
    }

    /// The stacks of the waits that have not ended.
    pub(super) fn stacks_mut(&mut self) -> impl Iterator<Item = &mut StackId> {
        self.threads.values_mut().filter_map(|thread| Some(&mut thread.stack.as_mut()?.1))
    }

    /// A thread that has a record of its own. `None` for a CPU's idle task, and after the thread's end.
    fn live(&mut self, time_ns: u64, place: Place) -> Option<&mut Thread> {
        let entry = (place.tid > 0).then(|| self.threads.entry(place.tid))?;
        let thread = entry.or_insert_with(|| Thread::new(time_ns, place, Running));
        thread.state.is_some().then_some(thread)
    }
}

impl Thread {
    fn new(since_ns: u64, place: Place, state: ThreadState) -> Self {
        Self { place, state: Some(state), since_ns, stack: None, unsampled_ns: 0, is_new: false }
    }

    fn close(&mut self, time_ns: u64) -> Option<Interval> {
        if self.is_new { None } else { self.account(time_ns, 0) }
    }

    /// Accounts for its time up to `end_ns`. Running comes to an interval only if `least_ns` of it
    /// have no samples.
    fn account(&mut self, end_ns: u64, least_ns: i64) -> Option<Interval> {
        let mut length_ns = end_ns.saturating_sub(std::mem::replace(&mut self.since_ns, end_ns));
        let state = self.state?;
        if state == Running {
            self.unsampled_ns = self.unsampled_ns.saturating_add_unsigned(length_ns);
            let is_due = self.unsampled_ns >= least_ns;
            length_ns =
                if is_due { std::mem::take(&mut self.unsampled_ns).cast_unsigned() } else { 0 };
        }
        let stack = self.stack.map(|it| it.1).filter(|_| state != Running);
        let (place, is_start) = (self.place, self.is_new);
        (length_ns > 0).then_some(Interval { place, end_ns, length_ns, state, stack, is_start })
    }
}
