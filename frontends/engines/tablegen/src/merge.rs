//! Joins the data that several sources have for one architecture, before it is finished.

use std::collections::{BTreeMap, HashMap};
use std::mem;

use pmuscope_core::Table;

use crate::architecture::Rule;
use crate::model::{DEFAULT_CORE, Metric, Model, Unit, Units, is_core};
use crate::read::arm;
use crate::{Architecture, Error, topdown, unpack};

impl Architecture {
    /// Adds the CPUs that only `other` knows.
    ///
    /// Those that are known keep their events and metrics, to go on agreeing with perf. They take only
    /// what Linux's format cannot say or Linux does not name.
    pub(crate) fn add_missing(&mut self, mut other: Self) -> Result<(), Error> {
        let known: Vec<_> = self.with_selector(|model_for| {
            other.rules.iter().map(|rule| model_for(&rule.cpus.example())).collect()
        })?;
        let topics = self.topics();
        other.models.iter_mut().for_each(|model| model.adopt(&topics));
        for (rule, known) in other.rules.into_iter().zip(known) {
            let theirs = other.models.iter().find(|model| model.name == rule.model);
            match (self.model_mut(known.as_ref().unwrap_or(&rule.model)), theirs) {
                (Some(ours), Some(theirs)) => ours.supplement(theirs),
                (None, Some(theirs)) => self.models.push(theirs.clone()),
                (_, None) => {}
            }
            if known.is_none() && self.model_mut(&rule.model).is_some() {
                self.rules.push(rule);
            }
        }
        Ok(())
    }

    /// Puts what a built-in table has for the same CPUs under this data, which wins name by name.
    pub(crate) fn lay_over(&mut self, builtin: Table<'_>) -> Result<(), Error> {
        let ids = self.rules.iter().map(|Rule { cpus, .. }| cpus.example());
        let ids = ids.chain(builtin.cpu_names().map(|(_, id)| id.to_owned()));
        let mut counterparts = BTreeMap::<_, BTreeMap<_, _>>::new();
        self.with_selector(|model_for| {
            for (ours, theirs) in ids.filter_map(|id| model_for(&id).zip(builtin.model_for(&id))) {
                counterparts.entry(ours).or_default().insert(theirs.name(), theirs);
            }
        })?;
        for model in &mut self.models {
            let Some(all) = counterparts.get(&model.name) else { continue };
            // An old rule may cover designs that have since been told apart.
            let only = all.values().next().filter(|_| all.len() == 1);
            if let Some(&theirs) = only.or_else(|| all.get(model.name.as_str())) {
                model.lay_over(unpack::model(theirs));
            }
        }
        self.system.units.lay_over(unpack::units(builtin.system_units()));
        Ok(())
    }

    /// The heading of each name of an event.
    fn topics(&self) -> HashMap<String, String> {
        let units = self.models.iter().flat_map(|model| model.units.0.values());
        let events: BTreeMap<_, _> = units.flat_map(|unit| &unit.events).collect();
        events.into_iter().map(|(name, event)| (name.clone(), event.topic.clone())).collect()
    }
}

impl Model {
    /// Files its events where other models have theirs, which also lets a table store them once.
    fn adopt(&mut self, topics: &HashMap<String, String>) {
        for (name, event) in self.units.0.values_mut().flat_map(|unit| &mut unit.events) {
            if let Some(topic) = topics.get(name) {
                event.topic.clone_from(topic);
            }
        }
    }

    fn supplement(&mut self, other: &Self) {
        for (pmu, core) in self.cores() {
            let Some(theirs) = other.units.get(pmu) else { continue };
            if core.method.is_empty() {
                core.method.clone_from(&theirs.method);
            }
            for event in theirs.events.values().filter(|it| arm::is_our_name(&other.name, &it.name))
            {
                core.add_event(event.clone());
            }
        }
    }

    fn lay_over(&mut self, builtin: Self) {
        // An event for any core must hide its namesake on each type of core.
        if let Some(for_any) = self.units.0.get_mut(&(DEFAULT_CORE.to_owned(), None))
            && builtin.units.get("cpu_core").is_some()
        {
            let events = mem::take(&mut for_any.events);
            for (pmu, _) in builtin.units.0.keys().filter(|(pmu, _)| pmu.starts_with("cpu_")) {
                let core = self.units.get_or_add(pmu, None);
                events.values().cloned().for_each(|event| core.add_event(event));
            }
        }
        self.design = builtin.design;
        self.counts = builtin.counts.into_iter().chain(mem::take(&mut self.counts)).collect();
        self.units.lay_over(builtin.units);
    }
}

impl Units {
    fn lay_over(&mut self, builtin: Self) {
        for ((pmu, identifier), theirs) in builtin.0 {
            let ours = self.get_or_add(&pmu, identifier);
            // The nodes of two releases of a tree would count the same time twice.
            let has_tree = is_core(&pmu) && topdown::has_root(ours);
            ours.lay_over(theirs, |metric| !(has_tree && topdown::is_part_of_method(metric)));
        }
    }
}

impl Unit {
    fn lay_over(&mut self, builtin: Self, is_kept: impl Fn(&Metric) -> bool) {
        for (name, theirs) in builtin.events {
            let latency = theirs.retirement_latency;
            let ours = self.events.entry(name).or_insert(theirs);
            // Intel publishes these apart from its events.
            ours.retirement_latency = ours.retirement_latency.or(latency);
        }
        builtin.metrics.into_values().filter(is_kept).for_each(|metric| self.add_metric(metric));
        if self.method.is_empty() {
            self.method = builtin.method;
        }
    }
}
