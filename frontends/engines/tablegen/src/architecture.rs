//! The content of one table: its models, and the rules and names that select them.

use std::collections::{BTreeMap, HashSet};

use pmuscope_core::Table;

use crate::layout::Layout;
use crate::model::{Model, Units};
use crate::pattern::Pattern;
use crate::{Descriptions, Error, data};

/// The content of one table, between reading and packing.
#[derive(Clone, Debug, Default)]
pub struct Architecture {
    pub(crate) name: &'static str,
    pub(crate) source: String,
    /// The models, sorted by name.
    pub(crate) models: Vec<Model>,
    /// The rules, of which the first that matches a CPU decides its model.
    pub(crate) rules: Vec<Rule>,
    pub(crate) cpu_names: Vec<(String, String)>,
    pub(crate) system_units: Units,
    /// The models for a core that has no tree of its own, the best first. No rule selects them.
    pub(crate) generic_models: Vec<Model>,
}

/// One line of a mapfile.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) cpus: Cpus,
    pub(crate) model: String,
    /// The PMUs. They are kept here because CPUs that share a model's events may still differ in
    /// layout.
    pub(crate) layouts: Vec<Layout>,
}

/// The CPUs that a rule is for.
#[derive(Clone, Debug)]
pub(crate) enum Cpus {
    /// An Arm part, from this revision on.
    Midr(u32),
    Matching(Pattern),
}

impl Architecture {
    /// `x86`, `arm64`, `riscv`, `powerpc`, `s390`, or `common` for what every CPU has.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The name of the model that a user's name for a CPU stands for, such as `neoverse-v2`.
    pub fn model_named(&self, name: &str) -> Result<Option<String>, Error> {
        let bytes = self.pack(Descriptions::Own)?;
        let table = Table::from_bytes(&bytes).map_err(|error| Error::new(self.name, error))?;
        let cpu = table.cpu_names().find(|(known, _)| known.eq_ignore_ascii_case(name));
        Ok(cpu.and_then(|(_, id)| table.model_for(id)).map(|model| model.name().to_owned()))
    }

    /// Drops the events and metrics of every other model, and those of systems' devices.
    ///
    /// The other models stay, empty, or a broad rule could give their CPUs the wrong events.
    pub fn narrow_to(&mut self, models: &[String]) {
        for model in self.models.iter_mut().filter(|model| !models.contains(&model.name)) {
            model.units = Units::default();
        }
        self.system_units = Units::default();
    }

    /// A built-in description that is also a vendor's, but for case, spacing and punctuation.
    ///
    /// If this is `None`, tables packed with [`Descriptions::Own`] hold no vendor's
    /// description.
    pub fn copied_description(architectures: &[Self]) -> Option<&str> {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let all = || architectures.iter().flat_map(Self::units).flat_map(Units::descriptions);
        let vendors: HashSet<_> = all().flat_map(|description| &description.vendors).collect();
        let vendors: HashSet<_> = vendors.into_iter().map(|text| letters(text)).collect();
        let mut builtin = all().filter_map(|description| description.builtin.as_deref());
        builtin.find(|text| vendors.contains(&letters(text)))
    }

    /// The units of each model, then the system's.
    pub(crate) fn units(&self) -> impl Iterator<Item = &Units> {
        let models = self.models.iter().chain(&self.generic_models);
        models.map(|model| &model.units).chain([&self.system_units])
    }
}

const KNOWN_CPUS: &str = include_str!("../data/cpu-names.txt");

/// The names that a user may give a CPU, sorted, each with an identifier that selects its model. A
/// model that no rule selects has no name.
pub(crate) fn find_cpu_names(architecture: &Architecture) -> Result<Vec<(String, String)>, Error> {
    // The reader is the judge of what an identifier selects, and needs only the rules for that.
    let rules = architecture.rules.clone();
    let bytes = Architecture { rules, ..Architecture::default() }.pack(Descriptions::Own)?;
    let table = Table::from_bytes(&bytes).map_err(|error| Error::new(architecture.name, error))?;
    let selected_by = |cpu_id: &str| table.model_for(cpu_id).map(pmuscope_core::Model::name);

    let is_model = |name| architecture.models.iter().any(|model| model.name == name);
    let mut names: BTreeMap<_, _> = data::entries(KNOWN_CPUS)
        .filter(|&(name, id)| selected_by(id).is_some_and(|model| model == name || !is_model(name)))
        .map(|(name, id)| (name.to_owned(), id.to_owned()))
        .collect();

    for rule in &architecture.rules {
        if names.contains_key(&rule.model) {
            continue;
        }
        let selects_model = |cpu_id: &String| selected_by(cpu_id) == Some(&rule.model);
        let example = match &rule.cpus {
            Cpus::Midr(midr) => Some(format!("{midr:#018x}")).filter(selects_model),
            Cpus::Matching(pattern) => pattern.examples().take(1024).find(selects_model),
        };
        names.extend(example.map(|cpu_id| (rule.model.clone(), cpu_id)));
    }
    Ok(names.into_iter().collect())
}
