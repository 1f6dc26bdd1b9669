use super::cursor::{Cursor, Word};
use crate::Error;

/// `name` or `name=value`, between an event's slashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term<'t> {
    pub(crate) name: Word<'t>,
    pub(crate) value: Option<Word<'t>>,
}

impl Term<'_> {
    /// The value as a number. A field that is only named is set to 1.
    pub(crate) fn number(self) -> Result<u64, Error> {
        self.value.map_or(Ok(1), Word::number)
    }
}

/// Terms whose syntax has been checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Terms<'t> {
    text: Word<'t>,
    /// Whether the terms replace the fields of the event that they go with, and are not added to them.
    pub(crate) replace_fields: bool,
}

impl<'t> Terms<'t> {
    /// Reads the content of a file in a PMU's `events` folder.
    pub(crate) fn parse(text: &'t str) -> Result<Self, Error> {
        let mut cursor = Cursor::new(Word::whole(text));
        let terms = Self::take(&mut cursor)?;
        if cursor.peek().is_some() { Err(cursor.expected("`,`")) } else { Ok(terms) }
    }

    /// Reads up to the closing slash, which is left to the caller.
    pub(super) fn take(cursor: &mut Cursor<'t>) -> Result<Self, Error> {
        let start = *cursor;
        let mut more = cursor.peek() != Some('/');
        while more {
            take_term(cursor)?;
            more = cursor.eat(',');
        }
        Ok(Self { text: cursor.since(start), replace_fields: false })
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Term<'t>> {
        let mut cursor = Cursor::new(self.text);
        core::iter::from_fn(move || {
            cursor.eat(',');
            take_term(&mut cursor).ok()
        })
    }

    /// The value of the last term with this name.
    pub(crate) fn value_of(self, name: &str) -> Option<Word<'t>> {
        self.iter().filter(|term| term.name.text == name).last()?.value
    }
}

fn take_term<'t>(cursor: &mut Cursor<'t>) -> Result<Term<'t>, Error> {
    let name = cursor.required_name("a field or an event, such as `event=0x3c`")?;
    let value = if cursor.eat('=') { Some(take_value(cursor)?) } else { None };
    Ok(Term { name, value })
}

fn take_value<'t>(cursor: &mut Cursor<'t>) -> Result<Word<'t>, Error> {
    let quote = ['\'', '"'].into_iter().find(|&quote| cursor.eat(quote));
    let value = match quote {
        Some(quote) => cursor.take_while(|c| c != quote),
        None => cursor.take_while(|c| !c.is_whitespace() && !",/{}=".contains(c)),
    };
    if value.text.is_empty() {
        return Err(cursor.expected("a value"));
    }
    if quote.is_some_and(|quote| !cursor.eat(quote)) {
        return Err(cursor.expected("a closing quote"));
    }
    Ok(value)
}
