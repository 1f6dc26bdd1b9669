//! `--format jsonl`: one object a line, each with a `kind`.

use core::fmt::{self, Display, Write};
use core::time::Duration;

use pmuscope_core::{
    EventInfo, Flag, Location, MetricInfo, Missing, Plan, PlannedCounter, Results, Row,
};
use pmuscope_format::JsonObject;

use crate::Layout;
use crate::Words;
use crate::remark::reasons;

pub(crate) const FLAGS: [(&str, Flag); 8] = [
    ("exclude_user", Flag::ExcludeUser),
    ("exclude_kernel", Flag::ExcludeKernel),
    ("exclude_hv", Flag::ExcludeHv),
    ("exclude_idle", Flag::ExcludeIdle),
    ("exclude_host", Flag::ExcludeHost),
    ("exclude_guest", Flag::ExcludeGuest),
    ("pinned", Flag::Pinned),
    ("exclusive", Flag::Exclusive),
];

/// The layout for programs: one object a line, with full precision and every row's trust.
#[derive(Clone, Copy, Debug)]
pub struct JsonLines;

impl Layout for JsonLines {
    fn write(
        &mut self,
        out: &mut dyn Write,
        results: &Results<'_>,
        time: Option<Duration>,
    ) -> fmt::Result {
        write_counts(out, results, time)?;
        results.metrics().try_for_each(|metric| write_metric(out, metric, time))?;
        write_timers(out, results, time)
    }

    fn write_note(&mut self, out: &mut dyn Write, note: &dyn Display) -> fmt::Result {
        JsonObject::row(out, "note").text("text", note).end()
    }
}

pub(crate) fn write_counts(
    out: &mut dyn Write,
    results: &Results<'_>,
    time: Option<Duration>,
) -> fmt::Result {
    results
        .counts()
        .try_for_each(|count| add_all(&mut JsonObject::row(out, "count"), count, time).end())
}

pub(crate) fn write_metric(
    out: &mut dyn Write,
    metric: Row<'_>,
    time: Option<Duration>,
) -> fmt::Result {
    add_all(&mut JsonObject::row(out, "metric"), metric, time)
        .bare_or_null("over_threshold", metric.over_threshold())
        .end()
}

pub(crate) fn write_timers(
    out: &mut dyn Write,
    results: &Results<'_>,
    time: Option<Duration>,
) -> fmt::Result {
    let mut timers = results.timers().into_iter().filter(|timer| timer.value().is_ok());
    timers.try_for_each(|timer| add_all(&mut JsonObject::row(out, "timer"), timer, time).end())
}

fn add_all<'a, 'o>(
    object: &'a mut JsonObject<'o>,
    row: Row<'_>,
    time: Option<Duration>,
) -> &'a mut JsonObject<'o> {
    add_row(add_place(object, row, row.location(), time), row, row.stddev())
        .text("trust", row.trust())
        .texts("notes", || reasons(row))
}

pub(crate) fn add_place<'a, 'o>(
    object: &'a mut JsonObject<'o>,
    row: Row<'_>,
    location: Location,
    time: Option<Duration>,
) -> &'a mut JsonObject<'o> {
    object.text("name", row.name()).text_or_null("pmu", row.pmu()).text("location", location);
    if let Some(name) = row.thread_name() {
        object.text("comm", name);
    }
    if let Some(cgroup) = row.cgroup() {
        object.text("cgroup", cgroup);
    }
    object.number("time", time.map(|time| time.as_nanos() as f64 / 1e9))
}

pub(crate) fn add_row<'a, 'o>(
    object: &'a mut JsonObject<'o>,
    row: Row<'_>,
    stddev: Option<f64>,
) -> &'a mut JsonObject<'o> {
    object
        .number("value", row.value().ok())
        .text_or_null("unit", filled(row.unit()))
        .number("stddev", stddev)
        .number("running", row.running())
}

fn filled(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

impl JsonLines {
    /// Writes a `counter` for each event and PMU instance, an `unavailable` for each event that
    /// has none, and a `planned_metric` for each metric.
    pub fn write_plan(self, out: &mut dyn Write, plan: &Plan<'_>) -> fmt::Result {
        plan.counters().try_for_each(|counter| write_counter(out, counter))?;
        for (name, reason) in plan.unavailable() {
            JsonObject::row(out, "unavailable").text("name", name).text("reason", reason).end()?;
        }
        plan.metrics().try_for_each(|(name, pmu)| {
            JsonObject::row(out, "planned_metric").text("name", name).text_or_null("pmu", pmu).end()
        })
    }

    /// Writes an `event`.
    pub fn write_event<'w>(
        self,
        out: &mut dyn Write,
        event: EventInfo<'_>,
        words: impl Into<Words<'w>>,
        refusal: Option<Missing>,
    ) -> fmt::Result {
        let words = words.into();
        JsonObject::row(out, "event")
            .text("name", event.name())
            .text("pmu", event.pmu())
            .texts("aliases", || event.aliases())
            .text_or_null("description", words.description)
            .text_or_null("vendor_description", words.vendors)
            .text_or_null("topic", event.topic())
            .text_or_null("encoding", event.encoding())
            .text_or_null("unit", filled(event.unit()))
            .bare("deprecated", event.is_deprecated())
            .text_or_null("refused", refusal)
            .end()
    }

    /// Writes a tracepoint, such as `sched:sched_switch`, as an `event`.
    pub fn write_tracepoint(
        self,
        out: &mut dyn Write,
        name: &str,
        refusal: Option<Missing>,
    ) -> fmt::Result {
        JsonObject::row(out, "event")
            .text("name", name)
            .text("pmu", "tracepoint")
            .bare("aliases", "[]")
            .bare("description", "null")
            .text_or_null("refused", refusal)
            .end()
    }

    /// Writes a `definition`.
    pub fn write_metric<'w>(
        self,
        out: &mut dyn Write,
        metric: MetricInfo<'_>,
        words: impl Into<Words<'w>>,
        refusal: Option<Missing>,
    ) -> fmt::Result {
        let words = words.into();
        JsonObject::row(out, "definition")
            .text("name", metric.name())
            .text_or_null("pmu", metric.pmu())
            .texts("groups", || metric.groups())
            .text("formula", metric.formula())
            .text_or_null("fallback", metric.fallback())
            .text_or_null("threshold", metric.threshold())
            .bare("scale", metric.scale())
            .text_or_null("unit", filled(metric.unit()))
            .text_or_null("description", words.description)
            .text_or_null("vendor_description", words.vendors)
            .texts("sample_with", || metric.sample_with())
            .text_or_null("refused", refusal)
            .end()
    }

    /// Writes a `group` of metrics.
    pub fn write_group(self, out: &mut dyn Write, name: &str, metrics: &[&str]) -> fmt::Result {
        JsonObject::row(out, "group").text("name", name).texts("metrics", || metrics.iter()).end()
    }
}

fn write_counter(out: &mut dyn Write, counter: PlannedCounter<'_>) -> fmt::Result {
    let (object, attr) = (&mut JsonObject::row(out, "counter"), counter.attr());
    object.text("name", counter.name()).text("pmu", counter.pmu()).bare("type", attr.pmu_type());
    let configs = [attr.config(), attr.config1(), attr.config2(), attr.config3()];
    for (key, config) in ["config", "config1", "config2", "config3"].into_iter().zip(configs) {
        object.text(key, format_args!("{config:#x}"));
    }
    for (key, flag) in FLAGS {
        object.bare(key, attr.has(flag));
    }
    object
        .bare("precise_ip", attr.precise_ip())
        .bare("bp_type", attr.breakpoint_type())
        .bare("group", counter.group())
        .text_or_null("cgroup", counter.cgroup());
    match counter.cpus() {
        Some(cpus) => object.array("cpus", || cpus.as_slice().iter()),
        None => object.bare("cpus", "null"),
    }
    .end()
}
