//! The table for people: counts, then metrics, then the times, with each reason as a footnote.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{Location, Missing, Results, Row, Trust};
use pmuscope_format::{full_name, grouped, optional, place_label, plain, precise, whole, width};

use crate::Layout;
use crate::line::Line;
use crate::remark::{Footnotes, Remark, placeholder};

const LEAST_VALUE_WIDTH: usize = 18;
const TIME_WIDTH: usize = 10;

/// The table for people.
///
/// Over a series of intervals its columns only widen, and each footnote is written once.
#[derive(Clone, Debug)]
pub struct Table<T> {
    title: T,
    widths: Widths,
    footnotes: Footnotes,
    has_intervals: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Widths {
    location: usize,
    value: usize,
    unit: usize,
    name: usize,
}

impl<T: Display> Table<T> {
    /// A table with nothing written yet. `title` says what was counted, such as `'make'` or `the whole system`.
    pub fn new(title: T) -> Self {
        let widths = Widths { value: LEAST_VALUE_WIDTH, ..Widths::default() };
        Self { title, widths, footnotes: Footnotes::default(), has_intervals: false }
    }

    fn write_title(&self, out: &mut dyn Write, runs: u32) -> fmt::Result {
        write!(out, "\n Counts for {}", plain(&self.title))?;
        if runs > 1 {
            write!(out, ", as the mean of {runs} runs")?;
        }
        out.write_str(":\n\n")
    }

    fn write_row(
        &mut self,
        out: &mut dyn Write,
        row: Row<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        let widths = self.widths;
        let line = &mut Line::new(out);
        if let Some(time) = time {
            line.right(&format_args!("{:.3}", time.as_secs_f64()), TIME_WIDTH)?.gap(1);
        }
        line.gap(usize::from(widths.location > 0)).left(&location(row), widths.location)?;
        line.right(&value(row), widths.value)?.gap(1).left(&row.unit(), widths.unit)?;
        line.gap(2).left(&full_name(row), widths.name)?;
        write_error(line, row)?;
        write_trust(line, row)?;
        self.footnotes.mark(line, Remark::on(row))?;
        line.end()
    }

    fn write_times(&self, out: &mut dyn Write, results: &Results<'_>) -> fmt::Result {
        let indent = self.widths.location + usize::from(self.widths.location > 0);
        for (timer, name) in results.timers().into_iter().zip(["elapsed", "user", "system"]) {
            let Ok(nanoseconds) = timer.value() else { continue };
            let line = &mut Line::new(out);
            line.right(&format_args!("{:.6}", nanoseconds / 1e9), indent + self.widths.value)?;
            line.gap(1).left(&"s", self.widths.unit)?.gap(2).left(&name, self.widths.name)?;
            write_error(line, timer)?;
            line.end()?;
        }
        out.write_char('\n')
    }
}

impl<T: Display> Layout for Table<T> {
    fn write(
        &mut self,
        out: &mut dyn Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        self.widths = results.counts().chain(results.metrics()).fold(self.widths, Widths::fitting);
        if time.is_none() || !self.has_intervals {
            self.write_title(out, results.runs())?;
        } else if results.counts().nth(1).is_some() {
            out.write_char('\n')?;
        }
        self.has_intervals |= time.is_some();

        results.counts().try_for_each(|row| self.write_row(out, row, time))?;
        if time.is_none() && results.counts().next().and(results.metrics().next()).is_some() {
            out.write_char('\n')?;
        }
        results.metrics().try_for_each(|row| self.write_row(out, row, time))?;
        if time.is_none() {
            out.write_char('\n')?;
        }
        if time.is_none() && results.timers().iter().any(|timer| timer.value().is_ok()) {
            self.write_times(out, results)?;
        }
        self.footnotes.write_new(out)
    }

    fn write_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        writeln!(out, "pmuscope: {}", plain(note))
    }
}

fn write_error(line: &mut Line<'_>, row: Row<'_>) -> fmt::Result {
    let Some(error) = row.relative_error() else { return Ok(()) };
    line.gap(2).text(&format_args!("+-{:6.2}%", 100.0 * error)).map(drop)
}

pub(crate) fn write_trust(line: &mut Line<'_>, row: Row<'_>) -> fmt::Result {
    if row.over_threshold() == Some(true) {
        line.gap(2).text(&"past threshold")?;
    }
    if let Some(input) = row.missing_input() {
        line.gap(2).text(&format_args!("needs {input}"))?;
    }
    if matches!(row.trust(), Trust::Exact | Trust::Missing) {
        return Ok(());
    }
    line.gap(2).text(&row.trust())?;
    match row.running().filter(|&running| running < 1.0) {
        Some(running) => line
            .text(&format_args!(", counted {}% of the time", precise(100.0 * running, 1)))
            .map(drop),
        None => Ok(()),
    }
}

impl Widths {
    fn fitting(self, row: Row<'_>) -> Self {
        Self {
            location: self.location.max(width(&location(row))),
            value: self.value.max(1 + width(&value(row))),
            unit: self.unit.max(width(&row.unit())).max(1),
            name: self.name.max(width(&full_name(row))),
        }
    }
}

fn location(row: Row<'_>) -> impl Display {
    let location = Some(row.location()).filter(|&location| location != Location::All);
    optional(location.map(|location| place_label(location, row.thread_name())))
}

fn value(row: Row<'_>) -> impl Display {
    number(row, row.value())
}

/// A value of a row's kind, or what stands in its place.
pub(crate) fn number(row: Row<'_>, value: Result<f64, Missing>) -> impl Display {
    fmt::from_fn(move |f| match value {
        Ok(value) if row.is_whole() => grouped(whole(value)).fmt(f),
        Ok(value) => grouped(precise(value, 2)).fmt(f),
        Err(reason) => f.write_str(placeholder(reason)),
    })
}
