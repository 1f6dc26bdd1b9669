//! A metric or a top-down node that a machine has.

use pmuscope_expr::Constraint;

use super::MetricDefinition;
use crate::table::{DEFAULT_CORE, TableMetric, TableNode, Unit};
use crate::{Category, Pmu};

/// A metric that a machine has.
#[derive(Clone, Copy, Debug)]
pub struct MetricInfo<'a> {
    pub(super) origin: Origin<'a>,
    /// The first instance of its PMU.
    pub(crate) pmu: Pmu<'a>,
    pub(super) is_on_all_cores: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Origin<'a> {
    /// A vendor's metric, with the unit whose other metrics its formula may name.
    Vendor(TableMetric<'a>, Unit<'a>),
    Common(TableMetric<'a>),
    Caller(&'a MetricDefinition<'a>),
}

impl<'a> MetricInfo<'a> {
    /// The name. Letter case does not matter when it is typed.
    pub fn name(self) -> &'a str {
        self.either(TableMetric::name, |it| &it.name)
    }

    /// The core type or uncore unit that it is for, unless it is for every core.
    pub fn pmu(self) -> Option<&'a str> {
        (!self.is_on_all_cores).then(|| self.pmu.family())
    }

    /// The groups that it belongs to.
    pub fn groups(self) -> impl Iterator<Item = &'a str> {
        let joined = self.either(|_| "", |it| &it.groups);
        let in_table = self.in_table().into_iter().flat_map(TableMetric::groups);
        in_table.chain(joined.split(';').map(str::trim_ascii).filter(|group| !group.is_empty()))
    }

    /// The formula, in perf's metric language.
    pub fn formula(self) -> &'a str {
        self.either(TableMetric::formula, |it| &it.formula)
    }

    /// A formula over unscaled metrics that is not zero when the value deserves attention.
    pub fn threshold(self) -> Option<&'a str> {
        self.either(TableMetric::threshold, |it| it.threshold.as_deref())
    }

    /// What the formula's result is multiplied by to be in [`MetricInfo::unit`].
    pub fn scale(self) -> f64 {
        self.either(TableMetric::scale, |it| it.scale)
    }

    /// The unit of the scaled value, which may be empty.
    pub fn unit(self) -> &'a str {
        self.either(TableMetric::unit, |it| &it.unit)
    }

    /// What it means, where its definition has words for it. The built-in tables have none, to stay
    /// small: `pmuscope_tablegen::Glossary` has them all.
    pub fn description(self) -> Option<&'a str> {
        self.either(TableMetric::description, |it| {
            Some(&*it.description).filter(|it| !it.is_empty())
        })
    }

    pub(crate) fn constraint(self) -> Option<Constraint> {
        self.either(TableMetric::constraint, |it| it.constraint)
    }

    /// Whether the formula is the project's own estimate, where the vendor publishes none.
    pub(crate) fn is_approximation(self) -> bool {
        self.in_table().is_some_and(TableMetric::is_approximation)
    }

    /// Whether its definition names no PMU.
    pub(crate) fn is_for_any_core(self) -> bool {
        match self.origin {
            Origin::Vendor(_, unit) => unit.pmu() == DEFAULT_CORE,
            Origin::Common(_) | Origin::Caller(_) => self.is_on_all_cores,
        }
    }

    fn in_table(self) -> Option<TableMetric<'a>> {
        self.either(Some, |_| None)
    }

    fn either<T>(
        self,
        of_table: impl FnOnce(TableMetric<'a>) -> T,
        of_caller: impl FnOnce(&'a MetricDefinition<'a>) -> T,
    ) -> T {
        match self.origin {
            Origin::Vendor(metric, _) | Origin::Common(metric) => of_table(metric),
            Origin::Caller(definition) => of_caller(definition),
        }
    }
}

#[doc(hidden)]
impl<'a> MetricInfo<'a> {
    /// The PMU on which its formula's names are looked up first, even if it is for every core.
    pub fn default_pmu(self) -> Pmu<'a> {
        self.pmu
    }

    /// What its vendor's table calls its PMU. `None` for a common metric, and for the caller's own.
    pub fn table_pmu(self) -> Option<&'a str> {
        let Origin::Vendor(_, unit) = self.origin else { return None };
        Some(unit.pmu())
    }

    /// Whether it is the caller's own, and so means whatever the caller says.
    pub fn is_callers(self) -> bool {
        self.in_table().is_none()
    }

    /// The project's formula for where the events of that one cannot be counted, as in a virtual
    /// machine. A plan chooses between the two.
    pub fn fallback(self) -> Option<&'a str> {
        self.in_table()?.fallback()
    }

    /// The events that the vendor suggests sampling to find the code behind it.
    pub fn sample_with(self) -> impl Iterator<Item = &'a str> {
        self.in_table().into_iter().flat_map(TableMetric::sample_with)
    }
}

/// A node of a top-down tree, from [`Catalog::topdown_nodes`](crate::Catalog::topdown_nodes).
#[derive(Clone, Copy, Debug)]
pub struct NodeInfo<'a> {
    pub(super) node: TableNode<'a>,
    pub(super) metric: MetricInfo<'a>,
}

impl<'a> NodeInfo<'a> {
    /// The metric that gives its value, with the vendor's formula, scale and threshold.
    pub fn metric(self) -> MetricInfo<'a> {
        self.metric
    }

    /// The name of its metric.
    pub fn name(self) -> &'a str {
        self.metric.name()
    }

    /// The name of the node above it, which one at level 1 does not have.
    pub fn parent(self) -> Option<&'a str> {
        self.node.parent()
    }

    /// The node's depth in the tree, from 1.
    pub fn level(self) -> u8 {
        self.node.level()
    }

    /// The level-1 branch that it is in.
    pub fn category(self) -> Category {
        self.node.category()
    }

    /// What a high value means, in a sentence or two.
    pub fn meaning(self) -> Option<&'a str> {
        self.node.meaning()
    }

    /// What to try when it is the bottleneck.
    pub fn advice(self) -> Option<&'a str> {
        self.node.advice()
    }

    /// Events of this core whose samples locate the code behind it: the vendor's choice, or else
    /// the project's. There may be none.
    pub fn sample_with(self) -> impl Iterator<Item = &'a str> {
        self.node.sample_with()
    }

    /// The metrics and groups that its vendor's method says to count next, beside its children.
    pub fn count_next(self) -> impl Iterator<Item = &'a str> {
        self.node.count_next()
    }

    /// What to try first if several threads run at once, for a node that their sharing can cause.
    pub fn sharing_advice(self) -> Option<&'a str> {
        self.node.sharing_advice()
    }

    /// Events of this core whose samples locate the cache lines that threads share. There may be none.
    pub fn sharing_events(self) -> impl Iterator<Item = &'a str> {
        self.node.sharing_events()
    }
}

#[doc(hidden)]
impl NodeInfo<'_> {
    /// What the formula's unscaled value is multiplied by to be a fraction: 0.01 for a formula
    /// that gives a percentage, and otherwise 1.
    pub fn share_scale(self) -> f64 {
        self.node.share_scale()
    }

    /// The level of the node above it that its value is a share of, or 0 for a share of the whole.
    pub fn base_level(self) -> u8 {
        self.node.base_level()
    }

    /// Whether it counts time that its siblings count too, and so cannot be ranked against them.
    pub fn overlaps(self) -> bool {
        self.node.overlaps()
    }

    /// Whether the formula is the project's own, and so not validated on silicon.
    pub fn is_builtin_model(self) -> bool {
        self.metric.is_approximation()
    }
}
