//! Groups of metrics, which nest.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use crate::Metric;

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
    use alloc::format;

    use super::*;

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
