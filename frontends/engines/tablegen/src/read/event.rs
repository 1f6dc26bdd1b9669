//! From an entry's fields to an event, with the terms that the kernel's formats place.

use super::entry::Entry;
use super::{counters, last_part, pmu_name, value};
use crate::Error;
use crate::model::{Event, is_core};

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
        is_precise: entry.flag("PEBS")? || entry.flag("Precise")?,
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
const QUALIFIERS: [(&str, &str); 14] = [
    ("AnyThread", "any"),
    ("PortMask", "ch_mask"),
    ("CounterMask", "cmask"),
    ("EdgeDetect", "edge"),
    ("Equal", "eq"),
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

fn terms(name: &str, entry: &Entry<'_>) -> Result<Vec<Term>, Error> {
    if let Some(terms) = architectural(name) {
        return Ok(terms.iter().map(|&(term, value)| (term.to_owned(), value)).collect());
    }
    let mut terms = vec![selector(entry)?];
    for (field, term) in QUALIFIERS {
        let value =
            if field == "UMask" { Some(unit_mask(entry)?) } else { entry.integer(field)? };
        terms.extend(unless_zero(term, value));
    }
    terms.extend(entry.parse("Filter", filter)?.into_iter().flatten());
    if let Some(term) = entry.parse("MSRIndex", value::first_integer)?.and_then(register_term) {
        terms.extend(unless_zero(term, entry.integer("MSRValue")?));
    }
    Ok(terms)
}

/// The unit mask, with the bits that Intel's own files give apart.
///
/// An event that can use any of several registers has a mask for each. The driver picks among them.
fn unit_mask(entry: &Entry<'_>) -> Result<u64, Error> {
    let mask = entry.parse("UMask", value::first_integer)?.unwrap_or(0);
    Ok(mask | mask_extension(entry)? << 8)
}

/// `UMaskExt`, less the bits that repeat an I/O unit's masks, which have terms of their own.
fn mask_extension(entry: &Entry<'_>) -> Result<u64, Error> {
    let field = |name| Ok(u64::from(entry.parse(name, value::integer::<u32>)?.unwrap_or(0)));
    Ok(field("UMaskExt")? & !(field("PortMask")? << 4 | field("FCMask")? << 16))
}

/// The fields that are read above, besides [`SELECTORS`] and [`QUALIFIERS`].
const ENCODING_FIELDS: &str = "EventCode ExtSel UMaskExt MSRIndex MSRValue";

/// The fields that can hold a number and are known to be no part of an encoding.
const OTHER_FIELDS: &str = "AggregationMode BriefDescription CollectPEBSRecord Compat Counter \
    CounterHTOff Data_LA Deprecated ELLC Errata EVENT_STATUS EventName Experimental Internal \
    L1_Hit_Indication MetricExpr Offcore Offmodule PDIR_COUNTER PDISTCounter PEBS PEBScounters PerPkg \
    Precise PRECISE_STORE PublicDescription RetirementLatencyMax RetirementLatencyMean \
    RetirementLatencyMin SampleAfterValue ScaleUnit Speculative TakenAlone";

/// Why the event that an entry defines cannot be encoded, if it cannot. Without one of its fields it
/// would open, and count something else.
pub(super) fn refusal(entry: &Entry<'_>) -> Result<Option<Error>, Error> {
    if entry.text("EventName")?.is_none() {
        return Ok(None);
    }
    let is_set =
        |field: &&str| entry.parse(field, value::first_integer).is_ok_and(|it| it > Some(0));
    let is_known = |field: &&str| {
        SELECTORS.iter().chain(&QUALIFIERS).any(|(known, _)| known == field)
            || ENCODING_FIELDS
                .split(' ')
                .chain(OTHER_FIELDS.split(' '))
                .any(|known| known == *field)
    };
    let fields = entry.field_names().chain(entry.definition().field_names());
    if let Some(field) = fields.filter(is_set).find(|field| !is_known(field)) {
        return Ok(Some(entry.error(field, "not known, and it may change the encoding")));
    }
    let register = entry.parse("MSRIndex", value::first_integer)?.unwrap_or(0);
    if register != 0 && register_term(register).is_none() {
        return Ok(Some(
            entry.error("MSRIndex", format!("no term is known for register {register:#x}")),
        ));
    }
    // Linux's tables drop it in this case, and nothing says which of the two is right.
    let is_in_doubt = entry.text("Unit")?.is_some_and(|unit| !is_core(&pmu_name(&unit)))
        && mask_extension(entry)? != 0
        && unit_mask(entry)?.trailing_zeros() >= 8;
    Ok(is_in_doubt.then(|| entry.error("UMaskExt", "it extends an uncore mask that is zero")))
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
fn register_term(register: u64) -> Option<&'static str> {
    match register {
        0x1a6 | 0x1a7 => Some("offcore_rsp"),
        // Linux has called this format both `offcore_rsp` and `offmodule_rsp`. It is the whole word.
        0x3e0..=0x3e3 => Some("config1"),
        0x3f6 => Some("ldlat"),
        0x3f7 => Some("frontend"),
        _ => None,
    }
}
