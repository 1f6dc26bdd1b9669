//! The sample stream: samples and context switches in time order, and what takes them.

use pmuscope_perf_data::Metadata;

use crate::model::{StackId, TaskId};

/// What takes a recording's samples and context switches, in time order.
///
/// Merging them into a [`Profile`](crate::Profile) is one sink. [`Reader::stream`](crate::Reader::stream)
/// feeds any other from a file, and [`SampleRecorder::streaming`](crate::record::SampleRecorder::streaming)
/// from a running sampler.
pub trait SampleSink {
    /// Takes what the recording says of itself, before any sample. A pipe has said nothing by then,
    /// and for text it is not called.
    fn begin(&mut self, _metadata: &Metadata) {}

    /// Takes a sample.
    fn sample(&mut self, sample: &Sample<'_>);

    /// Takes a context switch. A recording has them only if it was asked to.
    fn switch(&mut self, _switch: &Switch) {}
}

/// Where a thread was at one moment, and what was counted since its previous sample.
#[non_exhaustive]
pub struct Sample<'s> {
    /// The time by the recording's clock, or 0 if it has none.
    pub time_ns: u64,
    /// The thread.
    pub task: Task<'s>,
    /// The CPU, if it was recorded.
    pub cpu: Option<u32>,
    /// The call stack.
    pub stack: Stack<'s>,
    /// One value, or for a group that is read at each sample, one for each member that has risen.
    pub values: &'s [SampleValue],
}

/// A thread, with the name that it had at the time.
#[derive(Clone, Copy, Debug)]
pub struct Task<'s> {
    /// The id of its process.
    pub pid: i32,
    /// Its own id.
    pub tid: i32,
    /// Its name, if the recording has given one yet.
    pub comm: Option<&'s str>,
    pub(super) id: TaskId,
}

/// How many occurrences of one event a sample stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SampleValue {
    /// The event's position among the recording's.
    pub event: usize,
    /// The number of occurrences.
    pub period: u64,
}

/// A call stack.
#[derive(Clone, Copy)]
pub struct Stack<'s> {
    pub(super) id: StackId,
    /// Gives a stack's innermost frame, and the stack of its callers.
    pub(super) frame: &'s dyn Fn(StackId) -> (Frame<'s>, Option<StackId>),
}

/// One frame of a [`Stack`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'s> {
    /// The path of its program or library. `None` outside every mapping.
    pub path: Option<&'s str>,
    /// Its offset in a file that a `perf.data` maps, and otherwise its address.
    pub position: u64,
    /// Its function, if the input is text. Those of a `perf.data` are not named yet.
    pub name: Option<&'s str>,
}

impl<'s> Stack<'s> {
    /// The frames, the innermost first.
    pub fn frames(self) -> impl Iterator<Item = Frame<'s>> {
        let caller = move |&(_, callers): &(_, Option<_>)| Some((self.frame)(callers?));
        std::iter::successors(Some((self.frame)(self.id)), caller).map(|(frame, _)| frame)
    }
}

/// A thread's getting or leaving a CPU.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Switch {
    /// The time by the recording's clock, or 0 if it has none.
    pub time_ns: u64,
    /// The id of the thread's process.
    pub pid: i32,
    /// The thread's id.
    pub tid: i32,
    /// The CPU, if it was recorded.
    pub cpu: Option<u32>,
    /// What the thread does from now on.
    pub state: ThreadState,
}

/// What a thread does after a [`Switch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    /// It has the CPU.
    Running,
    /// It was preempted. Linux before 4.17 reports this as [`Waiting`](Self::Waiting).
    Runnable,
    /// It sleeps or is blocked.
    Waiting,
}
