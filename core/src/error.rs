use core::fmt;
use core::ops::Range;

use pmuscope_expr::Span;

use crate::{Errno, Missing};

/// A failure to read a machine, make a plan or open its counters.
///
/// A counter that the kernel refuses is not an error: its rows are [`Missing`](crate::Missing).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    span: Option<Span>,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Lent storage has no more room.
    Full {
        /// What filled up.
        what: &'static str,
        /// How many fit.
        capacity: u32,
    },
    /// What formulas assume about SMT was changed after a metric was added.
    SmtAfterMetrics,
    /// The text breaks the grammar.
    Syntax {
        /// What could have stood here.
        expected: &'static str,
    },
    /// No PMU of the machine has an event of this name.
    UnknownEvent,
    /// The machine has no metric or metric group of this name.
    UnknownMetric,
    /// The machine has no PMU of this name.
    UnknownPmu,
    /// The PMU has no field or event of this name.
    UnknownTerm,
    /// The kernel has no tracepoint of this name.
    UnknownTracepoint,
    /// No table has a CPU of this name or identifier.
    UnknownModel,
    /// The event belongs to an uncore PMU that the machine does not have.
    AbsentPmu,
    /// The machine's tracepoints cannot be looked up.
    Tracefs(Errno),
    /// A value does not fit its field.
    ValueTooLarge {
        /// The largest value that does.
        max: u64,
    },
    /// The event has a parameter that was not given.
    MissingParameter,
    /// The event's definition uses a field that this kernel does not offer, or spells it wrongly.
    BadDefinition,
    /// The modifier cannot be used here, for this reason.
    Modifier(&'static str),
    /// The CPU does not exist or is offline.
    NoSuchCpu(u32),
    /// The machine's list of CPUs could not be read.
    NoCpus,
    /// Cgroups were asked for in a way that cannot work, for this reason.
    Cgroups(&'static str),
    /// The metric's formula cannot be read.
    Formula(pmuscope_expr::ErrorKind),
    /// A file of metrics is not in perf's JSON form.
    MetricFile {
        /// The line at fault, from 1.
        line: u32,
        /// What could have stood there.
        expected: &'static str,
    },
    /// Metrics refer to each other in a circle.
    MetricCycle,
    /// The input is past a limit.
    Limit {
        /// What is limited.
        what: &'static str,
        /// The most that is allowed.
        max: u32,
    },
    /// The process or thread with this id has ended, or never existed.
    TaskGone(u32),
    /// The process may not open enough file descriptors.
    TooFewDescriptors {
        /// How many the plan needs.
        needed: u64,
    },
    /// The kernel would not start or stop the counters.
    Control(Errno),
    /// The [`Link`](crate::Link) to the machine is lost.
    LinkLost,
    /// The measured command could not be started.
    CannotRun {
        /// The error of `exec`.
        errno: Errno,
        /// What a shell would exit with: 127 if there is no such program, and else 126.
        status: u8,
    },
    /// A process could not be started, watched or waited for.
    Process {
        /// What was being done.
        action: &'static str,
        /// The kernel's error.
        errno: Errno,
    },
    /// The plan's scope is tasks and the target has none, or the other way round.
    WrongTarget,
    /// A snapshot was made for another plan.
    ForeignSnapshot,
    /// The counts are imported, so no event can be added.
    AlreadyCounted,
    /// Imported counts cannot be divided as asked, or only a real machine could tell how.
    Aggregation,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The bytes at fault, in the text that the failing call was given.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.map(Span::range)
    }

    /// What on the machine stands in the way, if the fault is not in the request.
    #[doc(hidden)]
    pub fn missing_reason(&self) -> Option<Missing> {
        Some(match self.kind {
            ErrorKind::Tracefs(Errno::EACCES | Errno::EPERM) => Missing::TracefsUnreadable,
            ErrorKind::Tracefs(Errno::ENOENT) => Missing::TracefsUnmounted,
            ErrorKind::Tracefs(Errno::ENODEV) => Missing::NoTracepoints,
            ErrorKind::Tracefs(errno) | ErrorKind::Control(errno) => Missing::Refused(errno),
            ErrorKind::TooFewDescriptors { .. } => Missing::DescriptorLimit,
            _ => return None,
        })
    }

    pub(crate) fn is_task_gone(&self) -> bool {
        matches!(self.kind, ErrorKind::TaskGone(_))
    }

    pub(crate) fn is_out_of_room(&self) -> bool {
        matches!(self.kind, ErrorKind::Full { .. })
    }
}

impl ErrorKind {
    pub(crate) fn at(self, span: Span) -> Error {
        Error { kind: self, span: Some(span) }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        let kind = match kind {
            ErrorKind::Tracefs(Errno::ENOLINK)
            | ErrorKind::Control(Errno::ENOLINK)
            | ErrorKind::Process { errno: Errno::ENOLINK, .. } => ErrorKind::LinkLost,
            _ => kind,
        };
        Self { kind, span: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ErrorKind::Full { what, capacity } => write!(
                f,
                "there is room for only {capacity} {what}; \
                 raise the storage's capacity from `Small` to `Medium` or `Large`"
            ),
            ErrorKind::SmtAfterMetrics => {
                f.write_str("say what to assume about SMT before adding metrics")
            }
            ErrorKind::Syntax { expected } => write!(f, "expected {expected}"),
            ErrorKind::UnknownEvent => f.write_str("unknown event"),
            ErrorKind::UnknownMetric => f.write_str("unknown metric or metric group"),
            ErrorKind::UnknownPmu => f.write_str("unknown PMU or event"),
            ErrorKind::UnknownTerm => f.write_str("unknown field or event for this PMU"),
            ErrorKind::UnknownTracepoint => f.write_str("unknown tracepoint"),
            ErrorKind::UnknownModel => f.write_str("unknown CPU model"),
            ErrorKind::AbsentPmu => {
                f.write_str("the CPU has this event, but the kernel offers no PMU for its unit")
            }
            ErrorKind::Tracefs(errno) => match self.missing_reason().map(|it| (it, it.remedy())) {
                Some((cause, Some(remedy))) => write!(f, "{cause}; {remedy}"),
                _ => write!(f, "cannot read /sys/kernel/tracing: {errno}"),
            },
            ErrorKind::ValueTooLarge { max } => write!(
                f,
                "the value is too large for its field, which holds at most {max} ({max:#x})"
            ),
            ErrorKind::MissingParameter => f.write_str(
                "the event needs a value for each field that its encoding marks with `?`",
            ),
            ErrorKind::BadDefinition => {
                f.write_str("the event's encoding does not fit the fields that this kernel offers")
            }
            ErrorKind::Modifier(reason) | ErrorKind::Cgroups(reason) => f.write_str(reason),
            ErrorKind::NoSuchCpu(cpu) => write!(f, "CPU {cpu} does not exist or is offline"),
            ErrorKind::NoCpus => {
                f.write_str("cannot read the list of CPUs in /sys/devices/system/cpu/online")
            }
            ErrorKind::Formula(kind) => write!(f, "the metric's formula is wrong: {kind}"),
            ErrorKind::MetricFile { line, expected } => {
                write!(f, "line {line}: expected {expected}")
            }
            ErrorKind::MetricCycle => f.write_str("metrics refer to each other in a circle"),
            ErrorKind::Limit { what, max } => write!(f, "the limit is {max} {what}"),
            ErrorKind::TaskGone(id) => {
                write!(f, "no process or thread has the id {id}: it has ended, or never existed")
            }
            ErrorKind::TooFewDescriptors { needed } => write!(
                f,
                "too few file descriptors: the counters alone need {needed}; \
                 raise the limit (`ulimit -n`), or count fewer events or CPUs"
            ),
            ErrorKind::Control(errno) => write!(f, "cannot start or stop the counters: {errno}"),
            ErrorKind::LinkLost => f.write_str("the link to the machine is lost"),
            ErrorKind::CannotRun { errno, .. } => write!(f, "cannot run the command: {errno}"),
            ErrorKind::Process { action, errno } => write!(f, "cannot {action}: {errno}"),
            ErrorKind::WrongTarget => f.write_str(
                "a plan for tasks needs a target with tasks, and one for CPUs a target without",
            ),
            ErrorKind::ForeignSnapshot => f.write_str("the snapshot was made for another plan"),
            ErrorKind::AlreadyCounted => {
                f.write_str("the counts are made already, so no event can be added")
            }
            ErrorKind::Aggregation => f.write_str("the counts cannot be added up in this way"),
        }
    }
}

impl core::error::Error for Error {}
