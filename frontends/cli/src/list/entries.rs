//! The entries that `list` found, in the order that it shows them.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Write};
use std::iter;

use pmuscope_core::{Catalog, Error, EventInfo, Kernel, MetricInfo, each_tracepoint};
use pmuscope_expr::{Op, Symbol, parse};
use pmuscope_host::Access;
use pmuscope_report::{Detail, JsonLines, Layout, Listing};
use pmuscope_tablegen::Glossary;

use super::filter::{Filter, Kind};

pub(super) struct Entries<'a> {
    events: Vec<EventInfo<'a>>,
    tracepoints: Vec<String>,
    metrics: Vec<MetricInfo<'a>>,
    /// By the name in lower case, which is how `-M` tells them apart.
    groups: BTreeMap<String, Group<'a>>,
    glossary: Glossary,
}

struct Group<'a> {
    name: &'a str,
    metrics: Vec<&'a str>,
}

impl<'a> Entries<'a> {
    pub(super) fn new(catalog: Catalog<'a>, glossary: Glossary, filter: &Filter<'_>) -> Self {
        let mut groups = BTreeMap::new();
        let wants_groups = filter.takes_kind(Kind::MetricGroup);
        for metric in catalog.metrics().filter(|&it| wants_groups && filter.admits_metric(it)) {
            for name in metric.groups().filter(|name| filter.takes_name(name)) {
                let group = groups.entry(name.to_lowercase());
                let members = &mut group.or_insert(Group { name, metrics: Vec::new() }).metrics;
                if !members.contains(&metric.name()) {
                    members.push(metric.name());
                }
            }
        }
        let mut metrics: Vec<_> = catalog.metrics().filter(|&it| filter.takes_metric(it)).collect();
        metrics.sort_by_cached_key(|metric| (metric.pmu(), metric.name().to_lowercase()));
        let events = catalog.events().filter(|&event| filter.takes_event(event)).collect();
        Self { events, tracepoints: Vec::new(), metrics, groups, glossary }
    }

    pub(super) fn add_tracepoints(
        &mut self,
        kernel: &dyn Kernel,
        filter: &Filter<'_>,
    ) -> Result<(), Error> {
        each_tracepoint(kernel, |system, name| self.tracepoints.push(format!("{system}:{name}")))?;
        self.tracepoints.retain(|name| filter.takes_name(name));
        self.tracepoints.sort_unstable();
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.events.len() + self.tracepoints.len() + self.metrics.len() + self.groups.len() == 0
    }

    pub(super) fn write_jsonl(
        &self,
        out: &mut dyn Write,
        note: Option<&str>,
        access: &mut Access<'_>,
    ) -> fmt::Result {
        if let Some(note) = note {
            JsonLines.write_note(out, &note)?;
        }
        for &event in &self.events {
            JsonLines.write_event(
                out,
                event,
                self.glossary.of_event(event),
                access.of_event(event),
            )?;
        }
        for name in &self.tracepoints {
            JsonLines.write_tracepoint(out, name, access.of_tracepoint(name))?;
        }
        for &metric in &self.metrics {
            JsonLines.write_metric(
                out,
                metric,
                self.glossary.of_metric(metric),
                access.of_metric(metric),
            )?;
        }
        self.groups.values().try_for_each(|it| JsonLines.write_group(out, it.name, &it.metrics))
    }

    pub(super) fn write_text(
        &self,
        out: &mut dyn Write,
        note: Option<&str>,
        detail: Detail,
        catalog: Catalog<'_>,
        access: &mut Access<'_>,
    ) -> fmt::Result {
        if let Some(note) = note {
            writeln!(out, "Note: {note}.\n")?;
        }
        let mut listing = Listing::new(detail);
        let users = if detail == Detail::Full { users_by_name(catalog) } else { HashMap::new() };
        for events in self.events.chunk_by(|a, b| a.pmu() == b.pmu()) {
            listing.write_title(out, format_args!("Events of {}", events[0].pmu()))?;
            for &event in events {
                let description = self.glossary.of_event(event);
                listing.refused(access.of_event(event)).write_event(
                    out,
                    event,
                    description,
                    &users_of(event, &users),
                )?;
            }
        }
        if !self.tracepoints.is_empty() {
            listing.write_title(out, "Tracepoints")?;
            for name in &self.tracepoints {
                listing.refused(access.of_tracepoint(name)).write_entry(out, name, "")?;
            }
        }
        for metrics in self.metrics.chunk_by(|a, b| a.pmu() == b.pmu()) {
            match metrics[0].pmu() {
                Some(pmu) => listing.write_title(out, format_args!("Metrics of {pmu}"))?,
                None => listing.write_title(out, "Metrics")?,
            }
            for &metric in metrics {
                listing.refused(access.of_metric(metric)).write_metric(
                    out,
                    metric,
                    self.glossary.of_metric(metric),
                )?;
            }
        }
        if !self.groups.is_empty() {
            listing.write_title(out, "Metric groups")?;
        }
        self.groups.values().try_for_each(|it| listing.write_group(out, it.name, &it.metrics))?;
        listing.write_reasons(out)
    }
}

/// The metrics by each word, in lower case, of the names in their formulas.
fn users_by_name(catalog: Catalog<'_>) -> HashMap<String, Vec<&str>> {
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for metric in catalog.metrics() {
        // The names before a fault are as good as any.
        let _ = parse(metric.formula(), |op, _| {
            let Op::Symbol(Symbol::Name(name)) = op else { return };
            for word in name.to_string().split(['@', ',', ':']) {
                users.entry(word.to_lowercase()).or_default().push(metric.name());
            }
        });
    }
    users
}

fn users_of<'m>(event: EventInfo<'_>, users: &HashMap<String, Vec<&'m str>>) -> Vec<&'m str> {
    if users.is_empty() {
        return Vec::new();
    }
    let names = iter::once(event.name()).chain(event.aliases());
    let mut metrics: Vec<_> =
        names.filter_map(|name| users.get(&name.to_lowercase())).flatten().copied().collect();
    metrics.sort_unstable();
    metrics.dedup();
    metrics
}
