//! JSON objects written field by field, so that no buffer limits a line's length.

use core::fmt::{self, Display, Write};

use crate::number::exact;
use crate::text::{each_piece, joined};

const PIECE_BYTES: usize = 32;

/// What follows a key and a value.
#[derive(Clone, Copy)]
pub(crate) struct Spacing {
    pub(crate) colon: &'static str,
    pub(crate) comma: &'static str,
}

/// A JSON object on a line of its own. Keys are written as they are, and the first error is kept.
pub struct Object<'o> {
    out: &'o mut dyn Write,
    spacing: Spacing,
    before_key: &'static str,
    outcome: fmt::Result,
}

impl<'o> Object<'o> {
    pub(crate) fn new(out: &'o mut dyn Write, spacing: Spacing) -> Self {
        Self { out, spacing, before_key: "{", outcome: Ok(()) }
    }

    /// Starts a row of `--format jsonl`.
    pub fn row(out: &'o mut dyn Write, kind: &str) -> Self {
        let mut object = Self::new(out, Spacing { colon: ":", comma: "," });
        object.text("kind", kind);
        object
    }

    /// A number or a boolean, which JSON spells as Rust does.
    pub fn bare(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.field(key, &|out| write!(out, "{value}"))
    }

    /// A number at full precision, or `null`.
    pub fn number(&mut self, key: &str, value: Option<f64>) -> &mut Self {
        self.field(key, &|out| match value.filter(|value| value.is_finite()) {
            Some(value) => exact(out, value),
            None => out.write_str("null"),
        })
    }

    fn field(&mut self, key: &str, value: &dyn Fn(&mut dyn Write) -> fmt::Result) -> &mut Self {
        let before = core::mem::replace(&mut self.before_key, self.spacing.comma);
        self.outcome = self.outcome.and_then(|()| {
            [before, "\"", key, "\"", self.spacing.colon]
                .into_iter()
                .try_for_each(|it| self.out.write_str(it))?;
            value(self.out)
        });
        self
    }

    /// A number or a boolean, or `null`.
    pub fn bare_or_null(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.bare(key, value),
            None => self.bare(key, "null"),
        }
    }

    /// A string.
    pub fn text(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.field(key, &|out| write_string(out, &value))
    }

    /// A string, or `null`.
    pub fn text_or_null(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.text(key, value),
            None => self.bare(key, "null"),
        }
    }

    pub(crate) fn array<I>(&mut self, key: &str, items: impl Fn() -> I) -> &mut Self
    where
        I: Iterator<Item: Display>,
    {
        self.bare(key, format_args!("[{}]", joined(items, self.spacing.comma)))
    }

    /// An array of strings.
    pub fn texts<I>(&mut self, key: &str, items: impl Fn() -> I) -> &mut Self
    where
        I: Iterator<Item: Display>,
    {
        self.array(key, || items().map(string))
    }

    /// Ends the object and the line.
    pub fn end(&mut self) -> fmt::Result {
        self.outcome.and_then(|()| self.out.write_str("}\n"))
    }
}

fn string(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write_string(f, &text))
}

fn write_string(out: &mut dyn Write, text: &dyn Display) -> fmt::Result {
    out.write_str("\"")?;
    each_piece(text, &mut |piece| {
        let is_plain = piece.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
        if is_plain { out.write_str(piece) } else { write_escaped(out, piece) }
    })?;
    out.write_str("\"")
}

/// `serde-json-core` only writes to a slice, so it is given a little at a time.
fn write_escaped(out: &mut dyn Write, mut text: &str) -> fmt::Result {
    let mut buffer = [0; PIECE_BYTES * "\\u001f".len() + "\"\"".len()];
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        let len = serde_json_core::to_slice(piece, &mut buffer).map_err(|_| fmt::Error)?;
        out.write_str(str::from_utf8(&buffer[1..len - 1]).map_err(|_| fmt::Error)?)?;
        text = rest;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::format;
    use std::string::ToString;

    use super::*;

    #[test]
    fn a_long_string_is_escaped_across_its_pieces() {
        let text = format!("{}{}", "\x01".repeat(63), "\u{20ac}\"\\\n".repeat(20));
        let escaped = format!("\"{}{}\"", "\\u0001".repeat(63), "\u{20ac}\\\"\\\\\\n".repeat(20));
        assert_eq!(string(text).to_string(), escaped);
    }
}
