//! The two CSV layouts: a record for each row, or a field for each location.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Write};

use pmuscope_format::{joined, optional};

use super::block::{Block, Descriptions, SUMMARY};
use super::row::{Row, Series, bracketed, shortest, to_hundredths};
use crate::csv::Fields;

/// The headings of what both layouts put after the values.
const DETAILS: [&str; 4] = ["Description", "Sample", "Stddev", "Multiplex"];

pub(super) fn write_rows(
    out: &mut dyn Write,
    block: &Block<'_>,
    separator: char,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    let (separator, timestamp) = (separator.to_string(), timestamp(block));
    if block.needs_heading {
        write_rows_heading(Fields::new(out, &separator), block)?;
    }
    block.rows.iter().try_for_each(|row| {
        let mut fields = Fields::new(out, &separator);
        timestamp.iter().try_for_each(|timestamp| fields.number(timestamp))?;
        if block.locations.is_some() {
            fields.text(&location(row.location))?;
        }
        write_row(fields, row, descriptions)
    })
}

fn write_rows_heading(mut fields: Fields<'_>, block: &Block<'_>) -> fmt::Result {
    (block.options.has_timestamps.then_some("Timestamp").into_iter())
        .chain(block.locations.map(|_| "CPUs"))
        .chain(["Area", "Value", "Unit"])
        .chain(DETAILS)
        .chain(["Bottleneck", "Idle"])
        .try_for_each(|heading| fields.text(&heading))?;
    fields.end()
}

fn write_row(
    mut fields: Fields<'_>,
    row: &Row<'_>,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    fields.text(&row.name)?;
    fields.number(&optional(row.value.map(|value| amount(row, value))))?;
    fields.text(&format_args!("{}{}", row.unit, if row.is_below { " <" } else { "" }))?;
    write_advice(&mut fields, row, descriptions)?;
    fields.number(&optional(row.value.map(|_| amount(row, row.deviation))))?;
    fields.number(&optional(row.running_percent.map(to_hundredths).map(shortest)))?;
    fields.number(if row.is_bottleneck { &"<==" } else { &"" })?;
    fields.number(if row.is_idle { &"Y" } else { &"" })?;
    fields.end()
}

pub(super) fn write_columns(
    out: &mut dyn Write,
    block: &Block<'_>,
    separator: char,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    let (separator, timestamp) = (separator.to_string(), timestamp(block));
    if block.needs_heading {
        write_columns_heading(Fields::new(out, &separator), block)?;
    }
    Series::sorted(block.rows).iter().try_for_each(|series| {
        let mut fields = Fields::new(out, &separator);
        timestamp.iter().try_for_each(|timestamp| fields.number(timestamp))?;
        write_series(fields, block, series, descriptions)
    })
}

fn write_columns_heading(mut fields: Fields<'_>, block: &Block<'_>) -> fmt::Result {
    let labels: Vec<_> = block.labels().map(|label| location(label).to_string()).collect();
    (block.options.has_timestamps.then_some("Timestamp").into_iter())
        .chain(["Area", "Node"])
        .chain(labels.iter().map(String::as_str))
        .chain(block.locations.is_none().then_some("Value"))
        .chain(DETAILS)
        .try_for_each(|heading| fields.text(&heading))?;
    fields.end()
}

fn write_series(
    mut fields: Fields<'_>,
    block: &Block<'_>,
    series: &Series<'_>,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    fields.text(&series.first.area)?;
    fields.text(&series.first.name)?;
    (block.labels().map(|label| series.at(label).and_then(|row| row.value)))
        .chain(block.locations.is_none().then_some(series.first.value))
        .try_for_each(|value| fields.number(&optional(value.map(shortest))))?;
    write_advice(&mut fields, series.described(), descriptions)?;
    let deviation = (!series.is_missing()).then(|| amount(series.first, series.deviation()));
    fields.number(&optional(deviation))?;
    fields.number(&optional(series.lowest_running_percent().map(bracketed)))?;
    fields.end()
}

pub(super) fn write_comment(out: &mut dyn Write, separator: char, text: &str) -> fmt::Result {
    let separator = separator.to_string();
    let mut fields = Fields::new(out, &separator);
    fields.text(&format_args!("# {text}"))?;
    fields.end()
}

fn write_advice(
    fields: &mut Fields<'_>,
    row: &Row<'_>,
    descriptions: &mut Descriptions,
) -> fmt::Result {
    let description = descriptions.take(row).unwrap_or_default();
    fields.text(&joined(|| description.split_whitespace(), " "))?;
    fields.text(&row.sampling_events)
}

fn timestamp(block: &Block<'_>) -> Option<String> {
    block.options.has_timestamps.then(|| match block.time {
        // `as_secs_f64` rounds twice, which can add digits.
        Some(time) => shortest(time.as_nanos() as f64 / 1e9).to_string(),
        None => SUMMARY.into(),
    })
}

fn location(label: &str) -> impl Display {
    let is_cpu = !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_digit());
    fmt::from_fn(move |f| write!(f, "{}{label}", if is_cpu { "CPU" } else { "" }))
}

/// A node's in percent. A metric's keeps its digits, where toplev would round an IPC to `0.3`.
fn amount(row: &Row<'_>, value: f64) -> String {
    if row.is_node { format!("{:.1}", value * 100.0) } else { shortest(value).to_string() }
}
