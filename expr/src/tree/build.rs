//! Building trees: with functions named as in a formula, and with Rust's operators.

use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Sub};

use crate::{BinaryOp, Expr, Function, Name, Op, Symbol};

/// Names an event or another metric, as perf's command line or a formula would spell it.
///
/// Any name is accepted here. One that no formula can hold is refused when the tree is printed.
///
/// ```
/// # use pmuscope_expr::event;
/// assert_eq!(event("cpu/event=0xc0/k"), r"cpu@event\=0xc0@k".parse()?);
/// # Ok::<(), pmuscope_expr::Error>(())
/// ```
pub fn event(name: &str) -> Expr {
    symbol(Symbol::Name(Name::new(name)))
}

/// Names a fact about the machine, such as `#num_cpus`. The `#` is optional.
pub fn literal(name: &str) -> Expr {
    symbol(Symbol::Literal(name.strip_prefix('#').unwrap_or(name)))
}

/// Builds `min(left, right)`.
pub fn min(left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    binary(BinaryOp::Min, left, right)
}

/// Builds `max(left, right)`.
pub fn max(left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    binary(BinaryOp::Max, left, right)
}

/// Builds `d_ratio(dividend, divisor)`, which is 0 where the divisor is.
pub fn d_ratio(dividend: impl Into<Expr>, divisor: impl Into<Expr>) -> Expr {
    binary(BinaryOp::Ratio, dividend, divisor)
}

/// Builds `then if condition else otherwise`.
pub fn select(
    then: impl Into<Expr>,
    condition: impl Into<Expr>,
    otherwise: impl Into<Expr>,
) -> Expr {
    Expr::compose([then.into(), condition.into(), otherwise.into()], Op::Select)
}

/// Builds a call of [`Function::SourceCount`].
pub fn source_count(event: &str) -> Expr {
    call(Function::SourceCount, event)
}

/// Builds a call of [`Function::AggrNr`].
pub fn aggr_nr(event: &str) -> Expr {
    call(Function::AggrNr, event)
}

/// Builds a call of [`Function::HasEvent`].
pub fn has_event(event: &str) -> Expr {
    call(Function::HasEvent, event)
}

/// Builds a call of [`Function::StrcmpCpuidStr`].
pub fn strcmp_cpuid_str(cpu_id: &str) -> Expr {
    call(Function::StrcmpCpuidStr, cpu_id)
}

impl Expr {
    /// Builds `self < other`, which Rust's own `<` cannot.
    #[must_use]
    pub fn less_than(self, other: impl Into<Self>) -> Self {
        binary(BinaryOp::Less, self, other)
    }

    /// Builds `self > other`, which Rust's own `>` cannot.
    #[must_use]
    pub fn greater_than(self, other: impl Into<Self>) -> Self {
        binary(BinaryOp::Greater, self, other)
    }
}

/// Builds the tree that spells the number. A formula has neither signed numbers nor infinity, so
/// `-2.0` becomes the negation of 2, and infinity becomes `1e308 * 2`.
impl From<f64> for Expr {
    fn from(number: f64) -> Self {
        match number {
            _ if number.is_nan() => Self::compose([], Op::Number(f64::NAN)),
            _ if number.is_sign_negative() => -Self::from(-number),
            f64::INFINITY => Self::from(1e308) * 2,
            _ => Self::compose([], Op::Number(number)),
        }
    }
}

impl From<i32> for Expr {
    fn from(number: i32) -> Self {
        f64::from(number).into()
    }
}

impl From<&Self> for Expr {
    fn from(expr: &Self) -> Self {
        expr.clone()
    }
}

fn binary(op: BinaryOp, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
    Expr::compose([left.into(), right.into()], Op::Binary(op))
}

fn call(function: Function, name: &str) -> Expr {
    symbol(Symbol::Call(function, Name::new(name)))
}

fn symbol(symbol: Symbol<'_>) -> Expr {
    Expr::compose([], Op::Symbol(symbol))
}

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

    use super::*;

    #[track_caller]
    fn check(built: &Expr, formula: &str) {
        assert_eq!(built, &formula.parse().unwrap());
    }

    #[test]
    fn functions_build_what_their_names_parse_to() {
        check(
            &min(max(event("a"), 1), d_ratio(2.5, literal("b"))),
            "min(max(a, 1), d_ratio(2.5, #b))",
        );
        check(
            &select(source_count("a"), has_event("b"), aggr_nr("c")),
            "source_count(a) if has_event(b) else aggr_nr(c)",
        );
        check(
            &strcmp_cpuid_str("0x41d").less_than(1).greater_than(literal("#b")),
            "strcmp_cpuid_str(0x41d) < 1 > #b",
        );
    }

    #[test]
    fn a_name_may_come_escaped_or_not() {
        assert_eq!(event("power/energy-pkg/"), event(r"power@energy\-pkg@"));
    }

    #[test]
    fn every_double_has_a_tree() {
        check(&(-2.0).into(), "-2");
        check(&(-0.0).into(), "-0");
        check(&(-f64::NAN).into(), "NaN");
        check(&f64::NEG_INFINITY.into(), "-(1e308 * 2)");
        assert_eq!(Expr::from(f64::INFINITY).evaluate(|_| None), Ok(f64::INFINITY));
    }

    #[test]
    fn rust_reads_like_the_formula() {
        let a = &event("a");
        assert_eq!(Ok(1 - a / 2.5 + -a * a % 3), "1 - a / 2.5 + -a * a % 3".parse());
        assert_eq!(Ok(0.5 | a ^ a & 1), "0.5 | a ^ a & 1".parse());
    }
}
