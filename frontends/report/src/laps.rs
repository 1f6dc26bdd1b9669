//! The table of a program's own regions: each row's sums, and how it varies from lap to lap.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use pmuscope_core::{Location, Note, Row, Totals};
use pmuscope_format::{counted, full_name, place_label, plain, width};

use crate::line::Line;
use crate::remark::{Footnotes, Remark};
use crate::table::{number, write_trust};

/// Each number is followed by a space or by this, so that the digits line up.
const TOO_SHORT: char = '?';

const HEADINGS: [&str; 6] = ["total ", "self ", "least ", "median ", "greatest ", "95% of median "];

/// The table of some regions. A column that would say nothing is left out.
#[derive(Clone, Copy, Debug)]
pub struct LapTable<'t>(pub &'t [Totals<'t>]);

/// A row's numbers, under the [`HEADINGS`]. Those that it lacks are empty.
type Cells = [String; HEADINGS.len()];

impl LapTable<'_> {
    /// What a region's rows are of, such as `parse: 400 laps on 4 threads`.
    pub fn title<'r>(totals: &'r Totals<'_>) -> impl Display + 'r {
        fmt::from_fn(move |f| {
            let name = Some(totals.name()).filter(|name| !name.is_empty()).unwrap_or("the region");
            write!(f, "{}: {}", plain(name), counted(totals.laps(), "lap"))?;
            match (totals.thread(), totals.threads()) {
                (Some((tid, name)), _) => {
                    let name = Some(name).filter(|name| !name.is_empty());
                    write!(f, " on {}", plain(place_label(Location::Thread(tid), name)))
                }
                (None, threads @ 2..) => write!(f, " on {threads} threads"),
                (None, _) => Ok(()),
            }
        })
    }

    /// Writes each region under its title, and then the reasons as footnotes.
    pub fn write(self, out: &mut dyn Write) -> fmt::Result {
        let cells: Vec<Vec<_>> =
            self.0.iter().map(|it| it.rows().map(|rows| cells(it, rows)).collect()).collect();
        let rows = || self.0.iter().flat_map(|totals| totals.inclusive().rows());
        let mut widths = [0; HEADINGS.len()];
        for row in cells.iter().flatten() {
            for ((width, cell), heading) in widths.iter_mut().zip(row).zip(HEADINGS) {
                if !cell.is_empty() {
                    *width = (1 + cell.len().max(heading.len())).max(*width);
                }
            }
        }
        if cells.iter().flatten().all(|[total, own, ..]| own.is_empty() || own == total) {
            widths[1] = 0;
        }
        let unit_width = rows().map(|row| width(&row.unit())).max().unwrap_or(0);
        let name_width = rows().map(|row| width(&full_name(row))).max().unwrap_or(0);

        let mut footnotes = Footnotes::default();
        for (totals, cells) in self.0.iter().zip(&cells) {
            writeln!(out, "\n {}", Self::title(totals))?;
            write_cells(&mut Line::new(out), &HEADINGS, widths)?.end()?;
            for (row, cells) in totals.inclusive().rows().zip(cells) {
                let line = &mut Line::new(out);
                write_cells(line, cells, widths)?.left(&row.unit(), unit_width)?;
                line.gap(2).left(&full_name(row), name_width)?;
                write_trust(line, row)?;
                footnotes.mark(line, Remark::on(row))?;
                line.end()?;
            }
        }
        out.write_char('\n')?;
        footnotes.write_new(out)?;
        if cells.iter().flatten().flatten().any(|cell| cell.ends_with(TOO_SHORT)) {
            writeln!(out, "  {TOO_SHORT}  {}", Note::ShortLaps)?;
        }
        Ok(())
    }
}

fn write_cells<'l, 'o>(
    line: &'l mut Line<'o>,
    cells: &[impl AsRef<str>],
    widths: [usize; HEADINGS.len()],
) -> Result<&'l mut Line<'o>, fmt::Error> {
    line.gap(2);
    for (cell, width) in cells.iter().zip(widths).filter(|&(_, width)| width > 0) {
        let text = cell.as_ref().trim_end();
        line.gap(width - cell.as_ref().len()).left(&text, cell.as_ref().len())?;
    }
    Ok(line)
}

fn cells(totals: &Totals<'_>, [row, own]: [Row<'_>; 2]) -> Cells {
    let cell = |value, is_short| {
        format!("{}{}", number(row, value), if is_short { TOO_SHORT } else { ' ' })
    };
    let of_row = |row: Row<'_>| cell(row.value(), row.notes().any(|note| note == Note::ShortLaps));
    let mut cells = Cells::default();
    cells[0] = of_row(row);
    if row.value().is_ok() {
        cells[1] = of_row(own);
    }
    if let Some(spread) = totals.spread_of(row).filter(|_| totals.laps() > 1) {
        cells[2] = cell(Ok(spread.least), spread.too_short > 0.0);
        cells[3] = cell(Ok(spread.median), spread.too_short > 0.5);
        cells[4] = cell(Ok(spread.greatest), false);
        if let Some((low, high)) = spread.interval {
            cells[5] = number(row, Ok(low)).to_string() + ".." + &cell(Ok(high), false);
        }
    }
    cells
}
