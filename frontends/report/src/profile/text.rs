//! The table of entries, laid out as `perf report --stdio` lays it out.

use std::fmt::{self, Write};

use pmuscope_format::{duration, plain};
use pmuscope_profile::{Amount, Cell, Entry, Key, Profile, TimePart, View};

use super::metrics::{MetricColumn, legend};
use super::tree::write_tree;
use super::{Report, period, period_in};

/// The width of `100.00%`, and of perf's titles.
const PERCENT_WIDTH: usize = 8;
const GAP: usize = 2;

/// A column, already as text.
struct TextColumn {
    title: String,
    cells: Vec<String>,
    is_right_aligned: bool,
    /// The width in bytes, as in the reports of perf and simpleperf, so that all three are cut alike.
    width: usize,
}

impl TextColumn {
    fn new(title: &str, cells: Vec<String>, is_right_aligned: bool, least_width: usize) -> Self {
        let title = plain(title).to_string();
        let width = cells
            .iter()
            .chain([&title])
            .map(|it| width_of(it))
            .fold(least_width.max(2), usize::max);
        Self { title, cells, is_right_aligned, width }
    }
}

/// The width of a cell: its bytes, but one for the mark of a name that was shortened.
fn width_of(text: &str) -> usize {
    text.len() - text.matches('…').count() * ('…'.len_utf8() - 1)
}

impl Report<'_, '_> {
    /// Writes a table for each event that has entries.
    pub fn write_text(&self, out: &mut dyn Write) -> fmt::Result {
        if let Some(first) = self.views.first().filter(|_| self.shows_context) {
            write_profile(out, first.profile())?;
        }
        for (number, view) in self.views.iter().filter(|it| !it.entries().is_empty()).enumerate() {
            out.write_str(if number > 0 { "\n" } else { "" })?;
            let columns = self.columns(view);
            if self.shows_context {
                write_event(out, view)?;
                write_titles(out, &columns)?;
            }
            self.write_entries(out, view, |out, row| {
                write_row(out, ' ', &columns, |column| &column.cells[row])?;
                match self.trees {
                    Some(trees) => write_tree(self, trees, out, view, &view.entries()[row]),
                    None => Ok(()),
                }
            })?;
        }
        Ok(())
    }

    /// The columns of a view. A printed report keeps the counts that it has.
    fn columns(&self, view: &View<'_>) -> Vec<TextColumn> {
        let entries = view.entries();
        let is_printed = view.event().is_printed();
        let numbers = |title, least_width, cell: &dyn Fn(&Entry<'_>) -> Option<String>| {
            let cells = entries.iter().map(cell).collect::<Option<_>>()?;
            Some(TextColumn::new(title, cells, true, least_width))
        };
        let self_title = if view.has_children() { "Self" } else { "Overhead" };
        let self_period =
            |entry: &Entry<'_>| entry.self_weight().percent().and(entry.self_weight().period());
        let mut columns =
            Vec::from_iter(numbers("Children", PERCENT_WIDTH, &|it| share(view, it.children())));
        columns.extend(numbers(self_title, PERCENT_WIDTH, &|it| share(view, it.self_weight())));
        if self.shows_samples || is_printed {
            columns.extend(numbers("Samples", 0, &|it| Some(it.samples()?.to_string())));
        }
        if self.shows_periods || is_printed {
            let title = if view.event().is_time() { "Time" } else { "Period" };
            columns.extend(numbers(title, 0, &|it| Some(period_in(view, self_period(it)?))));
        }
        let chosen = view.query().order().map(|it| it.metric);
        for (column, title) in MetricColumn::all(entries[0].metrics(), chosen) {
            let cells = entries.iter().map(|it| column.text(it.metrics())).collect();
            columns.push(TextColumn::new(
                &title,
                cells,
                matches!(column, MetricColumn::Value(_)),
                0,
            ));
        }
        for (at, column) in view.columns().iter().enumerate() {
            // The columns that are left share the rest of the line.
            let before: usize = columns.iter().map(|it| it.width + GAP).sum::<usize>() + GAP;
            let rest = self.width.unwrap_or_default().saturating_sub(before);
            let taken = before + rest - rest / (view.columns().len() - at);
            let name = |entry: &Entry<'_>| {
                let mode = mode(entry, column.key());
                format!("{mode}{}", self.fitted(entry.cells()[at], taken + mode.len()))
            };
            let cells = entries.iter().map(name).collect();
            let is_number = matches!(entries[0].cells()[at], Cell::Number(_));
            columns.push(TextColumn::new(column.title(), cells, is_number, 0));
        }
        columns
    }
}

/// The percentage, or else the period.
fn share(view: &View<'_>, amount: Amount) -> Option<String> {
    let percent = amount.percent().map(|percent| format!("{percent:.2}%"));
    percent.or_else(|| Some(period_in(view, amount.period()?)))
}

fn mode(entry: &Entry<'_>, key: Option<Key>) -> &'static str {
    match entry.is_kernel().filter(|_| key == Some(Key::Symbol)) {
        Some(true) => "[k] ",
        Some(false) => "[.] ",
        None => "",
    }
}

fn write_profile(out: &mut dyn Write, profile: &Profile) -> fmt::Result {
    let lost = profile.lost_samples().map(|lost| lost.to_string());
    let span = profile.duration().map(|it| duration(it.as_nanos() as f64).to_string());
    let lines = [
        ("cmdline", profile.command_line()),
        ("arch", profile.architecture()),
        ("duration", span.as_deref()),
        ("Total Lost Samples", lost.as_deref()),
    ];
    let lines: Vec<_> =
        lines.into_iter().filter_map(|(label, value)| Some((label, value?))).collect();
    lines.iter().try_for_each(|(label, value)| writeln!(out, "# {label}: {}", plain(value)))?;
    out.write_str(if lines.is_empty() { "" } else { "#\n" })
}

fn write_event(out: &mut dyn Write, view: &View<'_>) -> fmt::Result {
    let event = view.event();
    let samples = view.samples().map_or("unknown".to_owned(), |samples| samples.to_string());
    match event.name() {
        Some(name) => writeln!(out, "# Samples: {samples} of event '{}'", plain(name))?,
        None => writeln!(out, "# Samples: {samples}")?,
    }
    if let Some(total) = view.total() {
        writeln!(out, "# Event count (approx.): {}", period(total))?;
    }
    if let Some(total) = view.total().filter(|_| event.is_time()) {
        let kind = match event.part() {
            Some(TimePart::OffCpu) => "Time off the CPU",
            _ if event.includes_off_cpu() => "Time on the CPU and off it",
            _ => "CPU time",
        };
        let runnable = event.runnable().filter(|_| Some(total) == event.period());
        let runnable = runnable.map(|it| format!(", of which runnable: {}", duration(it)));
        writeln!(out, "# {kind}: {}{}", duration(total), runnable.unwrap_or_default())?;
    }
    if event.part() == Some(TimePart::OffCpu) {
        writeln!(out, "# -e wall-time adds the time on the CPU")?;
    }
    if let Some(broken) = event.broken_stacks() {
        writeln!(out, "# {broken}")?;
    }
    for line in legend(view.entries().iter().map(Entry::metrics)) {
        writeln!(out, "# {line}")?;
    }
    out.write_str("#\n")
}

fn write_titles(out: &mut dyn Write, columns: &[TextColumn]) -> fmt::Result {
    let dots = ".".repeat(columns.iter().map(|column| column.width).max().unwrap_or_default());
    write_row(out, '#', columns, |column| &column.title)?;
    write_row(out, '#', columns, |column| &dots[..column.width])?;
    out.write_str("#\n")
}

fn write_row<'s>(
    out: &mut dyn Write,
    first: char,
    columns: &'s [TextColumn],
    cell: impl Fn(&'s TextColumn) -> &'s str,
) -> fmt::Result {
    let (mut line, mut gap) = (String::from(first), 1);
    for column in columns {
        let (text, padding) = (cell(column), column.width - width_of(cell(column)));
        let (before, after) = if column.is_right_aligned { (padding, 0) } else { (0, padding) };
        line.extend(std::iter::repeat_n(' ', gap + before));
        line += text;
        gap = after + GAP;
    }
    writeln!(out, "{line}")
}
