//! Whether a node deserves attention.
//!
//! A vendor's threshold names other nodes. It is judged by the values that are shown for those, and
//! takes no counter of its own: a clause about something that was not measured is left out.

use pmuscope_expr::{BinaryOp, Evaluator, Symbol, Value, parse};

use super::{Node, Topdown};
use crate::{Category, Error, ErrorKind};

impl Topdown<'_> {
    pub(super) fn bind_threshold(&mut self, index: usize) -> Result<(), Error> {
        let node = self.lists.nodes[index];
        let Some(text) = self.info(&node).and_then(|info| info.metric().threshold()) else {
            return Ok(());
        };
        let (start, mut outcome) = (self.lists.ops.next_index(), Ok(()));
        parse(text, |op, _| {
            let op = op.map(|symbol| {
                let Symbol::Name(name) = symbol else { return None };
                self.find(node.pmu, |known| known.eq_ignore_ascii_case(name.spelling()))
            });
            outcome = outcome.and_then(|()| self.lists.ops.push(op).map(drop));
        })
        .map_err(|error| ErrorKind::Formula(error.kind()))?;
        self.lists.nodes[index].threshold = self.lists.ops.since(start);
        outcome
    }
}

impl Node<'_> {
    /// Whether the node is large enough to look into. `None` if it has no value.
    pub fn is_over_threshold(self) -> Option<bool> {
        Some(self.is_over_at(self.share().ok()?, self.unscaled().ok()?))
    }

    /// Whether it would be over its threshold if it had this share of the whole.
    pub(super) fn would_be_over(self, share: f64) -> bool {
        let whole = self.whole().and_then(|whole| whole.share().ok()).unwrap_or(1.0);
        self.is_over_at(share, share / whole / self.entry().share_scale)
    }

    fn is_over_at(self, share: f64, unscaled: f64) -> bool {
        let is_parent_over = || self.parent().and_then(Self::is_over_threshold) != Some(false);
        let ours = || share > builtin_threshold(self.category(), self.level()) && is_parent_over();
        self.vendors_verdict(unscaled).unwrap_or_else(ours)
    }

    /// Whether the threshold is pmuscope's, as the vendor has none.
    #[doc(hidden)]
    pub fn has_builtin_threshold(self) -> bool {
        self.entry().threshold.is_empty()
    }

    fn vendors_verdict(self, own: f64) -> Option<bool> {
        let ops = self.tree().lists.ops.run(self.entry().threshold);
        ops.first()?;
        let mut evaluator = Evaluator::new();
        let value = |node| {
            if node == self.index { Some(own) } else { self.node_at(node).unscaled().ok() }
        };
        for op in ops {
            evaluator.push(op.map(|node| Clause(node.and_then(value))));
        }
        Some(evaluator.finish().ok()?.0? != 0.0)
    }
}

/// The threshold of a node whose vendor has none: Intel's at level 1, and lower ones for the parts.
pub(super) fn builtin_threshold(category: Category, level: u8) -> f64 {
    match (level, category) {
        (1, Category::Retiring) => 0.7,
        (1, Category::Backend) => 0.2,
        (1, _) => 0.15,
        (2, _) => 0.1,
        _ => 0.05,
    }
}

/// A number, unless it rests on something that was not measured.
#[derive(Clone, Copy)]
struct Clause(Option<f64>);

impl Value for Clause {
    fn constant(number: f64) -> Self {
        Self(Some(number))
    }

    fn number(&self) -> f64 {
        self.0.unwrap_or(f64::NAN)
    }

    fn negate(self) -> Self {
        Self(self.0.map(|number| -number))
    }

    fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        let both = left.0.zip(right.0).map(|(left, right)| op.apply(left, right));
        Self(both.or(left.0.or(right.0).filter(|_| matches!(op, BinaryOp::And | BinaryOp::Or))))
    }

    fn select(then: Self, condition: Self, otherwise: Self) -> Self {
        Self(condition.0.and_then(|condition| if condition == 0.0 { otherwise.0 } else { then.0 }))
    }
}

#[cfg(test)]
mod tests {
    use pmuscope_expr::evaluate;

    use super::*;

    #[test]
    fn a_clause_about_what_was_not_measured_is_left_out() {
        let verdict = |formula| {
            let known = |symbol| {
                Some(Clause(
                    matches!(symbol, Symbol::Name(it) if it.spelling() == "own").then_some(0.5),
                ))
            };
            evaluate(formula, known).unwrap().0
        };
        assert_eq!(verdict("own > 0.7 | child > 0.1"), Some(0.0));
        assert_eq!(verdict("own > 0.1 & (parent > 0.2 & ipc / 4 > 0.3)"), Some(1.0));
        assert_eq!(verdict("parent > 0.2"), None);
    }
}
