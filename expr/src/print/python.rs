//! Writes a tree as source for `metric.py`, the builder that the Linux tree uses.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::Piece::{self, Operand, Text};
use super::{Nodes, PrintError, check_names, readable, render};
use crate::tree::{Node, NodeId, Number};
use crate::{BinaryOp, Expr, Symbol};

impl Expr {
    /// Writes the Python expression that builds this tree with perf's `metric.py`.
    ///
    /// Brackets follow Python's precedence. That builder has no negation, so `-a` is written as a
    /// product with -1. It fails on a name that no formula can spell.
    ///
    /// ```
    /// # use pmuscope_expr::Expr;
    /// let expr: Expr = "a / 2 if #smt_on else a".parse()?;
    /// assert_eq!(
    ///     expr.to_python()?,
    ///     r##"Select(Event(r"a") / Constant(2), Literal("#smt_on"), Event(r"a"))"##,
    /// );
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_python(&self) -> Result<String, PrintError> {
        check_names(self)?;
        Ok(render(self, lay_out))
    }
}

/// Python's comparisons bind looser than its `|`, unlike perf's.
const COMPARISON: u8 = 0;
const CALL: u8 = u8::MAX;

fn lay_out<'e>(nodes: &Nodes<'e>, id: NodeId) -> Vec<Piece<'e>> {
    let own = precedence(nodes, id);
    let tighter = |operand| Piece::operand(operand, precedence(nodes, operand) <= own);
    match nodes[id] {
        Node::Number(Number(number)) => constant(number),
        Node::Symbol(Symbol::Name(name)) => {
            vec![Text("Event(r\""), Text(name.spelling()), Text("\")")]
        }
        Node::Symbol(Symbol::Literal(name)) => vec![Text("Literal(\"#"), Text(name), Text("\")")],
        Node::Symbol(Symbol::Call(function, name)) => {
            vec![Text(function.spelling()), Text("(Event(r\""), Text(name.spelling()), Text("\"))")]
        }
        Node::Negate(operand) => nodes
            .number(id)
            .map_or_else(|| vec![Text("Constant(-1) * "), tighter(operand)], constant),
        Node::Binary(op, left, right) if own == CALL => call(op.spelling(), &[left, right]),
        Node::Binary(op, left, right) => {
            // Python would chain `a < b < c`, so a comparison is never a bare operand.
            let left = Piece::operand(left, precedence(nodes, left) < own.max(COMPARISON + 1));
            vec![left, Text(" "), Text(op.spelling()), Text(" "), tighter(right)]
        }
        Node::Select { then, condition, otherwise } => {
            call("Select", &[then, condition, otherwise])
        }
    }
}

fn constant(number: f64) -> Vec<Piece<'static>> {
    let digits =
        if number.is_nan() { Text("float(\"nan\")") } else { Piece::Number(readable(number)) };
    vec![Text("Constant("), digits, Text(")")]
}

fn call(function: &'static str, arguments: &[NodeId]) -> Vec<Piece<'static>> {
    let listed = arguments.iter().flat_map(|&argument| [Text(", "), Operand(argument)]).skip(1);
    [Text(function), Text("(")].into_iter().chain(listed).chain([Text(")")]).collect()
}

fn precedence(nodes: &Nodes<'_>, id: NodeId) -> u8 {
    let infix = match nodes[id] {
        Node::Binary(BinaryOp::Less | BinaryOp::Greater, ..) => Some(COMPARISON),
        Node::Binary(op, ..) => op.precedence(),
        Node::Negate(_) if nodes.number(id).is_none() => BinaryOp::Multiply.precedence(),
        _ => None,
    };
    infix.unwrap_or(CALL)
}

#[cfg(test)]
mod tests {
    use crate::{Expr, event};

    #[track_caller]
    fn check(formula: &str, expected: &str) {
        assert_eq!(formula.parse::<Expr>().unwrap().to_python().unwrap(), expected);
    }

    #[test]
    fn comparisons_are_bracketed_for_python() {
        check("a > 1 & b", r#"(Event(r"a") > Constant(1)) & Event(r"b")"#);
        check("1 < 2 < 3", "(Constant(1) < Constant(2)) < Constant(3)");
        check("(1 | 2) < 3", "Constant(1) | Constant(2) < Constant(3)");
    }

    #[test]
    fn negation_becomes_a_product_or_a_signed_constant() {
        check("-2 / -a", r#"Constant(-2) / (Constant(-1) * Event(r"a"))"#);
    }

    #[test]
    fn calls_take_events_and_constants() {
        check(
            r"min(NaN, has_event(a\-b))",
            r#"min(Constant(float("nan")), has_event(Event(r"a\-b")))"#,
        );
    }

    #[test]
    fn a_name_cannot_break_out_of_its_string() {
        assert!(event("a\") + (\"b").to_python().is_err());
    }
}
