//! The human layout: a line for each row.

use core::fmt::{self, Display, Write};

use pmuscope_format::{plain, width};

use super::Row;
use super::block::{Block, SUMMARY};
use super::descriptions::Descriptions;
use super::value::{Readable, bracketed};
use super::widths::{Widths, left, right, title};

const VALUE_WIDTH: usize = 20;
const DEVIATION_WIDTH: usize = 8;

pub(super) fn write(
    out: &mut dyn Write,
    block: &Block<'_>,
    widths: &mut Widths,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    let location_width = block.labels().map(|label| width(&label) + 1).max();
    // toplev widens its columns location by location.
    for rows in block.rows.chunk_by(|row, next| row.location == next.location) {
        widths.grow(rows);
        let mut above = None;
        for row in rows {
            write_timestamp(out, block)?;
            if let Some(location_width) = location_width {
                write!(out, "{}", left(plain(row.location), location_width))?;
            }
            write_title(out, block, widths, row, above.replace(row))?;
            write_value(out, widths, row)?;
            write_marks(out, block, widths, row)?;
            descriptions.write_below(out, row)?;
        }
    }
    Ok(())
}

pub(super) fn write_timestamp(out: &mut dyn Write, block: &Block<'_>) -> fmt::Result {
    match block.time {
        _ if !block.options.has_timestamps => Ok(()),
        Some(time) => write!(out, "{}.{:09} ", time.as_secs(), time.subsec_nanos()),
        None => write!(out, "{SUMMARY:11} "),
    }
}

pub(super) fn write_title(
    out: &mut dyn Write,
    block: &Block<'_>,
    widths: &Widths,
    row: &Row<'_>,
    above: Option<&Row<'_>>,
) -> fmt::Result {
    let shared_path = above.filter(|_| block.options.abbreviates).and_then(Row::parent);
    let name = abbreviated(row.name, shared_path.unwrap_or_default());
    write!(out, "{} ", left(title(row.area, name), widths.title))
}

/// A node's name with `...` for the ancestors that `path` starts with too.
fn abbreviated(name: &str, path: &str) -> impl Display {
    let mut rest = name;
    for ancestor in path.split_terminator('.') {
        match rest.split_once('.') {
            Some((first, others)) if first == ancestor => rest = others,
            _ => break,
        }
    }
    let dots = if rest.len() < name.len() { "..." } else { "" };
    fmt::from_fn(move |f| write!(f, "{dots}{rest}"))
}

fn write_value(out: &mut dyn Write, widths: &Widths, row: &Row<'_>) -> fmt::Result {
    let indent = if row.unit.starts_with('%') { "" } else { "  " };
    write!(out, "{} ", left(format_args!("{indent}{}", plain(row.unit)), widths.unit + 2))?;
    let readable = Readable::of(row);
    let number = row.value.map_or_else(|| "missing".into(), |value| readable.number(value));
    write!(out, "{} ", right(format_args!("{number}{}", readable.padding()), VALUE_WIDTH))
}

fn write_marks(
    out: &mut dyn Write,
    block: &Block<'_>,
    widths: &Widths,
    row: &Row<'_>,
) -> fmt::Result {
    write!(out, "{}", left(if row.is_below { "<" } else { "" }, widths.below_mark))?;
    let multiplexed = row.running_percent.filter(|&percent| percent != 100.0);
    if let Some(percent) = multiplexed.filter(|_| !block.options.hides_mux) {
        write!(out, " {}", bracketed(percent))?;
    }
    if row.value.is_some() && row.deviation != 0.0 {
        write!(out, " +- {}", right(Readable::of(row).number(row.deviation), DEVIATION_WIDTH))?;
    }
    out.write_str(if row.is_bottleneck { "<==\n" } else { "\n" })
}
