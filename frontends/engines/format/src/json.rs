//! JSON objects written field by field, so that no buffer limits a line's length.

use core::fmt::{self, Display, Write};

use crate::number::exact;
use crate::text::{each_piece, is_control, joined};

/// A JSON object on a line of its own. Keys are written as they are, and the first error is kept.
pub struct JsonObject<'o> {
    out: &'o mut dyn Write,
    colon: &'static str,
    comma: &'static str,
    before_key: &'static str,
    outcome: fmt::Result,
}

impl<'o> JsonObject<'o> {
    /// Starts an object that has spaces where `perf stat -j` puts them.
    pub fn spaced(out: &'o mut dyn Write) -> Self {
        Self { out, colon: " : ", comma: ", ", before_key: "{", outcome: Ok(()) }
    }

    /// Starts a row of `--format jsonl`.
    pub fn row(out: &'o mut dyn Write, kind: &str) -> Self {
        let mut object = Self { colon: ":", comma: ",", ..Self::spaced(out) };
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

    /// A number at full precision that has a fraction or an exponent even if it is whole, or `null`.
    pub fn float(&mut self, key: &str, value: Option<f64>) -> &mut Self {
        self.field(key, &|out| match value.filter(|value| value.is_finite()) {
            Some(value) => out.write_str(zmij::Buffer::new().format(value)),
            None => out.write_str("null"),
        })
    }

    fn field(&mut self, key: &str, value: &dyn Fn(&mut dyn Write) -> fmt::Result) -> &mut Self {
        let before = core::mem::replace(&mut self.before_key, self.comma);
        self.outcome = self.outcome.and_then(|()| {
            [before, "\"", key, "\"", self.colon]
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

    /// An array of numbers or booleans.
    pub fn array<I>(&mut self, key: &str, items: impl Fn() -> I) -> &mut Self
    where
        I: Iterator<Item: Display>,
    {
        self.bare(key, format_args!("[{}]", joined(items, self.comma)))
    }

    /// An array of strings.
    pub fn texts<I>(&mut self, key: &str, items: impl Fn() -> I) -> &mut Self
    where
        I: Iterator<Item: Display>,
    {
        self.array(key, || items().map(json_string))
    }

    /// Ends the object and the line.
    pub fn end(&mut self) -> fmt::Result {
        self.outcome.and_then(|()| self.out.write_str("}\n"))
    }
}

/// Text as a JSON string.
pub fn json_string(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write_string(f, &text))
}

fn write_string(out: &mut dyn Write, text: &dyn Display) -> fmt::Result {
    out.write_str("\"")?;
    each_piece(text, &mut |piece| {
        let is_plain =
            piece.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte));
        if is_plain {
            out.write_str(piece)
        } else {
            piece.chars().try_for_each(|it| write_escaped(out, it))
        }
    })?;
    out.write_str("\"")
}

/// JSON lets some characters through that steer a terminal, so this escapes more than it must.
fn write_escaped(out: &mut dyn Write, character: char) -> fmt::Result {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", character.escape_default()),
        _ if is_control(character) => write!(out, "\\u{:04X}", u32::from(character)),
        _ => out.write_char(character),
    }
}

#[cfg(test)]
mod tests {
    use std::format;
    use std::string::ToString;

    use super::*;

    #[test]
    fn quotes_and_all_that_steers_a_terminal_are_escaped() {
        let text = format!("{}{}", "\x01".repeat(63), "\u{20ac}\"\\\n".repeat(20));
        let escaped = format!("\"{}{}\"", "\\u0001".repeat(63), "\u{20ac}\\\"\\\\\\n".repeat(20));
        assert_eq!(json_string(text).to_string(), escaped);
        assert_eq!(json_string("a\u{202e}\u{9b}\x7f").to_string(), r#""a\u202E\u009B\u007F""#);
    }
}
