//! Counts from a file, as results: for `--import` and `diff`.

mod perf;
mod read_ahead;
mod recording;
mod regions;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pmuscope_core::Planner;
use pmuscope_import::Input;

use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::host::{Host, HostOptions};
use crate::message::Message;
use crate::planning::add_metric_lists;
use crate::progress::{Counted, Progress};
use crate::result_sink::ResultSink;
use crate::topdown::Selection;

/// A file of counts, and what is wanted of it.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    /// The file, or `-` for standard input.
    pub path: &'a Path,
    /// What the user says of the file.
    pub file: FileOptions,
    /// The machine that perf counted on, and the user's metric files.
    pub catalog: HostOptions<'a>,
    /// Lists of metrics, metric groups and formulas. With none, all that the counts allow.
    pub metrics: &'a [String],
    /// The top-down nodes, if a tree is wanted.
    pub topdown: Option<&'a Selection<'a>>,
    /// Whether to evaluate the metrics' thresholds.
    pub wants_thresholds: bool,
    /// Which intervals and totals are wanted.
    pub extent: Extent,
}

/// Facts that perf's output may not state.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileOptions {
    /// How many runs the counts are the mean of.
    pub runs: Option<u32>,
    /// The decimal mark of the numbers.
    pub decimal_mark: Option<char>,
    /// Whether the machine ran several threads on a core.
    pub smt: Option<bool>,
}

impl FileOptions {
    /// Whether any is set.
    pub fn is_given(self) -> bool {
        self.runs.is_some() || self.decimal_mark.is_some() || self.smt.is_some()
    }
}

/// Which of a file's intervals and totals are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The intervals and totals that were shown when it was made.
    AsMade,
    /// Like `AsMade`, but a recording that has a total after its intervals gives only that.
    Brief,
    /// A total after the intervals too.
    WithTotal,
    /// Only one total, of which the file's separate outputs are runs.
    OneTotal,
}

/// The program that wrote a file of counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// `perf stat`.
    Perf,
    /// This program: the file is a recording.
    Pmuscope {
        /// The command's exit status. `None` if the recording stops short.
        status: Option<u8>,
        /// Whether the command ended by itself, and not with 0.
        has_failed: bool,
    },
}

/// Why an import ended early.
enum ReadError {
    BadFile(pmuscope_import::Error),
    Other(Failure),
}

impl From<pmuscope_import::Error> for ReadError {
    fn from(error: pmuscope_import::Error) -> Self {
        Self::BadFile(error)
    }
}

impl<E: Into<Failure>> From<E> for ReadError {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

impl Import<'_> {
    /// Reads the file, and gives its results to `sink`.
    pub fn read(self, sink: &mut dyn ResultSink) -> Result<Writer, Failure> {
        let _progress = self.progress();
        if self.path == "-" {
            return self.read_from(io::stdin(), sink);
        }
        let unreadable =
            |error| Failure::cannot(format_args!("cannot read {}: {error}", self.name()));
        self.read_from(File::open(self.path).map_err(unreadable)?, sink)
    }

    /// Shows how much of the file is read. A pipe may be fed by a program that has the terminal.
    pub fn progress(self) -> Option<Progress> {
        crate::profiles::input::length(self.path).map(|length| Progress::reading(Some(length)))
    }

    /// Like [`Import::read`], for a file that is already open. It starts no [progress](Self::progress).
    pub fn read_from(
        self,
        file: impl Read + Send + 'static,
        sink: &mut dyn ResultSink,
    ) -> Result<Writer, Failure> {
        let input = Input::open(Counted(file), self.file.decimal_mark).map_err(ReadError::from);
        let outcome = input.and_then(|input| match input {
            Input::Perf(reader) => perf::read(self, reader, sink).map(|()| Writer::Perf),
            Input::Recording(file) => recording::read(self, *file, sink),
        });
        outcome.map_err(|error| match error {
            ReadError::BadFile(error) => self.explain(&error),
            ReadError::Other(failure) => failure,
        })
    }

    /// The file's name, for messages.
    pub fn name(self) -> String {
        crate::profiles::input::name(self.path)
    }

    fn explain(self, error: &pmuscope_import::Error) -> Failure {
        let place = match error.line() {
            Some(line) => format!("{}, line {line}", self.name()),
            None => self.name(),
        };
        let hints = error.text().into_iter().chain(error.hint());
        hints.fold(Message::new(error).at(place), Message::hint).failure(CANNOT_BE_DONE)
    }

    fn title(self, subject: Option<&str>) -> String {
        match subject {
            Some(subject) => format!("{subject}, from {}", self.name()),
            None => self.name(),
        }
    }

    /// Adds the metrics of `-M`, and the top-down nodes or else all that the counts allow.
    fn add_metrics(
        self,
        planner: &mut Planner<'_>,
        host: &Host,
        lists: &[String],
    ) -> Result<(), Failure> {
        planner.set_thresholds(self.wants_thresholds);
        if let Some(selection) = self.topdown {
            return selection.add_to(planner, host, lists);
        }
        if lists.is_empty() {
            planner.add_derived_metrics()?;
        }
        add_metric_lists(planner, host, lists)
    }
}
