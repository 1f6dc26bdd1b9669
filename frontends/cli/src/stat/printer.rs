//! Writing `stat`'s results, and the notes that go with them.

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::Results;
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Caveat, Failure, Message, grouped};
use pmuscope_report::{JsonLines, Layout, PerfCsv, PerfJson, Table, Wide, label};

use crate::args::{LayoutArgs, StatFormat};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Table,
    /// This and the next have no room for reasons.
    Csv,
    Wide,
    Json,
}

pub(super) struct Printer<'a> {
    kind: Kind,
    layout: Box<dyn Layout + 'a>,
    output: Output<'a>,
    /// Intervals would repeat them.
    notes_written: HashSet<String>,
    /// With the column of each.
    caveats_seen: HashSet<(usize, Caveat)>,
}

impl<'a> Printer<'a> {
    pub(super) fn open(
        args: &'a LayoutArgs,
        title: &'a str,
        to: Destination<'a>,
    ) -> Result<Self, Failure> {
        let (kind, layout) = layout_of(args, title);
        // Only the table has the command line.
        let readers = if kind == Kind::Table { Readers::Owner } else { Readers::Usual };
        let output = Output::open(to, readers)?.held();
        Ok(Self {
            kind,
            layout,
            output,
            notes_written: HashSet::new(),
            caveats_seen: HashSet::new(),
        })
    }

    /// Starts on results that have other rows, or another title.
    pub(super) fn begin_anew(
        &mut self,
        args: &'a LayoutArgs,
        title: &'a str,
    ) -> Result<(), Failure> {
        self.layout = layout_of(args, title).1;
        self.caveats_seen.clear();
        if self.kind == Kind::Wide {
            self.note(
                &"the file's events or locations change, so an empty line and a new header follow",
            )?;
            self.output.emit(|out| out.write_char('\n'))?;
        }
        Ok(())
    }

    /// A program that reads the results gets its rows even if nothing can be counted.
    pub(super) fn write_refusals(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        if self.kind == Kind::Table {
            return Ok(());
        }
        self.output.emit(|out| self.layout.write(out, results, None))
    }

    pub(super) fn write(
        &mut self,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.output.release();
        self.output.emit(|out| self.layout.write(out, results, time))?;
        let left_out = grouped(results.left_out());
        let causes: Vec<_> =
            left_out.iter().map(|(reason, names)| format!("{names} ({reason})")).collect();
        if !causes.is_empty() {
            self.note(&format_args!("left out {}", causes.join("; ")))?;
        }
        if matches!(self.kind, Kind::Csv | Kind::Wide) {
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

    /// Says something once on standard error, in the layout's way if the results go there too.
    pub(super) fn note(&mut self, note: &dyn Display) -> Result<(), Failure> {
        if !self.notes_written.insert(note.to_string()) {
            return Ok(());
        }
        if self.output.is_standard_error() {
            return self.output.emit(|out| self.layout.write_note(out, note));
        }
        Message::new(note).print();
        Ok(())
    }
}

fn layout_of<'a>(args: &'a LayoutArgs, title: &'a str) -> (Kind, Box<dyn Layout + 'a>) {
    match (args.separator(), args.format) {
        (Some(separator), _) => (Kind::Csv, Box::new(PerfCsv::new(separator))),
        _ if args.json_output => (Kind::Json, Box::new(PerfJson)),
        (None, StatFormat::Jsonl) => (Kind::Json, Box::new(JsonLines)),
        (None, StatFormat::Wide) => (Kind::Wide, Box::new(Wide::new())),
        (None, StatFormat::Text | StatFormat::Markdown) => {
            (Kind::Table, Box::new(Table::new(title)))
        }
    }
}
