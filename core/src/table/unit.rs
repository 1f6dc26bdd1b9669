use super::format::UnitColumn as Column;
use super::row::Row;
use super::{TableEvent, TableMetric, TableNode, pattern};

/// The PMU name of the unit that applies to any core PMU.
pub(crate) const DEFAULT_CORE: &str = "default_core";

/// The events and metrics of one kind of PMU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit<'t>(pub(super) Row<'t>);

impl<'t> Unit<'t> {
    /// perf's name for the PMU, without an instance number: `cpu_atom`, `uncore_imc`,
    /// `hisi_sccl,ddrc`, or [`DEFAULT_CORE`].
    pub(crate) fn pmu(self) -> &'t str {
        self.0.text(Column::Pmu)
    }

    /// Whether the unit describes a PMU with this in its `identifier` file.
    pub(crate) fn accepts_identifier(self, identifier: &str) -> bool {
        let pattern = self.0.run(Column::Identifier);
        pattern.is_empty() || pattern::accepts(&pattern, identifier)
    }

    /// The events, sorted by name.
    pub(crate) fn events(self) -> impl Iterator<Item = TableEvent<'t>> {
        self.0.run(Column::Events).map(TableEvent::listed_in)
    }

    /// Finds an event, ignoring ASCII case.
    pub(crate) fn event(self, name: &str) -> Option<TableEvent<'t>> {
        self.0.run(Column::Events).named(name).map(TableEvent::listed_in)
    }

    /// The metrics, sorted by name.
    pub(crate) fn metrics(self) -> impl Iterator<Item = TableMetric<'t>> {
        self.0.run(Column::Metrics).map(TableMetric)
    }

    /// Finds a metric, ignoring ASCII case.
    pub(crate) fn metric(self, name: &str) -> Option<TableMetric<'t>> {
        self.0.run(Column::Metrics).named(name).map(TableMetric)
    }

    /// The top-down tree, in preorder.
    pub(crate) fn nodes(self) -> impl Iterator<Item = (TableNode<'t>, TableMetric<'t>)> + Clone {
        let metrics = self.0.run(Column::Metrics);
        let nodes = self.0.run(Column::Nodes).map(TableNode);
        nodes.map_while(move |node| Some((node, TableMetric(metrics.get(node.metric_position())?))))
    }
}
