//! What events and metrics mean, in the project's own words and in any that a user has imported.
//!
//! The project's are not in the tables. They are many times the size, and most programs show none.

mod chapter;
mod check;
mod glossary;
mod phrasebook;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::Path;

use pmuscope_core::internal::Unit;
use walkdir::WalkDir;

pub use self::glossary::{Description, Glossary};
use self::phrasebook::{Home, METRIC, Phrasebook};
use crate::model::{core_type, is_core};
use crate::{Architecture, Error, data, everyday};

/// The files of `data/descriptions`, as `cargo xtask gen-tables` packed them.
static PACK: &[u8] = include_bytes!("../../data/descriptions.pack");

/// The project's files of descriptions, packed.
#[derive(Clone, Debug)]
pub struct OwnDescriptions(Vec<u8>);

impl OwnDescriptions {
    /// Packs a folder that has one of `.txt` files for each architecture. Fails at a malformed line.
    pub fn pack(folder: &Path) -> Result<Self, Error> {
        let mut files = Vec::new();
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry.map_err(|error| Error::new(folder.display(), error))?.into_path();
            if path.extension() == Some("txt".as_ref()) {
                let text =
                    fs::read_to_string(&path).map_err(|it| Error::new(path.display(), it))?;
                let name = path.strip_prefix(folder).unwrap_or(&path).display().to_string();
                if name.contains(char::is_whitespace) {
                    return Err(Error::new(name, "a file's name may have no spaces"));
                }
                files.push((name, text));
            }
        }
        phrasebook::pack(&files).map(Self)
    }

    /// The pack.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether another pack holds the same. Its bytes may differ, since compressors do.
    pub fn reads_as(&self, pack: &[u8]) -> bool {
        Phrasebook::open(&self.0, "").reads_as(&Phrasebook::open(pack, ""))
    }

    /// The name and the description of each event and metric of a packed unit of a model.
    #[doc(hidden)]
    pub fn of_unit<'t>(
        &self,
        architecture: &str,
        model: &str,
        unit: Unit<'t>,
    ) -> Vec<(&'t str, Option<String>)> {
        let (describer, home) = (Describer::new(&self.0, architecture), home(model, unit.pmu()));
        let events = unit.events().map(|it| (it.name(), describer.of_event(it.name(), home)));
        let metrics =
            unit.metrics().map(|it| (it.name(), describer.of_metric(it.name(), it.groups(), home)));
        events.chain(metrics).collect()
    }

    /// Gives an architecture's events and metrics their descriptions, for a table that is to hold them.
    pub fn add_to(&self, architecture: &mut Architecture) {
        let describer = Describer::new(&self.0, architecture.name);
        let Architecture { models, generic_models, system, .. } = architecture;
        for model in models.iter_mut().chain(generic_models).chain([system]) {
            for ((pmu, _), unit) in &mut model.units.0 {
                let home = home(&model.design, pmu);
                for event in unit.events.values_mut() {
                    event.description.own = describer.of_event(&event.name, home);
                }
                for metric in unit.metrics.values_mut() {
                    metric.description.own =
                        describer.of_metric(&metric.name, &metric.groups, home);
                }
            }
        }
    }
}

fn home<'h>(model: &'h str, pmu: &'h str) -> Home<'h> {
    Home { model, pmu: if is_core(pmu) { core_type(pmu) } else { pmu } }
}

/// The project's descriptions for the CPUs of one architecture.
#[derive(Clone, Debug, Default)]
struct Describer<'p> {
    own: Phrasebook<'p>,
    common: Phrasebook<'p>,
}

impl<'p> Describer<'p> {
    fn new(pack: &'p [u8], architecture: &str) -> Self {
        let [own, common] =
            [architecture, "common"].map(|it| Phrasebook::open(pack, &format!("{it}/")));
        Self { own, common }
    }

    /// Describes what means the same on every CPU.
    fn of_common(&self, name: &str) -> Option<String> {
        self.common.describe(&name.to_ascii_lowercase(), home("common", "cpu"))
    }

    fn of_event(&self, name: &str, home: Home<'_>) -> Option<String> {
        self.own.describe(&name.to_ascii_lowercase(), home)
    }

    fn of_metric(
        &self,
        name: &str,
        groups: impl IntoIterator<Item: AsRef<str>>,
        home: Home<'_>,
    ) -> Option<String> {
        let groups: Vec<_> = groups.into_iter().collect();
        if groups.iter().any(|group| group.as_ref() == everyday::GROUP) {
            return self.of_common(name);
        }
        let name = name.to_ascii_lowercase();
        let meaning =
            || Some(data::explanation(&name).meaning.to_owned()).filter(|it| !it.is_empty());
        // A node of one vendor's core may have the name of an event of another's.
        let is_node = groups.iter().any(|group| group.as_ref().starts_with("TopdownL"));
        (is_node.then(meaning).flatten())
            .or_else(|| self.own.describe(&format!("{METRIC}{name}"), home))
            .or_else(|| self.own.describe(&name, home))
            .or_else(meaning)
    }
}
