//! What a table holds: models, their units, and the events, metrics and top-down nodes of those.
//!
//! The hidden items are public for `pmuscope-tablegen`, which merges imports with these tables.

use core::fmt;

use pmuscope_expr::Constraint;

use super::cpu_id::{self, State};
use super::format::{
    DetailColumn, EventColumn, EventListColumn, ExplanationColumn, LayoutColumn, MetricColumn,
    MetricDetailColumn, ModelColumn, NodeColumn, TermColumn, UnitColumn, ValueColumn,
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
    #[doc(hidden)]
    pub fn units(self) -> impl Iterator<Item = Unit<'t>> {
        self.0.run(ModelColumn::Units).map(Unit)
    }

    /// The PMU of each core type, then any others that formulas rely on.
    ///
    /// Where cores that share a model differ, these are for the one that was looked up.
    #[doc(hidden)]
    pub fn layouts(self) -> impl Iterator<Item = PmuLayout<'t>> {
        self.0.run(ModelColumn::Layouts).map(PmuLayout)
    }
}

/// The PMU name of the unit that applies to any core PMU.
pub(crate) const DEFAULT_CORE: &str = "default_core";

/// The events and metrics of one kind of PMU.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Unit<'t>(pub(super) Row<'t>);

#[doc(hidden)]
impl<'t> Unit<'t> {
    /// perf's name for the PMU, without an instance number: `cpu_atom`, `uncore_imc`,
    /// `hisi_sccl,ddrc`, or `default_core`.
    pub fn pmu(self) -> &'t str {
        self.0.text(UnitColumn::Pmu)
    }

    /// Whether the unit describes a PMU with this in its `identifier` file.
    pub(crate) fn accepts_identifier(self, identifier: &str) -> bool {
        let pattern = self.0.run(UnitColumn::Identifier);
        pattern.is_empty() || cpu_id::accepts(&pattern, identifier)
    }

    /// The automaton for the `identifier` file, which is empty if any will do.
    pub fn identifier(self) -> impl Iterator<Item = State> {
        cpu_id::states(self.0.run(UnitColumn::Identifier))
    }

    /// The events, sorted by name.
    pub fn events(self) -> impl Iterator<Item = TableEvent<'t>> {
        self.0.run(UnitColumn::Events).map(TableEvent::listed_in)
    }

    /// Finds an event, ignoring ASCII case.
    pub fn event(self, name: &str) -> Option<TableEvent<'t>> {
        self.0.run(UnitColumn::Events).named(name).map(TableEvent::listed_in)
    }

    /// The metrics, sorted by name.
    pub fn metrics(self) -> impl Iterator<Item = TableMetric<'t>> {
        self.0.run(UnitColumn::Metrics).map(TableMetric)
    }

    /// Finds a metric, ignoring ASCII case.
    pub fn metric(self, name: &str) -> Option<TableMetric<'t>> {
        self.0.run(UnitColumn::Metrics).named(name).map(TableMetric)
    }

    /// The top-down tree, in preorder.
    pub fn nodes(self) -> impl Iterator<Item = (TableNode<'t>, TableMetric<'t>)> + Clone {
        let metrics = self.0.run(UnitColumn::Metrics);
        let nodes = self.0.run(UnitColumn::Nodes).map(TableNode);
        nodes.map_while(move |node| Some((node, TableMetric(metrics.get(node.metric_position())?))))
    }
}

/// An event as its vendor defines it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct TableEvent<'t>(Row<'t>);

/// The counters that can count an event.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterSet {
    /// Bit `n` stands for general counter `n`.
    pub general: u32,
    /// Numbered from zero, as the hardware does.
    pub fixed: Option<u8>,
}

#[doc(hidden)]
impl<'t> TableEvent<'t> {
    fn listed_in(row: Row<'t>) -> Self {
        Self(row.row(EventListColumn::Event))
    }

    /// The event's name. It is in lower case, except for cache events such as `L1-dcache-loads`.
    pub fn name(self) -> &'t str {
        self.0.text(EventColumn::Name)
    }

    /// The heading to list it under, such as `virtual memory`.
    pub fn topic(self) -> &'t str {
        self.details().text(DetailColumn::Topic)
    }

    pub fn description(self) -> Option<&'t str> {
        self.details().optional_text(DetailColumn::Description)
    }

    pub fn is_deprecated(self) -> bool {
        self.details().flag(DetailColumn::Deprecated)
    }

    /// The encoding, as values for the PMU's formats.
    ///
    /// The first term selects the event, and is given even when zero. A name may come twice, and
    /// its values then combine by OR.
    pub fn terms(self) -> impl Iterator<Item = (&'t str, u64)> {
        let mut code = Some(self.0.number(EventColumn::Code));
        self.0.run(EventColumn::Terms).map(move |term| {
            let own = || term.row(TermColumn::Value).number(ValueColumn::Value);
            (term.text(TermColumn::Name), code.take().unwrap_or_else(own))
        })
    }

    /// What to multiply a count by to get [`unit`](Self::unit)s.
    pub fn scale(self) -> f64 {
        self.details().real(DetailColumn::Scale)
    }

    /// Empty for a plain count.
    pub fn unit(self) -> &'t str {
        self.details().text(DetailColumn::Unit)
    }

    /// The counters that the vendor lists, if it does.
    pub fn counters(self) -> Option<CounterSet> {
        let general = self.details().number(DetailColumn::GeneralCounters);
        let fixed = self.details().number::<u8>(DetailColumn::FixedCounter).checked_sub(1);
        (general != 0 || fixed.is_some()).then_some(CounterSet { general, fixed })
    }

    /// The mean latency in cycles, which stands in for the `R` modifier when nothing is sampled.
    pub fn retirement_latency(self) -> Option<f64> {
        Some(self.details().real(DetailColumn::RetirementLatency)).filter(|cycles| !cycles.is_nan())
    }

    /// Whether the vendor has published an erratum about the event.
    pub fn has_erratum(self) -> bool {
        self.details().flag(DetailColumn::Erratum)
    }

    /// Whether the vendor marks it for precise sampling. Recent Intel models mark no event.
    pub fn is_precise(self) -> bool {
        self.details().flag(DetailColumn::Precise)
    }

    /// The vendor's suggestion of how many events to let pass between samples.
    pub fn sample_period(self) -> Option<u64> {
        Some(self.details().number(DetailColumn::SamplePeriod)).filter(|&period| period != 0)
    }

    fn details(self) -> Row<'t> {
        self.0.row(EventColumn::Details)
    }
}

/// A metric as its vendor defines it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct TableMetric<'t>(pub(super) Row<'t>);

#[doc(hidden)]
impl<'t> TableMetric<'t> {
    pub fn name(self) -> &'t str {
        self.0.text(MetricColumn::Name)
    }

    /// The vendor's text, not simplified.
    pub fn formula(self) -> &'t str {
        self.0.text(MetricColumn::Formula)
    }

    /// The project's formula for where the events of the vendor's cannot be counted.
    pub fn fallback(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Fallback)
    }

    /// What to multiply the formula's value by to get [`unit`](Self::unit)s.
    pub fn scale(self) -> f64 {
        self.details().real(MetricDetailColumn::Scale)
    }

    /// Empty for a plain number.
    pub fn unit(self) -> &'t str {
        self.details().text(MetricDetailColumn::Unit)
    }

    /// A formula over unscaled metrics that is not zero when this one deserves attention.
    pub fn threshold(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Threshold)
    }

    pub fn description(self) -> Option<&'t str> {
        self.details().optional_text(MetricDetailColumn::Description)
    }

    /// The metric groups that it belongs to.
    pub fn groups(self) -> impl Iterator<Item = &'t str> {
        self.details().words(MetricDetailColumn::Groups.into())
    }

    pub fn constraint(self) -> Option<Constraint> {
        match self.details().number::<u8>(MetricDetailColumn::Constraint) {
            1 => Some(Constraint::NoGroup),
            2 => Some(Constraint::NoWatchdog),
            3 => Some(Constraint::NoSmt),
            4 => Some(Constraint::NoThresholdOrWatchdog),
            _ => None,
        }
    }

    /// The events, in lower case, whose samples locate the code behind the metric.
    pub fn sample_with(self) -> impl Iterator<Item = &'t str> {
        self.details().words(MetricDetailColumn::SampleWith.into())
    }

    /// Whether it belongs to one of the project's own top-down models.
    pub fn is_approximation(self) -> bool {
        self.details().flag(MetricDetailColumn::Approximation)
    }

    fn details(self) -> Row<'t> {
        self.0.row(MetricColumn::Details)
    }
}

/// A metric's place in a top-down tree.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct TableNode<'t>(pub(super) Row<'t>);

#[doc(hidden)]
impl<'t> TableNode<'t> {
    fn metric_position(self) -> u32 {
        self.0.number(NodeColumn::Metric)
    }

    pub fn parent(self) -> Option<&'t str> {
        self.0.optional_text(NodeColumn::Parent)
    }

    pub fn level(self) -> u8 {
        self.0.number(NodeColumn::Level)
    }

    pub fn category(self) -> Category {
        match self.0.number::<u8>(NodeColumn::Category) {
            0 => Category::Retiring,
            1 => Category::BadSpeculation,
            2 => Category::Frontend,
            3 => Category::Backend,
            _ => Category::Other,
        }
    }

    pub fn share_scale(self) -> f64 {
        self.0.real(NodeColumn::ShareScale)
    }

    pub fn base_level(self) -> u8 {
        self.0.number(NodeColumn::BaseLevel)
    }

    pub fn overlaps(self) -> bool {
        self.0.flag(NodeColumn::Overlaps)
    }

    pub fn meaning(self) -> Option<&'t str> {
        self.explanation().optional_text(ExplanationColumn::Meaning)
    }

    pub fn advice(self) -> Option<&'t str> {
        self.explanation().optional_text(ExplanationColumn::Advice)
    }

    pub fn sample_with(self) -> impl Iterator<Item = &'t str> {
        self.explanation().words(ExplanationColumn::SampleWith.into())
    }

    pub fn count_next(self) -> impl Iterator<Item = &'t str> {
        self.explanation().words(ExplanationColumn::CountNext.into())
    }

    pub fn sharing_advice(self) -> Option<&'t str> {
        self.explanation().optional_text(ExplanationColumn::SharingAdvice)
    }

    pub fn sharing_events(self) -> impl Iterator<Item = &'t str> {
        self.explanation().words(ExplanationColumn::SharingEvents.into())
    }

    fn explanation(self) -> Row<'t> {
        self.0.row(NodeColumn::Explanation)
    }
}

/// What the kernel's driver would publish about a PMU, for planning without the machine.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct PmuLayout<'t>(pub(super) Row<'t>);

#[doc(hidden)]
impl<'t> PmuLayout<'t> {
    /// The name of its folder in sysfs.
    pub fn name(self) -> &'t str {
        self.0.text(LayoutColumn::Name)
    }

    /// The PMU's `perf_event_attr` type. From 10 up, a real kernel may choose another.
    pub fn pmu_type(self) -> u32 {
        self.0.number(LayoutColumn::PmuType)
    }

    pub fn is_core(self) -> bool {
        self.0.flag(LayoutColumn::Core)
    }

    /// The files of `format/`, such as `("event", "config:0-7")`.
    pub fn formats(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.pairs(LayoutColumn::Formats.into())
    }

    /// The files of `events/` that add to the table, such as `("slots", "event=0x00,umask=0x4")`.
    pub fn aliases(self) -> impl Iterator<Item = (&'t str, &'t str)> {
        self.0.pairs(LayoutColumn::Aliases.into())
    }

    /// The programmable counters of one hardware thread.
    pub fn general_counters(self) -> u8 {
        self.0.number(LayoutColumn::GeneralCounters)
    }

    /// One more than the number of the last fixed counter. Some Atoms leave a gap at 3.
    pub fn fixed_counters(self) -> u8 {
        self.0.number(LayoutColumn::FixedCounters)
    }

    pub fn threads_per_core(self) -> u8 {
        self.0.number(LayoutColumn::ThreadsPerCore)
    }

    /// Arm's `caps/slots`, where formulas read `#slots`.
    pub fn slots(self) -> Option<u8> {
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
