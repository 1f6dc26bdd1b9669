//! What a line can be, whichever form it is in.

use std::borrow::Cow;
use std::time::Duration;

use pmuscope_core::{GivenCount, Location, Missing};

use super::number::Ambiguity;

#[derive(Debug)]
pub(super) enum Entry<'l> {
    Count(Row<'l>),
    /// A further metric of the count above, which may carry that count's shares.
    Continuation(Shares),
    /// The heading of metrics whose counts perf does not print, such as `TopdownL1 (cpu_core)`.
    Group {
        heading: &'l str,
        shares: Shares,
    },
    TableHeader(Table),
    /// A row of the top-down table, with at least one percentage.
    Figures(Vec<Row<'l>>),
    /// A line of perf's that has no count: a header, advice or a metric.
    Remark,
    /// `# started on`.
    Started,
    Title {
        subject: &'l str,
        runs: Option<u32>,
    },
    Footer {
        timer: Timer,
        nanoseconds: GivenCount,
        mark: Option<char>,
    },
    Blank,
    /// A line that is not perf's.
    Foreign,
    /// A line that looks like a row of counts, but lacks this.
    Damaged(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Timer {
    Elapsed,
    User,
    System,
}

#[derive(Debug)]
pub(super) struct Row<'l> {
    pub(super) time: Option<Duration>,
    pub(super) location: Location,
    pub(super) name: Cow<'l, str>,
    pub(super) unit: Cow<'l, str>,
    pub(super) cgroup: Cow<'l, str>,
    pub(super) reading: Reading,
    pub(super) confidence: Confidence,
    pub(super) punctuation: Punctuation,
}

/// What perf computed, at the end of a line.
pub(super) struct Metric<'l> {
    pub(super) value: f64,
    /// The metric's unit and name.
    pub(super) label: &'l str,
    /// The metric's location, which only `-j` gives.
    pub(super) location: Option<Location>,
}

/// How sure it is that perf wrote a row, and not the program that it ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    /// A number and words: `42 files copied`.
    Unlikely,
    /// A row that is spaced or named as perf would: `42 cycles`.
    Likely,
    /// The row has something that only perf writes.
    Certain,
}

/// What a row has to do with the decimal mark.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Punctuation {
    /// The mark that the row shows to be in use.
    pub(super) shown: Option<char>,
    pub(super) ambiguity: Option<Ambiguity>,
    /// Whether the count has another mark than the numbers after it.
    pub(super) is_mixed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) value: Result<f64, Missing>,
    pub(super) shares: Shares,
    pub(super) time_running_ns: Option<f64>,
    /// How many CPUs were added up, or 0.
    pub(super) cpus: u32,
    /// Whether the value is a top-down percentage, and no count.
    pub(super) is_figure: bool,
    /// Whether the count was multiplexed, and not corrected for that.
    pub(super) is_unscaled: bool,
}

/// The percentages that follow a count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Shares {
    pub(super) running: Option<f64>,
    pub(super) error: Option<f64>,
}

impl Confidence {
    /// The confidence in a row that may be spaced or named as perf's are, and have a metric, a
    /// share or a time.
    pub(super) fn of(is_likely: bool, is_marked: bool) -> Self {
        match (is_likely, is_marked) {
            (true, true) => Self::Certain,
            (true, false) => Self::Likely,
            (false, _) => Self::Unlikely,
        }
    }
}

impl<'l> Row<'l> {
    /// A row of a total, in no cgroup, that is certainly perf's.
    pub(super) fn new(
        location: Location,
        name: Cow<'l, str>,
        unit: &'l str,
        reading: Reading,
    ) -> Self {
        Self {
            time: None,
            location,
            name,
            unit: unit.into(),
            cgroup: "".into(),
            reading,
            confidence: Confidence::Certain,
            punctuation: Punctuation::default(),
        }
    }

    pub(super) fn figure(location: Location, node: String, percent: Result<f64, Missing>) -> Self {
        Self::new(location, node.into(), "%", Reading { is_figure: true, ..Reading::new(percent) })
    }

    pub(super) fn has_place(&self) -> bool {
        self.location != Location::All
    }
}

impl Reading {
    #[inline]
    pub(super) fn new(value: Result<f64, Missing>) -> Self {
        let shares = Shares::default();
        Self { value, shares, time_running_ns: None, cpus: 0, is_figure: false, is_unscaled: false }
    }

    pub(super) fn count(self) -> GivenCount {
        let running = self.shares.running.map_or(1.0, |percent| (percent / 100.0).min(1.0));
        let mut count = GivenCount::new(self.value).with_running(running).with_readings(self.cpus);
        if let Some(time) = self.time_running_ns {
            count = count.with_time_running_ns(time);
        }
        if let Some(percent) = self.shares.error {
            count = count.with_relative_error(percent / 100.0);
        }
        count.with_ratio(self.is_figure).with_unscaled(self.is_unscaled)
    }
}

pub(super) const A_COUNT: &str = "a count, `<not counted>` or `<not supported>`";
pub(super) const A_NAME: &str = "an event's name after the count";

/// Splits off what perf writes for a count that it does not have.
pub(super) fn placeholder(text: &str) -> Option<(Missing, &str)> {
    let text = text.strip_prefix("<not ")?;
    let not_counted = text.strip_prefix("counted>").map(|rest| (Missing::NotCounted, rest));
    not_counted.or_else(|| Some((Missing::Unsupported, text.strip_prefix("supported>")?)))
}

/// The heading of the table of `perf stat --topdown`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Table {
    pub(super) nodes: Vec<String>,
    /// The separator of fields. `None` for text.
    pub(super) separator: Option<char>,
}
