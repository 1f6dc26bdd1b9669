//! One event of a profile.

use pmuscope_perf_data::{Field, Tracepoint};

use super::{BrokenStacks, Counting, Key, Moment, Printout, Tallies, Tally, Weight, Windows};

/// The fields that a wait has, as a tracepoint has its own.
pub(crate) const WAIT_FIELDS: [&str; 2] = ["state", "waker"];
/// All of a tracepoint's fields as one text.
pub(crate) const TRACE_FIELD: &str = "trace";

/// The events that are worked out from a recording with waits. Their periods are nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimePart {
    /// The time in which threads were waiting or runnable.
    OffCpu,
    /// The time in which they were running.
    OnCpu,
    /// Both.
    Wall,
}

impl TimePart {
    /// In the order of their events.
    pub(crate) const ALL: [Self; 3] = [Self::OffCpu, Self::OnCpu, Self::Wall];

    /// The name of its event.
    pub fn name(self) -> &'static str {
        ["off-cpu", "on-cpu", "wall-time"][self as usize]
    }
}

/// What was sampled.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Event {
    pub(crate) name: Option<String>,
    pub(crate) samples: Option<u64>,
    pub(crate) period: Option<f64>,
    pub(crate) frequency: Option<u64>,
    pub(crate) includes_off_cpu: bool,
    pub(crate) part: Option<TimePart>,
    pub(crate) is_in_wall_time: bool,
    pub(crate) runnable: Option<f64>,
    pub(crate) tracepoint: Option<Tracepoint>,
    /// Whether each sample weighs 1, as the input has no periods.
    pub(crate) lacks_periods: bool,
    pub(crate) has_stacks: bool,
    pub(crate) broken_stacks: Option<BrokenStacks>,
    /// What its samples can be told apart by.
    pub(crate) keys: Vec<Key>,
    pub(crate) tallies: Vec<Tally>,
    /// Each sample that has a time, if they were kept.
    pub(crate) moments: Vec<Moment>,
    pub(crate) printout: Option<Printout>,
    pub(crate) counting: Counting,
    /// If it leads a group that is read at each sample, and metrics are wanted: what was read.
    pub(crate) windows: Windows,
}

impl Event {
    /// Folded stacks name none.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// How many samples there are. Folded stacks do not say, and perf's report rounds a large number.
    pub fn samples(&self) -> Option<u64> {
        self.samples
    }

    /// The sum of the samples' weights.
    pub fn period(&self) -> Option<f64> {
        self.period
    }

    /// How many samples a second were asked for, if it was sampled so and the input says.
    pub fn frequency(&self) -> Option<u64> {
        self.frequency
    }

    /// Whether the weights are the nanoseconds between a thread's samples, on the CPU or off it.
    pub fn includes_off_cpu(&self) -> bool {
        self.includes_off_cpu
    }

    /// The part of the threads' time that it is, if it was worked out from a recording with waits.
    pub fn part(&self) -> Option<TimePart> {
        self.part
    }

    /// Whether the running part of wall time is made from its samples.
    pub fn is_in_wall_time(&self) -> bool {
        self.is_in_wall_time
    }

    /// Whether it is shown unasked. The others count again what these have, or are inputs.
    pub fn is_listed(&self) -> bool {
        matches!(self.part, None | Some(TimePart::OffCpu)) && !self.is_input()
    }

    /// Whether it was recorded only because a metric reads it.
    pub fn is_input(&self) -> bool {
        self.counting.planned.is_some_and(|it| it.is_input)
    }

    /// Whether `-e` means it by this name, which may lack the modifiers.
    pub fn is_named(&self, wanted: &str) -> bool {
        let rest = self.name().and_then(|name| name.strip_prefix(wanted));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
            || wanted == "offcpu-time" && self.part == Some(TimePart::OffCpu)
    }

    /// The part of its period in which threads were known to be runnable, if it has waits.
    pub fn runnable(&self) -> Option<f64> {
        self.runnable
    }

    /// The format of its samples' fields, if it is a tracepoint.
    pub fn tracepoint(&self) -> Option<&Tracepoint> {
        self.tracepoint.as_ref()
    }

    /// The names of its fields, by which a [`Key::Field`] can sort.
    pub fn field_names(&self) -> Vec<&str> {
        match &self.tracepoint {
            Some(format) => format.fields().map(Field::name).chain([TRACE_FIELD]).collect(),
            None if self.part.is_some() => WAIT_FIELDS.into(),
            None => Vec::new(),
        }
    }

    /// Whether it has the [times](crate::Reader::timed) of its samples.
    pub fn is_timed(&self) -> bool {
        !self.moments.is_empty()
    }

    /// Whether its periods are nanoseconds.
    pub fn is_time(&self) -> bool {
        let name = self.name().and_then(|name| name.split([':', '/']).next());
        self.includes_off_cpu
            || self.part.is_some()
            || matches!(name, Some("cpu-clock" | "task-clock" | "off-cpu" | "offcpu-time"))
                && !self.lacks_periods
    }

    /// The stacks that cannot be trusted. `None` if there are no stacks, or the input cannot tell.
    pub fn broken_stacks(&self) -> Option<BrokenStacks> {
        self.broken_stacks
    }

    /// The keys that its samples can be told apart by.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// Whether there are call trees to show.
    pub fn has_stacks(&self) -> bool {
        self.has_stacks
    }

    /// Whether it comes from another tool's report, which has rows and trees but no samples.
    pub fn is_printed(&self) -> bool {
        self.printout.is_some()
    }

    /// Whether there is nothing to show.
    pub fn is_empty(&self) -> bool {
        self.tallies.is_empty() && self.printout.as_ref().is_none_or(|it| it.rows.is_empty())
    }

    /// Takes the samples, and adds them up.
    pub(crate) fn with_tallies(self, tallies: Tallies) -> Self {
        let (tallies, moments, windows) = tallies.into_sorted();
        let Weight { samples, period } = tallies.iter().map(|tally| tally.weight).sum();
        Self { samples: Some(samples), period: Some(period), tallies, moments, windows, ..self }
    }
}
