//! Which metrics a machine has, and which one a name stands for.

use core::{iter, ptr};

use pmuscope_expr::{Name, Op, Symbol, parse};

use super::metric_info::Origin;
use super::{Catalog, MetricDefinition, MetricInfo, NodeInfo, common_unit, describes};
use crate::next_only::next_only;
use crate::storage::short_text;
use crate::table::{DEFAULT_CORE, TableMetric, Unit};
use crate::{Model, Pmu, Table};

const MAX_NAME_BYTES: usize = 256;

impl<'a> Catalog<'a> {
    /// Every metric, each definition once.
    ///
    /// Without a core PMU, the CPU's own metrics are left out: none of them could have a value.
    pub fn metrics(&self) -> impl Iterator<Item = MetricInfo<'a>> + use<'a> {
        let has_core_pmu = self.machine.has_core_pmu();
        self.metrics_by_pmu().filter(move |info| {
            let is_repeat = info.is_on_all_cores && info.pmu.id().0 > 0;
            let is_vendors = matches!(info.origin, Origin::Vendor(..));
            !is_repeat && (has_core_pmu || !is_vendors || !info.pmu.is_core())
        })
    }

    /// The metrics that a plan would add for the name of a metric or a group, in any letter case.
    ///
    /// Each comes once for each core type that has it.
    pub fn metrics_named<'n>(
        &self,
        name: &'n str,
    ) -> impl Iterator<Item = MetricInfo<'a>> + use<'a, 'n> {
        let is_named = |known: &str| known.eq_ignore_ascii_case(name);
        self.metrics_by_pmu().filter(move |it| is_named(it.name()) || it.groups().any(is_named))
    }

    /// A core type's top-down tree in preorder, which is empty if it has none.
    ///
    /// Level 1 comes in the order front end, bad speculation, back end, retiring, other.
    pub fn topdown_nodes(
        &self,
        core: Pmu<'a>,
    ) -> impl Iterator<Item = NodeInfo<'a>> + Clone + use<'a> {
        let own = self.unit_with_tree(core);
        let (catalog, unit) = (*self, own.or_else(|| self.generic_unit(core)));
        let is_on_all_cores = unit.is_some_and(|unit| self.is_for_all_cores(unit, core));
        next_only(unit.into_iter().flat_map(move |unit| {
            let is_offered = move |metric| own.is_some() || catalog.counts_all(core, metric);
            unit.nodes().filter(move |&(_, metric)| is_offered(metric)).map(
                move |(node, metric)| {
                    let origin = Origin::Vendor(metric, unit);
                    NodeInfo { node, metric: MetricInfo { origin, pmu: core, is_on_all_cores } }
                },
            )
        }))
    }

    /// The top-down nodes of every core type.
    pub(crate) fn all_topdown_nodes(self) -> impl Iterator<Item = NodeInfo<'a>> + Clone {
        self.machine.core_pmus().flat_map(move |core| self.topdown_nodes(core))
    }

    /// The metrics that need only generic events.
    pub(crate) fn common_metrics(pmu: Pmu<'a>) -> impl Iterator<Item = MetricInfo<'a>> {
        common_unit(pmu).into_iter().flat_map(Unit::metrics).map(move |it| common_metric(it, pmu))
    }

    /// The metric that `name` stands for in `formula`, which is `owner`'s formula or threshold.
    pub(crate) fn metric_in(
        self,
        formula: &str,
        owner: MetricInfo<'a>,
        name: Name<'_>,
    ) -> Option<MetricInfo<'a>> {
        let name = short_text::<MAX_NAME_BYTES>(name)?;
        // A metric may be named after the event, or the vendor's metric, that it reads.
        let is_other = |found: &MetricInfo<'_>| !ptr::eq(found.formula(), formula);
        let origin = match owner.origin {
            Origin::Vendor(_, unit) => Origin::Vendor(unit.metric(&name)?, unit),
            Origin::Common(_) => Origin::Common(common_unit(owner.pmu)?.metric(&name)?),
            Origin::Caller(_) => {
                // Another core type's metric would be of other work.
                let others =
                    self.pmu_families().filter(|pmu| !pmu.is_core() || !owner.pmu.is_core());
                let pmus = iter::once(owner.pmu).chain(others);
                return pmus.flat_map(|pmu| self.namesakes(pmu, &name)).find(is_other);
            }
        };
        Some(MetricInfo { origin, ..owner }).filter(is_other)
    }

    /// Every metric, once for each core type or uncore unit that it applies to.
    pub(crate) fn metrics_by_pmu(self) -> impl Iterator<Item = MetricInfo<'a>> {
        next_only(self.pmu_families().flat_map(move |pmu| {
            let callers = move |name| self.callers_namesakes(pmu, name).next();
            let is_vendors = move |name| self.vendor_units(pmu).any(|it| it.metric(name).is_some());
            let of_caller = self
                .definitions
                .chunk_by(|a, b| a.name.eq_ignore_ascii_case(&b.name))
                .filter_map(move |same| same.iter().find_map(|it| callers_metric(it, pmu)));
            let of_vendor = self.vendor_units(pmu).flat_map(move |unit| {
                let is_on_all_cores = self.is_for_all_cores(unit, pmu);
                let origins = unit.metrics().map(move |metric| Origin::Vendor(metric, unit));
                origins.map(move |origin| MetricInfo { origin, pmu, is_on_all_cores })
            });
            let common = self.generic_metrics(pmu).chain(Self::common_metrics(pmu));
            let common = common.filter(move |info| !is_vendors(info.name()));
            of_caller.chain(of_vendor.chain(common).filter(move |it| callers(it.name()).is_none()))
        }))
    }

    fn unit_with_tree(self, core: Pmu<'a>) -> Option<Unit<'a>> {
        // The stand-in for an absent PMU is of neither type, and so gets a hybrid's big cores' tree.
        let is_stand_in = core.is_core() && !self.machine.has_core_pmu();
        let all = self.model(core).filter(|_| is_stand_in).into_iter().flat_map(Model::units);
        let of_big_cores = all.filter(|unit| unit.pmu() == "cpu_core");
        self.vendor_units(core).chain(of_big_cores).find(|unit| unit.nodes().next().is_some())
    }

    /// The best unit whose level 1 an Arm core counts, for a core that has no tree of its own.
    fn generic_unit(self, core: Pmu<'a>) -> Option<Unit<'a>> {
        if !core.is_arm() || self.unit_with_tree(core).is_some() {
            return None;
        }
        let is_arms = |table: &Table<'_>| table.architecture() == "arm64";
        let table =
            self.table.filter(is_arms).or_else(|| self.builtin.for_architecture("arm64"))?;
        table.generic_units().find(|unit| {
            unit.nodes().all(|(node, metric)| node.level() > 1 || self.counts_all(core, metric))
        })
    }

    /// The metrics of that unit which the core has the events for.
    fn generic_metrics(self, core: Pmu<'a>) -> impl Iterator<Item = MetricInfo<'a>> {
        next_only(self.generic_unit(core).into_iter().flat_map(move |unit| {
            let is_on_all_cores = !self.machine.is_hybrid();
            let offered = unit.metrics().filter(move |&metric| self.counts_all(core, metric));
            let origins = offered.map(move |metric| Origin::Vendor(metric, unit));
            origins.map(move |origin| MetricInfo { origin, pmu: core, is_on_all_cores })
        }))
    }

    /// Whether a core counts every name in a formula that has only plain events.
    fn counts_all(self, core: Pmu<'a>, metric: TableMetric<'_>) -> bool {
        let mut counts_all = true;
        let parsed = parse(metric.formula(), |op, _| {
            if let Op::Symbol(Symbol::Name(name)) = op {
                let event = self.find_event(core, name.spelling());
                counts_all &= event.is_some_and(|event| self.implements(core, event));
            }
        });
        parsed.is_ok() && counts_all
    }

    /// A PMU's metrics of one name. Each hides those after it.
    fn namesakes(self, pmu: Pmu<'a>, name: &str) -> impl Iterator<Item = MetricInfo<'a>> {
        let of_vendor = self.vendor_units(pmu).filter_map(move |unit| {
            let origin = Origin::Vendor(unit.metric(name)?, unit);
            Some(MetricInfo { origin, pmu, is_on_all_cores: self.is_for_all_cores(unit, pmu) })
        });
        let common = common_unit(pmu).and_then(|unit| unit.metric(name));
        let common = common.map(|metric| common_metric(metric, pmu));
        let generic = self.generic_metrics(pmu).find(|it| it.name().eq_ignore_ascii_case(name));
        next_only(self.callers_namesakes(pmu, name).chain(of_vendor).chain(generic.or(common)))
    }

    fn callers_namesakes(
        self,
        pmu: Pmu<'a>,
        name: &str,
    ) -> impl Iterator<Item = MetricInfo<'a>> + use<'a> {
        let named = MetricDefinition::named(self.definitions, name);
        named.iter().filter_map(move |definition| callers_metric(definition, pmu))
    }

    /// One PMU of each family: each core type, and the first instance of every other PMU.
    fn pmu_families(self) -> impl Iterator<Item = Pmu<'a>> {
        let pmus = self.machine.all_pmus();
        next_only(pmus.clone().filter(move |pmu| {
            !pmus.clone().any(|other| other.id() < pmu.id() && other.family() == pmu.family())
        }))
    }

    fn is_for_all_cores(self, unit: Unit<'_>, pmu: Pmu<'_>) -> bool {
        let model_of = |pmu| self.model(pmu).map(Model::name);
        unit.pmu() == DEFAULT_CORE
            && self.machine.core_pmus().all(|core| model_of(core) == model_of(pmu))
    }
}

#[doc(hidden)]
impl<'a> Catalog<'a> {
    /// Every name of a metric or a group that a plan accepts, some of them many times.
    pub fn metric_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.metrics_by_pmu().flat_map(|metric| iter::once(metric.name()).chain(metric.groups()))
    }

    /// A definition as it applies to each core type or unit, whether the catalog has it or not.
    pub fn instances(
        &self,
        definition: &'a MetricDefinition<'a>,
    ) -> impl Iterator<Item = MetricInfo<'a>> + use<'a> {
        self.pmu_families().filter_map(move |pmu| callers_metric(definition, pmu))
    }

    /// Whether a core type's tree is from its table, and not one made of whatever events it lists.
    pub fn has_tree_in_table(&self, core: Pmu<'a>) -> bool {
        self.unit_with_tree(core).is_some()
    }
}

fn common_metric<'a>(metric: TableMetric<'a>, pmu: Pmu<'a>) -> MetricInfo<'a> {
    MetricInfo { origin: Origin::Common(metric), pmu, is_on_all_cores: pmu.is_core() }
}

fn callers_metric<'a>(
    definition: &'a MetricDefinition<'a>,
    pmu: Pmu<'a>,
) -> Option<MetricInfo<'a>> {
    describes(definition.pmu.as_deref().unwrap_or(DEFAULT_CORE), pmu).then_some(MetricInfo {
        origin: Origin::Caller(definition),
        pmu,
        is_on_all_cores: definition.pmu.is_none(),
    })
}
