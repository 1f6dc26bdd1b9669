//! `--format wide`: CSV with a row for each interval and location, and a column for each name.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{Results, Row};
use pmuscope_format::{exact, full_name, optional, plain};

use crate::Layout;
use crate::csv::Fields;

/// More than there are default events and metrics. Past it, a column is only empty.
const MOST_LEFT_OUT: usize = 128;

/// CSV for spreadsheets and data frames: the time, the location, the counts, then the metrics.
///
/// The first rows written settle the columns. A value that is missing leaves its field empty.
#[derive(Clone, Debug, Default)]
pub struct Wide {
    /// The positions of the defaults that could not be counted, once the header is written.
    left_out: Option<heapless::Vec<usize, MOST_LEFT_OUT>>,
}

impl Wide {
    /// A writer that has not written its header yet.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Layout for Wide {
    fn write(
        &mut self,
        out: &mut dyn Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        let needs_header = self.left_out.is_none();
        let left_out =
            self.left_out.get_or_insert_with(|| never_shown(results).take(MOST_LEFT_OUT).collect());
        let is_kept = |(position, _): &(usize, Row<'_>)| left_out.binary_search(position).is_err();
        for (index, (location, rows)) in results.by_location().enumerate() {
            let rows = rows.enumerate().filter(is_kept).map(|(_, row)| row);
            if needs_header && index == 0 {
                write_header(out, &rows)?;
            }
            let time =
                time.map(|time| fmt::from_fn(move |f| write!(f, "{:.9}", time.as_secs_f64())));
            write!(out, "{},{location}", optional(time))?;
            for row in rows {
                out.write_char(',')?;
                if let Ok(value) = row.value() {
                    exact(out, value)?;
                }
            }
            out.write_char('\n')?;
        }
        Ok(())
    }

    fn write_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        writeln!(out, "# {}", plain(note))
    }
}

fn never_shown(results: &Results<'_>) -> impl Iterator<Item = usize> {
    let rows = results.by_location().take(1).flat_map(|(_, rows)| rows.enumerate());
    rows.filter(|(_, row)| !row.is_shown_anywhere()).map(|(position, _)| position)
}

fn write_header<'r>(
    out: &mut dyn Write,
    rows: &(impl Iterator<Item = Row<'r>> + Clone),
) -> fmt::Result {
    let mut fields = Fields::new(out, ",");
    fields.text(&"time")?;
    fields.text(&"location")?;
    for (row, earlier) in rows.clone().zip(earlier_namesakes(rows.clone())) {
        match usize::from(matches!(row.name(), "time" | "location")) + earlier {
            0 => fields.text(&full_name(row))?,
            namesakes => fields.text(&format_args!("{} #{}", full_name(row), namesakes + 1))?,
        }
    }
    fields.end()
}

/// How many earlier rows have the same name, for each row.
#[cfg(feature = "alloc")]
fn earlier_namesakes<'r>(rows: impl Iterator<Item = Row<'r>>) -> impl Iterator<Item = usize> {
    let mut seen = alloc::collections::BTreeMap::new();
    rows.map(move |row| *seen.entry(name_of(row)).and_modify(|count| *count += 1).or_insert(0))
}

/// How many earlier rows have the same name, for each row. It searches, as only a few rows fit in lent
/// storage.
#[cfg(not(feature = "alloc"))]
fn earlier_namesakes<'r>(
    rows: impl Iterator<Item = Row<'r>> + Clone,
) -> impl Iterator<Item = usize> {
    rows.clone().enumerate().map(move |(position, row)| {
        rows.clone().take(position).filter(|&other| name_of(other) == name_of(row)).count()
    })
}

fn name_of(row: Row<'_>) -> (&str, Option<&str>, Option<&str>) {
    (row.name(), row.pmu().filter(|_| row.needs_pmu()), row.cgroup())
}
