//! The metrics of entries and lines, as cells and as rows of JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use pmuscope_core::{Category, Note, Trust};
use pmuscope_format::{JsonObject, grouped, plain, precise};
use pmuscope_profile::{Metric, MetricValue};

const BAR_CELLS: usize = 20;
/// The parts of a bar in their order, each with its letter and its name.
const PARTS: [(Category, char, &str); 5] = [
    (Category::Retiring, 'R', "retiring"),
    (Category::BadSpeculation, 'S', "bad speculation"),
    (Category::Frontend, 'F', "front end"),
    (Category::Backend, 'B', "back end"),
    (Category::Other, 'o', "other"),
];

/// A column of a table whose rows have metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricColumn {
    /// The metric with this position.
    Value(usize),
    /// Level 1 of the top-down tree, as a bar.
    Bar,
    /// The deepest top-down node that can be believed.
    Cause,
}

impl MetricColumn {
    /// The columns for rows like this one, with their titles. A top-down node has one only if it is `chosen`.
    pub fn all(values: &[MetricValue], chosen: Option<usize>) -> Vec<(Self, String)> {
        let shown = values
            .iter()
            .enumerate()
            .filter(|(at, it)| it.metric.node.is_none() || chosen == Some(*at));
        let mut columns: Vec<_> =
            shown.map(|(at, it)| (Self::Value(at), title(&it.metric))).collect();
        if values.iter().any(|it| it.metric.node.is_some()) {
            columns.extend([(Self::Bar, "Top-down".into()), (Self::Cause, "Bottleneck".into())]);
        }
        columns
    }

    /// A row's cell.
    pub fn text(self, values: &[MetricValue]) -> String {
        let text = match self {
            Self::Value(at) => values.get(at).map(value_text),
            Self::Bar => bar(values),
            Self::Cause => {
                cause(values).map(|(name, share)| format!("{} {:.0}%", plain(name), 100.0 * share))
            }
        };
        text.unwrap_or_else(|| "-".into())
    }

    /// The number that a row is sorted by, if it has one that can be believed. That of a bar is the
    /// share that does not retire.
    pub fn rank(self, values: &[MetricValue]) -> Option<f64> {
        match self {
            Self::Value(at) => values.get(at)?.believed(),
            Self::Bar => level_1(values).map(|shares| 1.0 - shares[0]),
            Self::Cause => cause(values).map(|(_, share)| share),
        }
    }
}

/// A metric's name with its unit.
pub fn title(metric: &Metric) -> String {
    let unit = if metric.unit.is_empty() { String::new() } else { format!(" ({})", metric.unit) };
    plain(format_args!("{metric}{unit}")).to_string()
}

/// A value with its margin, or with `?` if it is suspect. It is `-` if there is none.
pub fn value_text(value: &MetricValue) -> String {
    let Ok(number) = value.value else { return "-".into() };
    let text = precise(number, 0).to_string();
    match value.margin.filter(|&margin| margin > 0.0) {
        _ if value.trust == Trust::Suspect => format!("{}?", grouped(text)),
        Some(margin) if number == 0.0 => format!("0 +-{}", grouped(precise(margin, 0))),
        Some(margin) => {
            let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            format!("{} +-{}", grouped(&text), grouped(format!("{margin:.decimals$}")))
        }
        None => grouped(text).to_string(),
    }
}

/// The share of each of the [`PARTS`], clamped so that together they are 1.
fn level_1(values: &[MetricValue]) -> Option<[f64; PARTS.len()]> {
    let mut shares = [0.0; PARTS.len()];
    for value in values.iter().filter(|it| it.is_in_main_tree) {
        if let Some(node) = value.metric.node.as_ref().filter(|node| node.level == 1) {
            shares[PARTS.iter().position(|part| part.0 == node.category)?] +=
                value.share?.0.max(0.0);
        }
    }
    let whole: f64 = shares.iter().sum();
    (whole > 0.0).then(|| shares.map(|share| share / whole))
}

fn bar(values: &[MetricValue]) -> Option<String> {
    let (mut bar, mut end) = (String::new(), 0.0);
    for (share, (_, letter, _)) in level_1(values)?.into_iter().zip(PARTS) {
        end += share * BAR_CELLS as f64;
        while bar.len() as f64 + 0.5 < end {
            bar.push(letter);
        }
    }
    Some(bar)
}

fn cause(values: &[MetricValue]) -> Option<(&str, f64)> {
    let cause = values.iter().find(|it| it.is_cause)?;
    Some((&cause.metric.name, cause.share?.0))
}

/// How to read the cells of these rows, and why any of their values is less than it could be.
pub fn legend<'v>(rows: impl Iterator<Item = &'v [MetricValue]>) -> Vec<String> {
    let (mut reasons, mut has_tree, mut has_metrics) = (BTreeSet::new(), false, false);
    let mut missing = BTreeMap::new();
    for value in rows.flatten() {
        (has_metrics, has_tree) = (true, has_tree || value.metric.node.is_some());
        let mark = |note: &Note| match note.trust() {
            Trust::Suspect => Some(format!("? is suspect: {note}")),
            Trust::Mixed => Some(format!("Some values are mixed: {note}")),
            _ => (*note == Note::UserOnly).then(|| format!("Values are of the {note}")),
        };
        reasons.extend(value.notes.iter().filter_map(mark));
        if let Err(reason) = value.value {
            // One input will do for an example of a reason.
            missing.entry(reason.to_string()).or_insert_with(|| value.reasons().next());
        }
    }
    reasons
        .extend(missing.into_values().flatten().map(|it| format!("- is missing: {}", plain(it))));
    let parts = PARTS.map(|(_, letter, name)| format!("{letter} {name}")).join(", ");
    let margins = has_metrics.then(|| "+- is a 95% interval, for the noise of sampling".to_owned());
    margins
        .into_iter()
        .chain(has_tree.then(|| format!("Top-down: {parts}")))
        .chain(reasons)
        .collect()
}

/// The cells of some code that has samples, on one line and with their titles.
pub fn summary(values: &[MetricValue]) -> String {
    let cells = MetricColumn::all(values, None)
        .into_iter()
        .map(|(column, title)| (column.text(values), title));
    let cells =
        cells.filter(|(text, _)| text != "-").map(|(text, title)| format!("{title} {text}"));
    cells.collect::<Vec<_>>().join(", ")
}

/// Writes a `metric` row for each value. `add_keys` says what it is of.
pub(super) fn write_rows(
    out: &mut dyn Write,
    values: &[MetricValue],
    add_keys: impl Fn(&mut JsonObject<'_>),
) -> fmt::Result {
    for value in values {
        let (metric, mut row) = (&value.metric, JsonObject::row(out, "metric"));
        add_keys(&mut row);
        row.text("name", &metric.name)
            .text_or_null("pmu", metric.pmu.as_ref())
            .number("value", value.value.ok())
            .text_or_null("unit", Some(&metric.unit).filter(|unit| !unit.is_empty()))
            .number("margin", value.margin)
            .number("running", value.running)
            .text("trust", value.trust)
            .texts("notes", || value.reasons())
            .bare_or_null("over_threshold", value.over_threshold);
        // As from `topdown`, the interval of a node is that of its share.
        let mut interval = value.value.ok().zip(value.margin);
        if let Some(node) = &metric.node {
            interval = value.share.filter(|_| value.margin.is_some());
            row.bare("level", node.level)
                .text_or_null("parent", node.parent.as_ref())
                .text("category", node.category)
                .bare("bottleneck", value.is_cause)
                .number("share", value.share.map(|(share, _)| share));
        }
        row.number("low", interval.map(|(middle, margin)| middle - margin))
            .number("high", interval.map(|(middle, margin)| middle + margin))
            .end()?;
    }
    Ok(())
}
