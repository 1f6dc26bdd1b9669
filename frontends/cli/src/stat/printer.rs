//! Writing `stat`'s results, and the notes that go with them.

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use pmuscope_core::{Missing, Results, Row, Trust};
use pmuscope_report::{JsonLines, Layout, PerfCsv, PerfJson, Table, label};

use crate::args::{Format, LayoutArgs};
use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::message::Message;
use crate::output::Output;

/// A note names this many rows, and counts the rest.
const MOST_NAMES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Table,
    /// Has no room for reasons.
    Csv,
    Json,
}

pub(super) struct Printer<'a> {
    kind: Kind,
    layout: Box<dyn Layout + 'a>,
    output: Output<'a>,
    /// Intervals would repeat them.
    notes_written: HashSet<String>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(args: &'a LayoutArgs, title: &'a str, output: Output<'a>) -> Self {
        let (kind, layout): (_, Box<dyn Layout>) = match (args.separator(), args.format) {
            (Some(separator), _) => (Kind::Csv, Box::new(PerfCsv::new(separator))),
            _ if args.json_output => (Kind::Json, Box::new(PerfJson)),
            (None, Format::Jsonl) => (Kind::Json, Box::new(JsonLines)),
            (None, Format::Text) => (Kind::Table, Box::new(Table::new(title))),
        };
        Self { kind, layout, output, notes_written: HashSet::new() }
    }

    /// Fails if the kernel refused everything, so that no command is run in vain.
    ///
    /// A program that reads the results still gets its rows.
    pub(super) fn check_countable(&mut self, results: &Results<'_>) -> Result<(), Failure> {
        let rows = || results.counts().chain(results.metrics());
        if rows().any(|row| !row.value().is_err_and(Missing::is_refusal)) {
            return Ok(());
        }
        let refused = results.counts().filter_map(|row| Some((row.name(), row.value().err()?)));
        let lacking =
            results.metrics().filter_map(|row| Some((row.missing_input()?, row.value().err()?)));
        let causes = grouped(refused.chain(lacking).chain(results.left_out()));
        let message = causes.iter().fold(
            Message::new("nothing can be counted"),
            |message, (reason, names)| {
                let message = message.hint(format_args!("{names}: {reason}"));
                reason
                    .remedy()
                    .into_iter()
                    .fold(message, |message, fix| message.hint(format_args!("to fix: {fix}")))
            },
        );
        if self.kind != Kind::Table {
            self.output.emit(|out| self.layout.write(out, results, None))?;
        }
        Err(message.failure(CANNOT_BE_DONE))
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
        if self.kind == Kind::Csv {
            let rows = results.counts().chain(results.metrics());
            for (doubt, names) in grouped(rows.filter_map(|row| Some((label(row), doubt(row)?)))) {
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

/// Why a row is worse than its number looks.
fn doubt(row: Row<'_>) -> Option<String> {
    if let Err(reason) = row.value() {
        return Some(reason.remedy().map_or(reason.to_string(), |fix| format!("{reason}; {fix}")));
    }
    let worst = row.notes().max_by_key(|note| note.trust())?;
    (worst.trust() > Trust::Scaled).then(|| format!("{}: {worst}", worst.trust()))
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
    let listed = |names: Vec<String>| match names.split_at_checked(MOST_NAMES) {
        Some((shown, rest @ [_, _, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    };
    groups.into_iter().map(|(reason, names)| (reason, listed(names))).collect()
}
