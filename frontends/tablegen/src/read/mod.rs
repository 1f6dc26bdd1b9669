//! Turns a source's files into architectures.

mod cache_events;
mod counters;
mod encoding;
mod entry;
mod event;
mod mapfile;
mod metric;
mod units;
mod value;

use std::collections::BTreeMap;

use self::entry::Standard;
use crate::architecture::{Architecture, Rule};
use crate::model::{DEFAULT_CORE, Model};
use crate::{Error, Source, cpu_names, descriptions, layout};

pub(crate) const ARCHITECTURES: [&str; 5] = ["x86", "arm64", "riscv", "powerpc", "s390"];

pub(crate) fn architectures(source: &Source) -> Result<Vec<Architecture>, Error> {
    let mut all = Vec::new();
    for name in ARCHITECTURES {
        let path = format!("{name}/mapfile.csv");
        if let Some(text) = source.file(&path) {
            all.push(architecture(source, name, mapfile::parse(name, &path, text)?)?);
        }
    }
    // Older releases define the generic events in C, and have nothing to make this table from.
    if source.file("common/common/legacy-hardware.json").is_some() {
        all.push(common(source)?);
    }
    let source = source.name();
    Ok(all.into_iter().map(|it| Architecture { source: source.clone(), ..it }).collect())
}

fn architecture(
    source: &Source,
    name: &'static str,
    lines: Vec<mapfile::Line<'_>>,
) -> Result<Architecture, Error> {
    let standard = Standard::read(source.json_in(name))?;
    let mut models = BTreeMap::new();
    let mut rules = Vec::new();
    for line in lines {
        let folder = format!("{name}/{}", line.folder);
        let (_, model_name) = folder.rsplit_once('/').unwrap_or_default();
        if !models.contains_key(model_name) {
            if source.json_in(&folder).next().is_none() {
                return Err(Error::new(line.place, format_args!("{folder} has no JSON files")));
            }
            let mut units = units::read(source.json_in(&folder), &standard)?;
            let counts = counters::read(source, &folder, &mut units)?;
            descriptions::add_own(name, &mut units);
            let model = Model { name: model_name.to_owned(), units };
            models.insert(model.name.clone(), (model, counts));
        }
        let (model, counts) = &models[model_name];
        let mut layouts = layout::of(name, line.key, model);
        counts.apply_to(&mut layouts);
        rules.push(Rule { cpus: line.cpus, model: model.name.clone(), layouts });
    }

    let system_files = source.json_under(name).filter(|(path, _)| path.contains("/sys/"));
    let architecture = Architecture {
        name,
        models: models.into_values().map(|(model, _)| model).collect(),
        rules,
        system_units: units::read(system_files, &standard)?,
        ..Architecture::default()
    };
    Ok(Architecture { cpu_names: cpu_names::find(&architecture)?, ..architecture })
}

fn common(source: &Source) -> Result<Architecture, Error> {
    let name = "common";
    let mut units = units::read(source.json_in("common/common"), &Standard::default())?;
    // perf computes these itself; no kernel counts them.
    units.0.retain(|(pmu, _), _| pmu != "tool");
    descriptions::add_own(name, &mut units);
    for event in cache_events::all() {
        units.get_or_add(DEFAULT_CORE, None).add_event(event);
    }
    let models = vec![Model { name: name.to_owned(), units }];
    Ok(Architecture { name, models, ..Architecture::default() })
}
