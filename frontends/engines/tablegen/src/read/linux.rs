//! Linux's `pmu-events`: a mapfile for each architecture, and a folder for each model.

use std::collections::BTreeMap;

use super::entry::Standard;
use super::{counters, generic, last_part, units, value};
use crate::architecture::{Architecture, Cpus, Rule};
use crate::model::DEFAULT_CORE;
use crate::pattern::Pattern;
use crate::{Error, Source, everyday};

/// An architecture, if the source has its mapfile.
pub(super) fn read(source: &Source, name: &'static str) -> Result<Option<Architecture>, Error> {
    let path = format!("{name}/mapfile.csv");
    let Some(mapfile) = source.file(&path) else { return Ok(None) };
    let standard = Standard::read(source.json_in(name))?;
    let mut architecture = Architecture { name, ..Architecture::default() };
    let mut folders = BTreeMap::new();
    for line in parse_mapfile(name, &path, mapfile)? {
        let (path, model) = (format!("{name}/{}", line.folder), last_part(line.folder));
        if source.json_in(&path).next().is_none() {
            return Err(Error::new(line.place, format!("{path} has no JSON files")));
        }
        match folders.insert(model, path.clone()) {
            None => {
                let mut model = units::read(model, source.json_in(&path), &standard)?;
                model.counts = counters::read(source, &path, &mut model.units)?;
                architecture.models.push(model);
            }
            Some(first) if first == path => {}
            Some(first) => {
                return Err(Error::new(
                    line.place,
                    format!("{first} has the name {model} already"),
                ));
            }
        }
        architecture.rules.push(Rule::new(line.cpus, model));
    }
    let system_files = source.json_under(name).filter(|(path, _)| path.contains("/sys/"));
    architecture.system = units::read("", system_files, &standard)?;
    Ok(Some(architecture))
}

/// What every CPU has. Older releases define that in C, and have nothing to make this table from.
pub(super) fn read_common(source: &Source) -> Result<Option<Architecture>, Error> {
    if source.file("common/common/legacy-hardware.json").is_none() {
        return Ok(None);
    }
    let name = "common";
    let mut model = units::read(name, source.json_in("common/common"), &Standard::default())?;
    // perf computes these itself; no kernel counts them.
    model.units.0.retain(|(pmu, _), _| pmu != "tool");
    everyday::add_common(&mut model.units);
    for event in generic::cache_events() {
        model.units.get_or_add(DEFAULT_CORE, None).add_event(event);
    }
    Ok(Some(Architecture { name, models: vec![model], ..Architecture::default() }))
}

/// A line of `mapfile.csv`, which says what folder describes some CPUs.
struct Line<'s> {
    /// The file and the line's number, for errors.
    place: String,
    cpus: Cpus,
    folder: &'s str,
}

fn parse_mapfile<'s>(name: &str, path: &str, text: &'s str) -> Result<Vec<Line<'s>>, Error> {
    let is_heading = |line: &str| line.starts_with("Family-model,");
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !(line.is_empty() || line.starts_with('#') || is_heading(line)))
        .map(|(number, line)| parse_line(name, format!("{path}, line {number}"), line))
        .collect()
}

fn parse_line<'s>(architecture: &str, place: String, line: &'s str) -> Result<Line<'s>, Error> {
    // From the right, because a pattern may contain commas.
    let [_kind, folder, _version, key] = line.rsplitn(4, ',').collect::<Vec<_>>()[..] else {
        return Err(Error::new(place, "expected a CPU, a version, a folder and a type"));
    };
    let cpus = match architecture {
        "arm64" => value::integer(key).map(Cpus::Midr),
        _ => Pattern::compile(key).map(Cpus::Matching),
    };
    let cpus = cpus.map_err(|problem| Error::new(format_args!("{place}, CPU `{key}`"), problem))?;
    Ok(Line { place, cpus, folder })
}
