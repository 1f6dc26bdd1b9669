//! A user's metrics, in perf's JSON form.

mod entry;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use pmuscope_expr::{Metric, rewrite};
use serde_json::Value;

use self::entry::{Entry, Item, MetricText};
use crate::Error;

const LIMIT_MIB: u32 = 64;

/// The metrics in a file, and what is wrong with the entries that gave none.
///
/// The file is an array of objects, or one object. It may be in UTF-16, and have any line endings,
/// keys in any letter case, numbers for strings, and events among its metrics. Each entry is judged
/// alone: [`pmuscope_expr::faults`] finds cycles and duplicate names.
///
/// ```
/// use pmuscope_tablegen::MetricFile;
///
/// let json = br#"[{"MetricName": "cpi", "MetricExpr": "cycles / instructions"},
///                 {"MetricName": "slow", "MetricExpr": "cpi >= 2"}]"#;
/// let file = MetricFile::parse("mine.json", json)?;
/// assert_eq!(file.metrics()[0].name(), "cpi");
/// assert_eq!(file.problems()[0].excerpt, Some(("cpi >= 2".into(), 4..6)));
/// # Ok::<(), pmuscope_tablegen::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MetricFile {
    name: String,
    text: String,
    is_utf8: bool,
    metrics: Vec<Metric>,
    /// The text of each metric.
    metric_texts: Vec<MetricText>,
    problems: Vec<Problem>,
}

impl MetricFile {
    /// Reads a file. Fails only if it is unreadable or over 64 MiB, or as [`MetricFile::parse`] does.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let text = File::open(path).and_then(|it| pmuscope_text::read_to_string(it, LIMIT_MIB));
        let text = text.map_err(|error| Error::new(path.display(), error))?;
        Self::from_text(&path.display().to_string(), &text)
    }

    /// Reads the content of a file, which messages will call `name`.
    ///
    /// Fails only if it is not a JSON array or object, and then gives the line and the column.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::from_text(name, &pmuscope_text::to_string(bytes))
    }

    fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        let is_utf8 = !text.contains(char::REPLACEMENT_CHARACTER);
        let items = entry::split(text).map_err(|problem| {
            let hint = if is_utf8 { "" } else { "; the file is not UTF-8, and must be" };
            Error::new(name, format_args!("{problem}{hint}"))
        })?;
        let mut file = Self {
            name: name.to_owned(),
            text: text.to_owned(),
            is_utf8,
            metrics: Vec::new(),
            metric_texts: Vec::new(),
            problems: Vec::new(),
        };
        for item in items {
            if let Err(problem) = file.add(name, item) {
                file.problems.push(*problem);
            }
        }
        Ok(file)
    }

    /// The valid metrics, in the file's order.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// One problem for each entry that is neither a valid metric nor an event.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The line on which the metric at `index` starts, counted from one.
    pub fn line(&self, index: usize) -> Option<usize> {
        Some(self.metric_texts.get(index)?.line)
    }

    /// The formula of the metric at `index`, as its author spelt it.
    pub fn formula_text(&self, index: usize) -> Option<&str> {
        Some(&self.metric_texts.get(index)?.formula)
    }

    /// The threshold of the metric at `index`, as its author spelt it.
    pub fn threshold_text(&self, index: usize) -> Option<&str> {
        self.metric_texts.get(index)?.threshold.as_deref()
    }

    /// The file's text after [`rewrite`]. Only the formulas that it changes differ, by any byte.
    ///
    /// Fails if the file is not UTF-8, since other bytes would be lost, or if a formula has become
    /// too long to write.
    pub fn rewritten(&self) -> Result<String, Error> {
        if !self.is_utf8 {
            return Err(Error::new(&self.name, "the file is not UTF-8, and must be"));
        }
        let mut metrics = self.metrics.clone();
        rewrite(&mut metrics);

        let (mut text, mut copied) = (String::new(), 0);
        for ((old, new), written) in self.metrics.iter().zip(&metrics).zip(&self.metric_texts) {
            if old.formula() != new.formula() {
                let formula = new.formula().to_formula().map_err(|error| {
                    Error::new(format_args!("{}, metric {}", self.name, new.name()), error)
                })?;
                text += &self.text[copied..written.formula_json.start];
                text += &Value::from(formula).to_string();
                copied = written.formula_json.end;
            }
        }
        Ok(text + &self.text[copied..])
    }

    fn add(&mut self, name: &str, item: Item<'_>) -> Result<(), Box<Problem>> {
        let entry = Entry::new(name, item)?;
        if !entry.is_event() {
            let (metric, written) = entry::read_metric(&entry)?;
            self.metrics.push(metric);
            self.metric_texts.push(written);
        }
        Ok(())
    }
}

/// Why one entry of a [`MetricFile`] gave no metric.
///
/// It displays as one line with the file, the line, the metric, the field and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    file: String,
    /// The line on which the entry starts, counted from one.
    pub line: usize,
    /// The metric's name, if the entry has one.
    pub metric: Option<String>,
    /// The field at fault, as perf spells it.
    pub field: Option<&'static str>,
    /// What is wrong, without the place.
    pub cause: String,
    /// The formula that does not parse, and the bytes of it to put a caret under.
    pub excerpt: Option<(String, Range<usize>)>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)?;
        if let Some(metric) = &self.metric {
            write!(f, ", metric {metric}")?;
        }
        if let Some(field) = self.field {
            write!(f, ", field {field}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Problem {}
