use super::{Catalog, common_unit};
use crate::table::{DEFAULT_CORE, TableMetric, Unit};
use crate::{Model, Pmu};

/// A metric's definition.
#[derive(Clone, Copy, Debug)]
pub struct MetricInfo<'a> {
    pub(crate) metric: TableMetric<'a>,
    /// The other metrics that its formula may name.
    pub(crate) unit: Unit<'a>,
    /// The first instance of its PMU.
    pub(crate) pmu: Pmu<'a>,
    pub(crate) is_common: bool,
    is_on_all_cores: bool,
}

impl<'a> Catalog<'a> {
    /// Every metric, each definition once.
    ///
    /// Without a core PMU, the CPU's own metrics are left out: none of them could have a value.
    pub fn metrics(&self) -> impl Iterator<Item = MetricInfo<'a>> + use<'a> {
        let has_core_pmu = self.machine.has_core_pmu();
        self.metrics_by_pmu().filter(move |info| {
            let is_repeat = info.is_on_all_cores && info.pmu.id().0 > 0;
            !is_repeat && (has_core_pmu || info.is_common || !info.pmu.is_core())
        })
    }

    /// Every name of a metric or a group that a plan accepts, some of them many times.
    pub fn metric_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.metrics_by_pmu()
            .flat_map(|metric| core::iter::once(metric.name()).chain(metric.groups()))
    }

    /// Every metric, once for each core type or uncore unit that it applies to.
    pub(crate) fn metrics_by_pmu(&self) -> impl Iterator<Item = MetricInfo<'a>> + use<'a> {
        let catalog = *self;
        let pmus = self.machine.all_pmus();
        pmus.clone()
            .filter(move |pmu| {
                !pmus.clone().any(|other| other.id() < pmu.id() && other.family() == pmu.family())
            })
            .flat_map(move |pmu| {
                let is_shadowed =
                    move |name| catalog.vendor_units(pmu).any(|unit| unit.metric(name).is_some());
                let of_vendor = catalog
                    .vendor_units(pmu)
                    .flat_map(move |unit| catalog.metrics_of(unit, pmu, false));
                of_vendor.chain(
                    catalog.common_metrics(pmu).filter(move |info| !is_shadowed(info.name())),
                )
            })
    }

    /// The metrics that need only generic events.
    pub(crate) fn common_metrics(self, pmu: Pmu<'a>) -> impl Iterator<Item = MetricInfo<'a>> {
        common_unit(pmu).into_iter().flat_map(move |unit| self.metrics_of(unit, pmu, true))
    }

    fn metrics_of(
        self,
        unit: Unit<'a>,
        pmu: Pmu<'a>,
        is_common: bool,
    ) -> impl Iterator<Item = MetricInfo<'a>> {
        let model_of = |pmu| self.model(pmu).map(Model::name);
        let one_model = self.machine.core_pmus().all(|core| model_of(core) == model_of(pmu));
        let is_on_all_cores = unit.pmu() == DEFAULT_CORE && (is_common || one_model);
        unit.metrics().map(move |metric| MetricInfo {
            metric,
            unit,
            pmu,
            is_common,
            is_on_all_cores,
        })
    }
}

impl<'a> MetricInfo<'a> {
    /// The name. Letter case does not matter when it is typed.
    pub fn name(self) -> &'a str {
        self.metric.name()
    }

    /// The core type or uncore unit that it is for, unless it is for every core.
    pub fn pmu(self) -> Option<&'a str> {
        (!self.is_on_all_cores).then(|| self.pmu.family())
    }

    /// The groups that it belongs to.
    pub fn groups(self) -> impl Iterator<Item = &'a str> {
        self.metric.groups()
    }

    /// The formula, in perf's metric language.
    pub fn formula(self) -> &'a str {
        self.metric.formula()
    }

    /// A formula over unscaled metrics that is not zero when the value deserves attention.
    pub fn threshold(self) -> Option<&'a str> {
        self.metric.threshold()
    }

    /// What the formula's result is multiplied by to be in [`MetricInfo::unit`].
    pub fn scale(self) -> f64 {
        self.metric.scale()
    }

    /// The unit of the scaled value, which may be empty.
    pub fn unit(self) -> &'a str {
        self.metric.unit()
    }

    /// What it means, where the tables have words for it.
    pub fn description(self) -> Option<&'a str> {
        self.metric.description()
    }

    /// The events that the vendor suggests sampling to find the code behind it.
    pub fn sample_with(self) -> impl Iterator<Item = &'a str> {
        self.metric.sample_with()
    }
}
