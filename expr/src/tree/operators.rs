//! Rust's operators on trees, references to trees, and numbers.

use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Sub};

use super::build::binary;
use crate::{BinaryOp, Expr, Op};

macro_rules! operator {
    ($trait:ident, $method:ident, $op:ident) => {
        operator!($trait, $method, $op, [R: Into<Expr>] Expr, R);
        operator!($trait, $method, $op, [R: Into<Expr>] &Expr, R);
        operator!($trait, $method, $op, [] f64, Expr);
        operator!($trait, $method, $op, [] f64, &Expr);
        operator!($trait, $method, $op, [] i32, Expr);
        operator!($trait, $method, $op, [] i32, &Expr);
    };
    ($trait:ident, $method:ident, $op:ident, [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> $trait<$right> for $left {
            type Output = Expr;

            fn $method(self, right: $right) -> Expr {
                binary(BinaryOp::$op, self, right)
            }
        }
    };
}

operator!(BitOr, bitor, Or);
operator!(BitXor, bitxor, Xor);
operator!(BitAnd, bitand, And);
operator!(Add, add, Add);
operator!(Sub, sub, Subtract);
operator!(Mul, mul, Multiply);
operator!(Div, div, Divide);
operator!(Rem, rem, Remainder);

impl Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        Self::compose([self], Op::Negate)
    }
}

impl Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        -self.clone()
    }
}

#[cfg(test)]
mod tests {
    use crate::event;

    #[test]
    fn rust_reads_like_the_formula() {
        let a = &event("a");
        assert_eq!(Ok(1 - a / 2.5 + -a * a % 3), "1 - a / 2.5 + -a * a % 3".parse());
        assert_eq!(Ok(0.5 | a ^ a & 1), "0.5 | a ^ a & 1".parse());
    }
}
