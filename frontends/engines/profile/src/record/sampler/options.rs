//! How a plan is sampled.

use pmuscope_core::{Attr, Plan, Stacks};
use pmuscope_perf_data::layout::off_cpu;

const CONTEXT_SWITCHES: u64 = 3;

/// What all of a [`Sampler`](crate::record::Sampler)'s events share. An event's own terms, such as
/// `call-graph=` and `no-inherit`, come first.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each is a setting")]
pub struct Options {
    stacks: Stacks,
    max_stack: Option<u16>,
    pub(crate) buffer_bytes: Option<usize>,
    pub(crate) follows_children: bool,
    pub(crate) unwinds: bool,
    /// Whether the sampled machine's stacks can be unwound here at all.
    pub(super) can_unwind: bool,
    pub(crate) compresses: bool,
    pub(super) has_waits: bool,
    pub(super) has_metrics: bool,
}

impl Options {
    /// No stacks, buffers that suit the events, and the children of tasks followed.
    pub fn new() -> Self {
        Self {
            stacks: Stacks::None,
            max_stack: None,
            buffer_bytes: None,
            follows_children: true,
            unwinds: true,
            can_unwind: true,
            compresses: false,
            has_waits: false,
            has_metrics: false,
        }
    }

    /// Gives each sample its call stack.
    #[must_use]
    pub fn with_stacks(self, stacks: Stacks) -> Self {
        Self { stacks, ..self }
    }

    /// Keeps only so many frames of the call chains that the kernel makes.
    #[must_use]
    pub fn with_max_stack(self, frames: u16) -> Self {
        Self { max_stack: Some(frames), ..self }
    }

    /// Sets the size of each CPU's buffer. It is rounded up to a power of two that holds a sample.
    #[must_use]
    pub fn with_buffer_bytes(self, bytes: usize) -> Self {
        Self { buffer_bytes: Some(bytes), ..self }
    }

    /// Says whether the threads and processes that a task starts are sampled too.
    #[must_use]
    pub fn with_children(self, follows_children: bool) -> Self {
        Self { follows_children, ..self }
    }

    /// Whether the threads and processes that a task starts are sampled too.
    pub fn follows_children(&self) -> bool {
        self.follows_children
    }

    /// Says whether copies of the stack are unwound as they come, and stored as call chains. They are
    /// by default, on x86-64, Arm and riscv64. If not, the file holds the copies.
    #[must_use]
    pub fn with_unwinding(self, unwinds: bool) -> Self {
        Self { unwinds, ..self }
    }

    /// Says whether the file's records are compressed, as by `perf record -z`.
    #[must_use]
    pub fn with_compression(self, compresses: bool) -> Self {
        Self { compresses, ..self }
    }

    /// Says whether the time in which threads do not run is recorded too. The plan must then have the
    /// [`wait_events`](Self::wait_events). All events get unwound stacks, unless their terms say otherwise.
    #[must_use]
    pub fn with_waits(self, has_waits: bool) -> Self {
        Self { has_waits, ..self }
    }

    /// Says whether the recording is for metrics, which need to know how long each event had a
    /// counter. The plan must then have a clock, and be [kept](crate::record::Sampler::keep_plan).
    #[must_use]
    pub fn with_metrics(self, has_metrics: bool) -> Self {
        Self { has_metrics, ..self }
    }

    /// The list of events to plan after the others, if waits are recorded.
    pub fn wait_events(&self) -> Option<String> {
        let (switches, stacks) = (off_cpu::SWITCHES, off_cpu::STACKS);
        self.has_waits.then(|| {
            format!("dummy/period=1,call-graph=no,name={switches}/,cs/period=1,name={stacks}/")
        })
    }

    /// Whether this is the event that brings the switch records.
    pub(super) fn brings_switches(&self, attr: &Attr) -> bool {
        self.has_waits && is_software(attr, Attr::DUMMY.config()) && attr.stacks().is_some()
    }

    /// Whether the stacks of waits are copied. They are not stored unless the user asked for that.
    pub(crate) fn copies_waiting_stacks(&self) -> bool {
        self.can_unwind || matches!(self.stacks, Stacks::Copied { .. })
    }

    /// The stacks of an event that has no terms for them.
    ///
    /// A thread waits in the C library, which as a rule keeps no frame pointers, so a chain of those
    /// would lack the very function that waited. Running is unwound too, or its stacks would start in
    /// other frames. Switches may be many, so less of the stack is copied for them.
    fn usual_stacks(&self, attr: &Attr) -> Stacks {
        match self.stacks {
            Stacks::Copied { .. } => self.stacks,
            _ if !self.has_waits => self.stacks,
            _ if !self.can_unwind => Stacks::FramePointers,
            _ if is_software(attr, CONTEXT_SWITCHES) => {
                Stacks::Copied { bytes: Stacks::DEFAULT_BYTES }
            }
            _ => Stacks::Copied { bytes: 0 },
        }
    }

    /// An event's kind of call stack, and the most frames that it is to have.
    pub(super) fn stacks_of(&self, attr: &Attr) -> (Stacks, Option<u16>) {
        let (stacks, max_stack) = match attr.stacks() {
            Some(own) => (own, attr.max_stack()),
            None => (self.usual_stacks(attr), self.max_stack),
        };
        // The kernel copies only as much as there is, but a file holds all the room for it.
        let bytes = if self.unwinds { Stacks::MAX_BYTES } else { Stacks::DEFAULT_BYTES };
        (
            if stacks == (Stacks::Copied { bytes: 0 }) { Stacks::Copied { bytes } } else { stacks },
            max_stack,
        )
    }

    /// The most bytes of stack that a sample of `plan` holds, if any event copies the stack.
    pub(super) fn largest_stack_copy(&self, plan: &Plan<'_>) -> Option<u16> {
        let copies =
            plan.counters().filter_map(|counter| match self.stacks_of(&counter.attr()).0 {
                Stacks::Copied { bytes } => Some(bytes),
                _ => None,
            });
        copies.max()
    }
}

fn is_software(attr: &Attr, config: u64) -> bool {
    (attr.pmu_type(), attr.config()) == (Attr::SOFTWARE, config)
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
