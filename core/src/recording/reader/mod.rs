//! Reading a recording, line by line.

mod machine;
mod plan;
mod snapshot;

use alloc::boxed::Box;
use alloc::string::String;
use core::{fmt, mem};

use serde::Deserialize;

use super::VERSION;
use super::line::{Line, Title};
use crate::{Aggregation, Catalog, Error, Kernel, Machine, Plan, Planner, Snapshot};
use plan::Restored;
use snapshot::Readings;

/// The statuses of a command that was ended by Ctrl-C, and by a timeout.
const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;

/// Reads a recording, line by line, in constant memory. Allocates.
#[derive(Debug, Default)]
pub struct RecordingReader {
    stage: Stage,
    status: Option<u8>,
    has_failed: bool,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Title,
    Head(Box<(Machine<'static>, RecordedPlan)>),
    Counts(Box<Readings>),
    Ended(Option<Box<Readings>>),
}

/// What a line of a recording has completed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Recorded<'r> {
    /// The machine and the plan, which come first.
    Head(Box<Machine<'static>>, Box<RecordedPlan>),
    /// The snapshots at the start of an interval, unless it is the first, and at its end.
    Interval(Option<&'r Snapshot<'static>>, &'r Snapshot<'static>),
    /// The snapshot at the end of a run.
    Total(&'r Snapshot<'static>),
    /// The sums of a named region's laps. A recording has these or totals.
    Region {
        /// The region's name.
        name: String,
        /// How many laps there were.
        laps: u64,
        /// Their sums.
        snapshot: &'r Snapshot<'static>,
    },
    /// Something that a reader of the results should be told.
    Note(String),
    /// The recording is whole. [`RecordingReader::status`] says how its command ended.
    End,
}

/// The plan of a recording, and how its results were shown.
#[derive(Debug)]
pub struct RecordedPlan {
    title: Title<String>,
    restored: Restored,
}

/// The fields that the first line has in every version.
#[derive(Deserialize)]
struct Mark {
    kind: String,
    version: u64,
}

impl RecordingReader {
    /// A reader that expects the first line.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a line is the first of a recording, of any version.
    #[doc(hidden)]
    pub fn recognises(line: &str) -> bool {
        version_in(line).is_some()
    }

    /// Takes the next line. Kinds and fields that it does not know are passed over.
    pub fn read_line(&mut self, text: &str) -> Result<Option<Recorded<'_>>, RecordingError> {
        self.take(text).map_err(RecordingError)
    }

    /// The snapshot at the end of the last whole interval or run.
    pub fn latest(&self) -> Option<&Snapshot<'static>> {
        match &self.stage {
            Stage::Counts(readings) | Stage::Ended(Some(readings)) => readings.latest(),
            _ => None,
        }
    }

    /// The command's exit status, once the recording is whole.
    pub fn status(&self) -> Option<u8> {
        self.status
    }

    /// Whether the command failed by itself, once the recording is whole.
    ///
    /// If the recording does not say, the statuses of Ctrl-C and of a timeout are no failure.
    #[doc(hidden)]
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    fn take(&mut self, text: &str) -> Result<Option<Recorded<'_>>, Fault> {
        if matches!(self.stage, Stage::Title) {
            let version =
                version_in(text).ok_or(Fault::Expected("the first line of a recording"))?;
            if version > VERSION.into() {
                return Err(Fault::Version(version));
            }
        }
        let line = serde_json::from_str(text).map_err(Fault::Json)?;
        match (&mut self.stage, &line) {
            (_, Line::Unknown) => return Ok(None),
            (Stage::Head(_), Line::Start) => return self.start().map(Some),
            (Stage::Counts(readings), Line::End(end)) => {
                ensure(readings.is_between_snapshots(), "the rest of the readings")?;
                if let Stage::Counts(readings) = mem::take(&mut self.stage) {
                    self.stage = Stage::Ended(Some(readings));
                }
                self.status = Some(end.status);
                self.has_failed =
                    end.failed.unwrap_or(!matches!(end.status, 0 | INTERRUPTED | TERMINATED));
                return Ok(Some(Recorded::End));
            }
            _ => {}
        }
        match (&mut self.stage, line) {
            (stage @ Stage::Title, Line::Recording(title)) => {
                let plan = RecordedPlan { title, restored: Restored::new() };
                *stage = Stage::Head(Box::new((Machine::unrestored(), plan)));
            }
            (Stage::Head(head), line) => {
                let (machine, plan) = &mut **head;
                if let Some(line) = machine.restore(line)? {
                    plan.restored.restore(line, machine)?;
                }
            }
            (Stage::Counts(_), Line::Note(note)) => return Ok(Some(Recorded::Note(note.text))),
            (Stage::Counts(readings), line) => return readings.restore(&line),
            _ => return Err(Fault::Expected("nothing after the end of the recording")),
        }
        Ok(None)
    }

    fn start(&mut self) -> Result<Recorded<'static>, Fault> {
        let Stage::Head(head) = mem::replace(&mut self.stage, Stage::Ended(None)) else {
            return Err(Fault::Expected("a machine and a plan first"));
        };
        let (mut machine, plan) = *head;
        machine.finish_restoring()?;
        let readings =
            Readings::new(plan.restored.cell_names(&machine)?, plan.restored.outline.fingerprint);
        self.stage = Stage::Counts(Box::new(readings));
        Ok(Recorded::Head(Box::new(machine), Box::new(plan)))
    }
}

fn version_in(line: &str) -> Option<u64> {
    let mark: Mark = serde_json::from_str(line).ok()?;
    (mark.kind == "recording").then_some(mark.version)
}

impl RecordedPlan {
    /// What was counted, such as `'make'` or `the whole system`.
    pub fn subject(&self) -> &str {
        &self.title.subject
    }

    /// How the rows were shown.
    pub fn aggregation(&self) -> Aggregation {
        self.title.aggregation
    }

    /// The plan with the metrics that it had. Fails if the catalog is not of the recorded machine.
    pub fn into_plan<'a>(
        self,
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
    ) -> Result<Plan<'a>, Error> {
        let mut plan = self.restored.into_draft(catalog, kernel)?.plan;
        plan.schedule()?;
        Ok(plan)
    }

    /// A planner with the recorded events and no metrics. New ones are bound to those events.
    pub fn into_planner<'a>(
        self,
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
    ) -> Result<Planner<'a>, Error> {
        let mut draft = self.restored.into_draft(catalog, kernel)?;
        draft.plan.lists.metrics.truncate(0);
        draft.plan.lists.formulas.truncate(0);
        draft.plan.lists.ops.truncate(0);
        Ok(Planner::of_recording(draft))
    }
}

#[doc(hidden)]
impl RecordedPlan {
    /// Whether the total was shown after the intervals.
    pub fn has_summary(&self) -> bool {
        self.title.summary
    }

    /// Whether it counted tasks, and so has no counts for single CPUs.
    pub fn counts_tasks(&self) -> bool {
        self.restored.outline.counts_tasks
    }

    /// Whether it computed a metric of this name.
    pub fn has_metric(&self, name: &str) -> bool {
        let lists = &self.restored.lists;
        lists.metrics.iter().any(|metric| lists.text.str(metric.heading.name) == name)
    }
}

/// Why a line is not the next one of a recording.
#[derive(Debug)]
pub struct RecordingError(Fault);

#[derive(Debug)]
enum Fault {
    Json(serde_json::Error),
    Version(u64),
    Expected(&'static str),
    Core(crate::Error),
}

/// Fails unless `holds`. `expected` says what the line should have been.
fn ensure(holds: bool, expected: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Expected(expected)) }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        Self::Core(error)
    }
}

#[doc(hidden)]
impl RecordingError {
    /// Whether the line is only the start of one, as when its writer was killed.
    pub fn is_unfinished(&self) -> bool {
        matches!(&self.0, Fault::Json(error) if error.is_eof())
    }
}

impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Fault::Json(error) => {
                // Its position is in the one line that it was given.
                let text = alloc::format!("{error}");
                let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
                write!(f, "expected a line of a recording: {cause}")
            }
            Fault::Version(version) => write!(
                f,
                "the recording has version {version}, and this pmuscope reads up to {VERSION}; use a newer one"
            ),
            Fault::Expected(what) => write!(f, "expected {what}"),
            Fault::Core(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for RecordingError {}
