//! Writing trees as text that reads back, without recursion.

mod formula;
mod python;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use crate::lexer::{Token, next_token};
use crate::tree::{Arena, NodeId};
use crate::{ErrorKind, Expr, Op, Symbol};

/// A tree or a metric that perf's text cannot express.
///
/// It displays as the cause, after the name of the metric if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintError {
    metric: Option<String>,
    cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    UnspellableName(String),
    PastLimit(ErrorKind),
    DuplicateMetric,
}

impl PrintError {
    pub(crate) fn in_metric(self, name: &str) -> Self {
        Self { metric: Some(name.into()), ..self }
    }
}

impl From<Cause> for PrintError {
    fn from(cause: Cause) -> Self {
        Self { metric: None, cause }
    }
}

impl fmt::Display for PrintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(metric) = &self.metric {
            write!(f, "metric `{metric}`: ")?;
        }
        match &self.cause {
            Cause::UnspellableName(name) => write!(
                f,
                "no formula can spell `{name}`; it is empty, reads as a number or a keyword, or \
                 holds a character that the language lacks"
            ),
            Cause::PastLimit(kind) => kind.fmt(f),
            Cause::DuplicateMetric => f.write_str("defined twice for one PMU; rename one"),
        }
    }
}

impl core::error::Error for PrintError {}

/// A part of one node's text.
enum Piece<'e> {
    Text(&'e str),
    Number(String),
    Operand(NodeId),
    Bracketed(NodeId),
}

impl Piece<'_> {
    const fn operand(id: NodeId, needs_brackets: bool) -> Self {
        if needs_brackets { Self::Bracketed(id) } else { Self::Operand(id) }
    }
}

type Nodes<'e> = Arena<Symbol<'e>>;

fn render<'e>(expr: &'e Expr, lay_out: impl Fn(&Nodes<'e>, NodeId) -> Vec<Piece<'e>>) -> String {
    let mut nodes = Nodes::new();
    let mut pending = vec![Piece::Operand(nodes.insert(expr))];
    let mut text = String::new();
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(part) => text.push_str(part),
            Piece::Number(digits) => text.push_str(&digits),
            Piece::Operand(id) => pending.extend(lay_out(&nodes, id).into_iter().rev()),
            Piece::Bracketed(id) => {
                text.push('(');
                pending.extend([Piece::Text(")"), Piece::Operand(id)]);
            }
        }
    }
    text
}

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

fn check_names(expr: &Expr) -> Result<(), PrintError> {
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
fn readable(number: f64) -> String {
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

/// Writes the shorter of the two notations that read back exactly.
fn shortest(number: f64) -> String {
    let plain = number.to_string();
    let plain = if plain.starts_with("0.") { plain[1..].into() } else { plain };
    core::cmp::min_by_key(plain, format!("{number:e}"), String::len)
}
