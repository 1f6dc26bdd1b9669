//! The fields of a line of `perf stat -x`.
//!
//! perf groups no digits there, but a spreadsheet that the file has been through may have.

use std::borrow::Cow;

use super::entry::Punctuation;
use super::names::is_whole_unit;
use super::number::{self, Grouped};

/// A position in a line. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct Fields<'l, 's> {
    /// The text from here on, or `None` after the last field.
    rest: Option<&'l str>,
    separator: &'s str,
}

impl<'l, 's> Fields<'l, 's> {
    /// The start of a line. The separator must not be empty.
    pub(super) fn new(line: &'l str, separator: &'s str) -> Self {
        Self { rest: Some(line), separator }
    }

    pub(super) fn rest(self) -> &'l str {
        self.rest.unwrap_or("")
    }

    pub(super) fn peek(mut self) -> Option<&'l str> {
        self.next()
    }

    /// Whether `100,00` comes as two fields.
    pub(super) fn splits_decimals(self) -> bool {
        self.separator == ","
    }

    /// Takes the next field if `parse` uses all of it. The field may hold the separator.
    #[inline]
    pub(super) fn parse<T>(
        &mut self,
        parse: impl Fn(&'l str) -> Option<(T, &'l str)>,
    ) -> Option<T> {
        let text = self.unpadded(self.rest?);
        let quoted = text.strip_prefix('"');
        let (value, rest) = parse(quoted.unwrap_or(text))?;
        *self = self.after(if quoted.is_some() { rest.strip_prefix('"')? } else { rest })?;
        Some(value)
    }

    /// The position after a field that ends where `rest` starts, if one can end there.
    #[inline]
    pub(super) fn after(self, rest: &'l str) -> Option<Self> {
        let rest = self.unpadded(rest);
        if self.is_separator_at(rest.as_bytes()) {
            return Some(Self { rest: Some(&rest[self.separator.len()..]), ..self });
        }
        rest.is_empty().then_some(Self { rest: None, ..self })
    }

    /// The text from here to a later position, without the separator before that.
    pub(super) fn up_to(self, end: Self) -> &'l str {
        let length = end.rest.map_or(0, |rest| rest.len() + self.separator.len());
        self.rest().get(..self.rest().len().saturating_sub(length)).unwrap_or("").trim_ascii()
    }

    #[inline]
    fn unpadded(self, text: &'l str) -> &'l str {
        let is_padded = text.starts_with(' ') && !self.separator.starts_with(' ');
        if is_padded { text.trim_start_matches(' ') } else { text }
    }

    #[inline]
    fn is_separator_at(self, bytes: &[u8]) -> bool {
        match self.separator.as_bytes() {
            [only] => bytes.first() == Some(only),
            several => bytes.starts_with(several),
        }
    }

    #[inline]
    fn find_separator(self, bytes: &[u8], from: usize) -> Option<usize> {
        if self.is_separator_at(bytes) {
            return Some(0);
        }
        let candidates = memchr::memchr_iter(self.separator.as_bytes()[0], &bytes[from..]);
        candidates.map(|at| from + at).find(|&at| self.is_separator_at(&bytes[at..]))
    }
}

#[expect(clippy::copy_iterator, reason = "a copy looks ahead")]
impl<'l> Iterator for Fields<'l, '_> {
    /// A field without padding, and with its quotes only if it needs them.
    type Item = &'l str;

    #[inline]
    fn next(&mut self) -> Option<&'l str> {
        let text = self.unpadded(self.rest?);
        let end = self.find_separator(text.as_bytes(), quoted_length(text));
        self.rest = end.map(|end| &text[end + self.separator.len()..]);
        let field = text[..end.unwrap_or(text.len())].trim_ascii_end();
        let bare = without_quotes(field);
        let needs_quotes = || bare.contains(self.separator) || bare.contains(['"', '\'', ' ', '/']);
        Some(if bare.len() == field.len() || needs_quotes() { field } else { bare })
    }
}

/// The length of the quoted text at the start, or 0.
#[inline]
fn quoted_length(text: &str) -> usize {
    let mut length = 0;
    // A doubled quote reads as one quoted piece after another.
    while let Some(inside) = text[length..].strip_prefix('"') {
        let Some(end) = inside.find('"') else { break };
        length += end + 2;
    }
    length
}

#[inline]
fn without_quotes(field: &str) -> &str {
    field.strip_prefix('"').and_then(|field| field.strip_suffix('"')).unwrap_or(field)
}

/// A field's text, without the quotes and the guard against spreadsheets that pmuscope adds.
#[inline]
pub(super) fn text_of(field: &str) -> Cow<'_, str> {
    if !field.starts_with(['"', '\'']) {
        return Cow::Borrowed(field);
    }
    let text = without_quotes(field);
    let guarded = |text: &&str| text.trim_start().starts_with(['=', '+', '-', '@']);
    let text = text.strip_prefix('\'').filter(guarded).unwrap_or(text);
    if text.contains("\"\"") { text.replace("\"\"", "\"").into() } else { text.into() }
}

/// The most groups of digits that can follow the first in 64 bits.
const MAX_GROUPS: usize = 6;

/// Splits a number off as [`number::split_plain`] does, unless it is one such as `1.234`, which may be
/// thousands.
#[inline]
pub(super) fn split_ungrouped(text: &str) -> Option<(f64, &str)> {
    number::split_plain(text).filter(|(_, rest)| {
        !matches!(
            text.as_bytes()[..text.len() - rest.len()],
            [.., b'.' | b',', _, _, _] | [.., b',', _, _, _, _]
        )
    })
}

/// The ways to read a run time such as `726,000` that has no quotes, the shortest first.
pub(super) fn unquoted_times<'l, 's>(
    mut fields: Fields<'l, 's>,
) -> impl Iterator<Item = (f64, Fields<'l, 's>)> {
    let mut time = fields.next().and_then(number::plain).filter(|&first| first > 0.0);
    let longer = std::iter::from_fn(move || {
        let group =
            fields.next().filter(|it| number::split_digits(it).0.len() == 3 && it.len() == 3)?;
        time = Some(1000.0 * time? + number::plain(group)?);
        Some((time?, fields))
    });
    longer.take(MAX_GROUPS)
}

/// Takes the next field if it is a number with more than digits, which alone may be half of `1,5`.
pub(super) fn take_grouped(fields: &mut Fields<'_, '_>) -> Option<Grouped> {
    let mut after = *fields;
    let has_more = |cell: &&str| !number::split_digits(cell.trim_start_matches('-')).1.is_empty();
    let number = of_cell(after.next().filter(has_more)?)?;
    *fields = after;
    Some(number)
}

fn of_cell(cell: &str) -> Option<Grouped> {
    number::grouped(&text_of(cell)).and_then(|(number, rest)| rest.is_empty().then_some(number))
}

/// What a count and the cells after it say about the decimal mark.
pub(super) fn punctuation(
    count: Grouped,
    unit: &str,
    mut later_cells: Fields<'_, '_>,
) -> Punctuation {
    let later_mark = later_cells.find_map(|cell| of_cell(cell)?.mark);
    let is_mixed = count.mark.zip(later_mark).is_some_and(|(own, later)| own != later);
    let shown = count.mark.or(later_mark).or(count.mark_if_whole().filter(|_| is_whole_unit(unit)));
    Punctuation { shown, ambiguity: count.ambiguity, is_mixed }
}
