//! What an evaluator computes with.

use crate::BinaryOp;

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
