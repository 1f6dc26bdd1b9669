//! Writes a tree as a formula for perf.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::Piece::{self, Operand, Text};
use super::{Cause, Nodes, PrintError, check_names, readable, render, shortest};
use crate::op::PRECEDENCE_LEVELS;
use crate::tree::{Node, NodeId, Number};
use crate::{BinaryOp, ErrorKind, Expr, MAX_LEN, Symbol};

impl Expr {
    /// Writes the formula with the fewest brackets that keep the tree.
    ///
    /// The text always parses back to an equal tree. So it fails on a name that no formula can
    /// spell, such as `if`, `1e3` or `a b`, and on a tree past [`MAX_LEN`] or
    /// [`MAX_DEPTH`](crate::MAX_DEPTH). Operators have spaces around them, unless only a text
    /// without those would fit.
    ///
    /// ```
    /// # use pmuscope_expr::event;
    /// let expr = (event("cpu/event=0x3c/") - 1.0) * 0.5 + 2;
    /// assert_eq!(expr.to_formula()?, r"(cpu@event\=0x3c@ - 1) * 0.5 + 2");
    /// # Ok::<(), pmuscope_expr::PrintError>(())
    /// ```
    pub fn to_formula(&self) -> Result<String, PrintError> {
        check_names(self)?;
        let mut text = Style::SPACED.write(self);
        if text.len() > MAX_LEN {
            text = Style::TIGHT.write(self);
        }
        // The parser alone knows its limits, and that `#a - 1` is not `#a-1`.
        match text.parse::<Self>() {
            Ok(parsed) if parsed == *self => Ok(text),
            Err(error)
                if matches!(error.kind(), ErrorKind::TooDeep | ErrorKind::TooManyBranches) =>
            {
                Err(Cause::PastLimit(error.kind()).into())
            }
            _ => Err(Cause::PastLimit(ErrorKind::TooLong).into()),
        }
    }
}

/// Shows the formula, whether or not it would parse.
impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr({})", Style::SPACED.write(self))
    }
}

/// Precedences beside those of the infix operators.
const CONDITIONAL: u8 = 0;
const OPERAND: u8 = PRECEDENCE_LEVELS + 1;

struct Style {
    gap: &'static str,
    number: fn(f64) -> String,
}

impl Style {
    const SPACED: Self = Self { gap: " ", number: readable };
    const TIGHT: Self = Self { gap: "", number: shortest };

    fn write(&self, expr: &Expr) -> String {
        render(expr, |nodes, id| self.lay_out(nodes, id))
    }

    fn lay_out<'e>(&self, nodes: &Nodes<'e>, id: NodeId) -> Vec<Piece<'e>> {
        let at_least = |floor: u8, id: NodeId| Piece::operand(id, precedence(nodes, id) < floor);
        let unconditional = |id| at_least(CONDITIONAL + 1, id);
        match nodes[id] {
            Node::Number(Number(number)) => vec![Piece::Number((self.number)(number))],
            Node::Symbol(Symbol::Name(name)) => vec![Text(name.spelling())],
            Node::Symbol(Symbol::Literal(name)) => vec![Text("#"), Text(name)],
            Node::Symbol(Symbol::Call(function, name)) => {
                vec![Text(function.spelling()), Text("("), Text(name.spelling()), Text(")")]
            }
            Node::Negate(operand) => vec![Text("-"), at_least(OPERAND, operand)],
            Node::Binary(op, left, right) => match op.precedence() {
                Some(own) => vec![
                    at_least(own, left),
                    Text(self.gap_before(op, nodes, left)),
                    Text(op.spelling()),
                    Text(self.gap),
                    at_least(own + 1, right),
                ],
                None => vec![
                    Text(op.spelling()),
                    Text("("),
                    unconditional(left),
                    Text(","),
                    Text(self.gap),
                    unconditional(right),
                    Text(")"),
                ],
            },
            Node::Select { then, condition, otherwise } => vec![
                unconditional(then),
                Text(" if "),
                unconditional(condition),
                Text(" else "),
                Operand(otherwise),
            ],
        }
    }

    /// Keeps a `-` apart from a literal that ends its left operand, which would swallow it.
    fn gap_before(&self, op: BinaryOp, nodes: &Nodes<'_>, mut left: NodeId) -> &'static str {
        if op != BinaryOp::Subtract {
            return self.gap;
        }
        loop {
            left = match nodes[left] {
                Node::Symbol(Symbol::Literal(_)) => return " ",
                Node::Negate(last) => last,
                Node::Binary(inner, _, last) if inner.precedence() >= op.precedence() => last,
                _ => return self.gap,
            };
        }
    }
}

fn precedence(nodes: &Nodes<'_>, id: NodeId) -> u8 {
    match nodes[id] {
        Node::Select { .. } => CONDITIONAL,
        Node::Binary(op, ..) => op.precedence().unwrap_or(OPERAND),
        Node::Number(_) | Node::Symbol(_) | Node::Negate(_) => OPERAND,
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;
    use crate::{event, has_event, literal};

    #[track_caller]
    fn check(rows: &[(&str, &str)]) {
        for &(formula, expected) in rows {
            assert_eq!(formula.parse::<Expr>().unwrap().to_formula().unwrap(), expected);
        }
    }

    #[test]
    fn spare_brackets_go() {
        check(&[
            ("((a*b)+(-(-c)))>(1)", "a * b + --c > 1"),
            ("(a|b) if (c) else (d if e else f)", "a | b if c else d if e else f"),
        ]);
    }

    #[test]
    fn brackets_that_keep_the_tree_stay() {
        for formula in ["a + (b + c)", "-(a * b)", "(a & b) < c", "max((a if b else c), 0)"] {
            check(&[(formula, formula)]);
        }
    }

    #[test]
    fn numbers_are_short_and_exact() {
        check(&[("1e9", "1000000000"), ("5.0", "5"), (".10", "0.1"), ("0.00001", "1e-5")]);
        check(&[
            ("10e299", "1e300"),
            ("0.30000000000000004", "0.30000000000000004"),
            ("NaN", "NaN"),
        ]);
    }

    #[test]
    fn names_get_the_backslashes_that_perf_needs() {
        check(&[("msr@tsc,cpu=a-b@", r"msr@tsc\,cpu\=a\-b@")]);
    }

    #[test]
    fn a_name_that_would_not_read_back_is_refused() {
        for name in ["", "if", "NaN", "min", "1e3", "1E3", "0x10", "a b", " a", "a+b", "é", "#a"] {
            assert_eq!(event(name).to_formula(), Err(Cause::UnspellableName(name.into()).into()));
        }
        assert!(has_event("else").to_formula().unwrap_err().to_string().contains("`else`"));
        assert!(literal("a:b").to_formula().unwrap_err().to_string().contains("`#a:b`"));
    }

    #[test]
    fn tight_text_keeps_only_the_spaces_it_needs() {
        let expr = "2 * #a - 1000 - max(0.5, #b)".parse().unwrap();
        assert_eq!(Style::TIGHT.write(&expr), "2*#a -1e3-max(.5,#b)");
    }
}
