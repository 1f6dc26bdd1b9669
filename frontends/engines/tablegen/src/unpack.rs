//! Reads a packed table back into what its vendors' data said, to merge it with other data.
//!
//! What the compiler derives is left out, so that it can be derived again from the merged whole.

use pmuscope_core::Table;
use pmuscope_core::internal::{self as packed, State};

use crate::architecture::{Cpus, Rule};
use crate::model::{Counters, Event, Metric, Model, Scale, Step, Unit, Units, Wording, core_type};
use crate::pattern::Pattern;
use crate::{Architecture, everyday};

/// The models and rules of a table.
pub(crate) fn cpus(table: Table<'_>) -> Architecture {
    let rules = table.rules().map(|(midr, states, model)| {
        Rule::new(pattern(states).map_or(Cpus::Midr(midr), Cpus::Matching), model.name())
    });
    let models = table.models().map(model).collect();
    Architecture { models, rules: rules.collect(), ..Architecture::default() }
}

pub(crate) fn model(model: pmuscope_core::Model<'_>) -> Model {
    let counts = model.layouts().filter(|layout| layout.is_core()).map(|layout| {
        (core_type(layout.name()).to_owned(), (layout.general_counters(), layout.fixed_counters()))
    });
    Model { units: units(model.units()), counts: counts.collect(), ..Model::new(model.name()) }
}

pub(crate) fn units<'t>(all: impl Iterator<Item = packed::Unit<'t>>) -> Units {
    Units(all.map(|it| ((it.pmu().to_owned(), pattern(it.identifier())), unit(it))).collect())
}

fn unit(packed: packed::Unit<'_>) -> Unit {
    let mut unit = Unit { method: method(packed), ..Unit::default() };
    packed.events().for_each(|it| unit.add_event(event(it)));
    packed.metrics().filter(|it| !it.is_approximation()).for_each(|it| unit.add_metric(metric(it)));
    unit
}

/// The method that a tree was made by. One that never says what to count next was made without.
fn method(unit: packed::Unit<'_>) -> Vec<Step> {
    if unit.nodes().all(|(node, _)| node.count_next().next().is_none()) {
        return Vec::new();
    }
    let steps = unit.nodes().map(|(node, metric)| {
        let children = unit.nodes().filter(|(it, _)| it.parent() == Some(metric.name()));
        Step {
            metric: metric.name().to_owned(),
            next: owned(children.map(|(_, child)| child.name()).chain(node.count_next())),
            sample_with: owned(node.sample_with()),
        }
    });
    steps.collect()
}

fn event(event: packed::TableEvent<'_>) -> Event {
    let counters = event.counters().map(|it| Counters { general: it.general, fixed: it.fixed });
    Event {
        name: event.name().to_owned(),
        topic: event.topic().to_owned(),
        description: Wording::of_vendor(event.description().map(str::to_owned)),
        terms: event.terms().map(|(name, value)| (name.to_owned(), value)).collect(),
        scale: Scale { factor: event.scale(), unit: event.unit().to_owned() },
        counters: counters.unwrap_or_default(),
        retirement_latency: event.retirement_latency(),
        sample_period: event.sample_period(),
        is_deprecated: event.is_deprecated(),
        has_erratum: event.has_erratum(),
        is_precise: event.is_precise(),
    }
}

fn metric(metric: packed::TableMetric<'_>) -> Metric {
    Metric {
        threshold: metric.threshold().map(str::to_owned),
        description: Wording::of_vendor(metric.description().map(str::to_owned)),
        groups: owned(metric.groups().filter(|&group| group != everyday::GROUP)),
        sample_with: owned(metric.sample_with()),
        constraint: metric.constraint(),
        ..Metric::new(metric.name(), metric.formula()).with_scale(metric.scale(), metric.unit())
    }
}

fn pattern(states: impl Iterator<Item = State>) -> Option<Pattern> {
    Some(Pattern { states: states.collect() }).filter(|pattern| !pattern.states.is_empty())
}

fn owned<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<String> {
    texts.map(str::to_owned).collect()
}
