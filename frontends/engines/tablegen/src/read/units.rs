//! Reads the events and metrics of some files, and sorts them by the PMU that they are for.

use super::entry::{Entry, Standard};
use super::{event, value};
use crate::Error;
use crate::model::{DEFAULT_CORE, Metric, Model, Unit};
use crate::pattern::Pattern;

pub(super) fn read<'s>(
    name: &str,
    files: impl Iterator<Item = (&'s str, &'s str)>,
    standard: &'s Standard<'s>,
) -> Result<Model, Error> {
    let mut model = Model::new(name);
    for (path, json) in files.filter(|(path, _)| !path.ends_with("/counter.json")) {
        for entry in Entry::parse_file(path, json)? {
            add(&entry.inheriting(standard)?, &mut model)?;
        }
    }
    for unit in model.units.0.values_mut() {
        resolve_sampling_events(unit);
    }
    Ok(model)
}

fn add(entry: &Entry<'_>, model: &mut Model) -> Result<(), Error> {
    if let Some(refusal) = event::refusal(entry)? {
        model.left_out.push(refusal);
        return Ok(());
    }
    let (event, metric) = (event::read(entry)?, read_metric(entry)?);
    if event.is_none() && metric.is_none() {
        return Err(entry.error("EventName", "missing, and there is no MetricName either"));
    }
    let pmu = entry.text("Unit")?.map_or_else(|| DEFAULT_CORE.to_owned(), |unit| pmu_name(&unit));
    let unit = model.units.get_or_add(&pmu, entry.parse("Compat", Pattern::compile)?);
    if let Some(event) = event {
        unit.add_event(event);
    }
    if let Some(metric) = metric {
        unit.add_metric(metric);
    }
    Ok(())
}

/// The name of the driver's PMU, without an instance number.
pub(crate) fn pmu_name(unit: &str) -> String {
    /// How units start that are named after their drivers already.
    const DRIVERS: &[&str] = &[
        "ali_", "amd_", "arm", "cpu_", "cpum_", "hisi_", "imx", "pai_", "software", "tool",
        "uncore_",
    ];

    let name = match unit {
        "cpu" | "core" | DEFAULT_CORE => DEFAULT_CORE,
        "CBO" => "uncore_cbox",
        "SBO" => "uncore_sbox",
        "QPI LL" => "uncore_qpi",
        "UPI LL" => "uncore_upi",
        "iMPH-U" => "uncore_arb",
        "L3PMC" => "amd_l3",
        "DFPMC" => "amd_df",
        "UMCPMC" => "amd_umc",
        "CPU-M-CF" => "cpum_cf",
        "CPU-M-SF" => "cpum_sf",
        "PAI-CRYPTO" => "pai_crypto",
        "PAI-EXT" => "pai_ext",
        _ if DRIVERS.iter().any(|start| unit.starts_with(start)) => unit,
        _ => return format!("uncore_{}", unit.to_ascii_lowercase()),
    };
    name.to_owned()
}

/// The metric that an entry defines, if it defines one.
pub(super) fn read_metric(entry: &Entry<'_>) -> Result<Option<Metric>, Error> {
    let Some(names) = entry.parse("MetricName", value::name)? else { return Ok(None) };
    // AmpereOne's `Miss_Ratio;l1d_cache_read_miss` is a group and a name run together.
    let mut groups = value::list(&names);
    let name = groups.pop().ok_or_else(|| entry.error("MetricName", "blank"))?;
    groups.extend(entry.list("MetricGroup")?);

    let description = entry.description()?;
    let sample_with = description.vendors.iter().find_map(|text| sampling_events(text));
    Ok(Some(Metric {
        name,
        formula: entry.text("MetricExpr")?.ok_or_else(|| entry.error("MetricExpr", "missing"))?,
        fallback: None,
        threshold: entry.text("MetricThreshold")?,
        description,
        scale: entry.parse("ScaleUnit", value::scale)?.unwrap_or_default(),
        groups,
        sample_with: sample_with.unwrap_or_default(),
        constraint: entry.parse("MetricConstraint", value::constraint)?,
        is_approximation: false,
    }))
}

/// Keeps the sampling events that the unit has: Intel's descriptions cite other CPUs' too.
///
/// They also cite the precise form of an event as `NAME_PS`, even where only `NAME` is defined.
pub(super) fn resolve_sampling_events(unit: &mut Unit) {
    let is_event = |name: &str| unit.events.contains_key(name);
    for name in unit.metrics.values_mut().flat_map(|metric| &mut metric.sample_with) {
        if let Some(plain) = name.strip_suffix("_ps")
            && is_event(plain)
            && !is_event(name)
        {
            name.truncate(plain.len());
        }
    }
    for metric in unit.metrics.values_mut() {
        metric.sample_with.retain(|name| is_event(name));
    }
}

/// The names in a description's `Sample with: A.B;C.D.`, in lower case.
fn sampling_events(description: &str) -> Option<Vec<String>> {
    let (_, rest) = description.split_once("Sample with:")?;
    let mut names = Vec::new();
    for word in rest.split_whitespace() {
        let list = word.trim_end_matches('.').replace(',', ";");
        names.extend(value::list(&list.to_ascii_lowercase()));
        if !word.ends_with([',', ';']) {
            break;
        }
    }
    Some(names)
}
