//! The table for a terminal.

use std::fmt::{self, Write};

use pmuscope_format::plain;

use super::sheet::Sheet;
use crate::Comparison;

impl Comparison {
    /// Writes an aligned table for people, with a verdict in words. Its layout may change.
    pub fn write_text(&self, out: &mut dyn Write) -> fmt::Result {
        let [before, after] = &self.captions;
        writeln!(out, "\n Before: {}\n After:  {}\n", plain(before), plain(after))?;
        let sheet = Sheet::new(self);
        write_table(out, &sheet)?;
        sheet.conclusions.iter().try_for_each(|sentence| writeln!(out, " {sentence}"))?;
        if !sheet.footnotes.is_empty() {
            out.write_char('\n')?;
        }
        (1..)
            .zip(&sheet.footnotes)
            .try_for_each(|(number, note)| writeln!(out, " [{number}] {note}"))
    }
}

fn write_table(out: &mut dyn Write, sheet: &Sheet) -> fmt::Result {
    if sheet.rows.is_empty() {
        return Ok(());
    }
    let headings: Vec<_> = sheet.columns.iter().map(|column| column.heading.to_owned()).collect();
    let mut widths = vec![0; headings.len()];
    for cells in sheet.rows.iter().map(|row| &row.cells).chain([&headings]) {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().max(*width);
        }
    }
    writeln!(out, "{}", aligned(sheet, &widths, &headings))?;
    for block in sheet.rows.chunk_by(|one, next| one.block == next.block) {
        for row in block {
            writeln!(out, "{}{}", aligned(sheet, &widths, &row.cells), row.marks)?;
        }
        out.write_char('\n')?;
    }
    Ok(())
}

fn aligned(sheet: &Sheet, widths: &[usize], cells: &[String]) -> String {
    let mut line = String::new();
    for ((column, width), cell) in sheet.columns.iter().zip(widths).zip(cells) {
        // A format's own padding panics on a width past 65,535, and names come from files.
        let padding = " ".repeat(width - cell.chars().count());
        let (left, right) = if column.is_number { (&padding, cell) } else { (cell, &padding) };
        line.extend([if line.is_empty() { " " } else { "  " }, left, right]);
    }
    line.trim_end().to_owned()
}
