//! From an entry's fields to an event, with the terms that the kernel's formats place.

use super::entry::Entry;
use super::{counters, last_part, value};
use crate::Error;
use crate::model::Event;

/// The event that an entry defines, if it defines one.
pub(super) fn read(entry: &Entry<'_>) -> Result<Option<Event>, Error> {
    let Some(mut name) = entry.parse("EventName", value::name)? else { return Ok(None) };
    name.make_ascii_lowercase();
    Ok(Some(Event {
        topic: topic(entry.path),
        description: entry.description()?,
        // A CPU may say more about a standard event, but cannot encode it differently.
        terms: terms(&name, entry.definition())?,
        scale: entry.parse("ScaleUnit", value::scale)?.unwrap_or_default(),
        counters: entry.parse("Counter", counters::parse)?.unwrap_or_default(),
        retirement_latency: entry.parse("RetirementLatencyMean", value::real)?,
        sample_period: entry.integer("SampleAfterValue")?,
        is_deprecated: entry.flag("Deprecated")?,
        has_erratum: entry.text("Errata")?.is_some_and(|list| !matches!(&*list, "0" | "null")),
        is_precise: entry.flag("PEBS")?,
        name,
    }))
}

/// perf's heading for the events of a file.
fn topic(path: &str) -> String {
    match last_part(path).trim_end_matches(".json") {
        stem if stem.ends_with("metrics") => "metrics".to_owned(),
        stem => stem.replace('-', " "),
    }
}

type Term = (String, u64);

/// Fields that select an event in place of `EventCode`, and their terms.
const SELECTORS: [(&str, &str); 4] = [
    ("ConfigCode", "config"),
    ("EventidCode", "eventid"),
    ("LegacyConfigCode", "legacy-hardware-config"),
    ("LegacyCacheCode", "legacy-cache-config"),
];

/// Fields that give a term unless they are zero, in perf's order.
const QUALIFIERS: [(&str, &str); 13] = [
    ("AnyThread", "any"),
    ("PortMask", "ch_mask"),
    ("CounterMask", "cmask"),
    ("EdgeDetect", "edge"),
    ("FCMask", "fc_mask"),
    ("Invert", "inv"),
    ("UMask", "umask"),
    ("NodeType", "type"),
    ("RdWrMask", "rdwrmask"),
    ("EnAllCores", "enallcores"),
    ("EnAllSlices", "enallslices"),
    ("SliceId", "sliceid"),
    ("ThreadMask", "threadmask"),
];

pub(super) fn terms(name: &str, entry: &Entry<'_>) -> Result<Vec<Term>, Error> {
    if let Some(terms) = architectural(name) {
        return Ok(terms.iter().map(|&(term, value)| (term.to_owned(), value)).collect());
    }
    let mut terms = vec![selector(entry)?];
    for (field, term) in QUALIFIERS {
        terms.extend(unless_zero(term, entry.integer(field)?));
    }
    terms.extend(entry.parse("Filter", filter)?.into_iter().flatten());
    if let Some(term) = entry.parse("MSRIndex", extra_register)?.flatten() {
        terms.extend(unless_zero(term, entry.integer("MSRValue")?));
    }
    Ok(terms)
}

/// The terms that Linux takes for a fixed counter's event, to which Intel gives a made-up code or
/// none.
fn architectural(name: &str) -> Option<&'static [(&'static str, u64)]> {
    match name {
        "inst_retired.any" | "inst_retired.any_p" => Some(&[("event", 0xc0)]),
        "cpu_clk_unhalted.thread" | "cpu_clk_unhalted.core" => Some(&[("event", 0x3c)]),
        "cpu_clk_unhalted.thread_any" => Some(&[("event", 0x3c), ("any", 1)]),
        "cpu_clk_unhalted.ref" => Some(&[("event", 0), ("umask", 3)]),
        _ => None,
    }
}

fn selector(entry: &Entry<'_>) -> Result<Term, Error> {
    for (field, term) in SELECTORS {
        if let Some(code) = entry.integer(field)? {
            return Ok((term.to_owned(), code));
        }
    }
    let code = entry.parse("EventCode", value::first_integer)?.unwrap_or(0);
    let extension = entry.parse("ExtSel", value::integer::<u32>)?.unwrap_or(0);
    Ok(("event".to_owned(), code | u64::from(extension) << 8))
}

fn unless_zero(term: &str, value: Option<u64>) -> Option<Term> {
    value.filter(|&value| value != 0).map(|value| (term.to_owned(), value))
}

/// The terms of `filter_opc=0x187,filter_nc=1`.
fn filter(text: &str) -> Result<Vec<Term>, String> {
    let terms = text.split(',').map(|term| match term.split_once('=') {
        Some((name, number)) => Ok((name.trim().to_owned(), value::integer(number)?)),
        None => Err(format!("`{term}` is not of the form name=value")),
    });
    terms.collect()
}

/// The term that sets a model-specific register.
fn extra_register(text: &str) -> Result<Option<&'static str>, String> {
    match value::first_integer(text)? {
        0 => Ok(None),
        0x1a6 | 0x1a7 => Ok(Some("offcore_rsp")),
        0x3f6 => Ok(Some("ldlat")),
        0x3f7 => Ok(Some("frontend")),
        other => Err(format!("no term is known for register {other:#x}")),
    }
}
