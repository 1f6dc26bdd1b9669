//! One of the user's metrics, in each form that is needed of it.

use std::iter;
use std::ops::Range;
use std::path::Path;

use pmuscope_core::MetricDefinition;
use pmuscope_expr::{Expr, Metric, Symbol};
use pmuscope_tablegen::MetricFile;

use super::finding::{Finding, Place};
use crate::formula_symbols::symbols_in;
use crate::message::Message;

pub(super) const NAME: &str = "MetricName";
pub(super) const FORMULA: &str = "MetricExpr";
const THRESHOLD: &str = "MetricThreshold";

/// A metric of the user's that parses.
#[derive(Clone, Debug)]
pub(super) struct UserMetric {
    pub(super) place: Place,
    pub(super) parsed: Metric,
    pub(super) definition: MetricDefinition<'static>,
    /// The formula as its author spelt it, for carets.
    pub(super) formula: String,
    threshold: Option<String>,
}

impl UserMetric {
    pub(super) fn typed(name: &str, text: &str, formula: Expr) -> Self {
        Self::new(Place::default(), Metric::new(name, "", formula), text, None)
    }

    pub(super) fn all_in(path: &Path, file: &MetricFile) -> impl Iterator<Item = Self> {
        file.metrics().iter().enumerate().filter_map(move |(index, parsed)| {
            let (name, line) = (Some(path.display().to_string()), file.line(index));
            let place = Place { file: name, line, ..Place::default() };
            Some(Self::new(
                place,
                parsed.clone(),
                file.formula_text(index)?,
                file.threshold_text(index),
            ))
        })
    }

    fn new(place: Place, parsed: Metric, formula: &str, threshold: Option<&str>) -> Self {
        let (scale, unit) = parsed.scale_and_unit();
        let groups = parsed.groups().collect::<Vec<_>>().join(";");
        let mut definition = MetricDefinition::new(parsed.name(), formula)
            .with_unit(scale, unit)
            .with_description(parsed.description())
            .with_groups(&groups);
        if let Some(threshold) = threshold {
            definition = definition.with_threshold(threshold);
        }
        if let Some(pmu) = parsed.pmu() {
            definition = definition.with_pmu(pmu);
        }
        if let Some(constraint) = parsed.constraint() {
            definition = definition.with_constraint(constraint);
        }
        Self {
            place: Place { metric: Some(parsed.name().to_owned()), ..place },
            definition: definition.into_owned(),
            parsed,
            formula: formula.to_owned(),
            threshold: threshold.map(str::to_owned),
        }
    }

    /// The name in lower case, which is how metrics are told apart.
    pub(super) fn key(&self) -> String {
        self.parsed.name().to_ascii_lowercase()
    }

    /// The formula and any threshold, each after the name of its field.
    pub(super) fn formulas(&self) -> impl Iterator<Item = (&'static str, &str)> {
        iter::once((FORMULA, &*self.formula))
            .chain(self.threshold.as_deref().map(|text| (THRESHOLD, text)))
    }

    pub(super) fn finding(&self, field: &str, message: Message) -> Finding {
        Finding { place: self.place.in_field(field), message }
    }

    /// A finding that points at the first use of `name`.
    pub(super) fn finding_at(&self, name: &str, message: Message) -> Finding {
        match self.names().find(|(used, ..)| used.eq_ignore_ascii_case(name)) {
            Some((_, field, text, span)) => self.finding(field, message.pointing_at(text, span)),
            None => self.finding(FORMULA, message),
        }
    }

    /// The names in the formula and the threshold, each with its field, its text and its span.
    pub(super) fn names(&self) -> impl Iterator<Item = (String, &'static str, &str, Range<usize>)> {
        self.formulas().flat_map(|(field, text)| {
            symbols_in(text).into_iter().filter_map(move |(symbol, span)| match symbol {
                Symbol::Name(name) => Some((name.to_string(), field, text, span)),
                _ => None,
            })
        })
    }
}
