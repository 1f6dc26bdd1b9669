//! perf's two layouts for scripts, `-x` and `-j`, which have the same lines.

mod csv;
mod json;

use core::fmt::{self, Display};

pub use csv::PerfCsv;
pub use json::PerfJson;
use pmuscope_core::{Location, Results, Row};

use crate::remark::perf_placeholder;

/// A count with its first metric, a count alone, or a further metric.
#[derive(Clone, Copy)]
struct PerfLine<'r> {
    count: Option<Row<'r>>,
    metric: Option<Row<'r>>,
    /// The row that says where the line is for.
    place: Row<'r>,
}

fn lines<'r>(results: &'r Results<'_>) -> impl Iterator<Item = PerfLine<'r>> {
    let metric_line = |place, metric| PerfLine { count: None, metric: Some(metric), place };
    let counts = results.counts().flat_map(move |count| {
        let mut metrics = count.metrics_beside();
        let first = PerfLine { count: Some(count), metric: metrics.next(), place: count };
        core::iter::once(first).chain(metrics.map(move |metric| metric_line(count, metric)))
    });
    let loose = results.metrics().filter(|metric| !metric.is_beside_count());
    counts.chain(loose.map(move |metric| metric_line(metric, metric)))
}

/// perf always names a core's die, and puts a name before a thread's id.
fn location(row: Row<'_>) -> impl Display {
    fmt::from_fn(move |f| match row.location() {
        Location::Core { socket, core, .. } => {
            write!(f, "S{socket}-D{}-C{core}", row.die().unwrap_or(0))
        }
        Location::Thread(tid) => write!(f, "{}-{tid}", row.thread_name().unwrap_or("thread")),
        // Scripts split the field at its last dash, and no counted task has the id 0.
        Location::OtherThreads => f.write_str("other-0"),
        other => other.fmt(f),
    })
}

fn value<D: Display>(row: Row<'_>, show: impl Fn(f64) -> D) -> impl Display {
    fmt::from_fn(move |f| match row.value() {
        Ok(value) => show(value).fmt(f),
        Err(reason) => f.write_str(perf_placeholder(reason)),
    })
}

/// perf keeps a metric's name in the field of its unit.
fn unit_and_name(metric: Row<'_>) -> impl Display {
    let gap = if metric.unit().is_empty() { "" } else { "  " };
    fmt::from_fn(move |f| write!(f, "{}{gap}{}", metric.unit(), metric.name()))
}

/// perf gives 100 for an event that was never open.
fn percent_running(count: Row<'_>) -> f64 {
    100.0 * count.running().unwrap_or(1.0)
}
