//! The two layouts for people.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Display, Write};

use pmuscope_format::{grouped, plain, width};

use super::block::{Block, Descriptions, SUMMARY};
use super::row::{Row, Series, bracketed};

const VALUE_WIDTH: usize = 20;
const DEVIATION_WIDTH: usize = 8;
const CELL_WIDTH: usize = 16;
/// Narrower than a timestamp, but it is what toplev leaves.
const TIMESTAMP_GAP: usize = 9;
const AREA_WIDTH: usize = 16;

/// The widths of the columns, which only grow.
#[derive(Debug)]
pub(super) struct Widths {
    title: usize,
    unit: usize,
    below_mark: usize,
}

impl Widths {
    pub(super) fn new() -> Self {
        Self { title: 30, unit: 12, below_mark: 0 }
    }

    fn grow(&mut self, rows: &[Row<'_>]) {
        for row in rows {
            let percent_sign = usize::from(row.is_node);
            self.title = self.title.max(width(&title(row.area, row.name)) + 1);
            self.unit = self.unit.max(width(&row.unit).saturating_sub(percent_sign));
            self.below_mark = self.below_mark.max(usize::from(row.is_below));
        }
    }
}

/// Writes a line for each row.
pub(super) fn write_rows(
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

fn write_timestamp(out: &mut dyn Write, block: &Block<'_>) -> fmt::Result {
    match block.time {
        _ if !block.options.has_timestamps => Ok(()),
        Some(time) => write!(out, "{}.{:09} ", time.as_secs(), time.subsec_nanos()),
        None => write!(out, "{SUMMARY:11} "),
    }
}

fn write_title(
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

/// A value as people are shown it. Spaces after the number line up the decimal points.
struct Readable {
    scale: f64,
    decimals: usize,
}

impl Readable {
    fn of(row: &Row<'_>) -> Self {
        let (scale, decimals) = match row.unit {
            _ if row.is_node => (100.0, 1),
            "Count" | "Clocks" => (1.0, 0),
            _ if row.value.is_some_and(|value| value > 1000.0) => (1.0, 1),
            _ => (1.0, 2),
        };
        Self { scale, decimals }
    }

    fn number(&self, value: f64) -> String {
        format!("{}", grouped(format_args!("{:.*}", self.decimals, value * self.scale)))
    }

    fn padding(&self) -> &'static str {
        match self.decimals {
            0 => "   ",
            1 => " ",
            _ => "",
        }
    }
}

/// Writes a line for each node, with a column for each location.
pub(super) fn write_columns(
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

/// The area, if there is one, and the name.
fn title(area: &str, name: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        if !area.is_empty() {
            write!(f, "{} ", left(plain(area), AREA_WIDTH))?;
        }
        plain(&name).fmt(f)
    })
}

/// Pads text on its right. Unlike [`crate::line::Line`], it keeps the spaces at the end of a line, as toplev does.
fn left(text: impl Display, column: usize) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{text}{}", spaces(column.saturating_sub(width(&text)))))
}

fn right(text: impl Display, column: usize) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}{text}", spaces(column.saturating_sub(width(&text)))))
}

fn spaces(count: usize) -> impl Display {
    fmt::from_fn(move |f| (0..count).try_for_each(|_| f.write_char(' ')))
}
