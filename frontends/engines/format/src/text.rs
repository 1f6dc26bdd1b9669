//! Text that stays text on a terminal.
//!
//! The work is done on `dyn Display`, so that it is compiled once and not for each type shown.

use core::fmt::{self, Display, Write};

/// Displays `text` with its control characters spelt out, so that it cannot steer a terminal.
pub fn plain(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write_plain(f, &text))
}

fn write_plain(out: &mut dyn Write, text: &dyn Display) -> fmt::Result {
    each_piece(text, &mut |piece| {
        if piece.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return out.write_str(piece);
        }
        piece.chars().try_for_each(|character| {
            if is_control(character) {
                write!(out, "{}", character.escape_default())
            } else {
                out.write_char(character)
            }
        })
    })
}

/// Whether a character controls a terminal. Those that reorder the text around them count too.
pub(crate) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Hands over what a value displays as, in the pieces in which it is written.
pub fn each_piece(value: &dyn Display, take: &mut dyn FnMut(&str) -> fmt::Result) -> fmt::Result {
    struct Pieces<'t>(&'t mut dyn FnMut(&str) -> fmt::Result);

    impl Write for Pieces<'_> {
        fn write_str(&mut self, piece: &str) -> fmt::Result {
            self.0(piece)
        }
    }

    write!(Pieces(take), "{value}")
}

/// The number of columns that a value takes as [`plain`] text.
pub fn width(value: &dyn Display) -> usize {
    let mut characters = 0;
    let counted = each_piece(&plain(value), &mut |piece| {
        characters += piece.chars().count();
        Ok(())
    });
    counted.map_or(0, |()| characters)
}

/// Displays the items with `separator` between them.
pub fn joined<I>(items: impl Fn() -> I, separator: &str) -> impl Display
where
    I: Iterator<Item: Display>,
{
    fmt::from_fn(move |f| {
        let mut before = "";
        for item in items() {
            f.write_str(core::mem::replace(&mut before, separator))?;
            item.fmt(f)?;
        }
        Ok(())
    })
}

/// Displays a value if there is one.
pub fn optional(value: Option<impl Display>) -> impl Display {
    fmt::from_fn(move |f| match &value {
        Some(value) => value.fmt(f),
        None => Ok(()),
    })
}

#[cfg(test)]
mod tests {
    use std::string::ToString;

    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        let shown = plain("a\x1b[2J\n\u{9b}\u{202e}\u{e9}").to_string();
        assert_eq!(shown, "a\\u{1b}[2J\\n\\u{9b}\\u{202e}\u{e9}");
    }
}
