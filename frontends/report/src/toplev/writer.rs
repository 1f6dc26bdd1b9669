//! The state of a run's output: what each file and section has had so far.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use core::fmt::{self, Write};
use core::mem;
use core::time::Duration;

use pmuscope_format::plain;

use super::block::Block;
use super::descriptions::Descriptions;
use super::widths::Widths;
use super::{Layout, Options, Row, Section, columns, csv, human, trace};

/// Writes the blocks of one run. It fails only when `out` does.
///
/// With [`Options::split`], one writer serves all the files: select a file with
/// [`start_section`](Self::start_section) before writing to it or finishing it.
#[derive(Debug)]
pub struct Writer {
    layout: Layout,
    options: Options,
    section: Option<Section>,
    tables: BTreeMap<Option<Section>, Table>,
    begun_files: BTreeSet<Option<Section>>,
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
    pub fn start_section(&mut self, out: &mut dyn Write, section: Section) -> fmt::Result {
        self.section = Some(section);
        if self.options.is_split || self.layout == Layout::TraceJson {
            return Ok(());
        }
        self.tables.entry(self.section).or_default().has_heading = false;
        writeln!(out, "\n{}", section.title())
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
    /// With [`Options::timestamps`], a total is the `SUMMARY`.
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
        let has_locations = self.options.has_locations && self.section != Some(Section::Global);
        if has_locations {
            self.expect_locations(rows.iter().map(|row| row.location));
        }
        let table = self.tables.entry(self.section).or_default();
        let needs_heading = !mem::replace(&mut table.has_heading, true);
        let locations = has_locations.then_some(&table.locations);
        let block = Block { options: &self.options, time, rows, locations, needs_heading };
        let (widths, descriptions) = (&mut self.widths, &mut self.descriptions);
        match self.layout {
            Layout::Columns if has_locations => columns::write(out, &block, widths, descriptions),
            Layout::Human | Layout::Columns => human::write(out, &block, widths, descriptions),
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
