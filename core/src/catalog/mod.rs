//! The events and metrics of one machine: its tables and its sysfs names together.

mod event_info;
mod event_kind;
mod implemented;
mod metric_definition;
mod metric_file;
mod metric_info;
mod metric_lookup;
#[cfg(feature = "alloc")]
mod shared;

pub use event_info::EventInfo;
pub(crate) use event_info::Timer;
pub(crate) use event_kind::{EventKind, event_and_modifiers};
pub use metric_definition::MetricDefinition;
pub use metric_info::{MetricInfo, NodeInfo};
#[cfg(feature = "alloc")]
pub use shared::SharedCatalog;

use crate::machine::{Alias, names_instance};
use crate::next_only::next_only;
use crate::syntax::Terms;
use crate::table::{BuiltinTables, DEFAULT_CORE, PmuLayout, TableEvent, Unit};
use crate::{Machine, Model, Pmu, Table};

/// The number of core types whose models are looked up once. Further ones are on each use.
const REMEMBERED_CORE_TYPES: usize = 4;

type Models<'t> = [Option<Model<'t>>; REMEMBERED_CORE_TYPES];

/// What can be counted and computed on a machine. It borrows everything and never allocates.
#[derive(Clone, Copy, Debug)]
pub struct Catalog<'a> {
    machine: &'a Machine<'a>,
    table: Option<Table<'a>>,
    models: Models<'a>,
    /// The tables for a core that `table` lacks.
    pub(crate) builtin: BuiltinTables,
    /// The user's metrics, in the order of [`MetricDefinition::sort`].
    definitions: &'a [MetricDefinition<'a>],
}

/// Where an event's encoding comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Definition<'a> {
    Table(TableEvent<'a>),
    Sysfs(Alias<'a>),
}

impl Definition<'_> {
    /// The value of its `event` field.
    fn code(self) -> Option<u64> {
        match self {
            Self::Table(event) => event.terms().find(|term| term.0 == "event").map(|term| term.1),
            Self::Sysfs(alias) => Terms::parse(alias.terms).ok()?.value_of("event")?.number().ok(),
        }
    }
}

impl<'a> Catalog<'a> {
    /// The catalog from the built-in tables. An unknown CPU still has its sysfs and generic events.
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self::of(machine, BuiltinTables::all(), None)
    }

    /// The catalog of the generic events, their metrics and the events that the kernel names.
    ///
    /// A program that makes no other links none of the vendors' tables.
    pub fn generic(machine: &'a Machine<'a>) -> Self {
        Self::of(machine, BuiltinTables::default(), None)
    }

    /// The catalog from `table`, or else from the one of `builtin` that knows the machine.
    #[doc(hidden)]
    pub fn of(machine: &'a Machine<'a>, builtin: BuiltinTables, table: Option<Table<'a>>) -> Self {
        let (table, models) = table_and_models(machine, builtin, table);
        Self { machine, table, models, builtin, definitions: &[] }
    }

    /// The catalog from a table of the caller's. A type of core that it lacks has the built-in one.
    pub fn with_table(machine: &'a Machine<'a>, table: Table<'a>) -> Self {
        Self::of(machine, BuiltinTables::all(), Some(table))
    }

    /// The catalog with the caller's own metrics, which it sorts, in place of any given before.
    ///
    /// Their formulas may name each other and the machine's metrics. One hides the machine's metric
    /// of the same name, except from the vendor's formulas and from its own.
    #[must_use]
    pub fn with_metrics(self, definitions: &'a mut [MetricDefinition<'_>]) -> Self {
        MetricDefinition::sort(definitions);
        Self { definitions, ..self }
    }

    /// A catalog with the same table and metrics for a later look at the machine, as when a CPU has
    /// gone offline.
    #[doc(hidden)]
    #[must_use]
    pub fn for_machine(self, machine: &'a Machine<'a>) -> Self {
        Self { definitions: self.definitions, ..Self::of(machine, self.builtin, self.table) }
    }

    /// The machine.
    pub fn machine(&self) -> &'a Machine<'a> {
        self.machine
    }

    /// The model whose table describes a PMU, if the CPU is known.
    #[doc(hidden)]
    pub fn model(&self, pmu: Pmu<'_>) -> Option<Model<'a>> {
        match self.models.get(pmu.id().0 as usize) {
            _ if !pmu.is_core() => self.models[0],
            Some(&model) => model,
            None => model_for(self.table?, self.builtin, cpu_id(self.machine, pmu)),
        }
    }

    pub(crate) fn layout(&self, core: Pmu<'_>) -> Option<PmuLayout<'a>> {
        let mut cores = self.model(core)?.layouts().filter(|layout| layout.is_core());
        let first = cores.next();
        cores.find(|layout| layout.name() == core.name()).or(first)
    }

    /// Whether `name` is Intel's `slots` or a share of it, which the CPU has and the kernel hides.
    pub(crate) fn lacks_slots_for(&self, core: Pmu<'_>, name: &str) -> bool {
        let cpu_has = |wanted: &str| {
            let mut aliases = self.layout(core).into_iter().flat_map(PmuLayout::aliases);
            aliases.any(|(name, _)| name.eq_ignore_ascii_case(wanted))
        };
        let is_of_slots = name.eq_ignore_ascii_case("slots") || name.starts_with("topdown-");
        let is_hidden = self.machine.has_core_pmu() && core.alias("slots").is_none();
        core.is_core() && is_of_slots && is_hidden && cpu_has("slots") && cpu_has(name)
    }

    /// The units that the CPU's and the devices' tables have for a PMU.
    fn vendor_units(&self, pmu: Pmu<'a>) -> impl Iterator<Item = Unit<'a>> + use<'a> {
        let identifier = pmu.identifier().filter(|_| !pmu.is_core());
        let of_devices = self.table.zip(identifier).into_iter().flat_map(|(table, identifier)| {
            table.system_units().filter(move |unit| unit.accepts_identifier(identifier))
        });
        let of_cpu = self.model(pmu).into_iter().flat_map(Model::units);
        next_only(of_cpu.chain(of_devices).filter(move |&unit| describes(unit.pmu(), pmu)))
    }

    /// Finds an event by name. As in perf, a vendor's table beats sysfs, which beats the generic names.
    pub(crate) fn find_event(&self, pmu: Pmu<'a>, name: &str) -> Option<Definition<'a>> {
        self.own_event(pmu, name).or_else(|| generic_event(pmu, name).map(Definition::Table))
    }

    /// Finds an event in the vendor's table or in sysfs, and not among the generic names.
    pub(crate) fn own_event(&self, pmu: Pmu<'a>, name: &str) -> Option<Definition<'a>> {
        let in_table = self.vendor_units(pmu).find_map(|unit| unit.event(name));
        in_table.map(Definition::Table).or_else(|| pmu.alias(name).map(Definition::Sysfs))
    }

    /// The event in any unit of the CPU's table, with a PMU on this machine or without.
    pub(crate) fn table_event(&self, name: &str) -> Option<TableEvent<'a>> {
        self.models[0]?.event(name)
    }
}

/// The table and the models of a machine. With no `table`, it is the built-in one that knows the
/// CPU, or else one that knows devices.
fn table_and_models<'t>(
    machine: &Machine<'_>,
    builtin: BuiltinTables,
    table: Option<Table<'t>>,
) -> (Option<Table<'t>>, Models<'t>) {
    let mut ids = machine.core_pmus().map(|core| cpu_id(machine, core));
    let table = table
        .or_else(|| builtin.iter().find(|it| ids.clone().any(|id| it.model_for(id).is_some())))
        .or_else(|| builtin.iter().find(|it| it.system_units().next().is_some()));
    (table, core::array::from_fn(|_| model_for(table?, builtin, ids.next()?)))
}

/// A CPU's model in a table, or else in the built-in table of that architecture.
fn model_for<'t>(table: Table<'t>, builtin: BuiltinTables, cpu_id: &str) -> Option<Model<'t>> {
    let fallback = || builtin.for_architecture(table.architecture())?.model_for(cpu_id);
    table.model_for(cpu_id).or_else(fallback)
}

fn cpu_id<'m>(machine: &'m Machine<'_>, core: Pmu<'m>) -> &'m str {
    // The first CPU of an Arm machine speaks only for its own type.
    let is_apart = core.is_arm() && machine.is_hybrid();
    core.identifier().unwrap_or(if is_apart { "" } else { machine.identity().id() })
}

/// Whether a table's name for a PMU means this one.
fn describes(wanted: &str, pmu: Pmu<'_>) -> bool {
    match wanted {
        DEFAULT_CORE => pmu.is_core(),
        wanted => pmu.names().any(|name| names_instance(wanted, name)),
    }
}

/// The events and metrics that every CPU has by name.
fn common_unit(pmu: Pmu<'_>) -> Option<Unit<'static>> {
    Table::common().units().find(|&unit| describes(unit.pmu(), pmu))
}

/// A software, generic hardware or generic cache event, in any of its spellings.
pub(crate) fn generic_event(pmu: Pmu<'_>, name: &str) -> Option<TableEvent<'static>> {
    let unit = common_unit(pmu)?;
    unit.event(name).or_else(|| unit.event(&crate::syntax::usual_cache_name(name)?))
}
