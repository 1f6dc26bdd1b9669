//! The content of one table: its models, and the rules and names that select them.

use std::collections::BTreeMap;

use pmuscope_core::Table;

use crate::layout::{self, Layout};
use crate::model::{Model, Units};
use crate::pattern::Pattern;
use crate::read::generic;
use crate::{Descriptions, Error, data, everyday, topdown};

/// The content of one table, between reading and packing.
#[derive(Clone, Debug, Default)]
pub struct Architecture {
    pub(crate) name: &'static str,
    pub(crate) source: String,
    /// The models, sorted by name once it is finished.
    pub(crate) models: Vec<Model>,
    /// The rules, of which the first that matches a CPU decides its model.
    pub(crate) rules: Vec<Rule>,
    pub(crate) cpu_names: Vec<(String, String)>,
    /// What belongs to a system rather than to a CPU.
    pub(crate) system: Model,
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

impl Rule {
    pub(crate) fn new(cpus: Cpus, model: &str) -> Self {
        Self { cpus, model: model.to_owned(), layouts: Vec::new() }
    }
}

/// The CPUs that a rule is for.
#[derive(Clone, Debug)]
pub(crate) enum Cpus {
    /// An Arm part, from this revision on.
    Midr(u32),
    Matching(Pattern),
}

impl Cpus {
    /// The identifiers of some of them.
    pub(crate) fn examples(&self) -> Box<dyn Iterator<Item = String> + '_> {
        match self {
            Self::Midr(midr) => Box::new([format!("{midr:#018x}")].into_iter()),
            Self::Matching(pattern) => Box::new(pattern.examples().take(1024)),
        }
    }

    pub(crate) fn example(&self) -> String {
        self.examples().next().unwrap_or_default()
    }
}

impl Architecture {
    /// `x86`, `arm64`, `riscv`, `powerpc`, `s390`, or `common` for what every CPU has.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The events and metrics of the source that are not in the table, each with the reason.
    pub fn left_out(&self) -> impl Iterator<Item = &Error> {
        self.models.iter().chain([&self.system]).flat_map(|model| &model.left_out)
    }

    /// The name of the model that a user's name for a CPU stands for, such as `neoverse-v2`.
    pub fn model_named(&self, name: &str) -> Result<Option<String>, Error> {
        let cpu = self.cpu_names.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.with_selector(|model_for| model_for(&cpu?.1))
    }

    /// Drops the events and metrics of every other model, and those of systems' devices.
    ///
    /// The other models stay, empty, or a broad rule could give their CPUs the wrong events.
    pub fn narrow_to(&mut self, models: &[String]) {
        for model in self.models.iter_mut().filter(|model| !models.contains(&model.name)) {
            model.units = Units::default();
        }
        self.system = Model::default();
    }

    /// Every model, the generic ones and the system's too.
    pub(crate) fn all_models(&self) -> impl Iterator<Item = &Model> {
        self.models.iter().chain(&self.generic_models).chain([&self.system])
    }

    pub(crate) fn model_mut(&mut self, name: &str) -> Option<&mut Model> {
        self.models.iter_mut().find(|model| model.name == name)
    }

    /// Adds all that follows from the vendors' data: our metrics, the trees, the layouts and the names.
    pub(crate) fn finish(mut self) -> Result<Self, Error> {
        self.models.sort_by(|a, b| a.name.cmp(&b.name));
        for model in &mut self.models {
            everyday::add(self.name, &mut model.units)?;
            topdown::add(self.name, model)?;
            for rule in self.rules.iter_mut().filter(|rule| rule.model == model.name) {
                rule.layouts = layout::of(self.name, &rule.cpus.example(), model);
            }
        }
        if self.name == "arm64" {
            self.generic_models = generic::arm_models()?;
        }
        self.cpu_names = self.with_selector(|model_for| self.find_cpu_names(model_for))?;
        Ok(self)
    }

    /// Lends a function that gives the name of the model which a CPU's identifier selects.
    pub(crate) fn with_selector<T>(&self, ask: impl FnOnce(Selector<'_>) -> T) -> Result<T, Error> {
        // The reader is the judge of that, and needs only the rules.
        let bytes =
            Self { rules: self.rules.clone(), ..Self::default() }.pack(Descriptions::Own)?;
        let table = Table::from_bytes(&bytes).map_err(|error| Error::new(self.name, error))?;
        Ok(ask(&|cpu_id| Some(table.model_for(cpu_id)?.name().to_owned())))
    }

    /// The names that a user may give a CPU, sorted, each with an identifier that selects its model.
    /// A model that no rule selects has no name.
    fn find_cpu_names(&self, model_for: Selector<'_>) -> Vec<(String, String)> {
        let is_model = |name| self.models.iter().any(|model| model.name == name);
        let mut names: BTreeMap<_, _> = data::entries(include_str!("../data/cpu-names.txt"))
            .filter(|&(name, id)| model_for(id).is_some_and(|it| it == name || !is_model(name)))
            .map(|(name, id)| (name.to_owned(), id.to_owned()))
            .collect();
        for Rule { cpus, model, .. } in &self.rules {
            if !names.contains_key(model) {
                let example = cpus.examples().find(|id| model_for(id).as_ref() == Some(model));
                names.extend(example.map(|cpu_id| (model.clone(), cpu_id)));
            }
        }
        names.into_iter().collect()
    }
}

pub(crate) type Selector<'s> = &'s dyn Fn(&str) -> Option<String>;
