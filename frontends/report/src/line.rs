//! Lining text up and wrapping it, without a buffer.

use core::fmt::{self, Display, Write};

use pmuscope_format::{each_piece, plain, width};

const LONGEST_WORD: usize = 128;

/// Writes text as indented lines of at most `columns`, unless a word is longer.
pub(crate) fn wrap(
    out: &mut dyn Write,
    text: &dyn Display,
    indent: usize,
    columns: usize,
) -> fmt::Result {
    // A word may come in several pieces, so it is held until its end.
    let (mut word, mut used) = (heapless::String::<LONGEST_WORD>::new(), 0);
    let mut put = |word: &mut heapless::String<LONGEST_WORD>| {
        let length = word.chars().count();
        if used > 0 && used + 1 + length > columns {
            out.write_char('\n')?;
            used = 0;
        }
        let gap = if used == 0 { indent } else { 1 };
        used += gap + length;
        write_spaces(out, gap)?;
        out.write_str(&core::mem::take(word))
    };
    each_piece(&plain(text), &mut |piece| {
        piece.chars().try_for_each(|character| match character {
            ' ' => put(&mut word),
            _ => word
                .push(character)
                .or_else(|_| put(&mut word).and_then(|()| word.write_char(character))),
        })
    })?;
    put(&mut word)?;
    out.write_char('\n')
}

/// A line of columns. Spaces are only written once text follows them.
pub(crate) struct Line<'o> {
    out: &'o mut dyn Write,
    spaces: usize,
}

impl<'o> Line<'o> {
    pub(crate) fn new(out: &'o mut dyn Write) -> Self {
        Self { out, spaces: 0 }
    }

    pub(crate) fn gap(&mut self, spaces: usize) -> &mut Self {
        self.spaces += spaces;
        self
    }

    pub(crate) fn text(&mut self, text: &dyn Display) -> Result<&mut Self, fmt::Error> {
        self.left(text, 0)
    }

    pub(crate) fn left(
        &mut self,
        text: &dyn Display,
        column: usize,
    ) -> Result<&mut Self, fmt::Error> {
        let mut written = 0;
        each_piece(&plain(text), &mut |piece| {
            if !piece.is_empty() {
                write_spaces(self.out, core::mem::take(&mut self.spaces))?;
            }
            written += piece.chars().count();
            self.out.write_str(piece)
        })?;
        Ok(self.gap(column.saturating_sub(written)))
    }

    pub(crate) fn right(
        &mut self,
        text: &dyn Display,
        column: usize,
    ) -> Result<&mut Self, fmt::Error> {
        self.gap(column.saturating_sub(width(text))).text(text)
    }

    pub(crate) fn end(&mut self) -> fmt::Result {
        self.spaces = 0;
        self.out.write_char('\n')
    }
}

fn write_spaces(out: &mut dyn Write, count: usize) -> fmt::Result {
    const SPACES: &str = "                                ";
    (0..count / SPACES.len()).try_for_each(|_| out.write_str(SPACES))?;
    out.write_str(&SPACES[..count % SPACES.len()])
}

#[cfg(test)]
mod tests {
    use std::string::String;

    use super::*;

    #[test]
    fn a_line_ends_without_spaces() -> fmt::Result {
        let mut text = String::new();
        Line::new(&mut text)
            .right(&12, 4)?
            .gap(1)
            .left(&"\u{e9}", 3)?
            .left(&"b", 9)?
            .text(&"")?
            .end()?;
        assert_eq!(text, "  12 \u{e9}  b\n");
        Ok(())
    }
}
