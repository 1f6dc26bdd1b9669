//! A metric's definition, and groups of metrics, which nest.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use crate::lexer::number_len;
use crate::{Constraint, Expr};

/// A formula with a name, and all else that perf's JSON says of a metric.
///
/// ```
/// use pmuscope_expr::{Metric, d_ratio, event};
///
/// let misses = d_ratio(event("branch-misses"), event("branches"));
/// let metric = Metric::new("branch_miss_rate", "Branches mispredicted", misses)
///     .with_unit("100%")
///     .with_threshold(event("branch_miss_rate").greater_than(0.05));
/// assert_eq!(metric.name(), "branch_miss_rate");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) formula: Expr,
    pub(super) scale_unit: Option<String>,
    pub(super) threshold: Option<Expr>,
    pub(super) constraint: Option<Constraint>,
    pub(super) pmu: Option<String>,
    pub(super) groups: BTreeSet<String>,
}

impl Metric {
    /// Defines a metric. The formula is kept as it is, not simplified.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        formula: impl Into<Expr>,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            formula: formula.into(),
            scale_unit: None,
            threshold: None,
            constraint: None,
            pmu: None,
            groups: BTreeSet::new(),
        }
    }

    /// Sets the unit, after the number by which to scale the value for display, as in `100%`.
    ///
    /// With no number the scale is 1. `/sec` becomes ` per sec`, as in perf's own generated
    /// metrics.
    #[must_use]
    pub fn with_unit(self, scale_unit: &str) -> Self {
        let scale = if number_len(scale_unit.as_bytes()) == 0 { "1" } else { "" };
        Self {
            scale_unit: Some(format!("{scale}{}", scale_unit.replace("/sec", " per sec"))),
            ..self
        }
    }

    /// Sets a formula over unscaled metrics that is true when this one deserves attention.
    #[must_use]
    pub fn with_threshold(self, threshold: Expr) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Says when the metric's events cannot be counted as one group.
    #[must_use]
    pub fn with_constraint(self, constraint: Constraint) -> Self {
        Self { constraint: Some(constraint), ..self }
    }

    /// Ties the metric to one PMU, such as `cpu_atom`.
    #[must_use]
    pub fn with_pmu(self, pmu: impl Into<String>) -> Self {
        Self { pmu: Some(pmu.into()), ..self }
    }

    /// Returns the name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the formula.
    pub const fn formula(&self) -> &Expr {
        &self.formula
    }

    /// Returns the description.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Returns the number by which to multiply the value for display, and the unit to show after it.
    pub fn scale_and_unit(&self) -> (f64, &str) {
        let text = self.scale_unit.as_deref().unwrap_or_default();
        let (scale, unit) = text.split_at(number_len(text.as_bytes()));
        (scale.parse().unwrap_or(1.0), unit)
    }

    /// Returns the threshold, if there is one.
    pub const fn threshold(&self) -> Option<&Expr> {
        self.threshold.as_ref()
    }

    /// Returns the constraint, if there is one.
    pub const fn constraint(&self) -> Option<Constraint> {
        self.constraint
    }

    /// Returns the PMU, if the metric is tied to one.
    pub fn pmu(&self) -> Option<&str> {
        self.pmu.as_deref()
    }

    /// Returns the names of the [groups](crate::MetricGroup) above the metric, sorted.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().map(String::as_str)
    }

    /// Returns what perf tells metrics apart by: the name and the PMU, ignoring case.
    pub(super) fn identity(&self) -> (String, Option<String>) {
        (self.name.to_ascii_lowercase(), self.pmu_key())
    }

    pub(super) fn pmu_key(&self) -> Option<String> {
        self.pmu.as_deref().map(str::to_ascii_lowercase)
    }
}

/// A name by which to ask for several metrics. A metric belongs to every group above it.
///
/// A group with an empty name only gathers its members, and so makes a good root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MetricGroup {
    name: String,
    /// Every metric below this group, each already marked with the groups it is in.
    metrics: Vec<Metric>,
}

impl MetricGroup {
    /// Makes an empty group.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), metrics: Vec::new() }
    }

    /// Adds a metric.
    #[must_use]
    pub fn with_metric(mut self, mut metric: Metric) -> Self {
        if !self.name.is_empty() {
            metric.groups.insert(self.name.clone());
        }
        self.metrics.push(metric);
        self
    }

    /// Adds a group inside this one.
    #[must_use]
    pub fn with_group(self, group: Self) -> Self {
        group.metrics.into_iter().fold(self, Self::with_metric)
    }

    /// Returns every metric below this group, sorted by name, ready for [`to_json`](crate::to_json).
    ///
    /// A metric that was added in several places comes once, in the groups of them all.
    pub fn flatten(mut self) -> Vec<Metric> {
        self.metrics.sort_by(|a, b| (&a.name, &a.pmu).cmp(&(&b.name, &b.pmu)));
        self.metrics.dedup_by(merge_copy);
        self.metrics
    }
}

/// Gives `kept` the groups of `later` if the two differ in nothing else, and says whether it did.
fn merge_copy(later: &mut Metric, kept: &mut Metric) -> bool {
    let groups = (mem::take(&mut later.groups), mem::take(&mut kept.groups));
    let is_copy = later == kept;
    (later.groups, kept.groups) = groups;
    if is_copy {
        kept.groups.append(&mut later.groups);
    }
    is_copy
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_unit_always_gets_a_scale() {
        let rows = [("100%", "100%"), (".5ms", ".5ms"), ("MB/sec", "1MB per sec"), ("", "1")];
        for (unit, expected) in rows {
            assert_eq!(Metric::new("m", "", 0).with_unit(unit).scale_unit.unwrap(), expected);
        }
    }

    #[test]
    fn the_scale_is_told_from_the_unit() {
        let metric = Metric::new("m", "", 0);
        assert_eq!(metric.scale_and_unit(), (1.0, ""));
        for (text, expected) in [("6.1E-5MiB", (6.1e-5, "MiB")), ("events", (1.0, "events"))] {
            assert_eq!(metric.clone().with_unit(text).scale_and_unit(), expected);
        }
    }

    fn group(name: &str, metric: &str, value: i32) -> MetricGroup {
        MetricGroup::new(name).with_metric(Metric::new(metric, "", value))
    }

    fn memberships(group: MetricGroup) -> Vec<String> {
        group
            .flatten()
            .iter()
            .map(|metric| format!("{} {:?}", metric.name, metric.groups))
            .collect()
    }

    #[test]
    fn a_metric_belongs_to_every_named_group_above_it() {
        let root = MetricGroup::default()
            .with_group(group("Top", "z", 0).with_group(group("Sub", "a", 0)));
        assert_eq!(memberships(root), [r#"a {"Sub", "Top"}"#, r#"z {"Top"}"#]);
    }

    #[test]
    fn only_true_copies_merge() {
        let root = |second| {
            group("", "z", 0).with_group(group("A", "m", 1)).with_group(group("B", "m", second))
        };
        assert_eq!(memberships(root(1)), [r#"m {"A", "B"}"#, "z {}"]);
        assert_eq!(memberships(root(2)), [r#"m {"A"}"#, r#"m {"B"}"#, "z {}"]);
    }
}
