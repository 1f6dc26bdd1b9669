//! The `pmu` folder of `ARM-software/data`, which has the events of Arm's cores and no metrics.

use super::{Field, event, midr, model_name, parse};
use crate::architecture::{Architecture, Cpus, Rule};
use crate::model::{DEFAULT_CORE, Model};
use crate::read::value;
use crate::{Error, data};

/// The part numbers of cores for functional safety that have no file, each with the core that it is
/// made from. Those that do have a file have the events of theirs.
const SAFETY_VARIANTS: [(u32, &str); 3] =
    [(0xd42, "cortex-a78"), (0xd88, "cortex-a520"), (0xd89, "cortex-a720")];

/// The application cores. The others are for microcontrollers, or older than Armv7.
pub(in crate::read) fn read<'s>(
    files: impl Iterator<Item = (&'s str, &'s str)>,
) -> Result<Architecture, Error> {
    let mut architecture = Architecture::default();
    for (path, json) in files {
        let json = parse(path, json)?;
        let file = Field::of_file(path, &json);
        let name = model_name(file.get("cpu").text()?);
        if !file.get("architecture").text()?.ends_with("-a")
            || architecture.model_mut(&name).is_some()
        {
            continue;
        }
        let id = file.get("cpuid").integer(20)?;
        let variants = SAFETY_VARIANTS.iter().filter(|&&(_, base)| base == name);
        let parts = [id & 0xfff].into_iter().chain(variants.map(|&(part, _)| part));
        architecture
            .rules
            .extend(parts.map(|part| Rule::new(Cpus::Midr(midr(id >> 12, part)), &name)));
        architecture.models.push(model(&name, &file)?);
    }
    Ok(architecture)
}

fn model(name: &str, file: &Field<'_>) -> Result<Model, Error> {
    let mut model = Model::new(name);
    if !file.json["counters"].is_null() {
        let general = u8::try_from(file.get("counters").integer(5)?).unwrap_or(u8::MAX);
        // The one fixed counter counts cycles.
        model.counts.insert("cpu".to_owned(), (general, 1));
    }
    let unit = model.units.get_or_add(DEFAULT_CORE, None);
    // An entry without a code is a signal that no counter can select.
    for entry in file.get("events").items()?.iter().filter(|it| !it.json["code"].is_null()) {
        let code = entry.get("code").integer(16)?;
        let ours = our_names(name).find(|&(known, _)| value::integer(known) == Ok(code));
        match ours.map(|(_, name)| name).or(entry.json["name"].as_str()) {
            _ if entry.json["description"] == "Reserved" => {}
            Some(name) => unit.add_event(event(name, entry)?),
            None => unit.add_event(event(&format!("imp_{code:#x}"), entry)?),
        }
    }
    Ok(model)
}

/// Whether an event of this core has its name from the project, as Arm's data gives it none.
pub(crate) fn is_our_name(core: &str, event: &str) -> bool {
    our_names(core).any(|(code, name)| name == event && code != "cores")
}

/// The lines that name a core's events: a code, and its name.
fn our_names(core: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let paragraphs = include_str!("../../../data/arm-event-names.txt").split("\n\n");
    let is_for_core = move |it: &&str| data::value(it, "cores").split(' ').any(|name| name == core);
    paragraphs.filter(is_for_core).flat_map(data::entries)
}
