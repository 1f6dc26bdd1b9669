//! Intel's metrics, whose formulas give events and constants one-letter aliases, in perf's language.

use std::collections::HashMap;

use pmuscope_expr::{Expr, event, source_count};
use serde_json::Value;

use crate::Error;
use crate::model::{DEFAULT_CORE, Metric, Model, Units, is_core};
use crate::read::entry::Entry;
use crate::read::value;

/// Adds the metrics of one file to a type of core. Those that cannot be translated are left out.
pub(super) fn add_all(entries: &[Entry<'_>], pmu: &str, model: &mut Model) -> Result<(), Error> {
    let mut values = HashMap::new();
    for entry in entries {
        // Thresholds are in percent, and know a metric by another name.
        let factor = if is_percentage(entry) { "100 * " } else { "" };
        values.insert(text(entry.json("LegacyName")), format!("({factor}{})", name(entry)?));
    }
    for entry in entries {
        let events = Events { units: &model.units, pmu };
        match formula(entry, events) {
            Ok(formula) => {
                let threshold = threshold(entry.json("Threshold"), &values);
                let metric = Metric { threshold, ..metric(entry, &formula)? };
                model.units.get_or_add(pmu, None).add_metric(metric);
            }
            Err(problem) => model.left_out.push(entry.error("Formula", problem)),
        }
    }
    Ok(())
}

fn metric(entry: &Entry<'_>, formula: &str) -> Result<Metric, Error> {
    let mut groups = entry.list("MetricGroup")?;
    if is_topdown(entry) && is_percentage(entry) {
        groups.extend(entry.text("Level")?.map(|level| format!("TopdownL{level}")));
        let parent = entry.text("ParentCategory")?;
        groups.extend(parent.map(|parent| format!("tma_{}_group", parent.to_lowercase())));
    }
    let (factor, unit) = match text(entry.json("UnitOfMeasure")) {
        "percent" => (100.0, "%"),
        "MB/sec" => (1.0, "MB/s"),
        unit => (1.0, unit),
    };
    Ok(Metric {
        description: entry.description()?,
        groups,
        sample_with: value::list(&text(entry.json("LocateWith")).to_lowercase()),
        ..Metric::new(&name(entry)?, formula).with_scale(factor, unit)
    })
}

/// The name that Linux gives a metric.
fn name(entry: &Entry<'_>) -> Result<String, Error> {
    let prefix = if is_topdown(entry) { "tma_" } else { "" };
    let name =
        entry.parse("MetricName", |it| value::name(&format!("{prefix}{}", it.to_lowercase())))?;
    name.ok_or_else(|| entry.error("MetricName", "missing"))
}

fn is_topdown(entry: &Entry<'_>) -> bool {
    entry.json("Category") == "TMA"
}

fn is_percentage(entry: &Entry<'_>) -> bool {
    entry.json("UnitOfMeasure") == "percent"
}

/// The formula. That of a percentage gives a fraction, as Linux's do.
fn formula(entry: &Entry<'_>, events: Events<'_>) -> Result<String, String> {
    let formula = substitute(text(entry.json("Formula")), |alias| {
        if let Some(name) = aliased(entry.json("Events"), alias, "Name") {
            return events.count(name)?.to_formula().map_err(|error| error.to_string());
        }
        let name = aliased(entry.json("Constants"), alias, "Name").unwrap_or(alias);
        constant(name, is_topdown(entry)).map(str::to_owned)
    })?;
    let formula = if is_percentage(entry) { formula / 100 } else { formula };
    formula.to_formula().map_err(|error| error.to_string())
}

/// The threshold, if there is one that can be translated. A node without gets pmuscope's.
fn threshold(threshold: &Value, values: &HashMap<&str, String>) -> Option<String> {
    let formula = substitute(text(&threshold["Formula"]), |alias| {
        let metric = aliased(&threshold["ThresholdMetrics"], alias, "Value");
        metric.and_then(|name| values.get(name)).cloned().ok_or_else(String::new)
    });
    formula.ok()?.to_formula().ok()
}

/// Parses a formula after each of its names has been replaced by another formula.
fn substitute(
    formula: &str,
    replace: impl Fn(&str) -> Result<String, String>,
) -> Result<Expr, String> {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '.';
    let mut replaced = String::new();
    for piece in formula.split_inclusive(|it| !is_in_word(it)) {
        let word = piece.trim_end_matches(|it| !is_in_word(it));
        let is_name = word.starts_with(|it: char| it.is_ascii_alphabetic())
            && !["if", "else", "min", "max"].contains(&word);
        if is_name {
            replaced.extend(["(", &replace(word)?, ")", &piece[word.len()..]]);
        } else {
            replaced += piece;
        }
    }
    replaced.parse().map_err(|error: pmuscope_expr::Error| error.to_string())
}

/// A field of the item in a list that has this alias.
fn aliased<'v>(list: &'v Value, alias: &str, field: &str) -> Option<&'v str> {
    list.as_array()?.iter().find(|item| item["Alias"] == alias)?[field].as_str()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn constant(name: &str, is_topdown: bool) -> Result<&str, String> {
    Ok(match name {
        "HYPERTHREADING_ON" => "#SMT_on",
        "THREADS_PER_CORE" => "#num_cpus_online / #num_cores",
        "SOCKET_COUNT" => "#num_packages",
        "CHAS_PER_SOCKET" => "source_count(UNC_CHA_CLOCKTICKS) / #num_packages",
        "system.sockets[0].cpus.count * system.socket_count" => "#num_cpus_online",
        "DURATIONTIMEINSECONDS" => "duration_time",
        "DURATIONTIMEINMILLISECONDS" => "duration_time * 1000",
        // The top-down formulas divide counts by it, and so take it for the ticks that have passed.
        "SYSTEM_TSC_FREQ" if is_topdown => "msr@tsc@",
        "SYSTEM_TSC_FREQ" => "#SYSTEM_TSC_FREQ",
        _ if value::real(name).is_ok() => name,
        _ => return Err(format!("the constant `{name}` is not known")),
    })
}

/// The events that a type of core's formulas may name.
#[derive(Clone, Copy)]
struct Events<'e> {
    units: &'e Units,
    pmu: &'e str,
}

impl Events<'_> {
    /// The count that Intel spells `NAME:c1:e1`.
    fn count(self, spelling: &str) -> Result<Expr, String> {
        let mut parts = spelling.split(':');
        let name = parts.next().unwrap_or_default();
        let (mut terms, mut modifier) = (String::new(), "");
        for suffix in parts {
            match suffix {
                "perf_metrics" => return Ok(event("slots")),
                "one_unit" => return Ok(event(name) / source_count(name)),
                "SUP" | "sup" => modifier = "k",
                "USER" | "user" => modifier = "u",
                "retire_latency" => modifier = "R",
                _ => {
                    terms +=
                        &term(name, suffix).ok_or_else(|| format!("`{spelling}` is not known"))?;
                }
            }
        }
        Ok(match (self.linux_name(name)?, &*terms, modifier) {
            (name, "", "") => event(name),
            (name, "", _) => event(&format!("{name}:{modifier}")),
            (name, ..) => event(&format!("{}/{name}{terms}/{modifier}", self.pmu_of(name)?)),
        })
    }

    fn linux_name<'n>(&self, name: &'n str) -> Result<&'n str, String> {
        Ok(match name {
            "TSC" => "msr/tsc/",
            "PERF_METRICS.RETIRING" => "topdown-retiring",
            "PERF_METRICS.BAD_SPECULATION" => "topdown-bad-spec",
            "PERF_METRICS.FRONTEND_BOUND" => "topdown-fe-bound",
            "PERF_METRICS.BACKEND_BOUND" => "topdown-be-bound",
            "PERF_METRICS.HEAVY_OPERATIONS" => "topdown-heavy-ops",
            "PERF_METRICS.BRANCH_MISPREDICTS" => "topdown-br-mispredict",
            "PERF_METRICS.FETCH_LATENCY" => "topdown-fetch-lat",
            "PERF_METRICS.MEMORY_BOUND" => "topdown-mem-bound",
            // An uncore event may be in a file that is not at hand.
            _ if name.starts_with("UNC_") || self.pmu_of(name).is_ok() => name,
            _ => return Err(format!("Linux has no event for `{name}`")),
        })
    }

    /// The PMU that has an event, as a formula spells it.
    fn pmu_of(&self, name: &str) -> Result<&str, String> {
        let mut units =
            self.units.0.iter().filter(|((pmu, _), _)| pmu == self.pmu || !is_core(pmu));
        let found = units.find(|(_, unit)| unit.has_event(name));
        let ((pmu, _), _) = found.ok_or_else(|| format!("no file defines `{name}`"))?;
        Ok(if pmu == DEFAULT_CORE { "cpu" } else { pmu.trim_start_matches("uncore_") })
    }
}

/// The term, after a comma, for a suffix such as `c1`.
fn term(event: &str, suffix: &str) -> Option<String> {
    let threshold = if event.starts_with("UNC_") { "thresh" } else { "cmask" };
    let terms = [
        ("ocr_msr_val=", "offcore_rsp"),
        ("eq", "eq"),
        ("c", threshold),
        ("e", "edge"),
        ("i", "inv"),
        ("u", "umask"),
    ];
    terms.into_iter().find_map(|(start, term)| {
        let number: u64 = value::integer(suffix.strip_prefix(start)?).ok()?;
        Some(format!(",{term}={number:#x}"))
    })
}
