//! The state of a run's output: what each file and section has had so far.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use core::fmt::{self, Write};
use core::mem;
use core::time::Duration;

use pmuscope_core::Aggregation;
use pmuscope_format::plain;

use super::block::{Block, Descriptions, Options};
use super::row::Row;
use super::text::{self, Widths};
use super::{csv, trace};

const GLOBAL: &str = "global";
const COMPRESSION_SUFFIXES: [&str; 3] = [".gz", ".xz", ".zst"];

/// One of toplev's layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A line for each row.
    Human,
    /// A column for each location. Without locations it is the human layout.
    Columns,
    /// A record for each row, with this separator.
    Csv(char),
    /// A field for each location, with this separator.
    ColumnsCsv(char),
    /// The counter events of a Chrome trace.
    TraceJson,
}

impl Layout {
    /// Whether it is one of the two CSV layouts.
    pub fn is_csv(self) -> bool {
        matches!(self, Self::Csv(_) | Self::ColumnsCsv(_))
    }
}

/// Writes the blocks of one run. It fails only when `out` does.
///
/// With [`Options::is_split`], one writer serves all the files: select a file with
/// [`start_section`](Self::start_section) before writing to it or finishing it.
#[derive(Debug)]
pub struct Writer {
    layout: Layout,
    options: Options,
    /// The name of the current section.
    section: Option<&'static str>,
    tables: BTreeMap<Option<&'static str>, Table>,
    begun_files: BTreeSet<Option<&'static str>>,
    widths: Widths,
    descriptions: Descriptions,
}

/// The rows under one heading.
#[derive(Debug, Default)]
struct Table {
    locations: BTreeSet<String>,
    has_heading: bool,
}

impl Writer {
    /// A writer that has written nothing.
    pub fn new(layout: Layout, options: Options) -> Self {
        Self {
            layout,
            options,
            section: None,
            tables: BTreeMap::new(),
            begun_files: BTreeSet::new(),
            widths: Widths::new(),
            descriptions: Descriptions::default(),
        }
    }

    /// Turns to one of several aggregations. A run with only one needs no section.
    pub fn start_section(&mut self, out: &mut dyn Write, section: Aggregation) -> fmt::Result {
        let (name, title) = name_and_title(section);
        self.section = Some(name);
        if self.options.is_split || self.layout == Layout::TraceJson {
            return Ok(());
        }
        self.tables.entry(self.section).or_default().has_heading = false;
        writeln!(out, "\n{title}")
    }

    /// Makes room in the current section for locations that may have no rows at first.
    ///
    /// The columns layouts repeat their heading when a block brings a location that is new to them.
    pub fn expect_locations<'l>(&mut self, labels: impl IntoIterator<Item = &'l str>) {
        let has_columns = matches!(self.layout, Layout::Columns | Layout::ColumnsCsv(_));
        let table = self.tables.entry(self.section).or_default();
        for label in labels {
            if !table.locations.contains(label) {
                table.locations.insert(label.into());
                table.has_heading &= !has_columns;
            }
        }
    }

    /// Writes the rows of an interval that ended at `time`, or those of a total.
    ///
    /// With [`Options::has_timestamps`], a total is the `SUMMARY`.
    pub fn write_block(
        &mut self,
        out: &mut dyn Write,
        time: Option<Duration>,
        rows: &[Row<'_>],
    ) -> fmt::Result {
        if self.layout == Layout::TraceJson && rows.iter().all(|row| row.value.is_none()) {
            return Ok(());
        }
        let is_first = self.begin_file(out)?;
        let has_locations = self.options.has_locations && self.section != Some(GLOBAL);
        if has_locations {
            self.expect_locations(rows.iter().map(|row| row.location));
        }
        let table = self.tables.entry(self.section).or_default();
        let needs_heading = !mem::replace(&mut table.has_heading, true);
        let locations = has_locations.then_some(&table.locations);
        let block = Block { options: &self.options, time, rows, locations, needs_heading };
        let (widths, descriptions) = (&mut self.widths, &mut self.descriptions);
        match self.layout {
            Layout::Columns if has_locations => {
                text::write_columns(out, &block, widths, descriptions)
            }
            Layout::Human | Layout::Columns => text::write_rows(out, &block, widths, descriptions),
            Layout::Csv(separator) => csv::write_rows(out, &block, separator, descriptions),
            Layout::ColumnsCsv(separator) => {
                csv::write_columns(out, &block, separator, descriptions)
            }
            Layout::TraceJson => trace::write(out, &block, is_first),
        }
    }

    /// Ends the current file.
    pub fn finish(&mut self, out: &mut dyn Write) -> fmt::Result {
        self.begin_file(out)?;
        match self.layout {
            Layout::Human | Layout::Columns => Ok(()),
            Layout::Csv(_) | Layout::ColumnsCsv(_) => self.write_version(out),
            Layout::TraceJson => out.write_str("\n]\n"),
        }
    }

    /// Returns whether the file was new.
    fn begin_file(&mut self, out: &mut dyn Write) -> Result<bool, fmt::Error> {
        let is_new = self.begun_files.insert(self.section.filter(|_| self.options.is_split));
        if is_new {
            match self.layout {
                Layout::Human | Layout::Columns | Layout::ColumnsCsv(_) => {
                    self.write_version(out)?;
                }
                Layout::Csv(_) => {}
                Layout::TraceJson => out.write_char('[')?,
            }
        }
        Ok(is_new)
    }

    fn write_version(&self, out: &mut dyn Write) -> fmt::Result {
        let Some(version) = &self.options.version else { return Ok(()) };
        match self.layout {
            Layout::Csv(separator) | Layout::ColumnsCsv(separator) => {
                csv::write_comment(out, separator, version)
            }
            _ => writeln!(out, "# {}", plain(version)),
        }
    }
}

/// A section's file under `--split-output -o path`: `a.csv.gz` gives `a-core.csv.gz`.
pub fn split_path(path: &str, section: Aggregation) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let uncompressed = COMPRESSION_SUFFIXES.iter().find_map(|it| name.strip_suffix(it));
    let uncompressed = uncompressed.unwrap_or(name);
    // A leading dot hides a file, and starts no extension.
    let dot = uncompressed.rfind('.').filter(|&dot| dot > 0);
    let (stem, extensions) = name.split_at(dot.unwrap_or(uncompressed.len()));
    format!("{folder}{stem}-{}{extensions}", name_and_title(section).0)
}

fn name_and_title(section: Aggregation) -> (&'static str, &'static str) {
    match section {
        Aggregation::Cpu | Aggregation::Thread => ("thread", "Per thread:"),
        Aggregation::Core => ("core", "Per core:"),
        Aggregation::Socket => ("socket", "Per socket:"),
        _ => (GLOBAL, "Global:"),
    }
}
