//! Arm's own files, each of which describes one core.

mod data;
mod telemetry;

use serde_json::Value;

pub(crate) use self::data::is_our_name;
pub(super) use self::data::read as read_data;
pub(super) use self::telemetry::read as read_telemetry;
use super::{topic, value};
use crate::Error;
use crate::model::{Event, Wording};

/// A value in a file, which knows the way to it for errors.
struct Field<'j> {
    place: String,
    json: &'j Value,
}

impl<'j> Field<'j> {
    fn of_file(path: &str, json: &'j Value) -> Self {
        Self { place: format!("{path}, field "), json }
    }

    /// A member of an object, which is null if it is absent.
    fn get(&self, key: &str) -> Self {
        Self { place: format!("{}/{key}", self.place), json: &self.json[key] }
    }

    /// The items of an array. Null has none.
    fn items(&self) -> Result<Vec<Self>, Error> {
        let item = |(index, json)| Self { place: format!("{}/{index}", self.place), json };
        match self.json {
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            Value::Null => Ok(Vec::new()),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The members of an object. Null has none.
    fn members(&self) -> Result<Vec<(&'j str, Self)>, Error> {
        match self.json {
            Value::Object(members) => {
                Ok(members.keys().map(|key| (&**key, self.get(key))).collect())
            }
            Value::Null => Ok(Vec::new()),
            _ => Err(self.error("expected an object")),
        }
    }

    fn text(&self) -> Result<&'j str, Error> {
        self.json.as_str().ok_or_else(|| self.error("expected a string"))
    }

    fn texts(&self) -> Result<Vec<String>, Error> {
        self.items()?.iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    /// A number of at most `bits` bits, which may be written as a string.
    fn integer(&self, bits: u32) -> Result<u32, Error> {
        let text = self.json.as_str().map_or_else(|| self.json.to_string(), str::to_owned);
        let number: u32 = value::integer(&text).map_err(|problem| self.error(problem))?;
        (number >> bits == 0)
            .then_some(number)
            .ok_or_else(|| self.error(format!("`{text}` is too large")))
    }

    fn description(&self) -> Wording {
        let texts = ["description", "title"].map(|key| self.json[key].as_str().map(str::to_owned));
        Wording::of_vendor(texts.into_iter().flatten())
    }

    fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::new(&self.place, problem)
    }
}

fn parse(path: &str, json: &str) -> Result<Value, Error> {
    serde_json::from_str(json).map_err(|error| Error::new(path, error))
}

/// The event that an object defines. Both formats give it a `code`.
fn event(name: &str, entry: &Field<'_>) -> Result<Event, Error> {
    let name = value::name(&name.to_ascii_lowercase()).map_err(|problem| entry.error(problem))?;
    Ok(Event {
        topic: topic::of_name(&name),
        description: entry.description(),
        terms: vec![("event".to_owned(), entry.get("code").integer(16)?.into())],
        name,
        ..Event::default()
    })
}

/// The MIDR of a core's first revision.
fn midr(implementer: u32, part: u32) -> u32 {
    implementer << 24 | 0xf << 16 | part << 4
}

/// `neoverse-n2` for `Neoverse N2`.
fn model_name(product: &str) -> String {
    product.trim().to_lowercase().replace(' ', "-")
}
