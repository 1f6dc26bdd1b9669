use pmuscope_expr::Span;

use crate::{Error, ErrorKind};

/// A piece of the input that remembers where it stood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word<'t> {
    pub(crate) text: &'t str,
    pub(crate) start: usize,
}

impl<'t> Word<'t> {
    pub(crate) fn whole(text: &'t str) -> Self {
        Self { text, start: 0 }
    }

    pub(crate) fn span(self) -> Span {
        Span::new(self.start, self.start + self.text.len())
    }

    pub(crate) fn error(self, kind: ErrorKind) -> Error {
        kind.at(self.span())
    }

    pub(crate) fn expected(self, expected: &'static str) -> Error {
        self.error(ErrorKind::Syntax { expected })
    }

    pub(crate) fn number(self) -> Result<u64, Error> {
        parse_number(self.text)
            .ok_or(self.expected("a number of at most 64 bits, such as 60 or 0x3c"))
    }

    /// The bytes of `range`, without the spaces around them.
    pub(crate) fn part(self, range: core::ops::Range<usize>) -> Self {
        let text = self.text[range.clone()].trim_start();
        Self { text: text.trim_end(), start: self.start + range.end - text.len() }
    }

    /// The parts between commas, without the spaces around them.
    pub(crate) fn split_at_commas(self) -> impl Iterator<Item = Word<'t>> + Clone {
        self.text.split(',').scan(self.start, |start, part| {
            let indent = part.len() - part.trim_start().len();
            let word = Word { text: part.trim(), start: *start + indent };
            *start += part.len() + 1;
            Some(word)
        })
    }
}

/// Reads a decimal number, or a hexadecimal one after `0x`.
pub(crate) fn parse_number(text: &str) -> Option<u64> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// A position in a [`Word`]. Spaces between tokens are skipped.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'t> {
    input: Word<'t>,
    offset: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(input: Word<'t>) -> Self {
        Self { input, offset: 0 }
    }

    fn rest(&self) -> &'t str {
        &self.input.text[self.offset..]
    }

    pub(super) fn skip_spaces(&mut self) {
        self.offset = self.input.text.len() - self.rest().trim_start().len();
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest().trim_start().chars().next()
    }

    pub(super) fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        if found {
            self.skip_spaces();
            self.offset += wanted.len_utf8();
        }
        found
    }

    pub(super) fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> Word<'t> {
        self.skip_spaces();
        let start = *self;
        self.offset += self.rest().find(|c| !belongs(c)).unwrap_or(self.rest().len());
        self.since(start)
    }

    /// An event, PMU or field name, which may hold wildcards. It is empty if none stands here.
    pub(super) fn name(&mut self) -> Word<'t> {
        self.take_while(|c| c.is_ascii_alphanumeric() || "_.-*?[]!".contains(c))
    }

    pub(super) fn required_name(&mut self, expected: &'static str) -> Result<Word<'t>, Error> {
        Some(self.name())
            .filter(|name| !name.text.is_empty())
            .ok_or_else(|| self.expected(expected))
    }

    pub(super) fn since(&self, start: Self) -> Word<'t> {
        let text = self.input.text[start.offset..self.offset].trim_end();
        Word { text, start: self.input.start + start.offset }
    }

    /// An error that points at the next character.
    pub(super) fn expected(&self, expected: &'static str) -> Error {
        let mut next = *self;
        next.skip_spaces();
        let len = next.peek().map_or(0, char::len_utf8);
        Word { text: &next.rest()[..len], start: self.input.start + next.offset }.expected(expected)
    }
}
