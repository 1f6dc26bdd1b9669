//! What a profile holds, whatever it was read from.

mod broken_stacks;
mod code;
mod column;
mod id_map;
mod name;
mod pool;
mod printed;
mod samples;
mod trie;

use std::time::Duration;

pub use broken_stacks::BrokenStacks;
pub(crate) use broken_stacks::Flaw;
pub(crate) use code::{Code, FrameId, FunctionId, LineId, NameId, Symbol};
pub use code::{Function, StackFrame};
pub use column::{Amount, Cell, Column, Key};
pub(crate) use id_map::IdMap;
pub(crate) use name::Name;
pub use name::{abridged, own_name};
pub(crate) use pool::{Id, Pool, ids};
pub(crate) use printed::{PrintedFrame, PrintedRow, Printout};
pub(crate) use samples::{Origin, StackId, Stacks, Tallies, Tally, Task, TaskId, TimeSpan, Weight};
pub(crate) use trie::{Link, Trie};

/// The samples of a recording, or the rows of a report that another tool printed.
#[derive(Debug, Default)]
pub struct Profile {
    pub(crate) command_line: Option<String>,
    pub(crate) architecture: Option<String>,
    pub(crate) lost_samples: Option<u64>,
    pub(crate) span: TimeSpan,
    pub(crate) events: Vec<Event>,
    pub(crate) warnings: Vec<String>,
    pub(crate) incompleteness: Option<String>,
    pub(crate) code: Code,
    pub(crate) stacks: Stacks,
    pub(crate) tasks: Vec<Task>,
}

impl Profile {
    /// The command that made the recording.
    pub fn command_line(&self) -> Option<&str> {
        self.command_line.as_deref()
    }

    /// That of the machine which made the recording, as the file spells it.
    pub fn architecture(&self) -> Option<&str> {
        self.architecture.as_deref()
    }

    /// How many records the kernel had to drop, if the input says.
    pub fn lost_samples(&self) -> Option<u64> {
        self.lost_samples
    }

    /// The time from the first sample to the last, if the input has their times.
    pub fn duration(&self) -> Option<Duration> {
        self.span.duration()
    }

    /// In the file's order. At least one has samples.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// What the user should know about the input: that it is cut short, say.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why it is not the profile of a whole run, if that is known: its command failed, or the file is
    /// cut short. It is among the [warnings](Self::warnings) too.
    pub fn incompleteness(&self) -> Option<&str> {
        self.incompleteness.as_deref()
    }

    /// Every frame of the stacks, in the order of their numbers.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame<'_>> {
        (0..self.code.frames.len()).map(|number| self.code.stack_frame(FrameId::new(number)))
    }

    pub(crate) fn warn(&mut self, warning: impl std::fmt::Display) {
        let warning = warning.to_string();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// What was sampled.
#[derive(Debug, Default)]
pub struct Event {
    pub(crate) name: Option<String>,
    pub(crate) samples: Option<u64>,
    pub(crate) period: Option<f64>,
    pub(crate) includes_off_cpu: bool,
    /// Whether each sample weighs 1, as the input has no periods.
    pub(crate) lacks_periods: bool,
    pub(crate) has_stacks: bool,
    pub(crate) broken_stacks: Option<BrokenStacks>,
    /// What its samples can be told apart by.
    pub(crate) keys: Vec<Key>,
    pub(crate) tallies: Vec<Tally>,
    pub(crate) printout: Option<Printout>,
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

    /// Whether the weights are the nanoseconds between a thread's samples, on the CPU or off it.
    pub fn includes_off_cpu(&self) -> bool {
        self.includes_off_cpu
    }

    /// Whether its periods are nanoseconds.
    pub fn is_time(&self) -> bool {
        let name = self.name().and_then(|name| name.split([':', '/']).next());
        self.includes_off_cpu
            || matches!(name, Some("cpu-clock" | "task-clock")) && !self.lacks_periods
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
        let tallies = tallies.into_sorted();
        let Weight { samples, period } = tallies.iter().map(|tally| tally.weight).sum();
        Self { samples: Some(samples), period: Some(period), tallies, ..self }
    }
}
