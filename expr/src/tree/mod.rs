//! Formulas as values.

mod arena;
pub(crate) mod build;
mod events;
mod node;
mod simplify;
mod substitute;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::str::FromStr;

pub(crate) use arena::{Arena, NodeId};
pub(crate) use node::{Node, Number};

use crate::{Error, ErrorKind, Op, Symbol, Value, parse};
use node::Leaf;

/// A formula as a tree, parsed from text or built from [`event`](crate::event)s and numbers.
///
/// Equality is structural. Spaces, spare brackets and optional backslashes make no difference; the
/// order of operands and the case of names do; and `NaN` equals itself.
///
/// Nothing recurses over a tree, so none is too high for the machine's stack.
///
/// ```
/// use pmuscope_expr::{Expr, event};
///
/// let parsed: Expr = "(1e3 * misses) / instructions".parse()?;
/// assert_eq!(parsed, 1000 * event("misses") / event("instructions"));
/// # Ok::<(), pmuscope_expr::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expr {
    /// The nodes of one whole formula, in postfix order. Numbers are those a formula can spell.
    nodes: VecDeque<Node<Leaf, ()>>,
}

impl Expr {
    /// Returns the operations in postfix order, as [`parse`] would emit them.
    pub fn ops(&self) -> impl ExactSizeIterator<Item = Op<Symbol<'_>>> + Clone {
        self.nodes.iter().map(|node| node.op().map(Leaf::symbol))
    }

    /// Computes the tree as [`evaluate`](crate::evaluate) computes its text.
    ///
    /// It fails if `resolve` gives `None`, or on a `%` by zero.
    pub fn evaluate<'e, V: Value>(
        &'e self,
        mut resolve: impl FnMut(Symbol<'e>) -> Option<V>,
    ) -> Result<V, ErrorKind> {
        self.fold(|node: Node<_, Result<V, _>>| match node {
            Node::Number(Number(number)) => Ok(V::constant(number)),
            Node::Symbol(symbol) => resolve(symbol).ok_or(symbol.unknown()),
            Node::Negate(operand) => Ok(operand?.negate()),
            Node::Binary(op, left, right) => match (left?, right?) {
                (_, right) if op.rejects(right.number()) => Err(ErrorKind::RemainderByZero),
                (left, right) => Ok(V::binary(op, left, right)),
            },
            Node::Select { then, condition, otherwise } => {
                Ok(V::select(then?, condition?, otherwise?))
            }
        })
    }

    /// Visits the nodes in postfix order, each with what was returned for its operands.
    pub(crate) fn fold<'e, C>(&'e self, mut visit: impl FnMut(Node<Symbol<'e>, C>) -> C) -> C {
        let pop = |stack: &mut Vec<C>| stack.pop().expect("a tree holds one whole formula");
        let mut stack = Vec::new();
        for node in &self.nodes {
            let result = visit(node.map(Leaf::symbol, |()| pop(&mut stack)));
            stack.push(result);
        }
        pop(&mut stack)
    }

    /// Applies an operation to its operands.
    fn compose(operands: impl IntoIterator<Item = Self>, op: Op<Symbol<'_>>) -> Self {
        let operands = operands.into_iter().map(|operand| operand.nodes);
        let mut nodes = operands.reduce(concatenate).unwrap_or_default();
        nodes.push_back(op.map(Leaf::new).into());
        Self { nodes }
    }
}

/// Moves the shorter list, so that building a tree is quick whichever way it leans.
fn concatenate<T>(mut front: VecDeque<T>, mut back: VecDeque<T>) -> VecDeque<T> {
    if front.len() >= back.len() {
        front.append(&mut back);
        return front;
    }
    for item in front.into_iter().rev() {
        back.push_front(item);
    }
    back
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(formula: &str) -> Result<Self, Error> {
        let mut nodes = Vec::new();
        parse(formula, |op, _| nodes.push(op.map(Leaf::new).into()))?;
        Ok(Self { nodes: nodes.into() })
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn tree(formula: &str) -> Expr {
        formula.parse().unwrap()
    }

    #[test]
    fn equality_ignores_how_a_formula_is_written() {
        assert_eq!(tree("((a))+1e1*NaN"), tree("a + (10.0 * NaN)"));
        assert_eq!(tree("cpu@a=1,b@"), tree(r"cpu@a\=1\,b@"));
    }

    #[test]
    fn equality_heeds_order_grouping_and_case() {
        for other in ["b + a + c", "a + (b + c)", "A + b + c", "#a + b + c"] {
            assert_ne!(tree("a + b + c"), tree(other));
        }
    }

    #[test]
    fn evaluation_reports_the_first_failure() {
        let value = |formula| tree(formula).evaluate::<f64>(|_| None);
        assert_eq!(value("1 % 0 + a"), Err(ErrorKind::RemainderByZero));
        assert_eq!(value("1 if 1 else #a % 0"), Err(ErrorKind::UnknownLiteral));
    }
}
