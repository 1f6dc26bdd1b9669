//! What `stat` prints: its results, and the notes that go with them.

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Aggregation, Plan, Results};
use pmuscope_format::label;
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Caveat, Failure, Host, Message, ResultSet, ResultSink, grouped};

use crate::{JsonLines, Layout, PerfCsv, PerfJson, Table, Wide};

/// A layout of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format<'a> {
    /// [`Table`].
    Table,
    /// [`JsonLines`].
    JsonLines,
    /// [`Wide`].
    Wide,
    /// [`PerfCsv`] with this separator.
    PerfCsv(&'a str),
    /// [`PerfJson`].
    PerfJson,
}

/// The sink that prints `stat`'s results.
pub struct Printer<'a> {
    format: Format<'a>,
    aggregation: Option<Aggregation>,
    destination: Destination<'a>,
    is_whole: bool,
    /// The output and its layout, once there is something to put in it.
    open: Option<(Output<'a>, Box<dyn Layout + 'a>)>,
    /// The notes so far, which intervals would repeat.
    notes_written: HashSet<String>,
    /// The caveats so far, with the column of each.
    caveats_seen: HashSet<(usize, Caveat)>,
}

impl<'a> Printer<'a> {
    /// A printer that has opened nothing. With no `aggregation`, a file keeps its own.
    pub fn new(
        format: Format<'a>,
        aggregation: Option<Aggregation>,
        destination: Destination<'a>,
    ) -> Self {
        let (open, notes_written, caveats_seen) = Default::default();
        Self {
            format,
            aggregation,
            destination,
            is_whole: false,
            open,
            notes_written,
            caveats_seen,
        }
    }

    /// Says whether a file is to be [whole](Output::whole).
    #[must_use]
    pub fn whole(self, is_whole: bool) -> Self {
        Self { is_whole, ..self }
    }

    /// Puts a whole file in place.
    pub fn finish(self) -> Result<(), Failure> {
        self.open.map_or(Ok(()), |(output, _)| output.finish())
    }
}

impl ResultSink for Printer<'_> {
    fn aggregations(
        &mut self,
        _: &Plan<'_>,
        _: &Host,
        recorded: Option<Aggregation>,
    ) -> Result<Vec<Aggregation>, Failure> {
        Ok(vec![self.aggregation.or(recorded).unwrap_or_default()])
    }

    fn begin(&mut self, title: String) -> Result<(), Failure> {
        let layout: Box<dyn Layout> = match self.format {
            Format::Table => Box::new(Table::new(title)),
            Format::JsonLines => Box::new(JsonLines),
            Format::Wide => Box::new(Wide::new()),
            Format::PerfCsv(separator) => Box::new(PerfCsv::new(separator)),
            Format::PerfJson => Box::new(PerfJson),
        };
        self.caveats_seen.clear();
        if self.open.is_some() && self.format == Format::Wide {
            self.note(
                &"the file's events or locations change, so an empty line and a new header follow",
            )?;
        }
        let output = match self.open.take() {
            Some((mut output, _)) if self.format == Format::Wide => {
                output.emit(|out| out.write_char('\n'))?;
                output
            }
            Some((output, _)) => output,
            // Only the table has the command line.
            None if self.format == Format::Table => {
                Output::open(self.destination, Readers::Owner)?.held()
            }
            None => Output::open(self.destination, Readers::Usual)?.held(),
        };
        self.open = Some((output.whole(self.is_whole), layout));
        Ok(())
    }

    fn take(&mut self, results: &ResultSet<'_>, time: Option<Duration>) -> Result<(), Failure> {
        let Some((output, layout)) = &mut self.open else { return Ok(()) };
        output.release();
        output.emit(|out| layout.write(out, results, time))?;
        let left_out = grouped(results.left_out());
        let causes: Vec<_> =
            left_out.iter().map(|(reason, names)| format!("{names} ({reason})")).collect();
        if !causes.is_empty() {
            self.note(&format_args!("left out {}", causes.join("; ")))?;
        }
        // These have no room for reasons.
        if matches!(self.format, Format::PerfCsv(_) | Format::Wide) {
            let rows = results.by_location().flat_map(|(_, rows)| rows.enumerate());
            let caveats = rows.filter_map(|(column, row)| {
                let caveat = Caveat::about(row, row.notes()).filter(|_| row.is_shown())?;
                self.caveats_seen.insert((column, caveat.clone())).then(|| (label(row), caveat))
            });
            for (caveat, names) in grouped(caveats) {
                self.note(&format_args!("{names}: {caveat}"))?;
            }
        }
        Ok(())
    }

    /// A program that reads the results gets its rows even if nothing can be counted.
    fn take_refusals(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        match &mut self.open {
            Some((output, layout)) if self.format != Format::Table => {
                output.emit(|out| layout.write(out, results, None))
            }
            _ => Ok(()),
        }
    }

    /// Says something once on standard error, in the layout's way if the results go there too.
    fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        match &mut self.open {
            Some(_) if !self.notes_written.insert(note.to_string()) => {}
            Some((output, layout)) if output.is_standard_error() => {
                output.emit(|out| layout.write_note(out, note))?;
            }
            _ => Message::new(note).print(),
        }
        Ok(())
    }
}
