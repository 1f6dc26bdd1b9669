//! Arm's telemetry specifications, which have a core's events, its metrics and its top-down method.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Field, event, midr, model_name, parse};
use crate::Error;
use crate::architecture::{Architecture, Cpus, Rule};
use crate::model::{DEFAULT_CORE, Metric, Model, Step, Unit};
use crate::read::value;

/// One file.
struct Specification {
    product: String,
    /// The MIDR of the first revision.
    part: u32,
    /// The two numbers of `r1p2`.
    revision: (u32, u32),
    core: Unit,
}

/// Each file describes its core from its revision on, and the oldest describes any before it too.
pub(in crate::read) fn read<'s>(
    files: impl Iterator<Item = (&'s str, &'s str)>,
) -> Result<Architecture, Error> {
    let mut newest_first = BTreeMap::new();
    for (path, json) in files {
        let it = Specification::read(&Field::of_file(path, &parse(path, json)?))?;
        newest_first.entry((it.part, Reverse(it.revision))).or_insert(it);
    }
    let all: Vec<_> = newest_first.into_values().collect();
    let mut architecture = Architecture::default();
    for revisions in all.chunk_by(|a, b| a.part == b.part) {
        let designs: Vec<_> = revisions.chunk_by(Specification::is_like).collect();
        for (index, alike) in designs.iter().enumerate() {
            let (newest, oldest) = (&alike[0], &alike[alike.len() - 1]);
            let (major, minor) = newest.revision;
            let name = match index {
                0 => newest.product.clone(),
                _ => format!("{}-r{major}p{minor}", newest.product),
            };
            let (major, minor) = if index + 1 == designs.len() { (0, 0) } else { oldest.revision };
            architecture
                .rules
                .push(Rule::new(Cpus::Midr(newest.part | major << 20 | minor), &name));
            let mut model = Model::new(&name);
            model.units.get_or_add(DEFAULT_CORE, None).clone_from(&newest.core);
            architecture.models.push(model);
        }
    }
    Ok(architecture)
}

impl Specification {
    fn read(file: &Field<'_>) -> Result<Self, Error> {
        let product = file.get("product_configuration");
        let number = |key, bits| product.get(key).integer(bits);
        let mut core = Unit::default();
        for (name, entry) in file.get("events").members()? {
            // Some reach only the trace unit.
            let accesses = entry.get("accesses").texts()?;
            if accesses.is_empty() || accesses.iter().any(|it| it == "PMU") {
                core.add_event(event(name, &entry)?);
            }
        }
        add_metrics(file, &mut core)?;
        add_method(file, &mut core)?;
        Ok(Self {
            product: model_name(product.get("product_name").text()?),
            part: midr(number("implementer", 8)?, number("part_num", 12)?),
            revision: (number("major_revision", 4)?, number("minor_revision", 4)?),
            core,
        })
    }

    /// Whether the two count and compute the same.
    fn is_like(&self, other: &Self) -> bool {
        let [events, others] =
            [self, other].map(|it| it.core.events.values().map(|it| (&it.name, &it.terms)));
        let [metrics, theirs] =
            [self, other].map(|it| it.core.metrics.values().map(|it| (&it.name, &it.formula)));
        events.eq(others) && metrics.eq(theirs) && self.core.method == other.core.method
    }
}

fn add_metrics(file: &Field<'_>, core: &mut Unit) -> Result<(), Error> {
    for (name, entry) in file.get("metrics").members()? {
        let name = value::name(name).map_err(|problem| entry.error(problem))?;
        let unit = entry.json["units"].as_str().unwrap_or_default();
        core.add_metric(Metric {
            description: entry.description(),
            sample_with: sampling_events(&entry, core)?,
            ..Metric::new(&name, entry.get("formula").text()?).with_scale(1.0, unit)
        });
    }
    for (group, entry) in file.get("groups").get("metrics").members()? {
        // Every other table, and perf, has it without the underscore.
        let group = if group == "Topdown_L1" { "TopdownL1" } else { group };
        for name in entry.get("metrics").texts()? {
            if let Some(metric) = core.metrics.get_mut(&name.to_ascii_lowercase()) {
                metric.groups.push(group.to_owned());
            }
        }
    }
    Ok(())
}

fn add_method(file: &Field<'_>, core: &mut Unit) -> Result<(), Error> {
    let tree = file.get("methodologies").get("topdown_methodology").get("decision_tree");
    for entry in tree.get("metrics").items()? {
        let name = entry.get("name").text()?.to_ascii_lowercase();
        // Newer files have the events with the metric.
        let mut sample_with = sampling_events(&entry, core)?;
        if let Some(metric) = core.metrics.get(&name).filter(|_| sample_with.is_empty()) {
            sample_with.clone_from(&metric.sample_with);
        }
        // The N1's method starts from stalled cycles, as our model for it does.
        let metric = name.replace("_stalled_cycles", "_bound");
        core.method.push(Step { metric, next: entry.get("next_items").texts()?, sample_with });
    }
    Ok(())
}

fn sampling_events(entry: &Field<'_>, core: &Unit) -> Result<Vec<String>, Error> {
    let names = entry.get("sample_events").texts()?.into_iter().map(|it| it.to_ascii_lowercase());
    Ok(names.filter(|name| core.has_event(name)).collect())
}
