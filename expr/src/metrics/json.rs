//! Writes metrics as a file of perf's `pmu-events` folder.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::Value;

use super::faults::duplicates;
use crate::print::Cause;
use crate::{Expr, Metric, PrintError};

/// Writes metrics as perf's JSON, sorted by name, with a final newline.
///
/// It fails, naming the metric, if a formula cannot be written or if two metrics of one PMU have
/// names that differ at most in case.
pub fn to_json(metrics: &[Metric]) -> Result<String, PrintError> {
    if let Some((_, duplicate)) = duplicates(metrics).next() {
        return Err(PrintError::from(Cause::DuplicateMetric).in_metric(&metrics[duplicate].name));
    }
    let mut sorted = Vec::from_iter(metrics);
    sorted.sort_by_key(|&metric| (&metric.name, &metric.pmu));
    let objects: Result<Value, _> = sorted
        .into_iter()
        .map(|metric| object(metric).map_err(|error| error.in_metric(&metric.name)))
        .collect();
    Ok(format!("{:#}\n", objects?))
}

fn object(metric: &Metric) -> Result<Value, PrintError> {
    let groups: Vec<_> = metric.groups().collect();
    // In alphabetical order, so that the text is the same whether or not `serde_json` sorts keys.
    let fields = [
        ("BriefDescription", Some(metric.description.clone())),
        ("MetricConstraint", metric.constraint.map(|constraint| constraint.name().into())),
        ("MetricExpr", Some(metric.formula.to_formula()?)),
        ("MetricGroup", Some(groups.join(";"))),
        ("MetricName", Some(metric.name.clone())),
        ("MetricThreshold", metric.threshold.as_ref().map(Expr::to_formula).transpose()?),
        ("ScaleUnit", metric.scale_unit.clone()),
        ("Unit", metric.pmu.clone()),
    ];
    Ok(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;
    use crate::{Constraint, MetricGroup, event};

    #[test]
    fn every_field_is_written_as_perf_reads_it() {
        let rate = Metric::new("rate", "The \"rate\"", event("page-faults") / 2)
            .with_unit("faults/sec")
            .with_threshold(event("rate").greater_than(1))
            .with_constraint(Constraint::NoWatchdog)
            .with_pmu("cpu_atom");
        let mut metrics =
            MetricGroup::new("Os").with_group(MetricGroup::new("Mem").with_metric(rate)).flatten();
        metrics.push(Metric::new("one", "", 1));
        let expected = r#"[
  {
    "BriefDescription": "",
    "MetricExpr": "1",
    "MetricGroup": "",
    "MetricName": "one"
  },
  {
    "BriefDescription": "The \"rate\"",
    "MetricConstraint": "NO_NMI_WATCHDOG",
    "MetricExpr": "page\\-faults / 2",
    "MetricGroup": "Mem;Os",
    "MetricName": "rate",
    "MetricThreshold": "rate > 1",
    "ScaleUnit": "1faults per sec",
    "Unit": "cpu_atom"
  }
]
"#;
        assert_eq!(to_json(&metrics).unwrap(), expected);
    }

    #[test]
    fn a_name_is_defined_once_for_each_pmu() {
        let (lower, upper) = (Metric::new("ipc", "", 1), Metric::new("IPC", "", 2));
        assert!(to_json(&[lower.clone(), upper.clone().with_pmu("cpu_atom")]).is_ok());
        let error = to_json(&[lower, upper]).unwrap_err();
        assert_eq!(error.to_string(), "metric `IPC`: defined twice for one PMU; rename one");
    }

    #[test]
    fn an_unwritable_formula_names_its_metric() {
        let error = to_json(&[Metric::new("m", "", event("if"))]).unwrap_err();
        assert!(error.to_string().starts_with("metric `m`: no formula can spell `if`"));
    }
}
