//! The symbols of a formula, and what they stand for on a machine.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pmuscope_core::internal::{Interpreter, Meaning};
use pmuscope_core::{Error, MetricInfo};
use pmuscope_expr::{Expr, Function, Op, Symbol, parse};

/// Each symbol once, with the span of its first use. A faulty formula has those before the fault.
pub(crate) fn symbols_in(formula: &str) -> Vec<(Symbol<'_>, Range<usize>)> {
    let (mut symbols, mut seen) = (Vec::new(), HashSet::new());
    let _ = parse(formula, |op, span| match op {
        Op::Symbol(symbol) if seen.insert(symbol) => symbols.push((symbol, span.range())),
        _ => {}
    });
    symbols
}

/// A symbol in a formula.
pub(crate) struct Mention<'h> {
    /// The symbol.
    pub(crate) symbol: Symbol<'h>,
    /// Where it is first used.
    pub(crate) span: Range<usize>,
    /// What it stands for, or why it stands for nothing.
    pub(crate) meaning: Result<Meaning<'h>, Error>,
    /// Whether it is only in branches that are never taken.
    pub(crate) is_ruled_out: bool,
}

/// The symbols of one of `metric`'s formulas. Those that `may_rule_out` can exclude a branch.
pub(crate) fn mentions<'h>(
    interpreter: &mut Interpreter<'h>,
    formula: &'h str,
    metric: MetricInfo<'h>,
    may_rule_out: fn(Symbol<'_>) -> bool,
) -> Vec<Mention<'h>> {
    let mut mentions: Vec<_> = (symbols_in(formula).into_iter())
        .map(|(symbol, span)| Mention {
            symbol,
            span,
            meaning: interpreter.meaning(symbol, metric),
            is_ruled_out: false,
        })
        .collect();
    let Ok(tree) = formula.parse::<Expr>() else { return mentions };
    let constant = |mention: &Mention<'h>| match mention.meaning {
        Ok(Meaning::Constant(value)) if may_rule_out(mention.symbol) => {
            Some((mention.symbol, value?))
        }
        _ => None,
    };
    let constants: HashMap<_, _> = mentions.iter().filter_map(constant).collect();
    let needed: HashSet<_> = tree.events(|it| constants.get(&it).copied()).into_iter().collect();
    for mention in mentions.iter_mut().filter(|it| !constants.contains_key(&it.symbol)) {
        mention.is_ruled_out = match mention.symbol {
            Symbol::Name(name) | Symbol::Call(Function::SourceCount | Function::AggrNr, name) => {
                !needed.contains(&name)
            }
            _ => false,
        };
    }
    mentions
}
