//! What a table holds: models, their units, and the events, metrics and top-down nodes of those.

use core::fmt;

use pmuscope_expr::Constraint;

use super::cpu_id;
use super::format::{
    DetailColumn, EventColumn, EventListColumn, LayoutColumn, MetricColumn, MetricDetailColumn,
    ModelColumn, NodeColumn, TermColumn, UnitColumn, ValueColumn,
};
use super::row::Row;

/// The events and metrics of one CPU design.
#[derive(Clone, Copy, Debug)]
pub struct Model<'t>(pub(super) Row<'t>);

impl<'t> Model<'t> {
    /// The name of the model's folder in Linux, such as `skylakex` or `neoverse-n2-v2`.
    pub fn name(self) -> &'t str {
        self.0.text(ModelColumn::Name)
    }

    /// Whether it has an event of this name, in any letter case and on any PMU.
    #[doc(hidden)]
    pub fn has_event(self, name: &str) -> bool {
        self.event(name).is_some()
    }

    pub(crate) fn event(self, name: &str) -> Option<TableEvent<'t>> {
        self.units().find_map(|unit| unit.event(name))
    }

    /// One unit for each kind of PMU, sorted by PMU name.
    pub(crate) fn units(self) -> impl Iterator<Item = Unit<'t>> {
        self.0.run(ModelColumn::Units).map(Unit)
    }

    /// The PMU of each core type, then any others that formulas rely on.
    ///
    /// Where cores that share a model differ, these are for the one that was looked up.
    pub(crate) fn layouts(self) -> impl Iterator<Item = PmuLayout<'t>> {
        self.0.run(ModelColumn::Layouts).map(PmuLayout)
    }
}

/// The PMU name of the unit that applies to any core PMU.
pub(crate) const DEFAULT_CORE: &str = "default_core";

/// The events and metrics of one kind of PMU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit<'t>(pub(super) Row<'t>);

impl<'t> Unit<'t> {
    /// perf's name for the PMU, without an instance number: `cpu_atom`, `uncore_imc`,
    /// `hisi_sccl,ddrc`, or [`DEFAULT_CORE`].
    pub(crate) fn pmu(self) -> &'t str {
        self.0.text(UnitColumn::Pmu)
    }

    /// Whether the unit describes a PMU with this in its `identifier` file.
    pub(crate) fn accepts_identifier(self, identifier: &str) -> bool {
        let pattern = self.0.run(UnitColumn::Identifier);
        pattern.is_empty() || cpu_id::accepts(&pattern, identifier)
    }

    /// The events, sorted by name.
    pub(crate) fn events(self) -> impl Iterator<Item = TableEvent<'t>> {
        self.0.run(UnitColumn::Events).map(TableEvent::listed_in)
    }

    /// Finds an event, ignoring ASCII case.
    pub(crate) fn event(self, name: &str) -> Option<TableEvent<'t>> {
        self.0.run(UnitColumn::Events).named(name).map(TableEvent::listed_in)
    }

    /// The metrics, sorted by name.
    pub(crate) fn metrics(self) -> impl Iterator<Item = TableMetric<'t>> {
        self.0.run(UnitColumn::Metrics).map(TableMetric)
    }

    /// Finds a metric, ignoring ASCII case.
    pub(crate) fn metric(self, name: &str) -> Option<TableMetric<'t>> {
        self.0.run(UnitColumn::Metrics).named(name).map(TableMetric)
    }

    /// The top-down tree, in preorder.
    pub(crate) fn nodes(self) -> impl Iterator<Item = (TableNode<'t>, TableMetric<'t>)> + Clone {
        let metrics = self.0.run(UnitColumn::Metrics);
        let nodes = self.0.run(UnitColumn::Nodes).map(TableNode);
        nodes.map_while(move |node| Some((node, TableMetric(metrics.get(node.metric_position())?))))
    }
}

/// An event as its vendor defines it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableEvent<'t>(Row<'t>);

/// The counters that can count an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CounterSet {
    /// Bit `n` stands for general counter `n`.
    pub(crate) general: u32,
    /// Numbered from zero, as the hardware does.
    pub(crate) fixed: Option<u8>,
}

impl<'t> TableEvent<'t> {
    fn listed_in(row: Row<'t>) -> Self {
        Self(row.row(EventListColumn::Event))
    }

    /// The event's name. It is in lower case, except for cache events such as `L1-dcache-loads`.
    pub(crate) fn name(self) -> &'t str {
        self.0.text(EventColumn::Name)
    }

    /// The heading to list it under, such as `virtual memory`.
    pub(crate) fn topic(self) -> &'t str {
        self.details().text(DetailColumn::Topic)
    }

    pub(crate) fn description(self) -> Option<&'t str> {
        self.details().optional_text(DetailColumn::Description)
    }

    pub(crate) fn is_deprecated(self) -> bool {
        self.details().flag(DetailColumn::Deprecated)
    }

    /// The encoding, as values for the PMU's formats.
    ///
    /// The first term selects the event, and is given even when zero. A name may come twice, and
    /// its values then combine by OR.
    pub(crate) fn terms(self) -> impl Iterator<Item = (&'t str, u64)> {
        let terms = self.0.run(EventColumn::Terms);
        let value = |term: Row<'_>| term.row(TermColumn::Value).number(ValueColumn::Value);
        terms.map(move |term| (term.text(TermColumn::Name), value(term)))
    }

    /// What to multiply a count by to get [`unit`](Self::unit)s.
    pub(crate) fn scale(self) -> f64 {
        self.details().real(DetailColumn::Scale)
    }

    /// Empty for a plain count.
    pub(crate) fn unit(self) -> &'t str {
        self.details().text(DetailColumn::Unit)
    }

    /// The counters that the vendor lists, if it does.
    pub(crate) fn counters(self) -> Option<CounterSet> {
        let general = self.details().number(DetailColumn::GeneralCounters);
        let fixed = self.details().number::<u8>(DetailColumn::FixedCounter).checked_sub(1);
        (general != 0 || fixed.is_some()).then_some(CounterSet { general, fixed })
    }

    /// The mean latency in cycles, which stands in for the `R` modifier when nothing is sampled.
    pub(crate) fn retirement_latency(self) -> Option<f64> {
        Some(self.details().real(DetailColumn::RetirementLatency)).filter(|cycles| !cycles.is_nan())
    }

    /// Whether the vendor has published an erratum about the event.
    pub(crate) fn has_erratum(self) -> bool {
        self.details().flag(DetailColumn::Erratum)
    }

    /// Whether the vendor marks it for precise sampling. Recent Intel models mark no event.
    pub(crate) fn is_precise(self) -> bool {
        self.details().flag(DetailColumn::Precise)
    }

    /// The vendor's suggestion of how many events to let pass between samples.
    pub(crate) fn sample_period(self) -> Option<u64> {
        Some(self.details().number(DetailColumn::SamplePeriod)).filter(|&period| period != 0)
    }

    fn details(self) -> Row<'t> {
        self.0.row(EventColumn::Details)
    }
}

/// A metric as its vendor defines it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableMetric<'t>(pub(super) Row<'t>);

impl<'t> TableMetric<'t> {
    pub(crate) fn name(self) -> &'t str {
        self.0.text(MetricColumn::Name)
    }

    /// The vendor's text, not simplified.
    pub(crate) fn formula(self) -> &'t str {
        self.0.text(MetricColumn::Formula)
    }

    /// The project's formula for where the events of the vendor's cannot be counted.
    pub(crate) fn fallback(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Fallback)
    }

    /// What to multiply the formula's value by to get [`unit`](Self::unit)s.
    pub(crate) fn scale(self) -> f64 {
        self.details().real(MetricDetailColumn::Scale)
    }

    /// Empty for a plain number.
    pub(crate) fn unit(self) -> &'t str {
        self.details().text(MetricDetailColumn::Unit)
    }

    /// A formula over unscaled metrics that is not zero when this one deserves attention.
    pub(crate) fn threshold(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Threshold)
    }

    pub(crate) fn description(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Description)
    }

    /// The metric groups that it belongs to.
    pub(crate) fn groups(self) -> impl Iterator<Item = &'t str> {
        self.details().words(MetricDetailColumn::Groups.into())
    }

    pub(crate) fn constraint(self) -> Option<Constraint> {
        match self.details().number::<u8>(MetricDetailColumn::Constraint) {
            1 => Some(Constraint::NoGroup),
            2 => Some(Constraint::NoWatchdog),
            3 => Some(Constraint::NoSmt),
            4 => Some(Constraint::NoThresholdOrWatchdog),
            _ => None,
        }
    }

    /// The events, in lower case, whose samples locate the code behind the metric.
    pub(crate) fn sample_with(self) -> impl Iterator<Item = &'t str> {
        self.details().words(MetricDetailColumn::SampleWith.into())
    }

    /// Whether it belongs to one of the project's own top-down models.
    pub(crate) fn is_approximation(self) -> bool {
        self.details().flag(MetricDetailColumn::Approximation)
    }

    fn details(self) -> Row<'t> {
        self.0.row(MetricColumn::Details)
    }
}

/// A metric's place in a top-down tree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableNode<'t>(pub(super) Row<'t>);

impl<'t> TableNode<'t> {
    fn metric_position(self) -> u32 {
        self.0.number(NodeColumn::Metric)
    }

    pub(crate) fn parent(self) -> Option<&'t str> {
        self.0.optional_text(NodeColumn::Parent)
    }

    pub(crate) fn level(self) -> u8 {
        self.0.number(NodeColumn::Level)
    }

    pub(crate) fn category(self) -> Category {
        match self.0.number::<u8>(NodeColumn::Category) {
            0 => Category::Retiring,
            1 => Category::BadSpeculation,
            2 => Category::Frontend,
            3 => Category::Backend,
            _ => Category::Other,
        }
    }

    pub(crate) fn share_scale(self) -> f64 {
        self.0.real(NodeColumn::ShareScale)
    }

    pub(crate) fn is_share_of_parent(self) -> bool {
        self.0.flag(NodeColumn::ShareOfParent)
    }

    pub(crate) fn overlaps(self) -> bool {
        self.0.flag(NodeColumn::Overlaps)
    }

    pub(crate) fn meaning(self) -> Option<&'t str> {
        self.0.optional_text(NodeColumn::Meaning)
    }

    pub(crate) fn advice(self) -> Option<&'t str> {
        self.0.optional_text(NodeColumn::Advice)
    }

    pub(crate) fn sample_with(self) -> impl Iterator<Item = &'t str> {
        self.0.words(NodeColumn::SampleWith.into())
    }
}

/// What the kernel's driver would publish about a PMU, for planning without the machine.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PmuLayout<'t>(pub(super) Row<'t>);

impl<'t> PmuLayout<'t> {
    /// The name of its folder in sysfs.
    pub(crate) fn name(self) -> &'t str {
        self.0.text(LayoutColumn::Name)
    }

    /// The PMU's `perf_event_attr` type. From 10 up, a real kernel may choose another.
    pub(crate) fn pmu_type(self) -> u32 {
        self.0.number(LayoutColumn::PmuType)
    }

    pub(crate) fn is_core(self) -> bool {
        self.0.flag(LayoutColumn::Core)
    }

    /// The files of `format/`, such as `("event", "config:0-7")`.
    pub(crate) fn formats(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.pairs(LayoutColumn::Formats.into())
    }

    /// The files of `events/` that add to the table, such as `("slots", "event=0x00,umask=0x4")`.
    pub(crate) fn aliases(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.pairs(LayoutColumn::Aliases.into())
    }

    /// The programmable counters of one hardware thread.
    pub(crate) fn general_counters(self) -> u8 {
        self.0.number(LayoutColumn::GeneralCounters)
    }

    /// One more than the number of the last fixed counter. Some Atoms leave a gap at 3.
    pub(crate) fn fixed_counters(self) -> u8 {
        self.0.number(LayoutColumn::FixedCounters)
    }

    pub(crate) fn threads_per_core(self) -> u8 {
        self.0.number(LayoutColumn::ThreadsPerCore)
    }

    /// Arm's `caps/slots`, where formulas read `#slots`.
    pub(crate) fn slots(self) -> Option<u8> {
        Some(self.0.number(LayoutColumn::Slots)).filter(|&slots| slots != 0)
    }
}

/// The level-1 branch of a top-down tree that a node is in. It is the same on every vendor's CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// Work that was completed.
    Retiring,
    /// Work that was thrown away, and the recovery from it.
    BadSpeculation,
    /// Waiting for instructions.
    Frontend,
    /// Waiting for data or for execution units.
    Backend,
    /// None of these, such as the share of the core's other thread.
    Other,
}

impl Category {
    /// `retiring`, `bad_speculation`, `frontend`, `backend` or `other`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Retiring => "retiring",
            Self::BadSpeculation => "bad_speculation",
            Self::Frontend => "frontend",
            Self::Backend => "backend",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
