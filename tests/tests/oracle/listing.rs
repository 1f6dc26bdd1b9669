//! The catalog has what `perf list` has.

use std::collections::BTreeSet;

use pmuscope_core::{Catalog, EventInfo, MetricInfo};

use crate::recorded::{EncodingRow, MACHINES, MACHINES_WITH_METRICS, Oracle, text};
use crate::tally::{AGREES, Tally, Verdict};

const DEPRECATED: &str = "perf hides a deprecated event, and we mark it";
const TIMER: &str = "a timer opens nothing, so it has no recorded row";
const GENERATED: &str = "perf's build generates a metric, and we lack it";
const SHADOWED: &str = "perf's build replaces the vendor's metric, and we keep it";
const EVERYDAY: &str = "an everyday metric is ours, and perf lacks it";

#[test]
fn the_events_are_those_that_perf_lists() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES {
        let (_, machine) = oracle.machine(name);
        let rows = oracle.encodings(name);
        let mut unclaimed: BTreeSet<_> = (rows.iter().filter(|row| row.encoding.is_some()))
            .map(|EncodingRow { name, pmu, is_listed, .. }| {
                (bare_name(name), pmu.as_str(), *is_listed)
            })
            .collect();
        for event in Catalog::new(&machine).events() {
            let instances = machine.pmus().filter(|pmu| pmu.is_selected_by(event.pmu()));
            let names: Vec<_> = event.aliases().chain([event.name()]).collect();
            let rows = instances
                .flat_map(|pmu| names.iter().map(move |name| (bare_name(name), pmu.name())))
                .filter(|(name, pmu)| {
                    unclaimed.remove(&(name.clone(), pmu, !event.is_deprecated()))
                })
                .count();
            let subject = format_args!("{name} {}/{}/", event.pmu(), event.name());
            tally.add(subject, rows.max(1), judge_event(event, rows));
        }
        for row in unclaimed {
            tally.add(format_args!("{name} {row:?}"), 1, Err("not in the catalog".to_owned()));
        }
    }
    tally.assert_is(&[(AGREES, 12_146), (DEPRECATED, 1594), (TIMER, 21)]);
}

/// `tsc` for `msr/TSC/`.
fn bare_name(name: &str) -> String {
    name.split('/').nth(1).unwrap_or(name).to_lowercase()
}

fn judge_event(event: EventInfo<'_>, perfs_rows: usize) -> Verdict {
    match perfs_rows {
        0 if event.encoding().is_none() => Ok(TIMER),
        0 => Err("perf does not list it, or we list it twice".to_owned()),
        _ if event.is_deprecated() => Ok(DEPRECATED),
        _ => Ok(AGREES),
    }
}

#[test]
fn the_metrics_are_those_that_perf_lists() {
    let Some(oracle) = Oracle::find() else { return };
    let mut tally = Tally::default();
    for name in MACHINES_WITH_METRICS {
        let (_, machine) = oracle.machine(name);
        let rows = oracle.metrics(name);
        let perfs = |is_generated| -> BTreeSet<_> {
            let rows = rows.iter().filter(|row| (row["origin"] == "generated") == is_generated);
            rows.map(|row| (text(&row["metric"]), text(&row["pmu"]))).collect()
        };
        let (mut written, mut generated) = (perfs(false), perfs(true));
        let mut ours = BTreeSet::new();
        for metric in Catalog::new(&machine).metrics() {
            let (is_everyday, metric) = (metric.groups().eq(["Everyday"]), key(metric));
            let verdict = match (written.remove(&metric), generated.remove(&metric)) {
                (true, _) => Ok(AGREES),
                (false, true) => Ok(SHADOWED),
                (false, false) if is_everyday && ours.insert(metric) => Ok(EVERYDAY),
                (false, false) => Err("perf does not list it, or we list it twice".to_owned()),
            };
            tally.add(format_args!("{name} {metric:?}"), 1, verdict);
        }
        tally.add(name, generated.len(), Ok(GENERATED));
        for metric in written {
            tally.add(format_args!("{name} {metric:?}"), 1, Err("not in the catalog".into()));
        }
    }
    tally.assert_is(&[(AGREES, 1135), (SHADOWED, 11), (GENERATED, 412), (EVERYDAY, 41)]);
}

fn key(metric: MetricInfo<'_>) -> (&str, &str) {
    (metric.name(), metric.pmu().unwrap_or("default_core"))
}
