//! One row of the catalogue, and what can be said about it.

use std::fmt::Display;

use pmuscope_core::{Catalog, Error, EventInfo, MetricInfo};
use pmuscope_host::{Description, Glossary};

use super::request::{Kind, Quantity};
use super::unavailable::Unavailable;
use crate::palette::{FAINT, PLAIN};
use crate::text::Prose;

#[derive(Clone, Debug)]
pub(super) enum Item<'c> {
    Root(&'c str),
    Pmu(&'c str),
    Event(EventInfo<'c>),
    /// The root of the tracepoints, with the reason if none can be listed.
    Tracepoints(Option<Error>),
    Subsystem(String),
    Tracepoint(String),
    Group(&'c str),
    Metric(MetricInfo<'c>),
    Imported(Quantity),
}

impl<'c> Item<'c> {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Root(name) | Self::Pmu(name) | Self::Group(name) => name,
            Self::Event(event) => event.name(),
            Self::Tracepoints(_) => "tracepoint",
            Self::Subsystem(name) | Self::Tracepoint(name) => name,
            Self::Metric(metric) => metric.name(),
            Self::Imported(quantity) => &quantity.name,
        }
    }

    pub(super) fn aliases(&self) -> impl Iterator<Item = &'c str> {
        let event = if let Self::Event(event) = *self { Some(event) } else { None };
        event.into_iter().flat_map(EventInfo::aliases)
    }

    /// All its names, for a search.
    pub(super) fn searched_name(&self) -> String {
        let names = joined([self.name()].into_iter().chain(self.aliases()), " ");
        match self {
            Self::Event(event) => format!("{}/{}/ {names}", event.pmu(), event.name()),
            _ => names,
        }
    }

    pub(super) fn description<'a>(
        &'a self,
        catalog: Catalog<'c>,
        glossary: &'a Glossary,
    ) -> Description<'a> {
        match self.in_catalog(catalog).as_ref().unwrap_or(self) {
            Self::Event(event) => glossary.of_event(*event),
            Self::Metric(metric) => glossary.of_metric(*metric),
            _ => Description::default(),
        }
    }

    /// What the catalog has by the name that a file gives.
    fn in_catalog(&self, catalog: Catalog<'c>) -> Option<Self> {
        let Self::Imported(Quantity { kind, name }) = self else { return None };
        if *kind == Kind::Metric {
            return catalog.metrics_named(name).find(|it| it.name() == name).map(Self::Metric);
        }
        let is_named =
            |other: &str| name.split(['/', ':']).any(|it| it.eq_ignore_ascii_case(other));
        let mut events = catalog.events();
        events.find(|it| is_named(it.name()) || it.aliases().any(is_named)).map(Self::Event)
    }

    pub(super) fn facts(&self, catalog: Catalog<'c>, glossary: &Glossary) -> Prose {
        let mut prose = Prose::default();
        let description = self.description(catalog, glossary);
        if let Some(text) = description.text() {
            prose.paragraph(text, PLAIN);
        }
        prose.fact("vendor", description.vendors().unwrap_or_default());
        match self.in_catalog(catalog).as_ref().unwrap_or(self) {
            Self::Root("PMUs") => add_machine(&mut prose, catalog),
            Self::Pmu(name) => add_pmu(&mut prose, catalog, name),
            Self::Event(event) => add_event(&mut prose, *event),
            Self::Metric(metric) => add_metric(&mut prose, catalog, metric.name()),
            Self::Tracepoints(Some(error)) => {
                prose.append(Unavailable::new(error, None).prose());
            }
            Self::Tracepoints(None) | Self::Subsystem(_) | Self::Tracepoint(_) => {
                prose.paragraph(
                    "A tracepoint counts the kernel's passes through one place in its code.",
                    PLAIN,
                );
            }
            Self::Group(_) => {
                prose.paragraph("A group of metrics. Space pins them all.", PLAIN);
            }
            Self::Root(_) | Self::Imported(_) => {}
        }
        prose
    }
}

fn add_machine(prose: &mut Prose, catalog: Catalog<'_>) {
    let machine = catalog.machine();
    let cores = machine.pmus().filter(|pmu| pmu.is_core());
    prose
        .paragraph("The units that count on this machine, each with its events.", PLAIN)
        .fact("CPU", machine.identity().id())
        .fact("tables", joined(cores.filter_map(|core| Some(catalog.model(core)?.name())), ", "))
        .fact("online", machine.online_cpus());
    if let Some(reason) = machine.missing_core_pmu() {
        let unavailable =
            Unavailable::new(format_args!("Hardware events are {reason}."), reason.remedy());
        prose.gap().append(unavailable.prose());
        prose.paragraph("--model explores the tables of any CPU.", FAINT);
    }
}

fn add_pmu(prose: &mut Prose, catalog: Catalog<'_>, name: &str) {
    let mut instances =
        catalog.machine().pmus().filter(|it| it.name() == name || it.family() == name);
    let Some(pmu) = instances.next() else {
        prose.paragraph("Times that pmuscope takes itself, with no counter.", PLAIN);
        return;
    };
    let others = instances.count();
    prose.fact("CPUs", pmu.cpus());
    if others > 0 {
        prose.fact("instances", format_args!("{}, which are added up", others + 1));
    }
    prose.fact("fields", joined(pmu.formats().map(|(field, _)| field), ", "));
}

fn add_event(prose: &mut Prose, event: EventInfo<'_>) {
    let fixed = event.fixed_counter().map(|number| format!("fixed {number}"));
    let counters = event.general_counters().map(|number| number.to_string()).chain(fixed);
    let cautions = [(event.is_deprecated(), "deprecated"), (event.has_erratum(), "has an erratum")];
    prose
        .fact("aliases", joined(event.aliases(), ", "))
        .fact("topic", event.topic().unwrap_or_default())
        .fact("PMU", event.pmu())
        .fact("encoding", joined(event.encoding(), ""))
        .fact("unit", event.unit())
        .fact("counters", joined(counters, ", "))
        .fact("caution", joined(cautions.iter().filter(|it| it.0).map(|it| it.1), ", "));
}

fn add_metric(prose: &mut Prose, catalog: Catalog<'_>, name: &str) {
    for metric in catalog.metrics_named(name).filter(|metric| metric.name() == name) {
        let scale = Some(metric.scale()).filter(|&scale| scale != 1.0);
        prose
            .fact("PMU", metric.pmu().unwrap_or_default())
            .fact("threshold", metric.threshold().unwrap_or_default())
            .fact("formula", metric.formula())
            .fact("times", joined(scale, ""))
            .fact("unit", metric.unit())
            .fact("groups", joined(metric.groups(), ", "));
    }
}

pub(super) fn joined(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
