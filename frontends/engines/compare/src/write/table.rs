//! The table for a terminal, and for a pull request.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display, Write};

use pmuscope_format::plain;

use super::cells::{COLUMNS, Column, PROFILE_COLUMNS};
use crate::Comparison;
use crate::change::Change;
use crate::measurement::Kind;
use crate::statistics::Noise;

impl Comparison {
    /// Writes an aligned table for people, with a verdict in words. Its layout may change.
    pub fn write_text(&self, out: &mut dyn Write) -> fmt::Result {
        let [before, after] = &self.captions;
        writeln!(out, "\n Before: {}\n After:  {}\n", plain(before), plain(after))?;
        let table = Table::new(self);
        write_table(out, &table)?;
        table.conclusions.iter().try_for_each(|sentence| writeln!(out, " {sentence}"))?;
        if !table.footnotes.is_empty() {
            out.write_char('\n')?;
        }
        (1..)
            .zip(&table.footnotes)
            .try_for_each(|(number, note)| writeln!(out, " [{number}] {note}"))
    }

    /// Writes the same as [`Comparison::write_text`] in GitHub's Markdown.
    pub fn write_markdown(&self, out: &mut dyn Write) -> fmt::Result {
        let [before, after] = self.captions.each_ref().map(|caption| plain(caption).to_string());
        writeln!(out, "- Before: {}\n- After: {}", escaped(&before), escaped(&after))?;
        let table = Table::new(self);
        if !table.rows.is_empty() {
            write_markdown_table(out, &table)?;
        }
        table.conclusions.iter().try_for_each(|sentence| writeln!(out, "\n{sentence}"))?;
        for (number, note) in (1..).zip(&table.footnotes) {
            writeln!(out, "\n[{number}] {}", escaped(note))?;
        }
        Ok(())
    }
}

/// The table that text and Markdown share, with each reason given once.
struct Table {
    /// The columns in which some row has something to say.
    columns: Vec<&'static Column>,
    rows: Vec<Row>,
    /// The footnotes, numbered from 1.
    footnotes: Vec<String>,
    conclusions: Vec<String>,
}

struct Row {
    /// The row's block of the table: its kind, and whether it is a function that lost.
    block: (Kind, bool),
    cells: Vec<String>,
    /// The numbers of its footnotes, as ` [1] [2]`.
    marks: String,
}

impl Table {
    fn new(comparison: &Comparison) -> Self {
        let least = comparison.least_shown;
        let is_shown = |change: &&Change| match (change.subject.kind, change.of_total().zip(least))
        {
            (Kind::Function, Some((percent, least))) => percent.abs() >= least,
            _ => !is_quiet(change),
        };
        let changes: Vec<_> = comparison.changes.iter().filter(is_shown).collect();
        let is_used = |column: &&Column| changes.iter().any(|row| !(column.cell)(row).is_empty());
        let columns: Vec<_> = if least.is_some() { &PROFILE_COLUMNS } else { &COLUMNS }
            .iter()
            .filter(is_used)
            .collect();
        let (mut numbers, mut footnotes) = (HashMap::new(), Vec::new());
        let mut mark = |note: &String| {
            let number = numbers.entry(note.clone()).or_insert_with(|| {
                footnotes.push(plain(note).to_string());
                footnotes.len()
            });
            format!(" [{number}]")
        };
        let rows = changes.iter().map(|change| Row {
            block: (change.subject.kind, change.is_loss()),
            cells: columns.iter().map(|column| plain((column.cell)(change)).to_string()).collect(),
            marks: change.notes.iter().map(&mut mark).collect(),
        });
        let rows = rows.collect();
        let mut conclusions = conclusions(&comparison.changes);
        let quiet = comparison.changes.iter().filter(|it| is_quiet(it)).count();
        conclusions.extend((quiet > 0).then(|| {
            format!("Metrics of functions left out, which are within noise or cannot be compared: {quiet}.")
        }));
        let hidden = comparison.changes.len() - changes.len() - quiet;
        conclusions.extend(least.filter(|_| hidden > 0).map(|least| {
            format!("Functions left out, which changed by under {least}% of the total: {hidden}.")
        }));
        Self { columns, rows, footnotes, conclusions }
    }
}

/// Whether it is a function's metric that is not known to have changed. There can be hundreds.
fn is_quiet(change: &Change) -> bool {
    change.subject.function.is_some() && !change.test().is_some_and(|test| test.is_significant)
}

fn conclusions(changes: &[Change]) -> Vec<String> {
    if changes.iter().all(|change| change.values().is_none()) {
        return vec!["The two sides have no value in common.".to_owned()];
    }
    let untested: BTreeSet<_> = changes.iter().filter_map(Change::untested_reason).collect();
    let untested =
        untested.iter().map(|reason| format!("Cannot tell a change from noise: {reason}."));
    tally(changes).into_iter().chain(untested).collect()
}

fn tally(changes: &[Change]) -> Option<String> {
    let tests = changes.iter().filter_map(Change::test);
    let noise = tests.clone().next()?.noise;
    let (significant, tested) =
        (tests.clone().filter(|it| it.is_significant).count(), tests.count());
    Some(match noise {
        Noise::Runs if significant == 0 => "No change is significant.".to_owned(),
        Noise::Runs => format!("Significant changes: {significant} of {tested}."),
        Noise::Sampling => format!(
            "Beyond sampling noise: {significant} of {tested}. \
             To allow for the noise from run to run, give several profiles a side."
        ),
    })
}

fn write_table(out: &mut dyn Write, table: &Table) -> fmt::Result {
    if table.rows.is_empty() {
        return Ok(());
    }
    let headings: Vec<_> = table.columns.iter().map(|column| column.heading.to_owned()).collect();
    let mut widths = vec![0; headings.len()];
    for cells in table.rows.iter().map(|row| &row.cells).chain([&headings]) {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().max(*width);
        }
    }
    writeln!(out, "{}", aligned(table, &widths, &headings))?;
    for block in table.rows.chunk_by(|one, next| one.block == next.block) {
        for row in block {
            writeln!(out, "{}{}", aligned(table, &widths, &row.cells), row.marks)?;
        }
        out.write_char('\n')?;
    }
    Ok(())
}

fn aligned(table: &Table, widths: &[usize], cells: &[String]) -> String {
    let mut line = String::new();
    for ((column, width), cell) in table.columns.iter().zip(widths).zip(cells) {
        // A format's own padding panics on a width past 65,535, and names come from files.
        let padding = " ".repeat(width - cell.chars().count());
        let (left, right) = if column.is_number { (&padding, cell) } else { (cell, &padding) };
        line.extend([if line.is_empty() { " " } else { "  " }, left, right]);
    }
    line.trim_end().to_owned()
}

fn write_markdown_table(out: &mut dyn Write, table: &Table) -> fmt::Result {
    out.write_char('\n')?;
    write_row(out, table.columns.iter().map(|column| column.heading), "")?;
    let rules = table.columns.iter().map(|column| if column.is_number { "---:" } else { "---" });
    write_row(out, rules, "")?;
    for row in &table.rows {
        write_row(out, row.cells.iter().map(String::as_str), &row.marks)?;
    }
    Ok(())
}

fn write_row<'c>(
    out: &mut dyn Write,
    cells: impl Iterator<Item = &'c str>,
    marks: &str,
) -> fmt::Result {
    let cells: Vec<_> = cells.map(|cell| escaped(cell).to_string()).collect();
    writeln!(out, "| {}{marks} |", cells.join(" | "))
}

fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => write!(f, "\\{character}"),
            _ => f.write_char(character),
        })
    })
}
