//! Descriptions that were imported apart from any table.

use std::collections::HashMap;
use std::path::Path;

use pmuscope_core::{Catalog, EventInfo, MetricInfo};
use serde_json::{Map, Value};

use super::{Origin, Summary};
use crate::Error;

/// The vendors' descriptions, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct ImportedTexts {
    events: Texts,
    metrics: Texts,
}

impl ImportedTexts {
    pub(crate) fn of_event(&self, event: EventInfo<'_>) -> Option<&str> {
        self.events.get(Some(event.pmu()), event.name())
    }

    pub(crate) fn of_metric(&self, metric: MetricInfo<'_>) -> Option<&str> {
        self.metrics.get(metric.pmu(), metric.name())
    }

    pub(super) fn add_catalog(&mut self, catalog: Catalog<'_>) {
        for event in catalog.events() {
            if let Some(text) = event.description() {
                self.events.add(Some(event.pmu()), event.name(), text);
            }
        }
        for metric in catalog.metrics() {
            if let Some(text) = metric.description() {
                self.metrics.add(metric.pmu(), metric.name(), text);
            }
        }
    }

    /// Reads the output of `perf list -j` that the file at `path` held. Fails if that describes nothing.
    pub(super) fn of_perf_list(path: &Path, json: &str) -> Result<Self, Error> {
        let entries: Vec<Map<String, Value>> = serde_json::from_str(json).map_err(|error| {
            let expected = "neither a .tar.xz archive, nor Arm's file for a core, nor the output of `perf list -j`";
            Error::new(path.display(), format_args!("{expected}: {error}"))
        })?;
        let mut texts = Self::default();
        for entry in &entries {
            texts.add_listed(entry);
        }
        if texts.events.len() + texts.metrics.len() == 0 {
            return Err(Error::new(path.display(), "it describes no event and no metric"));
        }
        Ok(texts)
    }

    /// Adds the descriptions of `later`, behind these.
    pub(super) fn append(&mut self, later: Self) {
        self.events.append(later.events);
        self.metrics.append(later.metrics);
    }

    pub(super) fn summary(&self) -> Summary {
        Summary {
            origin: Origin::Descriptions,
            architecture: None,
            source: "perf list".to_owned(),
            models: 0,
            events: self.events.len(),
            metrics: self.metrics.len(),
            left_out: Vec::new(),
        }
    }

    fn add_listed(&mut self, entry: &Map<String, Value>) {
        let field = |name| entry.get(name)?.as_str().filter(|text| !text.is_empty());
        let Some(text) = field("PublicDescription").or_else(|| field("BriefDescription")) else {
            return;
        };
        if let Some(name) = field("EventName") {
            // Some events come with their PMU, as in `cpu_atom/topdown-retiring/`.
            let name = name.split('/').nth(1).unwrap_or(name);
            self.events.add(field("Unit"), name, text);
        } else if let Some(name) = field("MetricName") {
            self.metrics.add(field("Unit"), name, text);
        }
    }
}

/// Descriptions by lower-case name. The first for a name and a PMU wins.
#[derive(Clone, Debug, Default)]
struct Texts(HashMap<String, Vec<Text>>);

#[derive(Clone, Debug)]
struct Text {
    pmu: Option<String>,
    words: String,
}

impl Texts {
    fn add(&mut self, pmu: Option<&str>, name: &str, words: &str) {
        let text = Text { pmu: pmu.map(str::to_owned), words: words.to_owned() };
        self.0.entry(name.to_ascii_lowercase()).or_default().push(text);
    }

    /// The number of distinct names.
    fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds the texts of `later`, behind these.
    fn append(&mut self, later: Self) {
        for (name, texts) in later.0 {
            self.0.entry(name).or_default().extend(texts);
        }
    }

    /// The description of a name. The PMU only breaks ties, because perf and the tables often spell
    /// it differently.
    fn get(&self, pmu: Option<&str>, name: &str) -> Option<&str> {
        let texts = self.0.get(&name.to_ascii_lowercase())?;
        let text = texts.iter().find(|text| text.pmu.as_deref() == pmu).or(texts.first())?;
        Some(&text.words)
    }
}
