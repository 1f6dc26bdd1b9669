//! How names and numbers are written so that they read back.

use alloc::format;
use alloc::string::{String, ToString};

use super::{Cause, PrintError};
use crate::lexer::{Token, next_token};
use crate::{Expr, Op, Symbol};

/// Says whether the lexer would read the symbol back from its own spelling.
pub(crate) fn is_spellable(symbol: Symbol<'_>) -> bool {
    let reads_as =
        |text: &str, token: Token<'_>| next_token(text, 0).is_ok_and(|(first, _)| first == token);
    match symbol {
        Symbol::Name(name) => reads_as(name.spelling(), Token::Name(name)),
        Symbol::Literal(name) => reads_as(&format!("#{name}"), Token::Literal(name)),
        Symbol::Call(_, name) => {
            is_spellable(Symbol::Name(name)) || reads_as(name.spelling(), Token::Hexadecimal(name))
        }
    }
}

pub(super) fn check_names(expr: &Expr) -> Result<(), PrintError> {
    expr.ops().try_for_each(|op| {
        let name = match op {
            Op::Symbol(symbol) if is_spellable(symbol) => return Ok(()),
            Op::Symbol(Symbol::Name(name) | Symbol::Call(_, name)) => name.to_string(),
            Op::Symbol(Symbol::Literal(name)) => format!("#{name}"),
            _ => return Ok(()),
        };
        Err(Cause::UnspellableName(name).into())
    })
}

/// Writes the fewest digits that read back exactly, with an exponent only for extremes.
pub(super) fn readable(number: f64) -> String {
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Writes the shorter of the two notations that read back exactly.
pub(super) fn shortest(number: f64) -> String {
    let plain = number.to_string();
    let plain = if plain.starts_with("0.") { plain[1..].into() } else { plain };
    core::cmp::min_by_key(plain, format!("{number:e}"), String::len)
}
