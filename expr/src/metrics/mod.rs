//! Named formulas, and sets of them.

mod faults;
mod json;
mod metric;
mod references;
mod rewrite;

pub use faults::{Fault, faults};
pub use json::to_json;
pub use metric::{Metric, MetricGroup};
pub use rewrite::rewrite;

/// A short way for tests to write a set of metrics.
#[cfg(test)]
mod notation {
    use alloc::vec::Vec;

    use crate::{Expr, Metric};

    /// Reads definitions joined by `; `.
    pub(super) fn metrics(definitions: &str) -> Vec<Metric> {
        definitions.split("; ").map(metric).collect()
    }

    /// Reads `name = formula` or `pmu: name = formula`.
    pub(super) fn metric(definition: &str) -> Metric {
        let (head, formula) = definition.split_once(" = ").unwrap();
        let named = |name: &str| Metric::new(name, "", formula.parse::<Expr>().unwrap());
        head.split_once(": ").map_or_else(|| named(head), |(pmu, name)| named(name).with_pmu(pmu))
    }
}
