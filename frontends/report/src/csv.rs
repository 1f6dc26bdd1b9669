//! A line of CSV whose fields stay fields, and whose text stays text.

use core::fmt::{self, Display, Write};

use pmuscope_format::{each_piece, plain};

pub(crate) struct Fields<'f> {
    out: &'f mut dyn Write,
    separator: &'f str,
    is_first: bool,
}

impl<'f> Fields<'f> {
    pub(crate) fn new(out: &'f mut dyn Write, separator: &'f str) -> Self {
        Self { out, separator, is_first: true }
    }

    pub(crate) fn end(self) -> fmt::Result {
        self.out.write_char('\n')
    }

    /// Writes text, guarded from a spreadsheet that would run it as a formula.
    pub(crate) fn text(&mut self, text: &dyn Display) -> fmt::Result {
        let mut first = None;
        each_piece(text, &mut |piece| {
            first = first.or(piece.trim_start().chars().next());
            Ok(())
        })?;
        let guard = if matches!(first, Some('=' | '+' | '-' | '@')) { "'" } else { "" };
        self.number(&format_args!("{guard}{}", plain(text)))
    }

    /// Writes a field as it is, but for quoting.
    pub(crate) fn number(&mut self, field: &dyn Display) -> fmt::Result {
        if !core::mem::take(&mut self.is_first) {
            self.out.write_str(self.separator)?;
        }
        let mut needs_quotes = false;
        each_piece(field, &mut |piece| {
            needs_quotes |=
                piece.contains(|character| character == '"' || self.separator.contains(character));
            Ok(())
        })?;
        let quote = if needs_quotes { "\"" } else { "" };
        self.out.write_str(quote)?;
        each_piece(field, &mut |piece| {
            piece.split_inclusive('"').try_for_each(|part| {
                write!(self.out, "{part}{}", if part.ends_with('"') { "\"" } else { "" })
            })
        })?;
        self.out.write_str(quote)
    }
}

#[cfg(test)]
mod tests {
    use std::string::String;

    use super::*;

    #[test]
    fn fields_stay_one_field_of_text() -> fmt::Result {
        let mut line = String::new();
        let mut fields = Fields::new(&mut line, ",");
        for text in ["plain", "cpu/event=1,umask=2/", "say \"hi\"", "=1+1", "two\nlines"] {
            fields.text(&text)?;
        }
        fields.number(&-1.5)?;
        assert_eq!(line, r#"plain,"cpu/event=1,umask=2/","say ""hi""",'=1+1,two\nlines,-1.5"#);
        Ok(())
    }
}
