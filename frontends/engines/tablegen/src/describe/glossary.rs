//! The descriptions of one machine's events and metrics.

use pmuscope_core::{Catalog, EventInfo, MetricInfo, Pmu};

use super::{Describer, Home, PACK, home};
use crate::model::core_type;
use crate::store::{ImportedTexts, architecture_of};

/// What a machine's events and metrics mean. A file of descriptions is unpacked when it is first needed.
///
/// ```
/// use pmuscope_core::{Catalog, Machine, Table};
/// use pmuscope_tablegen::Glossary;
///
/// let machine = Machine::assume("cortex-a55", Table::builtin())?;
/// let catalog = Catalog::new(&machine);
/// let glossary = Glossary::new(catalog);
/// assert!(catalog.events().all(|event| glossary.of_event(event).text().is_some()));
/// # Ok::<(), pmuscope_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    describer: Describer<'static>,
    /// The name of each core PMU, and of its model.
    models: Vec<(String, String)>,
    pub(crate) imported: ImportedTexts,
}

/// What is said about one event or metric.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description<'a> {
    own: Option<String>,
    /// From an import, or from the user's own file of metrics.
    given: Option<&'a str>,
}

impl Description<'_> {
    /// The project's description, or else the one that was imported.
    pub fn text(&self) -> Option<&str> {
        self.own.as_deref().or(self.given)
    }

    /// The vendor's description, where one was imported and [`Description::text`] is another.
    pub fn vendors(&self) -> Option<&str> {
        self.given.filter(|&given| Some(given) != self.text())
    }
}

impl Glossary {
    /// The project's descriptions for a catalog's machine, and those in the catalog's table.
    pub fn new(catalog: Catalog<'_>) -> Self {
        let machine = catalog.machine();
        // Descriptions know a CPU by its built-in model, whatever an import calls it.
        let builtin = Catalog::new(machine);
        let models = machine.pmus().filter(|pmu| pmu.is_core()).map(|core| {
            let model = builtin.model(core).or_else(|| catalog.model(core));
            (core.name().to_owned(), model.map_or("", |it| it.name()).to_owned())
        });
        Self {
            describer: Describer::new(PACK, architecture_of(machine)),
            models: models.collect(),
            imported: ImportedTexts::default(),
        }
    }

    /// What an event counts.
    pub fn of_event<'a>(&'a self, event: EventInfo<'a>) -> Description<'a> {
        let (describer, name) = (&self.describer, event.name());
        let own = match (event.default_pmu(), event.table_pmu()) {
            (Some(pmu), Some(unit)) => describer.of_event(name, self.home(pmu, unit)),
            // Any driver may call an event `cycles`, so these are known only with their PMU.
            _ if event.needs_pmu() => describer.of_common(&format!("{}/{name}", event.pmu())),
            (Some(core), None) if !event.is_generic() => {
                describer.of_event(name, self.home(core, core_type(core.name())))
            }
            _ => describer.of_common(name),
        };
        Description { own, given: event.description().or_else(|| self.imported.of_event(event)) }
    }

    /// What a metric means.
    pub fn of_metric<'a>(&'a self, metric: MetricInfo<'a>) -> Description<'a> {
        if metric.is_callers() {
            return Description { own: None, given: metric.description() };
        }
        let own = match metric.table_pmu() {
            Some(unit) => {
                let home = self.home(metric.default_pmu(), unit);
                self.describer.of_metric(metric.name(), metric.groups(), home)
            }
            None => self.describer.of_common(metric.name()),
        };
        Description { own, given: metric.description().or_else(|| self.imported.of_metric(metric)) }
    }

    fn home<'h>(&'h self, pmu: Pmu<'_>, unit: &'h str) -> Home<'h> {
        // An uncore unit is of the first core's model.
        let core = self.models.iter().find(|(name, _)| name == pmu.name()).or(self.models.first());
        home(core.map_or("", |(_, model)| model), unit)
    }
}
