//! The events, metrics and top-down trees of a CPU, between reading and packing.

use std::collections::BTreeMap;

use pmuscope_core::Category;
use pmuscope_expr::Constraint;

use crate::Error;
use crate::pattern::Pattern;

/// The PMU name of the unit that applies to any core PMU.
pub(crate) const DEFAULT_CORE: &str = "default_core";

/// Whether a unit of this name is for a core's own PMU.
pub(crate) fn is_core(pmu: &str) -> bool {
    matches!(pmu, DEFAULT_CORE | "cpum_cf") || pmu.starts_with("cpu_")
}

/// The events and metrics of one CPU design.
#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    /// Such as `skylakex`.
    pub(crate) name: String,
    /// The name that the compiler knows its PMUs and its pipeline by. An import may call it otherwise.
    pub(crate) design: String,
    pub(crate) units: Units,
    pub(crate) counts: Counts,
    /// The entries of the source that could not be encoded, and why.
    pub(crate) left_out: Vec<Error>,
}

impl Model {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), design: name.to_owned(), ..Self::default() }
    }

    /// The units of its types of core, with their PMU names.
    pub(crate) fn cores(&mut self) -> impl Iterator<Item = (&str, &mut Unit)> {
        let units = self.units.0.iter_mut().map(|((pmu, _), unit)| (pmu.as_str(), unit));
        units.filter(|(pmu, _)| is_core(pmu))
    }
}

/// The numbers of general and fixed counters, where the source gives them, by [`core_type`].
pub(crate) type Counts = BTreeMap<String, (u8, u8)>;

/// What tells a core PMU from the others of its model: `cpu_atom` and the like, or else `cpu`.
pub(crate) fn core_type(pmu: &str) -> &str {
    if pmu.starts_with("cpu_") { pmu } else { "cpu" }
}

/// Units by PMU name, and by the pattern that the PMU's identifier must match.
#[derive(Clone, Debug, Default)]
pub(crate) struct Units(pub(crate) BTreeMap<(String, Option<Pattern>), Unit>);

impl Units {
    pub(crate) fn get(&self, pmu: &str) -> Option<&Unit> {
        self.0.get(&(pmu.to_owned(), None))
    }

    pub(crate) fn get_or_add(&mut self, pmu: &str, identifier: Option<Pattern>) -> &mut Unit {
        self.0.entry((pmu.to_owned(), identifier)).or_default()
    }
}

/// The events and metrics of one kind of PMU, by lower-case name. The first of a name wins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unit {
    pub(crate) events: BTreeMap<String, Event>,
    pub(crate) metrics: BTreeMap<String, Metric>,
    /// The vendor's top-down method, where it publishes one apart from its metrics.
    pub(crate) method: Vec<Step>,
    /// The top-down tree, in preorder.
    pub(crate) tree: Vec<Node>,
}

impl Unit {
    pub(crate) fn has_event(&self, name: &str) -> bool {
        self.events.contains_key(&name.to_ascii_lowercase())
    }

    pub(crate) fn step(&self, metric: &str) -> Option<&Step> {
        self.method.iter().find(|step| step.metric == metric)
    }

    pub(crate) fn add_event(&mut self, event: Event) {
        self.events.entry(event.name.to_ascii_lowercase()).or_insert(event);
    }

    pub(crate) fn add_metric(&mut self, metric: Metric) {
        self.metrics.entry(metric.name.to_ascii_lowercase()).or_insert(metric);
    }
}

/// What a vendor's method says to do when a metric is high.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) metric: String,
    /// The metrics and groups to count next.
    pub(crate) next: Vec<String>,
    pub(crate) sample_with: Vec<String>,
}

/// An event and its encoding.
#[derive(Clone, Debug, Default)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) topic: String,
    pub(crate) description: Wording,
    pub(crate) terms: Vec<(String, u64)>,
    pub(crate) scale: Scale,
    pub(crate) counters: Counters,
    pub(crate) retirement_latency: Option<f64>,
    pub(crate) sample_period: Option<u64>,
    pub(crate) is_deprecated: bool,
    pub(crate) has_erratum: bool,
    pub(crate) is_precise: bool,
}

/// The counters that can count an event. Empty if the vendor does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counters {
    /// Bit `n` stands for general counter `n`.
    pub(crate) general: u32,
    pub(crate) fixed: Option<u8>,
}

/// How to show a value: multiplied by `factor`, and followed by `unit`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scale {
    pub(crate) factor: f64,
    pub(crate) unit: String,
}

impl Default for Scale {
    fn default() -> Self {
        Self { factor: 1.0, unit: String::new() }
    }
}

/// A formula over events and other metrics.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metric {
    pub(crate) name: String,
    pub(crate) formula: String,
    /// Our formula for machines that cannot count the events of `formula`.
    pub(crate) fallback: Option<String>,
    pub(crate) threshold: Option<String>,
    pub(crate) description: Wording,
    pub(crate) scale: Scale,
    pub(crate) groups: Vec<String>,
    pub(crate) sample_with: Vec<String>,
    pub(crate) constraint: Option<Constraint>,
    /// Whether it belongs to one of our own top-down models.
    pub(crate) is_approximation: bool,
}

impl Metric {
    /// A metric with a formula in perf's language, which is stored without being checked.
    pub(crate) fn new(name: &str, formula: &str) -> Self {
        Self { name: name.to_owned(), formula: formula.to_owned(), ..Self::default() }
    }

    /// The metric, shown multiplied by `factor` and followed by `unit`.
    pub(crate) fn with_scale(self, factor: f64, unit: &str) -> Self {
        Self { scale: Scale { factor, unit: unit.to_owned() }, ..self }
    }
}

/// The descriptions that go into a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Descriptions {
    /// None but those that [`OwnDescriptions::add_to`](crate::OwnDescriptions::add_to) gave, so that the
    /// table may be distributed under the project's licence.
    Own,
    /// The vendors' descriptions, wherever they have one.
    WithVendors,
}

/// The descriptions of one event or metric.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wording {
    pub(crate) own: Option<String>,
    /// The vendor's descriptions, the fullest first.
    pub(crate) vendors: Vec<String>,
}

impl Wording {
    pub(crate) fn of_vendor(texts: impl IntoIterator<Item = String>) -> Self {
        Self { own: None, vendors: texts.into_iter().collect() }
    }

    pub(crate) fn choose(&self, descriptions: Descriptions) -> Option<&str> {
        let vendors = self.vendors.first().filter(|_| descriptions == Descriptions::WithVendors);
        vendors.or(self.own.as_ref()).map(String::as_str)
    }
}

/// A metric's place in the tree, and its explanation. A text that is lacking is empty.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// The metric's name, in lower case.
    pub(crate) name: String,
    /// The parent's name, as its metric spells it.
    pub(crate) parent: Option<String>,
    pub(crate) level: u8,
    pub(crate) category: Category,
    pub(crate) share_scale: f64,
    /// The level of the ancestor that it is a share of, or zero for the whole.
    pub(crate) base_level: u8,
    pub(crate) overlaps: bool,
    pub(crate) meaning: &'static str,
    pub(crate) advice: &'static str,
    pub(crate) sample_with: Vec<String>,
    pub(crate) count_next: Vec<String>,
    pub(crate) sharing_advice: &'static str,
    pub(crate) sharing_events: Vec<String>,
}
