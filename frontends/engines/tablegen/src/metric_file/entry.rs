//! The objects of a file, which remember where in its text they are, and the metrics that they define.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use pmuscope_expr::{Expr, Metric, MetricGroup};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Problem;
use crate::model::DEFAULT_CORE;
use crate::read::{pmu_name, value};

/// One value of the file's array.
#[derive(Clone, Copy)]
pub(super) struct Item<'t> {
    file_text: &'t str,
    json: &'t RawValue,
    line: usize,
}

/// The items of an array, or a lone object as the only item.
pub(super) fn split(file_text: &str) -> Result<Vec<Item<'_>>, String> {
    let broken = |error| format!("not valid JSON: {error}");
    let whole: &RawValue = serde_json::from_str(file_text).map_err(broken)?;
    let values = match whole.get().chars().next() {
        Some('[') => serde_json::from_str(file_text).map_err(broken)?,
        Some('{') => vec![whole],
        _ => return Err("expected an array of metrics, or one metric".to_owned()),
    };
    let (mut line, mut counted) = (1, 0);
    let items = values.into_iter().map(|json| {
        let start = position(json, file_text).start;
        line += file_text[counted..start].matches('\n').count();
        counted = start;
        Item { file_text, json, line }
    });
    Ok(items.collect())
}

/// Where a value is in the text that it borrows from.
fn position(json: &RawValue, file_text: &str) -> Range<usize> {
    let start = json.get().as_ptr().addr() - file_text.as_ptr().addr();
    start..start + json.get().len()
}

/// An item that is an object.
pub(super) struct Entry<'t> {
    file: &'t str,
    item: Item<'t>,
    /// The entry's fields, by lower-case key.
    fields: BTreeMap<String, &'t RawValue>,
}

impl<'t> Entry<'t> {
    pub(super) fn new(file: &'t str, item: Item<'t>) -> Result<Self, Box<Problem>> {
        let empty = Self { file, item, fields: BTreeMap::new() };
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(item.json.get()).map_err(|_| {
                empty.problem(None, "expected an object with MetricName and MetricExpr")
            })?;
        let fields = fields.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value));
        Ok(Self { fields: fields.collect(), ..empty })
    }

    pub(super) fn is_event(&self) -> bool {
        let has_any = |fields: [&str; 2]| fields.iter().any(|field| self.json(field).is_some());
        has_any(["EventName", "ArchStdEvent"]) && !has_any(["MetricName", "MetricExpr"])
    }

    /// The metric's name. Arm's files name a metric by the standard one that it refines.
    fn name(&self) -> Option<String> {
        ["MetricName", "ArchStdEvent"].iter().find_map(|field| self.value(field).ok()?)
    }

    /// A field's text, or `None` if it is absent or blank.
    fn text(&self, field: &'static str) -> Result<Option<String>, Box<Problem>> {
        self.value(field).map_err(|cause| self.problem(Some(field), cause))
    }

    /// The bytes of the file that spell a field's value, quotes included.
    fn position(&self, field: &str) -> Option<Range<usize>> {
        Some(position(self.json(field)?, self.item.file_text))
    }

    fn problem(&self, field: Option<&'static str>, cause: impl fmt::Display) -> Box<Problem> {
        Box::new(Problem {
            file: self.file.to_owned(),
            line: self.item.line,
            metric: self.name(),
            field,
            cause: cause.to_string(),
            excerpt: None,
        })
    }

    fn json(&self, field: &str) -> Option<&'t RawValue> {
        self.fields.get(&field.to_ascii_lowercase()).copied()
    }

    fn value(&self, field: &str) -> Result<Option<String>, &'static str> {
        let Some(json) = self.json(field) else { return Ok(None) };
        match serde_json::from_str(json.get()) {
            Ok(Value::Null) => Ok(None),
            Ok(Value::String(text)) => Ok(Some(text).filter(|text| !text.trim().is_empty())),
            // Written out in full, since a formula cannot have the exponent of `1e+21`.
            Ok(Value::Number(number)) => Ok(number.as_f64().map(|number| number.to_string())),
            _ => Err("expected a string or a number"),
        }
    }
}

/// How and where a metric was written.
#[derive(Clone, Debug)]
pub(super) struct MetricText {
    pub(super) line: usize,
    pub(super) formula: String,
    pub(super) threshold: Option<String>,
    /// The bytes of the file that hold the formula, quotes included.
    pub(super) formula_json: Range<usize>,
}

pub(super) fn read_metric(entry: &Entry<'_>) -> Result<(Metric, MetricText), Box<Problem>> {
    let missing = |field| entry.problem(Some(field), "missing");
    let name = parse(entry, "MetricName", |text| value::name(text.trim()))?;
    let name = name.or_else(|| entry.name()).ok_or_else(|| missing("MetricName"))?;
    let (formula, formula_json) = (entry.text("MetricExpr")?.zip(entry.position("MetricExpr")))
        .ok_or_else(|| missing("MetricExpr"))?;
    let threshold = entry.text("MetricThreshold")?;
    let description = entry.text("PublicDescription")?.or(entry.text("BriefDescription")?);

    let expr = parse_formula(entry, "MetricExpr", &formula)?;
    let mut metric = Metric::new(name, description.unwrap_or_default(), expr);
    if let Some(threshold) = &threshold {
        metric = metric.with_threshold(parse_formula(entry, "MetricThreshold", threshold)?);
    }
    if let Some(scale_unit) = parse(entry, "ScaleUnit", scale_unit)? {
        metric = metric.with_unit(&scale_unit);
    }
    if let Some(constraint) = parse(entry, "MetricConstraint", value::constraint)? {
        metric = metric.with_constraint(constraint);
    }
    let pmu = entry.text("Unit")?.map(|unit| pmu_name(unit.trim()));
    if let Some(pmu) = pmu.filter(|pmu| pmu != DEFAULT_CORE) {
        metric = metric.with_pmu(pmu);
    }
    let groups = value::list(&entry.text("MetricGroup")?.unwrap_or_default());
    let written = MetricText { line: entry.item.line, formula, threshold, formula_json };
    Ok((groups.into_iter().fold(metric, in_group), written))
}

fn parse<T>(
    entry: &Entry<'_>,
    field: &'static str,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, Box<Problem>> {
    let parsed = entry.text(field)?.as_deref().map(parse).transpose();
    parsed.map_err(|cause| entry.problem(Some(field), cause))
}

fn parse_formula(entry: &Entry<'_>, field: &'static str, text: &str) -> Result<Expr, Box<Problem>> {
    text.parse().map_err(|error: pmuscope_expr::Error| {
        let excerpt = Some((text.to_owned(), error.span().range()));
        Box::new(Problem { excerpt, ..*entry.problem(Some(field), error) })
    })
}

/// Respells the scale as a formula's number, which `1e+3` is not. A bare unit has the scale 1.
fn scale_unit(text: &str) -> Result<String, String> {
    match value::scale(text.trim()) {
        Ok(scale) if scale.factor > 0.0 => Ok(format!("{}{}", scale.factor, scale.unit)),
        Ok(_) => Err(format!("the scale in `{text}` must be more than zero")),
        Err(_) => Ok(text.trim().to_owned()),
    }
}

fn in_group(metric: Metric, group: String) -> Metric {
    MetricGroup::new(group).with_metric(metric).flatten().swap_remove(0)
}
