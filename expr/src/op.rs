//! The operations that a formula is made of, and what they compute.

/// One step of a formula in postfix order. `S` stands for whatever a symbol is bound to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Op<S> {
    /// Pushes a constant. A formula spells only `NaN` and finite numbers without a sign.
    Number(f64),
    /// Pushes the value of a symbol.
    Symbol(S),
    /// Changes the sign of the top value.
    Negate,
    /// Combines the top two values. The right operand is on top.
    Binary(BinaryOp),
    /// Ends `then if condition else otherwise`, whose three values were pushed in that order.
    Select,
}

impl<S> Op<S> {
    /// How many values it takes from the stack. It always pushes one.
    #[doc(hidden)]
    pub fn operands(&self) -> usize {
        match self {
            Self::Number(_) | Self::Symbol(_) => 0,
            Self::Negate => 1,
            Self::Binary(_) => 2,
            Self::Select => 3,
        }
    }

    /// Binds the symbol, if this is one, to something else.
    pub fn map<T>(self, bind: impl FnOnce(S) -> T) -> Op<T> {
        match self {
            Self::Number(number) => Op::Number(number),
            Self::Symbol(symbol) => Op::Symbol(bind(symbol)),
            Self::Negate => Op::Negate,
            Self::Binary(op) => Op::Binary(op),
            Self::Select => Op::Select,
        }
    }
}

/// An operator or function of two values.
///
/// Unless a variant says otherwise, NaN on either side gives NaN. Truth is 1 or 0, and any number
/// but zero is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryOp {
    /// `a | b`, logical. One true side gives 1, even beside NaN.
    Or,
    /// `a ^ b`, logical.
    Xor,
    /// `a & b`, logical. One false side gives 0, even beside NaN.
    And,
    /// `a < b`.
    Less,
    /// `a > b`.
    Greater,
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// `a * b`.
    Multiply,
    /// `a / b`. A zero divisor gives NaN, never infinity.
    Divide,
    /// `a % b`, after truncating both to integers.
    Remainder,
    /// `min(a, b)`. NaN on either side gives `b`.
    Min,
    /// `max(a, b)`. NaN on either side gives `b`.
    Max,
    /// `d_ratio(a, b)`: division in which a zero divisor gives 0, whatever `a` is.
    Ratio,
}

impl BinaryOp {
    /// Computes the result as perf does.
    ///
    /// A `%` whose divisor truncates to zero gives NaN here; an [`Evaluator`](crate::Evaluator)
    /// fails the whole formula for it.
    #[inline]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        let is_true = |number: f64| number != 0.0 && !number.is_nan();
        match self {
            Self::Or if is_true(left) || is_true(right) => 1.0,
            Self::And if left == 0.0 || right == 0.0 => 0.0,
            Self::Ratio if right == 0.0 => 0.0,
            Self::Min if left < right => left,
            Self::Max if left > right => left,
            Self::Min | Self::Max => right,
            _ if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Or => 0.0,
            Self::And => 1.0,
            Self::Xor => f64::from(is_true(left) != is_true(right)),
            Self::Less => f64::from(left < right),
            Self::Greater => f64::from(left > right),
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide if right == 0.0 => f64::NAN,
            Self::Divide | Self::Ratio => left / right,
            // Integers have no negative zero, and adding zero removes it.
            Self::Remainder => libm::fmod(libm::trunc(left), libm::trunc(right)) + 0.0,
        }
    }

    /// Says whether this right operand fails the whole formula.
    pub(crate) fn rejects(self, right: f64) -> bool {
        self == Self::Remainder && right.abs() < 1.0
    }

    /// Says how tightly an infix operator binds, from 1 up. Functions have no precedence.
    pub(crate) const fn precedence(self) -> Option<u8> {
        match self {
            Self::Or => Some(1),
            Self::Xor => Some(2),
            Self::And => Some(3),
            Self::Less | Self::Greater => Some(4),
            Self::Add | Self::Subtract => Some(5),
            Self::Multiply | Self::Divide | Self::Remainder => Some(PRECEDENCE_LEVELS),
            Self::Min | Self::Max | Self::Ratio => None,
        }
    }

    /// Returns the operator's character or the function's name.
    pub(crate) const fn spelling(self) -> &'static str {
        match self {
            Self::Or => "|",
            Self::Xor => "^",
            Self::And => "&",
            Self::Less => "<",
            Self::Greater => ">",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Min => "min",
            Self::Max => "max",
            Self::Ratio => "d_ratio",
        }
    }

    pub(crate) const INFIX: [Self; 10] = [
        Self::Or,
        Self::Xor,
        Self::And,
        Self::Less,
        Self::Greater,
        Self::Add,
        Self::Subtract,
        Self::Multiply,
        Self::Divide,
        Self::Remainder,
    ];

    pub(crate) const FUNCTIONS: [Self; 3] = [Self::Min, Self::Max, Self::Ratio];
}

/// How many precedences the infix operators have, and so the tightest of them.
pub(crate) const PRECEDENCE_LEVELS: u8 = 6;

#[cfg(test)]
mod tests {
    use super::BinaryOp::{self, *};

    const NAN: f64 = f64::NAN;

    #[track_caller]
    fn check(rows: &[(f64, BinaryOp, f64, f64)]) {
        for &(left, op, right, expected) in rows {
            let result = op.apply(left, right);
            let same = result.to_bits() == expected.to_bits();
            assert!(
                same || result.is_nan() && expected.is_nan(),
                "{left} {op:?} {right}: {result}"
            );
        }
    }

    #[test]
    fn logic_is_not_bitwise() {
        check(&[(2.0, Or, 4.0, 1.0), (0.0, Or, 0.0, 0.0), (2.0, And, 4.0, 1.0)]);
        check(&[(0.5, And, 0.0, 0.0), (2.0, Xor, 4.0, 0.0), (0.0, Xor, -4.0, 1.0)]);
    }

    #[test]
    fn a_deciding_side_outweighs_nan() {
        check(&[(NAN, Or, 1.0, 1.0), (3.0, Or, NAN, 1.0), (NAN, And, 0.0, 0.0)]);
        check(&[(NAN, Or, 0.0, NAN), (1.0, And, NAN, NAN), (NAN, Xor, 1.0, NAN)]);
    }

    #[test]
    fn comparing_with_nan_gives_nan() {
        check(&[(NAN, Less, 1.0, NAN), (1.0, Greater, NAN, NAN), (2.0, Less, 2.0, 0.0)]);
    }

    #[test]
    fn min_and_max_give_the_second_argument_beside_nan() {
        check(&[(NAN, Min, 1.0, 1.0), (1.0, Min, NAN, NAN), (1.0, Min, 2.0, 1.0)]);
        check(&[(NAN, Max, 1.0, 1.0), (1.0, Max, NAN, NAN), (1.0, Max, 2.0, 2.0)]);
    }

    #[test]
    fn a_zero_divisor_gives_nan_except_in_a_ratio() {
        check(&[(1.0, Divide, 0.0, NAN), (1.0, Divide, -0.0, NAN), (1.0, Remainder, 0.5, NAN)]);
        check(&[(1.0, Ratio, 0.0, 0.0), (NAN, Ratio, 0.0, 0.0), (1.0, Ratio, NAN, NAN)]);
    }

    #[test]
    fn remainder_is_that_of_integers() {
        check(&[(7.9, Remainder, 3.9, 1.0), (-7.0, Remainder, 3.0, -1.0)]);
        check(&[(-6.0, Remainder, 3.0, 0.0), (NAN, Remainder, 3.0, NAN)]);
    }
}
