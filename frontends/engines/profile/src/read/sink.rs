//! The sample stream: samples, waits and context switches in time order, and what takes them.

use pmuscope_perf_data::{FieldValue, Metadata, Tracepoint};

use crate::model::{Code, FrameId, StackId, TaskId, WAIT_FIELDS};
use crate::{Event, StackFrame, ThreadState};

/// What takes a recording's samples and context switches, in time order.
///
/// Merging them into a [`Profile`](crate::Profile) is one sink. [`Reader::stream`](crate::Reader::stream)
/// feeds any other from a file, and [`SampleRecorder::streaming`](crate::record::SampleRecorder::streaming)
/// from a running sampler.
pub trait SampleSink {
    /// Takes what the recording says of itself, before any sample. A pipe has said nothing by then,
    /// and for text it is not called.
    fn begin(&mut self, _metadata: &Metadata) {}

    /// Takes a sample. A wait comes as one, when it ends.
    fn sample(&mut self, sample: &Sample<'_>);

    /// Takes a context switch. A recording has them only if it was asked to.
    fn switch(&mut self, _switch: &Switch<'_>) {}

    /// Notes that it has been given all that the recorder had seen by some moment.
    fn end_round(&mut self) {}

    /// Whether the reading is to go on.
    fn wants_more(&self) -> bool {
        true
    }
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
    /// The sampled address, as the thread saw it.
    pub ip: u64,
    /// The call stack.
    pub stack: Stack<'s>,
    /// One value, or for a group that is read at each sample, one for each member that has risen. The
    /// [parts of the time](crate::TimePart) follow.
    pub values: &'s [SampleValue],
    /// What the thread did. If it did not run, the sample is a wait that ends at its time.
    pub state: ThreadState,
    /// The name of what ended that wait, if it is known.
    pub waker: Option<&'s str>,
    /// The fields of a tracepoint, which [its format](Event::tracepoint) decodes.
    pub raw: &'s [u8],
    pub(crate) events: &'s [Event],
}

impl<'s> Sample<'s> {
    /// The event that one of its values is of. It has no samples of its own.
    pub fn event(&self, value: SampleValue) -> &'s Event {
        &self.events[value.event]
    }

    /// All the events that the stream has listed so far.
    pub fn events(&self) -> &'s [Event] {
        self.events
    }

    /// The names and the values of the fields that it has as a sample of `event`.
    pub fn fields(&self, event: &'s Event) -> impl Iterator<Item = (&'s str, FieldValue<'s>)> {
        let (raw, own) = (self.raw, event.tracepoint().into_iter().flat_map(Tracepoint::fields));
        let of_wait = WAIT_FIELDS.into_iter().zip([Some(self.state.name()), self.waker]);
        let of_wait = of_wait.filter(|_| event.part().is_some());
        own.filter_map(move |field| Some((field.name(), field.value(raw)?)))
            .chain(of_wait.filter_map(|(name, text)| Some((name, FieldValue::Text(text?.into())))))
    }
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
    pub(crate) id: TaskId,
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
    /// Among the placed stacks of a recording. Those of a text are not kept.
    pub(crate) id: Option<StackId>,
    /// The innermost first. There are none for the sink that makes a profile, which names them later.
    pub(crate) frames: &'s [FrameId],
    pub(crate) code: &'s Code,
}

impl<'s> Stack<'s> {
    /// The frames, the innermost first. A frame keeps its number for the whole stream.
    pub fn frames(self) -> impl Iterator<Item = StackFrame<'s>> {
        self.frames.iter().map(|&frame| self.code.stack_frame(frame))
    }

    /// The frame that the sample counts for: the innermost that is not inlined.
    pub fn self_frame(self) -> Option<StackFrame<'s>> {
        self.frames().find(|frame| !frame.function.is_inlined()).or_else(|| self.frames().next())
    }
}

/// A thread's getting or leaving a CPU.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Switch<'s> {
    /// The time by the recording's clock, or 0 if it has none.
    pub time_ns: u64,
    /// The thread.
    pub task: Task<'s>,
    /// The CPU, if it was recorded.
    pub cpu: Option<u32>,
    /// What the thread does from now on.
    pub state: ThreadState,
}
