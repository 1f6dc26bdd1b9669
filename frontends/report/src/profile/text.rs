//! The table of entries, laid out as `perf report --stdio` lays it out.

use std::fmt::{self, Write};

use pmuscope_format::plain;
use pmuscope_profile::{Amount, Cell, Entry, Key, Profile, View};

use super::tree::write_tree;
use super::{Report, period};

/// The width of `100.00%`, and of perf's titles.
const PERCENT_WIDTH: usize = 8;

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
        let width =
            cells.iter().chain([&title]).map(String::len).fold(least_width.max(2), usize::max);
        Self { title, cells, is_right_aligned, width }
    }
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
                    Some(trees) => write_tree(trees, out, view, &view.entries()[row]),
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
            Vec::from_iter(numbers("Children", PERCENT_WIDTH, &|it| share(it.children())));
        columns.extend(numbers(self_title, PERCENT_WIDTH, &|it| share(it.self_weight())));
        if self.shows_samples || is_printed {
            columns.extend(numbers("Samples", 0, &|it| Some(it.samples()?.to_string())));
        }
        if self.shows_periods || is_printed {
            columns.extend(numbers("Period", 0, &|it| Some(period(self_period(it)?).to_string())));
        }
        for (at, column) in view.columns().iter().enumerate() {
            let cells = entries.iter().map(|entry| name(entry, at, column.key())).collect();
            let is_number = matches!(entries[0].cells()[at], Cell::Number(_));
            columns.push(TextColumn::new(column.title(), cells, is_number, 0));
        }
        columns
    }
}

/// The percentage, or else the period.
fn share(amount: Amount) -> Option<String> {
    let percent = amount.percent().map(|percent| format!("{percent:.2}%"));
    percent.or_else(|| Some(period(amount.period()?).to_string()))
}

fn name(entry: &Entry<'_>, at: usize, key: Option<Key>) -> String {
    let mode = match entry.is_kernel().filter(|_| key == Some(Key::Symbol)) {
        Some(true) => "[k] ",
        Some(false) => "[.] ",
        None => "",
    };
    format!("{mode}{}", plain(entry.cells()[at]))
}

fn write_profile(out: &mut dyn Write, profile: &Profile) -> fmt::Result {
    let lost = profile.lost_samples().map(|lost| lost.to_string());
    let lines = [
        ("cmdline", profile.command_line()),
        ("arch", profile.architecture()),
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
    if event.includes_off_cpu() {
        writeln!(out, "# The count is of nanoseconds, on the CPU and off it")?;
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
        let (text, padding) = (cell(column), column.width - cell(column).len());
        let (before, after) = if column.is_right_aligned { (padding, 0) } else { (0, padding) };
        line.extend(std::iter::repeat_n(' ', gap + before));
        line += text;
        gap = after + 2;
    }
    writeln!(out, "{line}")
}
