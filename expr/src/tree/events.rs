//! Finds what must be counted for a formula.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::{Expr, Node, Number};
use crate::{Function, Name, Symbol, Value};

/// What is known of a sub-expression before anything is counted.
#[derive(Clone, Copy)]
struct Part {
    value: Option<f64>,
    /// Where its names begin among those found.
    start: usize,
}

impl Expr {
    /// Returns the events that the formula needs, each once, in the order of the formula.
    ///
    /// `known` gives the values that are settled before counting, such as those of `#literals` and
    /// `has_event`; `|_| None` will do. A branch that they or constants rule out needs nothing.
    /// The arguments of `source_count` and `aggr_nr` are needed, and those of `has_event` are not.
    /// A name may be another metric's, which only the caller can tell.
    ///
    /// ```
    /// # use pmuscope_expr::{Expr, Name, Symbol};
    /// let expr: Expr = "any / 2 if #smt_on else cycles".parse()?;
    /// let without_smt = |symbol| (symbol == Symbol::Literal("smt_on")).then_some(0.0);
    /// assert_eq!(expr.events(without_smt), [Name::new("cycles")]);
    /// assert_eq!(expr.events(|_| None), [Name::new("any"), Name::new("cycles")]);
    /// # Ok::<(), pmuscope_expr::Error>(())
    /// ```
    pub fn events<'e>(&'e self, mut known: impl FnMut(Symbol<'e>) -> Option<f64>) -> Vec<Name<'e>> {
        let mut names = Vec::new();
        self.fold(|node: Node<_, Part>| {
            let start = node.operands().next().map_or(names.len(), |first| first.start);
            let value = match node {
                Node::Number(Number(number)) => Some(number),
                Node::Symbol(symbol) => known(symbol).or_else(|| {
                    names.extend(counted_name(symbol));
                    None
                }),
                Node::Negate(operand) => operand.value.map(f64::negate),
                Node::Binary(op, left, right) => {
                    left.value.zip(right.value).map(|(left, right)| op.apply(left, right))
                }
                Node::Select { then, condition, otherwise } => match condition.value {
                    None => None,
                    Some(0.0) => {
                        names.drain(then.start..condition.start);
                        otherwise.value
                    }
                    Some(_) => {
                        names.truncate(otherwise.start);
                        then.value
                    }
                },
            };
            Part { value, start }
        });
        let mut seen = HashSet::new();
        names.retain(|&name| seen.insert(name));
        names
    }
}

/// Returns the event that has to be open for the symbol to have a value.
pub(super) fn counted_name(symbol: Symbol<'_>) -> Option<Name<'_>> {
    match symbol {
        Symbol::Name(name) | Symbol::Call(Function::SourceCount | Function::AggrNr, name) => {
            Some(name)
        }
        Symbol::Literal(_) | Symbol::Call(Function::HasEvent | Function::StrcmpCpuidStr, _) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks with every literal set to 2.
    #[track_caller]
    fn check(formula: &str, expected: &[&str]) {
        let expr: Expr = formula.parse().unwrap();
        let events = expr.events(|symbol| matches!(symbol, Symbol::Literal(_)).then_some(2.0));
        assert_eq!(events.into_iter().map(Name::spelling).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn each_event_is_listed_once() {
        check("b / a + 0 * slots + b", &["b", "a", "slots"]);
    }

    #[test]
    fn only_calls_about_counts_need_their_event() {
        check("source_count(a) + aggr_nr(b) + has_event(c) + strcmp_cpuid_str(d)", &["a", "b"]);
    }

    #[test]
    fn an_untaken_branch_needs_nothing() {
        check("a + (b if -#n + 2 else c) + (d if #n > 1 else e)", &["a", "c", "d"]);
        check("a if (0 if #n else b) else c", &["c"]);
    }

    #[test]
    fn a_counted_condition_needs_both_branches() {
        check("a if b > #n else c", &["a", "b", "c"]);
    }
}
