//! A field of a tracepoint, and its value in a sample.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Arc;

use super::Kernel;
use super::integer::{Integer, Type};
use crate::bytes::Bytes;

/// A field of a tracepoint.
#[derive(Clone, Debug)]
pub struct Field {
    name: String,
    offset: usize,
    size: usize,
    place: Place,
    shape: Shape,
    /// The type of the value, or of each of its elements.
    element: Type,
    kernel: Arc<Kernel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// The value is in the field. An array of no size goes on to the end of the sample.
    Inline,
    /// `__data_loc`: the field has the value's offset in the sample, and its length.
    Absolute,
    /// `__rel_loc`: the same, with the offset counted from the end of the field.
    Relative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Scalar,
    Text,
    List,
}

/// The value of a field in a sample.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FieldValue<'r> {
    /// An integer.
    Number(i128),
    /// A pointer.
    Address(u64),
    /// An array of characters, or a pointer to a constant string that the recording holds.
    Text(Cow<'r, str>),
    /// Any other array, or the bytes of a structure.
    List(Vec<i128>),
}

impl Field {
    /// Parses what follows `field:`, such as `char comm[16]; offset:8; size:16; signed:0;`.
    pub(super) fn parse(line: &str, kernel: &Arc<Kernel>) -> Option<Self> {
        let (declaration, numbers) = line.split_once(';')?;
        let number = |label| {
            numbers.split(';').find_map(|it| it.trim().strip_prefix(label)?.parse::<usize>().ok())
        };
        let (offset, size) = (number("offset:")?, number("size:")?);
        let (place, declaration) = match declaration.trim().split_once(' ') {
            Some(("__data_loc", rest)) => (Place::Absolute, rest),
            Some(("__rel_loc", rest)) => (Place::Relative, rest),
            _ => (Place::Inline, declaration.trim()),
        };
        let (declaration, length) = match declaration.strip_suffix(']') {
            Some(start) => start.split_once('[').map(|(start, length)| (start, Some(length)))?,
            None => (declaration, None),
        };
        let kind = declaration.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_');
        let name = declaration[kind.len()..].to_owned();
        let is_array = length.is_some() || place != Place::Inline || kind.contains('[');
        let kind = kind.trim().trim_end_matches("[]").trim_start_matches("const ");
        let named = Type::named(kind, kernel.word_bytes);
        let is_integer = |bytes: &usize| matches!(bytes, 1 | 2 | 4 | 8);
        let (shape, bytes) = if is_array && (kind == "char" || kind.is_empty()) {
            (Shape::Text, 1)
        } else if is_array {
            let stated = length.and_then(|it| size.checked_div(it.parse().ok()?));
            (Shape::List, stated.filter(is_integer).or(named.map(|it| it.bytes)).unwrap_or(1))
        } else if is_integer(&size) {
            (Shape::Scalar, size)
        } else {
            (Shape::List, 1)
        };
        // Old kernels do not state the sign, and none states that of a dynamic array's elements.
        let stated = number("signed:").filter(|_| place == Place::Inline);
        let is_signed = stated.map_or(named.is_some_and(|it| it.is_signed), |it| it != 0);
        let element = Type { bytes, is_signed, is_pointer: kind.contains('*') };
        Some(Self { name, offset, size, place, shape, element, kernel: Arc::clone(kernel) })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its value in a sample. `None` if the sample is too short to hold it.
    pub fn value<'r>(&self, raw: &'r [u8]) -> Option<FieldValue<'r>> {
        let bytes = self.bytes(raw)?;
        Some(match self.shape {
            Shape::Text => FieldValue::Text(Bytes(bytes).text()),
            Shape::List => {
                let elements = bytes.chunks(self.element.bytes);
                FieldValue::List(
                    elements.filter_map(|it| Some(self.element.read(it)?.value)).collect(),
                )
            }
            Shape::Scalar if self.element.is_pointer => {
                let address = self.element.read(bytes)?.bits();
                let text = self.kernel.strings.get(&address);
                text.map_or(FieldValue::Address(address), |it| FieldValue::Text(it.clone().into()))
            }
            Shape::Scalar => FieldValue::Number(self.element.read(bytes)?.value),
        })
    }

    pub(super) fn is_scalar(&self) -> bool {
        self.shape == Shape::Scalar
    }

    pub(super) fn bytes<'r>(&self, raw: &'r [u8]) -> Option<&'r [u8]> {
        let rest = raw.get(self.offset..)?;
        let from = match self.place {
            Place::Inline if self.size == 0 => return Some(rest),
            Place::Inline => return rest.get(..self.size),
            Place::Absolute => raw,
            Place::Relative => rest.get(self.size..)?,
        };
        let mut place = Bytes(rest);
        from.get(place.u16()?.into()..)?.get(..place.u16()?.into())
    }

    /// An element of an array. A scalar has one.
    pub(super) fn element(&self, raw: &[u8], index: usize) -> Option<Integer> {
        self.element.read(self.bytes(raw)?.get(index.checked_mul(self.element.bytes)?..)?)
    }
}

impl Display for FieldValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Text(text) => f.write_str(text),
            Self::List(numbers) => {
                let numbers: Vec<_> = numbers.iter().map(i128::to_string).collect();
                write!(f, "[{}]", numbers.join(","))
            }
        }
    }
}
