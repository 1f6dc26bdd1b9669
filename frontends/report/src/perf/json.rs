//! The layout of `perf stat -j`.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{Location, Results, Row, Trust};
use pmuscope_format::{JsonObject, label, precise};

use super::{lines, location, percent_running, unit_and_name, value};
use crate::Layout;
use crate::remark::reasons;

/// The layout of `perf stat -j`.
///
/// A count with something to say about it adds `trust` and `notes`, and a metric `metric-trust`
/// and `metric-notes`.
#[derive(Clone, Copy, Debug)]
pub struct PerfJson;

impl Layout for PerfJson {
    fn write(
        &mut self,
        out: &mut dyn Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        lines(results).try_for_each(|line| {
            let object = &mut JsonObject::spaced(out);
            if let Some(time) = time {
                object.bare("interval", format_args!("{:.9}", time.as_secs_f64()));
            }
            add_location(object, line.place);
            if let Some(count) = line.count {
                add_count(object, count);
            }
            if let Some(metric) = line.metric {
                add_metric(object, metric);
            }
            object.end()
        })
    }

    fn write_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        JsonObject::spaced(out).text("note", note).end()
    }
}

fn add_location<'a, 'o>(object: &'a mut JsonObject<'o>, row: Row<'_>) -> &'a mut JsonObject<'o> {
    let key = match row.location() {
        Location::Cpu(cpu) => return object.text("cpu", cpu),
        Location::Thread(_) | Location::OtherThreads => {
            return object.text("thread", location(row));
        }
        Location::Core { .. } => "core",
        Location::Socket(_) => "socket",
        Location::Die { .. } => "die",
        Location::Cluster { .. } => "cluster",
        Location::Cache { .. } => "cache",
        Location::Node(_) => "node",
        _ => return object,
    };
    object.text(key, location(row)).bare("counters", row.readings())
}

fn add_count(object: &mut JsonObject<'_>, count: Row<'_>) {
    object
        .text("counter-value", value(count, |value| precise(value, 6)))
        .text("unit", count.unit())
        .text("event", label(count));
    if let Some(cgroup) = count.cgroup() {
        object.text("cgroup", cgroup);
    }
    if let Some(error) = count.relative_error() {
        object.bare("variance", format_args!("{:.2}", 100.0 * error));
    }
    object
        .bare_or_null(
            "event-runtime",
            count.time_running_ns().map(|time| fmt::from_fn(move |f| write!(f, "{time:.0}"))),
        )
        .bare("pcnt-running", format_args!("{:.2}", percent_running(count)));
    add_trust(object, count, ["trust", "notes"]);
}

fn add_metric(object: &mut JsonObject<'_>, metric: Row<'_>) {
    object
        .text("metric-value", value(metric, |value| precise(value, 6)))
        .text("metric-unit", unit_and_name(metric));
    if let Some(is_over) = metric.over_threshold() {
        object.text("metric-threshold", if is_over { "bad" } else { "good" });
    }
    add_trust(object, metric, ["metric-trust", "metric-notes"]);
}

fn add_trust(object: &mut JsonObject<'_>, row: Row<'_>, [trust, notes]: [&str; 2]) {
    if row.trust() != Trust::Exact || row.notes().next().is_some() {
        object.text(trust, row.trust()).texts(notes, || reasons(row));
    }
}
