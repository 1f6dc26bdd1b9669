//! Turns a source's files into architectures.

mod counters;
mod entry;
mod event;
mod generic;
mod units;
pub(crate) mod value;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};

use self::counters::Counts;
use self::entry::Standard;
pub(crate) use self::units::pmu_name;
use crate::architecture::{Architecture, Cpus, Rule, find_cpu_names};
use crate::model::{DEFAULT_CORE, Model};
use crate::pattern::Pattern;
use crate::source::ARCHITECTURES;
use crate::{Error, Source, data, everyday, layout, topdown};

impl Source {
    /// Reads every supported architecture that is present, then `common` if that is.
    ///
    /// Fails at the first entry that makes no sense, rather than give a wrong encoding.
    pub fn read(&self) -> Result<Vec<Architecture>, Error> {
        let mut all = Vec::new();
        for name in ARCHITECTURES {
            let path = format!("{name}/mapfile.csv");
            if let Some(text) = self.file(&path) {
                all.push(architecture(self, name, parse_mapfile(name, &path, text)?)?);
            }
        }
        // Older releases define the generic events in C, and have nothing to make this table from.
        if self.file("common/common/legacy-hardware.json").is_some() {
            all.push(common(self)?);
        }
        let source = self.name();
        Ok(all.into_iter().map(|it| Architecture { source: source.clone(), ..it }).collect())
    }
}

fn architecture(
    source: &Source,
    name: &'static str,
    lines: Vec<Line<'_>>,
) -> Result<Architecture, Error> {
    let standard = Standard::read(source.json_in(name))?;
    let mut folders = BTreeMap::new();
    let mut rules = Vec::new();
    for line in lines {
        let path = format!("{name}/{}", line.folder);
        let Folder { path: first, model, counts } = match folders.entry(last_part(&path).to_owned())
        {
            Occupied(known) => known.into_mut(),
            Vacant(new) => new.insert(Folder::read(source, name, &path, &standard)?),
        };
        if *first != path {
            let problem = format!("{first} has the name {} already", model.name);
            return Err(Error::new(line.place, problem));
        }
        if source.json_in(&path).next().is_none() {
            return Err(Error::new(line.place, format!("{path} has no JSON files")));
        }
        let mut layouts = layout::of(name, line.key, model);
        for layout in &mut layouts {
            if let Some(&numbers) = counts.get(layout.name) {
                (layout.general_counters, layout.fixed_counters) = numbers;
            }
        }
        rules.push(Rule { cpus: line.cpus, model: model.name.clone(), layouts });
    }

    let system_files = source.json_under(name).filter(|(path, _)| path.contains("/sys/"));
    let architecture = Architecture {
        name,
        models: folders.into_values().map(|folder| folder.model).collect(),
        rules,
        system_units: units::read(system_files, &standard)?,
        generic_models: if name == "arm64" { generic::arm_models()? } else { Vec::new() },
        ..Architecture::default()
    };
    Ok(Architecture { cpu_names: find_cpu_names(&architecture)?, ..architecture })
}

fn common(source: &Source) -> Result<Architecture, Error> {
    let name = "common";
    let mut units = units::read(source.json_in("common/common"), &Standard::default())?;
    // perf computes these itself; no kernel counts them.
    units.0.retain(|(pmu, _), _| pmu != "tool");
    data::add_descriptions(name, &mut units);
    everyday::add_common(&mut units);
    for event in generic::cache_events() {
        units.get_or_add(DEFAULT_CORE, None).add_event(event);
    }
    let models = vec![Model { name: name.to_owned(), units }];
    Ok(Architecture { name, models, ..Architecture::default() })
}

/// What one model's folder holds.
struct Folder {
    path: String,
    model: Model,
    counts: Counts,
}

impl Folder {
    fn read(
        source: &Source,
        architecture: &str,
        path: &str,
        standard: &Standard<'_>,
    ) -> Result<Self, Error> {
        let mut units = units::read(source.json_in(path), standard)?;
        let counts = counters::read(source, path, &mut units)?;
        data::add_descriptions(architecture, &mut units);
        everyday::add(architecture, &mut units)?;
        topdown::add(architecture, &mut units)?;
        let model = Model { name: last_part(path).to_owned(), units };
        Ok(Self { path: path.to_owned(), model, counts })
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

/// A line of `mapfile.csv`, which says what folder describes some CPUs.
struct Line<'s> {
    /// The file and the line's number, for errors.
    place: String,
    key: &'s str,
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
    Ok(Line { place, key, cpus, folder })
}
