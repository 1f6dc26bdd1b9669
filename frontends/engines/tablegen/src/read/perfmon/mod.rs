//! Intel's `perfmon` repository, whose mapfile names the files of each CPU.
//!
//! Linux's tables for Intel are made from it, and its events have much the same fields.

mod metric;

use super::entry::Entry;
use super::{counters, event, last_part, pmu_name, topic, units};
use crate::architecture::{Architecture, Cpus, Rule};
use crate::model::{DEFAULT_CORE, Model};
use crate::pattern::Pattern;
use crate::{Error, Source};

/// One file of a CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    kind: Kind,
    path: String,
    /// The type of core that it is for.
    pmu: &'static str,
}

/// What a file holds, in the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Core,
    Uncore,
    Metrics,
}

/// The CPUs whose core events are there. A copy of the repository may well have only some.
pub(super) fn read(source: &Source, folder: &str) -> Result<Architecture, Error> {
    let mut architecture = Architecture::default();
    let mut read: Vec<Vec<Part>> = Vec::new();
    for (cpus, mut parts) in parse_mapfile(source, folder)? {
        parts.sort_by_key(|part| part.kind);
        let Some(core) = parts.first().filter(|part| part.kind == Kind::Core) else { continue };
        let index = read.iter().position(|known| *known == parts).unwrap_or(read.len());
        if index == read.len() {
            let name = model_name(&core.path, &architecture.models);
            architecture.models.push(read_model(source, &name, &parts)?);
            read.push(parts);
        }
        architecture.rules.push(Rule::new(Cpus::Matching(cpus), &architecture.models[index].name));
    }
    Ok(architecture)
}

/// Each CPU, with those of its files that the source has.
fn parse_mapfile(source: &Source, folder: &str) -> Result<Vec<(Pattern, Vec<Part>)>, Error> {
    let path = format!("{folder}/mapfile.csv");
    let mut cpus: Vec<(Pattern, Vec<Part>)> = Vec::new();
    for (number, line) in (1..).zip(source.file(&path).unwrap_or_default().lines()) {
        let error = |problem: String| Error::new(format_args!("{path}, line {number}"), problem);
        let fields: Vec<_> = line.split(',').map(str::trim).collect();
        let [cpu, _version, file, kind, ref rest @ ..] = fields[..] else { continue };
        let kind = match kind {
            "core" | "hybridcore" => Kind::Core,
            "uncore" | "uncore experimental" => Kind::Uncore,
            "metrics" => Kind::Metrics,
            // The heading, and tables from which other tools put events together.
            _ => continue,
        };
        let path = format!("{folder}{file}");
        if source.file(&path).is_none() {
            continue;
        }
        let pmu = match rest.get(2).copied().unwrap_or_default() {
            "" => DEFAULT_CORE,
            "Core" => "cpu_core",
            "Atom" => "cpu_atom",
            "LowPower_Atom" => "cpu_lowpower",
            role => return Err(error(format!("no PMU is known for cores of the role `{role}`"))),
        };
        let (pattern, part) = (Pattern::compile(cpu).map_err(error)?, Part { kind, path, pmu });
        match cpus.iter_mut().find(|(known, _)| *known == pattern) {
            Some((_, parts)) => parts.push(part),
            None => cpus.push((pattern, vec![part])),
        }
    }
    Ok(cpus)
}

/// `alderlake` for `alderlake_gracemont_core.json`, or `alderlake-2` if that is taken.
fn model_name(core_file: &str, taken: &[Model]) -> String {
    let product = last_part(core_file).split(['_', '.']).next().unwrap_or_default().to_lowercase();
    let mut names =
        [product.clone()].into_iter().chain((2..).map(|it: u32| format!("{product}-{it}")));
    names.find(|name| taken.iter().all(|model| model.name != *name)).unwrap_or_default()
}

fn read_model(source: &Source, name: &str, parts: &[Part]) -> Result<Model, Error> {
    let mut model = Model::new(name);
    for Part { kind, path, pmu } in parts {
        let json = source.file(path).unwrap_or_default();
        if *kind == Kind::Metrics {
            metric::add_all(&Entry::parse_part(path, json, "Metrics")?, pmu, &mut model)?;
        } else {
            for entry in Entry::parse_part(path, json, "Events")? {
                add_event(entry, pmu, &mut model)?;
            }
        }
    }
    model.units.0.values_mut().for_each(units::resolve_sampling_events);
    model.counts = counters::infer(&mut model.units);
    Ok(model)
}

fn add_event(mut entry: Entry<'_>, core: &str, model: &mut Model) -> Result<(), Error> {
    let refusal = respell(&mut entry)?;
    if let Some(refusal) = refusal.or(event::refusal(&entry)?) {
        model.left_out.push(refusal);
        return Ok(());
    }
    let mut event = event::read(&entry)?.ok_or_else(|| entry.error("EventName", "missing"))?;
    let uncore = entry.text("Unit")?.map(|unit| pmu_name(&unit));
    event.topic = if uncore.is_some() { "uncore".into() } else { topic::of_name(&event.name) };
    model.units.get_or_add(uncore.as_deref().unwrap_or(core), None).add_event(event);
    Ok(())
}

/// The code by which Linux's uncore drivers select a counter that cannot be programmed.
const UNPROGRAMMABLE: &str = "0xff";

/// Gives an entry the fields that it would have in Linux. Returns the reason if that is not known.
fn respell(entry: &mut Entry<'_>) -> Result<Option<Error>, Error> {
    let name = entry.text("EventName")?.unwrap_or_default();
    // A colon would start an event's modifiers.
    entry.set("EventName", &name.replace(":request=", ".").replace(":response=", "."));

    // `Filter` names a register. Unless a value comes with it, it is for the user to set.
    let is_upper_half = entry.text("Filter")?.is_some_and(|register| register == "Filter1");
    entry.set("Filter", "");
    if is_upper_half && let Some(value) = entry.integer("FILTER_VALUE")?.filter(|&it| it != 0) {
        entry.set("Filter", &format!("config1={}", u128::from(value) << 32));
        entry.set("FILTER_VALUE", "");
    }

    let (unit, mask) = match (entry.text("Unit")?, entry.text("CounterType")?.as_deref()) {
        (Some(_), Some("FIXED")) if name.starts_with("UNC_CLOCK.") => ("CLOCK".to_owned(), ""),
        (Some(unit), Some("FIXED")) => (unit, ""),
        (Some(_), Some("FREERUN")) => {
            entry.set("Counter", "");
            let Some(counter) = free_running(&name) else {
                return Ok(Some(
                    entry.error("CounterType", "Linux's number for this counter is not known"),
                ));
            };
            counter
        }
        _ => return Ok(None),
    };
    for (field, text) in [("Unit", &*unit), ("EventCode", UNPROGRAMMABLE), ("UMask", mask)] {
        entry.set(field, text);
    }
    Ok(None)
}

/// The unit and the mask that Linux gives a free-running counter. Intel's files have neither.
fn free_running(name: &str) -> Option<(String, &'static str)> {
    if name == "UNC_IIO_CLOCKTICKS_FREERUN" {
        return Some(("iio_free_running".to_owned(), "0x10"));
    }
    let (controller, counter) = name.strip_prefix("UNC_MC")?.split_once('_')?;
    let mask = match counter {
        "TOTAL_REQCOUNT_FREERUN" => "0x10",
        "RDCAS_COUNT_FREERUN" => "0x20",
        "WRCAS_COUNT_FREERUN" => "0x30",
        _ => return None,
    };
    Some((format!("imc_free_running_{controller}"), mask))
}
