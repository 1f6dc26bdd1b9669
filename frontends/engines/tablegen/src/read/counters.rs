//! Which counters an event may use, and how many a core has.

use std::collections::BTreeMap;

use super::entry::Entry;
use super::value;
use crate::model::{Counters, Counts, Units, core_type, is_core};
use crate::{Error, Source};

/// Reads a model's `counter.json`, and makes that and its events number the fixed counters from zero.
pub(super) fn read(source: &Source, folder: &str, units: &mut Units) -> Result<Counts, Error> {
    let first_fixed = renumber_fixed(units);
    let path = format!("{folder}/counter.json");
    let mut counts = BTreeMap::new();
    for entry in Entry::parse_file(&path, source.file(&path).unwrap_or("[]"))? {
        let count = |field| {
            entry.parse(field, value::integer::<u8>)?.ok_or_else(|| entry.error(field, "missing"))
        };
        let pmu = match entry.text("Unit")? {
            Some(unit) if unit == "core" => "cpu".to_owned(),
            Some(unit) if unit.starts_with("cpu_") => unit,
            _ => continue,
        };
        let fixed = count("CountersNumFixed")?.saturating_sub(first_fixed);
        counts.insert(pmu, (count("CountersNumGeneric")?, fixed));
    }
    Ok(counts)
}

/// The counts that a model's events show, after it makes them number the fixed counters from zero.
pub(super) fn infer(units: &mut Units) -> Counts {
    renumber_fixed(units);
    let cores = units.0.iter().filter(|((pmu, _), _)| is_core(pmu));
    let counts = cores.filter_map(|((pmu, _), core)| {
        let all = || core.events.values().map(|event| event.counters);
        let general =
            all().filter_map(|it| u8::try_from(it.general.checked_ilog2()?).ok()).max()?;
        let fixed = all().filter_map(|it| it.fixed).max()?;
        Some((core_type(pmu).to_owned(), (general + 1, fixed + 1)))
    });
    counts.collect()
}

/// An event's `Counter`: a list such as `0,1,2,3`, `Fixed counter 1`, or an uncore's `FIXED`.
pub(super) fn parse(text: &str) -> Result<Counters, String> {
    let counter = |text| match value::integer::<u8>(text)? {
        number @ 0..32 => Ok(number),
        number => Err(format!("counter {number} is beyond the last possible, 31")),
    };
    let mut counters = Counters::default();
    if text.eq_ignore_ascii_case("fixed") {
        counters.fixed = Some(0);
    } else if let Some(number) = text.strip_prefix("Fixed counter") {
        counters.fixed = Some(counter(number)?);
    } else {
        for number in text.split(',') {
            counters.general |= 1 << counter(number)?;
        }
    }
    Ok(counters)
}

/// Numbers the fixed counters from 0, and returns the file's first number. Intel's oldest files
/// start at 1, and count a counter 0 that is not there. Instructions are always on the first.
fn renumber_fixed(units: &mut Units) -> u8 {
    let mut shift = 0;
    for unit in units.0.values_mut() {
        let Some(first) = unit.events.get("inst_retired.any").and_then(|it| it.counters.fixed)
        else {
            continue;
        };
        for number in unit.events.values_mut().filter_map(|event| event.counters.fixed.as_mut()) {
            *number = number.saturating_sub(first);
        }
        shift = first;
    }
    shift
}
