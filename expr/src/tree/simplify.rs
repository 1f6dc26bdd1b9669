//! Shortens a tree without changing its value.

use alloc::vec;
use alloc::vec::Vec;

use super::events::counted_name;
use super::{Arena, Expr, Node, NodeId, Number};
use crate::{BinaryOp, Symbol};

impl Expr {
    /// Returns a simpler tree that has the same value wherever this one has a value.
    ///
    /// It folds constants, resolves constant conditions and equal branches, and drops what changes
    /// nothing, such as `+ 0` and `* 1`. It never regroups, since that changes rounding. Where the
    /// original gives NaN or fails, the result may have a value.
    ///
    /// `0 * x` becomes 0, except where `x` names a `slots` event, which is how a formula pulls in
    /// its group leader, or where a NaN from `x` could decide the value, as in `min(0 * x, 1)`.
    ///
    /// ```
    /// # use pmuscope_expr::Expr;
    /// let expr: Expr = "(a * 1 + 0 * b + 0 * slots) / (2 * 3) if 1 > 0 else c".parse()?;
    /// assert_eq!(expr.simplify(), "(a + 0 * slots) / 6".parse()?);
    /// # Ok::<(), pmuscope_expr::Error>(())
    /// ```
    #[must_use]
    pub fn simplify(&self) -> Self {
        let mut simplifier = Simplifier { arena: Arena::new() };
        let mut watched = self.where_nan_is_watched().into_iter();
        let root = self.fold(|node| simplifier.reduce(node, watched.next() == Some(true)));
        simplifier.arena.extract(root.id)
    }

    /// Says of each node whether turning its NaN into a number could change or lose a value.
    ///
    /// Most operations pass NaN on, or give what they would have given for any number. The first
    /// argument of `min` and `max` and a condition do neither, and a `%` fails on 0 but not on NaN.
    fn where_nan_is_watched(&self) -> Vec<bool> {
        let mut watched = vec![false; self.nodes.len()];
        let mut pending = Vec::new();
        for (node, watched) in self.nodes.iter().zip(&mut watched).rev() {
            let inherited = pending.pop().unwrap_or(false);
            match node {
                Node::Binary(BinaryOp::Min | BinaryOp::Max, ..) => {
                    pending.extend([true, inherited]);
                }
                Node::Binary(BinaryOp::Remainder, ..) => pending.extend([inherited, true]),
                Node::Select { .. } => pending.extend([inherited, true, inherited]),
                _ => pending.extend(node.operands().map(|()| inherited)),
            }
            *watched = inherited;
        }
        watched
    }
}

/// A sub-expression that is already as simple as it gets.
#[derive(Clone, Copy)]
struct Term {
    id: NodeId,
    names_slots: bool,
}

struct Simplifier<'e> {
    arena: Arena<Symbol<'e>>,
}

impl<'e> Simplifier<'e> {
    fn reduce(&mut self, node: Node<Symbol<'e>, Term>, nan_is_watched: bool) -> Term {
        let simpler = match node {
            Node::Number(_) | Node::Symbol(_) => None,
            Node::Negate(operand) => self.negation(operand),
            Node::Binary(op, left, right) => self.binary(op, left, right, nan_is_watched),
            Node::Select { then, condition, otherwise } => match self.arena.number(condition.id) {
                Some(0.0) => Some(otherwise),
                Some(_) => Some(then),
                None => (then.id == otherwise.id).then_some(then),
            },
        };
        simpler.unwrap_or_else(|| self.keep(node))
    }

    fn negation(&mut self, operand: Term) -> Option<Term> {
        match self.arena[operand.id] {
            Node::Number(Number(number)) => self.constant(-number),
            Node::Negate(id) => Some(Term { id, ..operand }),
            _ => None,
        }
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        left: Term,
        right: Term,
        nan_is_watched: bool,
    ) -> Option<Term> {
        use BinaryOp::{Add, And, Divide, Multiply, Or, Ratio, Subtract};

        let may_drop_factor = !(nan_is_watched || left.names_slots || right.names_slots);
        match (self.arena.number(left.id), op, self.arena.number(right.id)) {
            (_, _, Some(divisor)) if op.rejects(divisor) => None,
            (Some(left), _, Some(right)) => self.constant(op.apply(left, right)),
            (_, Add | Subtract, Some(0.0)) | (_, Multiply | Divide | Ratio, Some(1.0)) => {
                Some(left)
            }
            (Some(0.0), Add, _) | (Some(1.0), Multiply, _) => Some(right),
            (Some(0.0), Multiply, _) | (_, Multiply, Some(0.0)) if may_drop_factor => {
                self.constant(0.0)
            }
            (Some(0.0), And, _) | (_, And | Ratio, Some(0.0)) => self.constant(0.0),
            (Some(side), Or, _) | (_, Or, Some(side)) if side.abs() > 0.0 => self.constant(1.0),
            _ => None,
        }
    }

    /// Makes a constant, unless it is infinite and so has no spelling.
    fn constant(&mut self, number: f64) -> Option<Term> {
        if number.is_infinite() {
            return None;
        }
        let magnitude = if number.is_nan() { f64::NAN } else { number.abs() };
        let magnitude = self.keep(Node::Number(Number(magnitude)));
        Some(if number < 0.0 { self.keep(Node::Negate(magnitude)) } else { magnitude })
    }

    fn keep(&mut self, node: Node<Symbol<'e>, Term>) -> Term {
        let names_slots = match node {
            Node::Symbol(symbol) => is_slots(symbol),
            _ => node.operands().any(|operand| operand.names_slots),
        };
        Term {
            id: self.arena.intern(node.map(|&symbol| symbol, |operand| operand.id)),
            names_slots,
        }
    }
}

/// Recognises `slots`, `TOPDOWN.SLOTS`, `cpu_core@slots@` and metrics such as `tma_info_slots`.
fn is_slots(symbol: Symbol<'_>) -> bool {
    counted_name(symbol).is_some_and(|name| name.spelling().to_ascii_lowercase().contains("slots"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(rows: &[(&str, &str)]) {
        for (formula, expected) in rows {
            assert_eq!(formula.parse::<Expr>().unwrap().simplify(), expected.parse().unwrap());
        }
    }

    #[track_caller]
    fn check_unchanged(formulas: &[&str]) {
        for formula in formulas {
            check(&[(formula, formula)]);
        }
    }

    #[test]
    fn constants_fold() {
        check(&[("a * (2 - 5)", "a * -3"), ("max(1, d_ratio(6, 2))", "3"), ("1 / 0", "NaN")]);
        check(&[("0 * -1", "0"), ("-NaN", "NaN"), ("--2", "2")]);
    }

    #[test]
    fn identities_are_dropped() {
        check(&[("0 + a - 0 + 0", "a"), ("1 * a * 1 / 1", "a"), ("d_ratio(--a, 1)", "a")]);
    }

    #[test]
    fn a_deciding_operand_drops_the_other() {
        check(&[
            ("a + 0 * b + c * 0", "a"),
            ("a & 0", "0"),
            ("-2 | a", "1"),
            ("d_ratio(a, 0)", "0"),
        ]);
    }

    #[test]
    fn settled_conditionals_are_resolved() {
        check(&[("a if 2 < 1 else b", "b"), ("a if NaN else b", "a"), ("a if c else a + 0", "a")]);
    }

    #[test]
    fn the_group_leader_stays() {
        check_unchanged(&["a + 0 * slots", "TOPDOWN.SLOTS * 0", "0 * (cpu_core@slots@ + a)"]);
        check(&[("0 * #slots", "0")]);
    }

    #[test]
    fn logic_still_gives_zero_or_one() {
        check_unchanged(&["a | 0", "a & 1", "a ^ 0", "a | NaN"]);
    }

    #[test]
    fn a_zero_product_stays_where_its_nan_would_matter() {
        check_unchanged(&["min(0 * a + b, 1)", "1 if 0 * a else 2", "1 if a else 2 % (0 * b)"]);
        check(&[("min(b, 0 * a)", "min(b, 0)"), ("0 * a if b else c", "0 if b else c")]);
    }

    #[test]
    fn what_has_no_spelling_is_not_folded() {
        check_unchanged(&["1 % 0", "1 % 0.5", "1e308 * 10"]);
    }

    #[test]
    fn operands_are_not_regrouped() {
        check_unchanged(&["a + 1 + 2", "2 * a / 2", "a - a"]);
    }
}
