//! Replaces parts of a tree.

use alloc::vec::Vec;
use core::mem;

use super::{Arena, Expr};

impl Expr {
    /// Replaces every sub-expression that equals `pattern`, in linear time.
    ///
    /// Only whole sub-trees match: `a + b + c` holds `a + b`, but not `b + c`. Nor is the name in
    /// a call such as `has_event(a)` a sub-tree.
    ///
    /// ```
    /// # use pmuscope_expr::{Expr, event};
    /// let expr: Expr = "hits / (hits + misses)".parse()?;
    /// let named = expr.substitute(&"hits + misses".parse()?, &event("accesses"));
    /// assert_eq!(named, "hits / accesses".parse()?);
    /// # Ok::<(), pmuscope_expr::Error>(())
    /// ```
    #[must_use]
    pub fn substitute(&self, pattern: &Self, replacement: &Self) -> Self {
        let mut arena = Arena::new();
        let pattern = arena.insert(pattern);
        let mut matches = Vec::new();
        self.fold(|node| {
            let id = arena.intern(node);
            matches.push(id == pattern);
            id
        });
        let mut result = self.clone();
        result.replace_outermost(|position| matches[position].then(|| replacement.clone()));
        result
    }

    /// Offers each sub-tree for replacement, from the root down, by its root's postfix position.
    ///
    /// The parts of a replaced sub-tree are not offered.
    pub(crate) fn replace_outermost(&mut self, mut replace: impl FnMut(usize) -> Option<Self>) {
        let original = mem::take(&mut self.nodes);
        let mut nodes = Vec::with_capacity(original.len());
        let mut doomed = 0;
        for (position, node) in original.into_iter().enumerate().rev() {
            if doomed > 0 {
                doomed = doomed - 1 + node.operands().count();
            } else if let Some(replacement) = replace(position) {
                doomed = node.operands().count();
                nodes.extend(replacement.nodes.into_iter().rev());
            } else {
                nodes.push(node);
            }
        }
        nodes.reverse();
        self.nodes = nodes.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(formula: &str, pattern: &str, replacement: &str, expected: &str) {
        let tree = |formula: &str| formula.parse::<Expr>().unwrap();
        assert_eq!(tree(formula).substitute(&tree(pattern), &tree(replacement)), tree(expected));
    }

    #[test]
    fn every_occurrence_is_replaced() {
        check("-a * b if -a * b else max(1, -a * b)", "-a * b", "x", "x if x else max(1, x)");
        check("a + b", "a + b", "x", "x");
    }

    #[test]
    fn a_replacement_is_not_searched_again() {
        check("a * a", "a", "a + 1", "(a + 1) * (a + 1)");
    }

    #[test]
    fn only_whole_sub_trees_match() {
        check("a + b + c", "b + c", "x", "a + b + c");
        check("a * source_count(a)", "a", "x", "x * source_count(a)");
    }
}
