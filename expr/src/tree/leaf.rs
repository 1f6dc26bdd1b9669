//! A symbol that owns its text.

use alloc::boxed::Box;
use alloc::string::String;

use crate::lexer::ESCAPED;
use crate::{Function, Name, Symbol};

/// Names are kept with every backslash that perf needs, so that they print as they are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    Name(Box<str>),
    Literal(Box<str>),
    Call(Function, Box<str>),
}

impl Leaf {
    pub(super) fn new(symbol: Symbol<'_>) -> Self {
        match symbol {
            Symbol::Name(name) => Self::Name(respell(name)),
            Symbol::Literal(name) => Self::Literal(name.into()),
            Symbol::Call(function, name) => Self::Call(function, respell(name)),
        }
    }

    pub(super) fn symbol(&self) -> Symbol<'_> {
        match self {
            Self::Name(name) => Symbol::Name(Name::new(name)),
            Self::Literal(name) => Symbol::Literal(name),
            Self::Call(function, name) => Symbol::Call(*function, Name::new(name)),
        }
    }
}

fn respell(name: Name<'_>) -> Box<str> {
    let mut spelling = String::with_capacity(name.spelling().len());
    for character in name.chars() {
        if ESCAPED.map(char::from).contains(&character) {
            spelling.push('\\');
        }
        spelling.push(if character == '/' { '@' } else { character });
    }
    spelling.into()
}
