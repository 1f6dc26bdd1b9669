//! The stack machine that computes a formula, and the values that it computes with.

use crate::op::PRECEDENCE_LEVELS;
use crate::{BinaryOp, Error, ErrorKind, MAX_DEPTH, Op, Span, Symbol, parse};

/// The most values that a formula keeps waiting at once.
///
/// At the top level and in each bracket there can be a left operand for every precedence, and
/// either a first argument or a `then`. Each open `else` holds its `then` and its condition. One
/// more is the operand in hand.
const CAPACITY: usize = (MAX_DEPTH + 1) * (PRECEDENCE_LEVELS as usize + 1) + 2 * MAX_DEPTH + 1;

/// Computes formulas from their postfix operations, one after another, without allocating.
///
/// It has room inline for any formula that [`parse`] accepts: 1,160 values.
///
/// ```
/// use pmuscope_expr::{BinaryOp, Evaluator, Op};
///
/// let bound = [Op::Symbol(0), Op::Symbol(1), Op::Binary(BinaryOp::Divide)];
/// let mut evaluator = Evaluator::new();
/// for (counts, ipc) in [([6.0, 2.0], 3.0), ([5.0, 4.0], 1.25)] {
///     bound.iter().for_each(|op| evaluator.push(op.map(|slot| counts[slot])));
///     assert_eq!(evaluator.finish(), Ok(ipc));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Evaluator<V> {
    stack: heapless::Vec<V, CAPACITY>,
    failure: Option<ErrorKind>,
}

impl<V: Value> Evaluator<V> {
    /// Makes an evaluator that is ready for a formula.
    pub const fn new() -> Self {
        Self { stack: heapless::Vec::new(), failure: None }
    }

    /// Performs the next operation. The first failure is kept for [`finish`](Self::finish).
    pub fn push(&mut self, op: Op<V>) {
        if self.failure.is_none() {
            self.failure = self.perform(op).err();
        }
    }

    /// Returns the formula's value, and makes ready for another formula.
    ///
    /// It fails if the divisor of any `%` truncated to zero, even in a branch that was not taken,
    /// or if the operations were not those of one whole formula.
    pub fn finish(&mut self) -> Result<V, ErrorKind> {
        let result = match (self.failure.take(), self.stack.as_slice()) {
            (Some(failure), _) => Err(failure),
            (None, &[value]) => Ok(value),
            (None, _) => Err(ErrorKind::MalformedSequence),
        };
        self.stack.clear();
        result
    }

    fn perform(&mut self, op: Op<V>) -> Result<(), ErrorKind> {
        let value = match op {
            Op::Number(number) => V::constant(number),
            Op::Symbol(value) => value,
            Op::Negate => self.pop()?.negate(),
            Op::Binary(op) => {
                let (right, left) = (self.pop()?, self.pop()?);
                if op.rejects(right.number()) {
                    return Err(ErrorKind::RemainderByZero);
                }
                V::binary(op, left, right)
            }
            Op::Select => {
                let (otherwise, condition, then) = (self.pop()?, self.pop()?, self.pop()?);
                V::select(then, condition, otherwise)
            }
        };
        self.stack.push(value).map_err(|_| ErrorKind::MalformedSequence)
    }

    fn pop(&mut self) -> Result<V, ErrorKind> {
        self.stack.pop().ok_or(ErrorKind::MalformedSequence)
    }
}

impl<V: Value> Default for Evaluator<V> {
    fn default() -> Self {
        Self::new()
    }
}

/// Parses and computes a formula in one pass, without allocating.
///
/// `resolve` is asked for each symbol from left to right, in untaken branches too. `None` is an
/// error located at the symbol; answer NaN for an event that is allowed to be absent. A syntax
/// error anywhere is reported ahead of an unknown symbol or a `%` by zero.
pub fn evaluate<'f, V: Value>(
    formula: &'f str,
    mut resolve: impl FnMut(Symbol<'f>) -> Option<V>,
) -> Result<V, Error> {
    let mut evaluator = Evaluator::new();
    let mut outcome = Ok(());
    parse(formula, |op, span| {
        outcome = outcome.and_then(|()| {
            bind(op, &mut resolve)
                .and_then(|op| evaluator.perform(op))
                .map_err(|kind| kind.at(span))
        });
    })?;
    outcome?;
    evaluator.finish().map_err(|kind| kind.at(Span::new(0, formula.len())))
}

/// Replaces the operation's symbol, if it has one, with its value.
fn bind<'f, V>(
    op: Op<Symbol<'f>>,
    resolve: impl FnOnce(Symbol<'f>) -> Option<V>,
) -> Result<Op<V>, ErrorKind> {
    Ok(match op {
        Op::Symbol(symbol) => Op::Symbol(resolve(symbol).ok_or(symbol.unknown())?),
        Op::Number(number) => Op::Number(number),
        Op::Negate => Op::Negate,
        Op::Binary(op) => Op::Binary(op),
        Op::Select => Op::Select,
    })
}

/// A number, and whatever its user wants carried through a formula with it.
///
/// Implement it to track where a result came from or how far it can be trusted, and leave the
/// arithmetic to the implementation for [`f64`].
pub trait Value: Copy {
    /// Makes the value of a number that the formula spells out.
    fn constant(number: f64) -> Self;

    /// Returns the plain number, or NaN if there is none.
    fn number(&self) -> f64;

    /// Computes `-self`.
    #[must_use]
    fn negate(self) -> Self;

    /// Computes an operator or function of two values. See [`BinaryOp::apply`].
    fn binary(op: BinaryOp, left: Self, right: Self) -> Self;

    /// Computes `then if condition else otherwise`. Only zero is false: NaN picks `then`.
    fn select(then: Self, condition: Self, otherwise: Self) -> Self;
}

impl Value for f64 {
    fn constant(number: f64) -> Self {
        number
    }

    fn number(&self) -> f64 {
        *self
    }

    fn negate(self) -> Self {
        -self
    }

    fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        op.apply(left, right)
    }

    fn select(then: Self, condition: Self, otherwise: Self) -> Self {
        if condition == 0.0 { otherwise } else { then }
    }
}

#[cfg(test)]
mod tests {
    use std::{format, vec};

    use super::*;
    use crate::{BinaryOp, MAX_LEN};

    /// Evaluates with no symbol known, and gives a failure's text.
    fn value(formula: &str) -> Result<f64, (ErrorKind, &str)> {
        evaluate(formula, |_| None).map_err(|error| (error.kind(), &formula[error.span().range()]))
    }

    #[test]
    fn only_a_zero_condition_is_false() {
        assert_eq!(value("1 if 0 else 2"), Ok(2.0));
        assert_eq!(value("1 if -1 else 2"), Ok(1.0));
        assert_eq!(value("1 if NaN else 2"), Ok(1.0));
    }

    #[test]
    fn remainder_by_zero_fails_even_in_an_untaken_branch() {
        assert_eq!(value("1 if 1 else 1 % 0"), Err((ErrorKind::RemainderByZero, "%")));
        assert_eq!(value("1 % -0.5"), Err((ErrorKind::RemainderByZero, "%")));
        assert_eq!(value("1 if 1 else 1 / 0"), Ok(1.0));
    }

    #[test]
    fn the_first_unknown_symbol_is_located() {
        assert_eq!(value("1 + a + #b"), Err((ErrorKind::UnknownName, "a")));
        assert_eq!(value("1 if 1 else #b"), Err((ErrorKind::UnknownLiteral, "#b")));
    }

    #[test]
    fn a_syntax_error_comes_before_an_unknown_name() {
        assert_eq!(value("a + b +"), Err((ErrorKind::ExpectedOperand, "")));
    }

    #[test]
    fn the_longest_sum_is_computed() {
        assert_eq!(value(&("1+".repeat(MAX_LEN / 2 - 1) + "1 ")), Ok(32768.0));
    }

    #[test]
    fn the_hungriest_formula_fits_the_stack() {
        let waiting = "1 if 1 | 1 ^ 1 & 1 < 1 + 1 * ";
        let formula = format!(
            "{}{}{waiting}1 else 1{}",
            "1 if 1 else ".repeat(MAX_DEPTH - 1),
            format!("{waiting}(").repeat(MAX_DEPTH),
            ") else 1".repeat(MAX_DEPTH),
        );
        let mut evaluator = Evaluator::new();
        let mut peak = 0;
        parse(&formula, |op, _| {
            evaluator.push(op.map(|_| 0.0));
            peak = peak.max(evaluator.stack.len());
        })
        .unwrap();
        assert_eq!((evaluator.finish(), peak), (Ok(1.0), CAPACITY - 2));
    }

    #[test]
    fn a_malformed_sequence_fails_and_is_forgotten() {
        let one = Op::Number(1.0);
        let mut evaluator = Evaluator::<f64>::new();
        let add = Op::Binary(BinaryOp::Add);
        for ops in [vec![], vec![one, one], vec![one, add, one], vec![one; CAPACITY + 1]] {
            for op in ops {
                evaluator.push(op);
            }
            assert_eq!(evaluator.finish(), Err(ErrorKind::MalformedSequence));
            evaluator.push(one);
            assert_eq!(evaluator.finish(), Ok(1.0));
        }
    }
}
