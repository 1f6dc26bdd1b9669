//! Finds what is missing from the project's descriptions, and what is wrong in them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::chapter::Kind;
use super::{Describer, Home, OwnDescriptions, home};
use crate::model::core_type;
use crate::{Architecture, Error, Source};

/// The tables in which everything is described.
const DESCRIBED: [&str; 4] = ["x86", "arm64", "riscv", "common"];

/// The number of words in a row that no description may have in common with a vendor's.
const COPIED_WORDS: usize = 8;

/// Each of the project's texts, and where it is used.
type Texts = BTreeMap<String, String>;

impl OwnDescriptions {
    /// The faults of these descriptions for the tables that were read from `source`.
    ///
    /// They are a name without a description, a line that repeats another's key, a scope that fits no
    /// model, and a run of eight words that a vendor has too.
    pub fn faults(&self, architectures: &[Architecture], source: &Source) -> Vec<Error> {
        let (mut faults, mut texts) = (Vec::new(), Texts::new());
        for architecture in architectures.iter().filter(|it| DESCRIBED.contains(&it.name)) {
            let describer = Describer::new(&self.0, architecture.name);
            faults.extend(undescribed(&describer, architecture, &mut texts));
            faults.extend(faulty_lines(&describer, architecture, &mut texts));
        }
        faults.extend(copied(&texts, source));
        faults
    }
}

/// An error for each name that lacks a description. The others' descriptions are added to `texts`.
fn undescribed(
    describer: &Describer<'_>,
    architecture: &Architecture,
    texts: &mut Texts,
) -> Vec<Error> {
    let mut lacking = BTreeMap::new();
    let mut note = |name: &str, home: Home<'_>, text: Option<String>| {
        if let Some(text) = text {
            texts.entry(text).or_insert_with(|| name.to_owned());
        } else {
            lacking.entry(name.to_owned()).or_insert(format!("{}/{}", home.model, home.pmu));
        }
    };
    for model in architecture.all_models() {
        for ((pmu, _), unit) in &model.units.0 {
            let home = home(&model.design, pmu);
            for name in unit.events.keys() {
                note(name, home, describer.of_event(name, home));
            }
            for (name, metric) in &unit.metrics {
                note(name, home, describer.of_metric(name, &metric.groups, home));
            }
            for node in &unit.tree {
                note(&node.name, home, Some(node.advice.to_owned()).filter(|it| !it.is_empty()));
            }
        }
    }
    for rule in &architecture.rules {
        for layout in &rule.layouts {
            let home = home(&rule.model, core_type(layout.name));
            for &(name, _) in &layout.aliases {
                let text = if layout.is_core {
                    describer.of_common(name).or_else(|| describer.of_event(name, home))
                } else {
                    describer.of_common(&format!("{}/{name}", layout.name))
                };
                note(name, home, text);
            }
        }
    }
    let error =
        |(name, home)| Error::new(format_args!("{name} on {home}"), "it has no description");
    lacking.into_iter().map(error).collect()
}

/// An error for each line that can never be used. The words of all lines are added to `texts`.
fn faulty_lines(
    describer: &Describer<'_>,
    architecture: &Architecture,
    texts: &mut Texts,
) -> Vec<Error> {
    let homes: Vec<_> = (architecture.all_models())
        .flat_map(|model| model.units.0.keys().map(|(pmu, _)| home(&model.design, pmu)))
        .collect();
    let (mut faults, mut keys, mut scopes) = (Vec::new(), HashMap::new(), HashSet::new());
    for (path, entry) in describer.own.entries() {
        let place = format!("{path}, line {}", entry.line_number());
        // Phrases belong to their file, and names and families to the whole folder.
        let file = if matches!(entry.kind(), Kind::Name | Kind::Family) { "" } else { path };
        let key = (file, entry.kind(), entry.key(), entry.scopes().collect::<Vec<_>>());
        if let Some(first) = keys.insert(key, place.clone()) {
            faults.push(Error::new(&place, format_args!("{first} has `{}` already", entry.key())));
        }
        for scope in entry.scopes().filter(|&scope| scopes.insert((path, scope))) {
            if !homes.iter().any(|home| home.is_in(scope)) {
                faults.push(Error::new(&place, format_args!("the scope `{scope}` fits no model")));
            }
        }
        texts.entry(entry.words().to_owned()).or_insert(place);
    }
    faults
}

/// An error for each text that has a run of words in common with a vendor's.
fn copied(texts: &Texts, source: &Source) -> Vec<Error> {
    let ours: Vec<_> = texts.iter().map(|(text, place)| (normal(text), place)).collect();
    let places: HashMap<_, _> =
        ours.iter().flat_map(|(text, place)| runs(text).map(move |run| (run, *place))).collect();
    let mut found = BTreeMap::new();
    for line in source.prose().collect::<BTreeSet<_>>() {
        let line = normal(&line.replace("\\n", " "));
        for (&run, &place) in runs(&line).filter_map(|run| places.get_key_value(run)) {
            found.entry(place).or_insert(run);
        }
    }
    let error =
        |(place, run)| Error::new(place, format_args!("a vendor also says \"{run}\"; reword it"));
    found.into_iter().map(error).collect()
}

/// The words of a text in lower case, with one space between them.
fn normal(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join(" ").to_ascii_lowercase()
}

/// Each run of [`COPIED_WORDS`] in what [`normal`] gave.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let ends = || text.match_indices(' ').map(|(at, _)| at).chain([text.len()]);
    let starts = [0].into_iter().chain(ends().map(|at| at + 1));
    starts.zip(ends().skip(COPIED_WORDS - 1)).map(|(start, end)| &text[start..end])
}
