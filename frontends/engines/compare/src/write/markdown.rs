//! The table for a pull request.

use std::fmt::{self, Display, Write};

use pmuscope_format::plain;

use super::sheet::Sheet;
use crate::Comparison;

impl Comparison {
    /// Writes the same as [`Comparison::write_text`] in GitHub's Markdown.
    pub fn write_markdown(&self, out: &mut dyn Write) -> fmt::Result {
        let [before, after] = self.captions.each_ref().map(|caption| plain(caption).to_string());
        writeln!(out, "- Before: {}\n- After: {}", escaped(&before), escaped(&after))?;
        let sheet = Sheet::new(self);
        if !sheet.rows.is_empty() {
            write_table(out, &sheet)?;
        }
        sheet.conclusions.iter().try_for_each(|sentence| writeln!(out, "\n{sentence}"))?;
        for (number, note) in (1..).zip(&sheet.footnotes) {
            writeln!(out, "\n[{number}] {}", escaped(note))?;
        }
        Ok(())
    }
}

fn write_table(out: &mut dyn Write, sheet: &Sheet) -> fmt::Result {
    out.write_char('\n')?;
    write_row(out, sheet.columns.iter().map(|column| column.heading), "")?;
    let rules = sheet.columns.iter().map(|column| if column.is_number { "---:" } else { "---" });
    write_row(out, rules, "")?;
    for row in &sheet.rows {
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
