//! What can be wrong with a formula, and where.

use core::fmt;
use core::ops::Range;

/// The length of the longest formula, in bytes.
pub const MAX_LEN: usize = 64 * 1024;

/// How deep brackets and calls may nest.
///
/// It also limits, on a count of their own, the `else` branches that lie one inside another.
pub const MAX_DEPTH: usize = 128;

/// A run of bytes in a formula. It is empty where something is missing at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    start: usize,
    end: usize,
}

impl Span {
    /// Covers the bytes from `start` up to, but not including, `end`.
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// Returns the bytes as a range, with which to slice the formula.
    pub const fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A fault at one place in a formula.
///
/// It displays as the cause and the smallest fix. Showing the place is left to the caller, who has
/// the formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    span: Span,
}

impl Error {
    /// Says what is wrong.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Says where it is wrong.
    pub const fn span(&self) -> Span {
        self.span
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)
    }
}

impl core::error::Error for Error {}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The formula is longer than [`MAX_LEN`].
    TooLong,
    /// Brackets and calls nest deeper than [`MAX_DEPTH`].
    TooDeep,
    /// More than [`MAX_DEPTH`] conditionals are chained through their `else` branches.
    TooManyBranches,
    /// A character that the language does not use.
    UnknownCharacter(char),
    /// `>=` or `<=`.
    InclusiveComparison,
    /// `==`, `!=` or `=`.
    EqualityComparison,
    /// `&&` or `||`.
    DoubledOperator,
    /// A backslash before anything but `-`, `,` or `=`.
    InvalidEscape,
    /// A `#` with no name after it.
    EmptyLiteral,
    /// An exponent written with `E` or `+`.
    MisspeltExponent,
    /// A hexadecimal number.
    HexadecimalNumber,
    /// A number too large for a double.
    NumberTooLarge,
    /// An operand is missing.
    ExpectedOperand,
    /// Two operands have nothing between them.
    ExpectedOperator,
    /// An `if` has no `else`.
    ExpectedElse,
    /// An `else` has no `if`.
    UnmatchedElse,
    /// A conditional stands bare in a condition or an argument.
    UnbracketedConditional,
    /// A `(` is never closed.
    UnclosedBracket,
    /// A `)` closes nothing.
    UnopenedBracket,
    /// A `,` separates no arguments.
    StrayComma,
    /// A name that is no function is called.
    UnknownFunction,
    /// `min`, `max` or `d_ratio` is not given exactly two arguments.
    ExpectedTwoArguments,
    /// A [`Function`](crate::Function) is not given exactly one name.
    ExpectedNameArgument,
    /// The caller has no value for a name.
    UnknownName,
    /// The caller has no value for a `#literal`.
    UnknownLiteral,
    /// The divisor of a `%` truncates to zero.
    RemainderByZero,
    /// An [`Evaluator`](crate::Evaluator) was given operations that no formula produces.
    MalformedSequence,
}

impl ErrorKind {
    pub(crate) const fn at(self, span: Span) -> Error {
        Error { kind: self, span }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => {
                let kib = MAX_LEN / 1024;
                return write!(f, "longer than the limit of {kib} KiB ({MAX_LEN} bytes); {SPLIT}");
            }
            Self::TooDeep => {
                return write!(f, "nested deeper than the limit of {MAX_DEPTH}; {SPLIT}");
            }
            Self::TooManyBranches => {
                return write!(f, "more chained `else`s than the limit of {MAX_DEPTH}; {SPLIT}");
            }
            Self::UnknownCharacter('!') => "there is no `!`; write `!a` as `a ^ 1`",
            Self::UnknownCharacter(character) => {
                return write!(f, "unexpected character {character:?}; remove it");
            }
            Self::InclusiveComparison => {
                "there is no `>=` or `<=`; use `>` or `<`, or write `a >= b` as `(a < b) ^ 1`"
            }
            Self::EqualityComparison => {
                "there is no `==`, `!=` or `=`; write `a != b` as `a < b | a > b`, `a == b` as \
                 `(a < b | a > b) ^ 1`, and `=` in a name as `\\=`"
            }
            Self::DoubledOperator => "there is no `&&` or `||`; write `&` or `|`",
            Self::InvalidEscape => "a backslash escapes only `-`, `,` and `=`; remove it",
            Self::EmptyLiteral => "`#` needs a name after it, as in `#num_cpus`",
            Self::MisspeltExponent => "write an exponent with a small `e` and no `+`, as in `1e3`",
            Self::HexadecimalNumber => "numbers are decimal; write `0x10` as `16`",
            Self::NumberTooLarge => "the number is too large; the limit is about 1.8e308",
            Self::ExpectedOperand => "expected a number, a name, a `#literal` or `(`",
            Self::ExpectedOperator => "expected an operator, such as `+` or `*`, before this",
            Self::ExpectedElse => "expected `else`, as in `a if condition else b`",
            Self::UnmatchedElse => "this `else` has no `if`; write `a if condition else b`",
            Self::UnbracketedConditional => {
                "an `if` inside a condition or an argument needs brackets; add them, as in \
                 `(a if condition else b)`"
            }
            Self::UnclosedBracket => "this `(` is never closed; add a `)`",
            Self::UnopenedBracket => "this `)` closes nothing; remove it",
            Self::StrayComma => "this `,` separates no arguments; in a name, write `\\,`",
            Self::UnknownFunction => {
                "unknown function; use `min`, `max`, `d_ratio`, `source_count`, `aggr_nr`, \
                 `has_event` or `strcmp_cpuid_str`"
            }
            Self::ExpectedTwoArguments => {
                "`min`, `max` and `d_ratio` take two arguments, as in `max(a, b)`"
            }
            Self::ExpectedNameArgument => {
                "this function takes one name in brackets, as in `has_event(branch\\-misses)`"
            }
            Self::UnknownName => "unknown event or metric; check the spelling (`-` is `\\-`)",
            Self::UnknownLiteral => {
                "unknown literal; check the spelling, and put a space before a `-` that subtracts"
            }
            Self::RemainderByZero => {
                "`%` by zero; its divisor is truncated, so keep that at 1 or more in size"
            }
            Self::MalformedSequence => "the operations are not those of one whole formula",
        })
    }
}

impl core::error::Error for ErrorKind {}

/// The remedy for passing any limit.
const SPLIT: &str = "move a part into a metric of its own";
