//! The columns layout: a line for each node, and a column for each location.

use core::fmt::{self, Write};

use pmuscope_format::plain;

use super::Row;
use super::block::Block;
use super::descriptions::Descriptions;
use super::human::{write_timestamp, write_title};
use super::series::Series;
use super::value::{Readable, bracketed};
use super::widths::{Widths, left, right, spaces};

const CELL_WIDTH: usize = 16;
/// Narrower than a timestamp, but it is what toplev leaves.
const TIMESTAMP_GAP: usize = 9;

pub(super) fn write(
    out: &mut dyn Write,
    block: &Block<'_>,
    widths: &mut Widths,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    widths.grow(block.rows);
    if block.needs_heading {
        write_heading(out, block, widths)?;
    }
    let mut above = None;
    for series in Series::sorted(block.rows) {
        write_timestamp(out, block)?;
        write_title(out, block, widths, series.first, above.replace(series.first))?;
        block.labels().try_for_each(|label| write_cell(out, series.at(label)))?;
        write_end(out, block, widths, &series)?;
        descriptions.write_below(out, series.described())?;
    }
    Ok(())
}

fn write_heading(out: &mut dyn Write, block: &Block<'_>, widths: &Widths) -> fmt::Result {
    let gap = if block.options.has_timestamps { TIMESTAMP_GAP } else { 0 };
    write!(out, "{}", spaces(gap + widths.title + 1))?;
    block.labels().try_for_each(|label| write!(out, "{}  ", right(plain(label), CELL_WIDTH)))?;
    out.write_char('\n')
}

fn write_cell(out: &mut dyn Write, row: Option<&Row<'_>>) -> fmt::Result {
    let Some(row @ Row { value: Some(value), .. }) = row else {
        return write!(out, "{}", spaces(CELL_WIDTH + 2));
    };
    let mark = match (row.is_below, row.is_bottleneck) {
        (true, _) => '?',
        (false, true) => '*',
        (false, false) => ' ',
    };
    let readable = Readable::of(row);
    write!(out, "{}{}{mark} ", right(readable.number(*value), CELL_WIDTH), readable.padding())
}

fn write_end(
    out: &mut dyn Write,
    block: &Block<'_>,
    widths: &Widths,
    series: &Series<'_>,
) -> fmt::Result {
    write!(out, " {}", left(plain(series.first.unit), widths.unit))?;
    let deviation = series.deviation();
    if deviation != 0.0 {
        write!(out, " +- {}", Readable::of(series.first).number(deviation))?;
        if let Some(percent) = series.lowest_running_percent().filter(|_| !block.options.hides_mux)
        {
            write!(out, " {}", bracketed(percent))?;
        }
    }
    out.write_char('\n')
}
