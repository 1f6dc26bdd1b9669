//! Writing `stat`'s results, and the notes that go with them.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::time::Duration;

use pmuscope_core::{Missing, Note, Results, Row, Trust};
use pmuscope_report::{JsonLines, Layout, PerfCsv, PerfJson, Table, Wide, label};

use crate::args::{LayoutArgs, StatFormat};
use crate::failure::Failure;
use crate::message::{Message, listed};
use crate::output::Output;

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
    doubts_seen: HashSet<(usize, Doubt)>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(args: &'a LayoutArgs, title: &'a str, output: Output<'a>) -> Self {
        let (kind, layout) = layout_of(args, title);
        Self { kind, layout, output, notes_written: HashSet::new(), doubts_seen: HashSet::new() }
    }

    /// Starts on results that have other rows, or another title.
    pub(super) fn begin_anew(
        &mut self,
        args: &'a LayoutArgs,
        title: &'a str,
    ) -> Result<(), Failure> {
        self.layout = layout_of(args, title).1;
        self.doubts_seen.clear();
        if self.kind == Kind::Wide {
            self.note(
                &"the file's events or locations change, so an empty line and a new header follow",
            )?;
            self.output.emit(|out| out.write_char('\n'))?;
        }
        Ok(())
    }

    /// A program that reads the results gets its rows even if nothing can be counted.
    pub(super) fn check_countable(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        let countable = check_countable(results);
        if countable.is_err() && self.kind != Kind::Table {
            self.output.emit(|out| self.layout.write(out, results, None))?;
        }
        countable
    }

    pub(super) fn write(
        &mut self,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.output.emit(|out| self.layout.write(out, results, time))?;
        let left_out = grouped(results.left_out());
        let causes: Vec<_> =
            left_out.iter().map(|(reason, names)| format!("{names} ({reason})")).collect();
        if !causes.is_empty() {
            self.note(&format_args!("left out {}", causes.join("; ")))?;
        }
        if matches!(self.kind, Kind::Csv | Kind::Wide) {
            let rows = results.by_location().flat_map(|(_, rows)| rows.enumerate());
            let doubts = rows.filter_map(|(column, row)| {
                let doubt = Doubt::about(row).filter(|_| row.is_shown())?;
                self.doubts_seen.insert((column, doubt)).then(|| (label(row), doubt))
            });
            for (doubt, names) in grouped(doubts) {
                self.note(&format_args!("{names}: {doubt}"))?;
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

/// Fails if the kernel refused everything, so that no command is run in vain.
pub(super) fn check_countable(results: &Results<'_>) -> Result<(), Failure> {
    let rows = || results.counts().chain(results.metrics());
    if rows().any(|row| !row.value().is_err_and(Missing::is_refusal)) {
        return Ok(());
    }
    let refused = results.counts().filter_map(|row| Some((row.name(), row.value().err()?)));
    let lacking =
        results.metrics().filter_map(|row| Some((row.missing_input()?, row.value().err()?)));
    let hints = grouped(refused.chain(lacking).chain(results.left_out())).into_iter().flat_map(
        |(reason, names)| {
            [format!("{names}: {reason}")]
                .into_iter()
                .chain(reason.remedy().map(|fix| format!("to fix: {fix}")))
        },
    );
    Err(Failure::cannot("nothing can be counted").with_hints(hints))
}

/// Why a row is worse than its number looks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Doubt {
    Missing(Missing),
    Note(Note),
}

impl Doubt {
    fn about(row: Row<'_>) -> Option<Self> {
        let worst = || {
            row.notes().max_by_key(|note| note.trust()).filter(|note| note.trust() > Trust::Scaled)
        };
        row.value().err().map(Self::Missing).or_else(|| worst().map(Self::Note))
    }
}

impl Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(reason) => {
                reason.fmt(f)?;
                reason.remedy().map_or(Ok(()), |fix| write!(f, "; {fix}"))
            }
            Self::Note(note) => write!(f, "{}: {note}", note.trust()),
        }
    }
}

/// Each reason once, in the order of arrival, with the names that have it.
fn grouped<R: PartialEq>(rows: impl Iterator<Item = (impl Display, R)>) -> Vec<(R, String)> {
    let mut groups: Vec<(R, Vec<String>)> = Vec::new();
    for (name, reason) in rows {
        let name = name.to_string();
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, names)) if names.contains(&name) => {}
            Some((_, names)) => names.push(name),
            None => groups.push((reason, vec![name])),
        }
    }
    groups.into_iter().map(|(reason, names)| (reason, listed(&names))).collect()
}
