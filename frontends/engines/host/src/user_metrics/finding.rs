//! A fault in one of the user's metrics.

use std::fmt;
use std::path::Path;

use pmuscope_format::JsonObject;
use pmuscope_tablegen::Problem;

use crate::message::{Message, shortened};

/// A fault in one of the user's metrics, with its place.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(super) place: Place,
    pub(super) message: Message,
}

/// Where a metric was written. One that was typed in place has only a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) file: Option<String>,
    pub(super) line: Option<usize>,
    pub(super) metric: Option<String>,
    pub(super) field: Option<String>,
}

impl Finding {
    /// The finding for an entry of `file` that does not parse.
    pub fn of_problem(file: &Path, problem: &Problem) -> Self {
        let place = Place {
            file: Some(file.display().to_string()),
            line: Some(problem.line),
            metric: problem.metric.clone(),
            field: problem.field.map(str::to_owned),
        };
        let mut message = Message::new(&problem.cause);
        if let Some((formula, span)) = &problem.excerpt {
            message = message.pointing_at(formula, span.clone());
        }
        Self { place, message }
    }

    /// Writes it as a `problem` row of JSON Lines.
    pub fn write_jsonl(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let Place { file, line, metric, field } = &self.place;
        let row = &mut JsonObject::row(out, "problem");
        row.text_or_null("file", file.as_ref())
            .bare_or_null("line", *line)
            .text_or_null("metric", metric.as_ref())
            .text_or_null("field", field.as_ref());
        self.message.add_to(row);
        row.end()
    }

    /// The message, with the place before it.
    pub fn to_message(&self) -> Message {
        self.message.clone().at(&self.place)
    }
}

impl Place {
    pub(super) fn is_typed(&self) -> bool {
        self.file.is_none()
    }

    pub(super) fn in_field(&self, field: &str) -> Self {
        Self { field: self.file.as_ref().map(|_| field.to_owned()), ..self.clone() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.file.clone(),
            self.line.map(|line| format!("line {line}")),
            self.metric.as_ref().map(|name| format!("metric {}", shortened(name))),
            self.field.as_ref().map(|field| format!("field {field}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
