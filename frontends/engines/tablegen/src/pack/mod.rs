//! Writes the packed form of a table.
//!
//! `core/src/table/format.rs` defines it. The sections and the cells of each row here are in the
//! order given there.

mod section;
mod texts;

use pmuscope_core::{Category, Table};
use pmuscope_expr::Constraint;

use self::section::{ENTRY_LENGTH, Section, word};
use self::texts::Texts;
use crate::architecture::{Architecture, Cpus, Rule};
use crate::layout::Layout;
use crate::model::{Event, Metric, Node, Unit, Units};
use crate::pattern::Pattern;
use crate::{Descriptions, Error};

const MAGIC: &[u8] = b"pmuscope";
pub(crate) const VERSION: usize = 6;
const HEADER_LENGTH: usize = 16;
const SECTION_COUNT: usize = 20;
/// A NaN, spelt out because Rust does not promise the bits of `f64::NAN`.
const UNKNOWN: f64 = f64::from_bits(0x7ff8 << 48);

impl Architecture {
    /// Writes the table. Fails if the reader would refuse it, as for a name of over 255 bytes.
    pub fn pack(&self, descriptions: Descriptions) -> Result<Vec<u8>, Error> {
        // The first pass only finds the texts, which cannot be numbered until all are known.
        let mut packer =
            Packer { descriptions, texts: Texts::default(), sections: Sections::default() };
        packer.add_common_texts(self);
        let common = packer.texts.len();
        packer.add_root(self);
        // A table with the vendors' prose is large anyway, and a user waits for it to be packed.
        let whole = if descriptions == Descriptions::Own { common } else { packer.texts.len() };
        packer.sections = Sections::default();
        packer.texts.lay_out(whole, &mut packer.sections.bytes, &mut packer.sections.excerpts);
        packer.add_root(self);
        let table = packer.sections.write();
        Table::from_bytes(&table).map_err(|error| Error::new(self.name, error))?;
        Ok(table)
    }
}

#[derive(Default)]
struct Sections {
    bytes: Section<1>,
    excerpts: Section<2>,
    reals: Section<1>,
    words: Section<1>,
    pairs: Section<2>,
    states: Section<4>,
    values: Section<1>,
    terms: Section<2>,
    details: Section<11>,
    events: Section<4>,
    event_lists: Section<1>,
    metric_details: Section<9>,
    metrics: Section<3>,
    explanations: Section<6>,
    nodes: Section<8>,
    units: Section<5>,
    layouts: Section<9>,
    models: Section<3>,
    rules: Section<3>,
    root: Section<7>,
}

impl Sections {
    fn write(&self) -> Vec<u8> {
        let mut table = vec![0; HEADER_LENGTH + SECTION_COUNT * ENTRY_LENGTH];
        let directory: [_; SECTION_COUNT] = [
            self.bytes.write(8, &mut table),
            self.excerpts.write(1, &mut table),
            self.reals.write(1, &mut table),
            self.words.write(1, &mut table),
            self.pairs.write(1, &mut table),
            self.states.write(1, &mut table),
            self.values.write(1, &mut table),
            self.terms.write(1, &mut table),
            self.details.write(1, &mut table),
            self.events.write(1, &mut table),
            self.event_lists.write(1, &mut table),
            self.metric_details.write(1, &mut table),
            self.metrics.write(1, &mut table),
            self.explanations.write(1, &mut table),
            self.nodes.write(1, &mut table),
            self.units.write(1, &mut table),
            self.layouts.write(1, &mut table),
            self.models.write(1, &mut table),
            self.rules.write(1, &mut table),
            self.root.write(1, &mut table),
        ];
        let start = [MAGIC, &word(VERSION), &word(table.len()), &directory.concat()].concat();
        table[..start.len()].copy_from_slice(&start);
        table
    }
}

/// A table being packed. Each method adds something, and returns the cell or the row that stands for
/// it.
struct Packer {
    descriptions: Descriptions,
    texts: Texts,
    sections: Sections,
}

impl Packer {
    /// Adds the texts that many rows share. Texts are numbered as they come, so adding these first
    /// keeps their columns narrow. It also puts what is needed to choose a model on the table's
    /// first pages.
    fn add_common_texts(&mut self, architecture: &Architecture) {
        let all = || architecture.all_models().flat_map(|model| &model.units.0);
        let events = || all().flat_map(|(_, unit)| unit.events.values());
        let metrics = || all().flat_map(|(_, unit)| unit.metrics.values());

        let texts = (events().flat_map(|event| &event.terms).map(|(name, _)| name))
            .chain(events().flat_map(|event| [&event.topic, &event.scale.unit]))
            .chain(metrics().map(|metric| &metric.scale.unit))
            .chain(all().map(|((pmu, _), _)| pmu))
            .chain(architecture.models.iter().map(|model| &model.name));
        for text in ["", architecture.name].into_iter().chain(texts.map(String::as_str)) {
            self.text(text);
        }
    }

    fn add_root(&mut self, architecture: &Architecture) {
        let Architecture { name, source, models, rules, cpu_names, system, generic_models } =
            architecture;
        let model_rows: Vec<_> = models
            .iter()
            .map(|model| {
                let first_rule = rules.iter().find(|rule| rule.model == model.name);
                let layouts = first_rule.map_or(&[][..], |rule| &rule.layouts);
                [self.text(&model.name), self.units(&model.units), self.layouts(layouts)]
            })
            .collect();
        let models = self.sections.models.run(model_rows.clone());
        let generic_rows = (generic_models.iter())
            .map(|model| [self.text(&model.name), self.units(&model.units), self.layouts(&[])])
            .collect();
        let generic_models = self.sections.models.run(generic_rows);
        let rules = rules.iter().map(|rule| self.rule(rule, &model_rows)).collect();
        let root = [
            self.text(name),
            self.text(source),
            models,
            self.sections.rules.run(rules),
            self.pairs(cpu_names),
            self.units(&system.units),
            generic_models,
        ];
        self.sections.root.row(root);
    }

    fn rule(&mut self, rule: &Rule, model_rows: &[[u64; 3]]) -> [u64; 3] {
        let name = self.text(&rule.model);
        let units = match model_rows.iter().find(|[model, ..]| *model == name) {
            Some(&[_, units, _]) => units,
            // Rules are also packed alone, to try identifiers against them.
            None => self.units(&Units::default()),
        };
        let model = [name, units, self.layouts(&rule.layouts)];
        let (midr, pattern) = match &rule.cpus {
            Cpus::Midr(midr) => (*midr, None),
            Cpus::Matching(pattern) => (0, Some(pattern)),
        };
        [midr.into(), self.pattern(pattern), self.sections.models.row(model)]
    }

    fn units(&mut self, units: &Units) -> u64 {
        let rows = units.0.iter().map(|((pmu, identifier), unit)| {
            let events = unit.events.values().map(|event| [self.event(event)]).collect();
            let metrics = unit.metrics.values().map(|metric| self.metric(metric)).collect();
            let nodes = unit.tree.iter().map(|node| self.node(node, unit)).collect();
            [
                self.text(pmu),
                self.pattern(identifier.as_ref()),
                self.sections.event_lists.run(events),
                self.sections.metrics.run(metrics),
                self.sections.nodes.run(nodes),
            ]
        });
        let rows = rows.collect();
        self.sections.units.run(rows)
    }

    fn event(&mut self, event: &Event) -> u64 {
        let code = event.terms.first().map_or(0, |&(_, code)| code);
        let terms = event.terms.iter().enumerate().map(|(index, (name, value))| {
            [self.text(name), self.sections.values.row([if index == 0 { 0 } else { *value }])]
        });
        let terms = terms.collect();
        let details = [
            self.text(&event.topic),
            self.text(event.description.choose(self.descriptions).unwrap_or_default()),
            self.real(event.scale.factor),
            self.text(&event.scale.unit),
            event.counters.general.into(),
            event.counters.fixed.map_or(0, |number| u64::from(number) + 1),
            self.real(event.retirement_latency.unwrap_or(UNKNOWN)),
            event.sample_period.unwrap_or(0),
            event.is_deprecated.into(),
            event.has_erratum.into(),
            event.is_precise.into(),
        ];
        let (name, terms) = (self.text(&event.name), self.sections.terms.run(terms));
        self.sections.events.row([name, code, terms, self.sections.details.row(details)])
    }

    fn metric(&mut self, metric: &Metric) -> [u64; 3] {
        let details = [
            self.text(metric.threshold.as_deref().unwrap_or_default()),
            self.text(metric.description.choose(self.descriptions).unwrap_or_default()),
            self.real(metric.scale.factor),
            self.text(&metric.scale.unit),
            self.words(&metric.groups),
            self.words(&metric.sample_with),
            metric.constraint.map_or(0, constraint_number),
            metric.is_approximation.into(),
            self.text(metric.fallback.as_deref().unwrap_or_default()),
        ];
        let (name, formula) = (self.text(&metric.name), self.text(&metric.formula));
        [name, formula, self.sections.metric_details.row(details)]
    }

    fn node(&mut self, node: &Node, unit: &Unit) -> [u64; 8] {
        let explanation = [
            self.text(node.meaning),
            self.text(node.advice),
            self.words(&node.sample_with),
            self.words(&node.count_next),
            self.text(node.sharing_advice),
            self.words(&node.sharing_events),
        ];
        [
            unit.metrics.keys().take_while(|&name| *name != node.name).count() as u64,
            self.text(node.parent.as_deref().unwrap_or_default()),
            node.level.into(),
            category_number(node.category),
            self.real(node.share_scale),
            node.base_level.into(),
            node.overlaps.into(),
            self.sections.explanations.row(explanation),
        ]
    }

    fn layouts(&mut self, layouts: &[Layout]) -> u64 {
        let rows = layouts.iter().map(|layout| {
            [
                self.text(layout.name),
                layout.pmu_type.into(),
                layout.is_core.into(),
                self.pairs(&layout.formats),
                self.pairs(&layout.aliases),
                layout.general_counters.into(),
                layout.fixed_counters.into(),
                layout.threads_per_core.into(),
                layout.slots.unwrap_or(0).into(),
            ]
        });
        let rows = rows.collect();
        self.sections.layouts.run(rows)
    }

    fn pattern(&mut self, pattern: Option<&Pattern>) -> u64 {
        let rows = pattern.into_iter().flat_map(|pattern| &pattern.states).map(|state| {
            [state.lowest.into(), state.highest.into(), state.successors, state.accepts.into()]
        });
        self.sections.states.run(rows.collect())
    }

    fn pairs<T: AsRef<str>>(&mut self, pairs: &[(T, T)]) -> u64 {
        let rows = pairs.iter().map(|(key, value)| [key, value].map(|it| self.text(it.as_ref())));
        let rows = rows.collect();
        self.sections.pairs.run(rows)
    }

    fn words(&mut self, words: &[String]) -> u64 {
        let rows = words.iter().map(|word| [self.text(word)]).collect();
        self.sections.words.run(rows)
    }

    fn real(&mut self, real: f64) -> u64 {
        self.sections.reals.row([real.to_bits()])
    }

    fn text(&mut self, text: &str) -> u64 {
        self.texts.number(text)
    }
}

fn category_number(category: Category) -> u64 {
    match category {
        Category::Retiring => 0,
        Category::BadSpeculation => 1,
        Category::Frontend => 2,
        Category::Backend => 3,
        Category::Other => 4,
    }
}

fn constraint_number(constraint: Constraint) -> u64 {
    match constraint {
        Constraint::NoWatchdog => 2,
        Constraint::NoSmt => 3,
        Constraint::NoThresholdOrWatchdog => 4,
        // Never to group satisfies any constraint.
        _ => 1,
    }
}
