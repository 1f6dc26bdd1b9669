//! One object of a JSON file, with errors that say where it is.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde_json::{Map, Value};

use super::value;
use crate::Error;
use crate::model::Wording;

/// The fields that hold a description, the fullest first, each with the misspelling that some files
/// use.
const DESCRIPTION_FIELDS: [&str; 4] =
    ["PublicDescription", "PublicDescrition", "BriefDescription", "BriefDescript6ion"];

/// An event, a metric, both at once, or a count of counters.
pub(super) struct Entry<'s> {
    pub(super) path: &'s str,
    /// The entry's position in its file, counted from one.
    position: usize,
    fields: Map<String, Value>,
    /// The architecture's definition, which supplies the fields that this entry lacks.
    standard: Option<&'s Entry<'s>>,
}

impl<'s> Entry<'s> {
    pub(super) fn parse_file(path: &'s str, json: &str) -> Result<Vec<Self>, Error> {
        // This one only describes the metric groups in prose.
        if path.ends_with("/metricgroups.json") {
            return Ok(Vec::new());
        }
        let objects: Vec<Map<String, Value>> =
            serde_json::from_str(json).map_err(|error| Error::new(path, error))?;
        Ok(Self::of_objects(path, objects))
    }

    /// The entries of a file of Intel's, which has them under `key`. Its oldest are bare arrays.
    pub(super) fn parse_part(path: &'s str, json: &str, key: &str) -> Result<Vec<Self>, Error> {
        let mut file: Value =
            serde_json::from_str(json).map_err(|error| Error::new(path, error))?;
        let objects = serde_json::from_value(file.get_mut(key).map(Value::take).unwrap_or(file));
        let objects =
            objects.map_err(|_| Error::new(path, format_args!("expected a list of {key}")))?;
        Ok(Self::of_objects(path, objects))
    }

    fn of_objects(path: &'s str, objects: Vec<Map<String, Value>>) -> Vec<Self> {
        let entry = |(position, fields)| Self { path, position, fields, standard: None };
        (1..).zip(objects).map(entry).collect()
    }

    /// Replaces a field. An empty one is as good as absent.
    pub(super) fn set(&mut self, field: &str, text: &str) {
        self.fields.insert(field.to_owned(), text.into());
    }

    pub(super) fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    /// A field as it is, which is null if it is absent.
    pub(super) fn json(&self, field: &str) -> &Value {
        self.fields.get(field).unwrap_or(&Value::Null)
    }

    /// Completes the entry with the definition that its `ArchStdEvent` names.
    pub(super) fn inheriting(self, standard: &'s Standard<'s>) -> Result<Self, Error> {
        let standard = self.parse("ArchStdEvent", |name| {
            let definition = standard.0.get(&name.to_ascii_lowercase());
            definition.ok_or_else(|| format!("the architecture does not define `{name}`"))
        })?;
        Ok(Self { standard, ..self })
    }

    /// The architecture's definition if there is one, or else this entry.
    pub(super) fn definition(&self) -> &Self {
        self.standard.unwrap_or(self)
    }

    /// A field's parsed value, or `None` if it is absent or empty.
    pub(super) fn parse<T>(
        &self,
        field: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Error> {
        let text = match self.fields.get(field) {
            Some(Value::String(text)) if !text.is_empty() => Cow::Borrowed(text.as_str()),
            Some(Value::Number(number)) => Cow::Owned(number.to_string()),
            Some(Value::String(_) | Value::Null) | None => {
                let Some(standard) = self.standard else { return Ok(None) };
                return standard.parse(field, parse);
            }
            Some(_) => return Err(self.error(field, "expected a string or a number")),
        };
        parse(&text).map(Some).map_err(|problem| self.error(field, problem))
    }

    pub(super) fn text(&self, field: &str) -> Result<Option<String>, Error> {
        self.parse(field, |text| Ok(text.to_owned()))
    }

    pub(super) fn integer(&self, field: &str) -> Result<Option<u64>, Error> {
        self.parse(field, value::integer)
    }

    pub(super) fn flag(&self, field: &str) -> Result<bool, Error> {
        Ok(self.integer(field)?.is_some_and(|number| number != 0))
    }

    pub(super) fn list(&self, field: &str) -> Result<Vec<String>, Error> {
        Ok(self.text(field)?.as_deref().map(value::list).unwrap_or_default())
    }

    pub(super) fn description(&self) -> Result<Wording, Error> {
        let texts = DESCRIPTION_FIELDS.iter().filter_map(|field| self.text(field).transpose());
        Ok(Wording::of_vendor(texts.collect::<Result<Vec<_>, _>>()?))
    }

    pub(super) fn error(&self, field: &str, problem: impl fmt::Display) -> Error {
        let mut names = ["EventName", "MetricName", "ArchStdEvent"].into_iter();
        let name = names.find_map(|field| self.fields.get(field)?.as_str());
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        let Self { path, position, .. } = self;
        Error::new(format_args!("{path}, entry {position}{name}, field {field}"), problem)
    }
}

/// The events and metrics that an architecture defines for its CPUs to cite, by lower-case name.
#[derive(Default)]
pub(super) struct Standard<'s>(HashMap<String, Entry<'s>>);

impl<'s> Standard<'s> {
    pub(super) fn read(files: impl Iterator<Item = (&'s str, &'s str)>) -> Result<Self, Error> {
        let mut by_name = HashMap::new();
        for (path, json) in files {
            for entry in Entry::parse_file(path, json)? {
                if let Some(name) = entry.text("EventName")?.or(entry.text("MetricName")?) {
                    by_name.entry(name.to_ascii_lowercase()).or_insert(entry);
                }
            }
        }
        Ok(Self(by_name))
    }
}
