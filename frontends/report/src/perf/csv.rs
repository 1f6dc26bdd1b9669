//! The layout of `perf stat -x`.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{Location, Results, Row};
use pmuscope_format::{label, optional, plain, precise, rounded};

use super::{PerfLine, lines, location, percent_running, unit_and_name, value};
use crate::Layout;
use crate::csv::Fields;

/// The layout of `perf stat -x`, with quotes around a field that holds the separator.
///
/// It has no column for a row's trust. A name that a spreadsheet would take for a formula gets
/// an apostrophe in front.
#[derive(Clone, Copy, Debug)]
pub struct PerfCsv<'s> {
    separator: &'s str,
    has_intervals: bool,
}

/// The columns that only some runs have.
#[derive(Clone, Copy)]
struct Extras {
    time: Option<Duration>,
    cgroup: bool,
    error: bool,
}

impl<'s> PerfCsv<'s> {
    /// A writer that puts `separator` between the fields.
    pub fn new(separator: &'s str) -> Self {
        Self { separator, has_intervals: false }
    }

    fn write_line(&self, out: &mut dyn Write, line: PerfLine<'_>, extras: Extras) -> fmt::Result {
        let mut fields = Fields::new(out, self.separator);
        match extras.time {
            Some(time) => fields.number(&format_args!("{:.9}", time.as_secs_f64()))?,
            None if self.has_intervals => fields.text(&"summary")?,
            None => {}
        }
        match line.place.location() {
            Location::All => {}
            Location::Cpu(_) | Location::Thread(_) | Location::OtherThreads => {
                fields.text(&location(line.place))?;
            }
            _ => {
                fields.text(&location(line.place))?;
                fields.number(&line.place.readings())?;
            }
        }
        write_count(&mut fields, line.count, extras)?;
        fields.number(&optional(
            line.metric.map(|metric| value(metric, |value| precise(value, 2))),
        ))?;
        fields.text(&optional(line.metric.map(unit_and_name)))?;
        fields.end()
    }
}

fn write_count(fields: &mut Fields<'_>, count: Option<Row<'_>>, extras: Extras) -> fmt::Result {
    match count {
        Some(count) if count.is_whole() => fields.number(&value(count, rounded))?,
        Some(count) => fields.number(&value(count, |value| precise(value, 2)))?,
        None => fields.text(&"")?,
    }
    fields.text(&optional(count.map(Row::unit)))?;
    fields.text(&optional(count.map(label)))?;
    if extras.cgroup {
        fields.text(&optional(count.and_then(Row::cgroup)))?;
    }
    if extras.error {
        let percent = |error: f64| fmt::from_fn(move |f| write!(f, "{:.2}%", 100.0 * error));
        fields.number(&optional(count.and_then(Row::relative_error).map(percent)))?;
    }
    fields.number(&format_args!("{:.0}", optional(count.and_then(Row::time_running_ns))))?;
    fields.number(&format_args!("{:.2}", optional(count.map(percent_running))))
}

impl Layout for PerfCsv<'_> {
    fn write(
        &mut self,
        out: &mut dyn Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        self.has_intervals |= time.is_some();
        let cgroup = results.counts().any(|count| count.cgroup().is_some());
        let error =
            results.runs() > 1 || results.counts().any(|count| count.relative_error().is_some());
        let extras = Extras { time, cgroup, error };
        lines(results).try_for_each(|line| self.write_line(out, line, extras))
    }

    fn write_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        writeln!(out, "# {}", plain(note))
    }
}
