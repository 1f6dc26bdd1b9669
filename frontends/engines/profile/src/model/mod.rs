//! What a profile holds, whatever it was read from.

mod broken_stacks;
mod code;
mod column;
mod event;
mod id_map;
mod metrics;
mod name;
mod pool;
mod printed;
mod samples;
mod script;
mod tallies;
mod time;
mod trie;
mod windows;

use std::ops::Range;
use std::time::Duration;

use pmuscope_perf_data::FieldValue;

pub use broken_stacks::BrokenStacks;
pub(crate) use broken_stacks::Flaw;
pub(crate) use code::{Code, FrameId, FunctionId, LineId, NameId, Symbol};
pub use code::{Function, StackFrame};
pub use column::{Amount, Cell, Column, FieldName, Key};
pub use event::{Event, TimePart};
pub(crate) use event::{TRACE_FIELD, WAIT_FIELDS};
pub(crate) use id_map::IdMap;
pub(crate) use metrics::{Counting, Formulas};
pub use metrics::{Metric, TopdownNode};
pub(crate) use name::Name;
pub use name::{abridged, own_name};
pub(crate) use pool::{Id, Pool, ids};
pub(crate) use printed::{PrintedFrame, PrintedRow, Printout};
pub use samples::ThreadState;
pub(crate) use samples::{Moment, Origin, StackId, Stacks, Tally, TallyId, Task, TaskId, Weight};
pub use script::Script;
pub(crate) use tallies::Tallies;
pub use time::TimeFilter;
pub(crate) use time::{TimeSpan, Window};
pub(crate) use trie::{Link, Trie};
pub(crate) use windows::{ReadWindow, Windows};

/// The samples of a recording, or the rows of a report that another tool printed.
#[derive(Debug, Default)]
pub struct Profile {
    pub(crate) command_line: Option<String>,
    pub(crate) architecture: Option<String>,
    pub(crate) accounts: Vec<u8>,
    pub(crate) lost_samples: Option<u64>,
    pub(crate) span: TimeSpan,
    pub(crate) events: Vec<Event>,
    pub(crate) warnings: Vec<String>,
    pub(crate) incompleteness: Option<String>,
    pub(crate) code: Code,
    pub(crate) stacks: Stacks,
    pub(crate) tasks: Vec<Task>,
    /// By task, the fields that its samples have in common. Empty unless fields were asked for.
    pub(crate) fields: Vec<Fields>,
    /// The keys that each [`Fields`] has a value for.
    pub(crate) field_keys: Vec<Key>,
    /// Whether only a part of the input's time was read.
    pub(crate) is_part: bool,
    pub(crate) recorded_plan: Option<String>,
    pub(crate) formulas: Option<Box<Formulas>>,
}

/// A sample's value for each field that was asked for.
pub(crate) type Fields = Box<[Option<FieldValue<'static>>]>;

impl Profile {
    /// The command that made the recording.
    pub fn command_line(&self) -> Option<&str> {
        self.command_line.as_deref()
    }

    /// That of the machine which made the recording, as the file spells it.
    pub fn architecture(&self) -> Option<&str> {
        self.architecture.as_deref()
    }

    /// The kernel's accounts of the run, as its recorder stored them. Most recordings have none.
    pub fn accounts(&self) -> &[u8] {
        &self.accounts
    }

    /// How many records the kernel had to drop, if the input says.
    pub fn lost_samples(&self) -> Option<u64> {
        self.lost_samples
    }

    /// The time from the first sample to the last, if the input has their times.
    pub fn duration(&self) -> Option<Duration> {
        self.span.0.map(|[first, last]| Duration::from_nanos(last - first))
    }

    /// The nanoseconds of the recording's clock that have its samples, if the input has their times.
    pub fn span(&self) -> Option<Range<u64>> {
        self.span.range()
    }

    /// In the file's order, and then the [parts of the time](TimePart) of a recording with waits. At
    /// least one has samples.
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
