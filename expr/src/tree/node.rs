//! One level of a tree, and the symbols at its leaves.

use alloc::boxed::Box;
use alloc::string::String;
use core::hash::{Hash, Hasher};

use crate::lexer::ESCAPED;
use crate::{BinaryOp, Function, Name, Op, Symbol};

/// An operation with its operands. `C` is whatever is known of each operand: an id, a value, or
/// nothing but its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node<S, C> {
    Number(Number),
    Symbol(S),
    Negate(C),
    Binary(BinaryOp, C, C),
    Select { then: C, condition: C, otherwise: C },
}

/// A double that is compared by its bits, so that a formula with NaN in it equals itself.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub(crate) f64);

impl<S, C> Node<S, C> {
    /// Replaces the symbol and the operands. Operands go last to first, as a stack gives them.
    pub(crate) fn map<'n, T, D>(
        &'n self,
        symbol: impl FnOnce(&'n S) -> T,
        mut operand: impl FnMut(&'n C) -> D,
    ) -> Node<T, D> {
        match self {
            Self::Number(number) => Node::Number(*number),
            Self::Symbol(own) => Node::Symbol(symbol(own)),
            Self::Negate(only) => Node::Negate(operand(only)),
            Self::Binary(op, left, right) => {
                let right = operand(right);
                Node::Binary(*op, operand(left), right)
            }
            Self::Select { then, condition, otherwise } => Node::Select {
                otherwise: operand(otherwise),
                condition: operand(condition),
                then: operand(then),
            },
        }
    }

    /// Returns the operands in the order of the formula.
    pub(crate) fn operands(&self) -> impl DoubleEndedIterator<Item = &C> {
        let operands = match self {
            Self::Number(_) | Self::Symbol(_) => [None; 3],
            Self::Negate(only) => [Some(only), None, None],
            Self::Binary(_, left, right) => [Some(left), Some(right), None],
            Self::Select { then, condition, otherwise } => [then, condition, otherwise].map(Some),
        };
        operands.into_iter().flatten()
    }

    pub(crate) fn op(&self) -> Op<&S> {
        match self {
            Self::Number(Number(number)) => Op::Number(*number),
            Self::Symbol(symbol) => Op::Symbol(symbol),
            Self::Negate(_) => Op::Negate,
            Self::Binary(op, ..) => Op::Binary(*op),
            Self::Select { .. } => Op::Select,
        }
    }
}

impl<S> From<Op<S>> for Node<S, ()> {
    fn from(op: Op<S>) -> Self {
        match op {
            Op::Number(number) => Self::Number(Number(number)),
            Op::Symbol(symbol) => Self::Symbol(symbol),
            Op::Negate => Self::Negate(()),
            Op::Binary(op) => Self::Binary(op, (), ()),
            Op::Select => Self::Select { then: (), condition: (), otherwise: () },
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// Names are kept with every backslash that perf needs, so that they print as they are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    Name(Box<str>),
    Literal(Box<str>),
    Call(Function, Box<str>),
}

impl Leaf {
    pub(super) fn new(symbol: Symbol<'_>) -> Self {
        match symbol {
            Symbol::Name(name) => Self::Name(respell(name)),
            Symbol::Literal(name) => Self::Literal(name.into()),
            Symbol::Call(function, name) => Self::Call(function, respell(name)),
        }
    }

    pub(super) fn symbol(&self) -> Symbol<'_> {
        match self {
            Self::Name(name) => Symbol::Name(Name::new(name)),
            Self::Literal(name) => Symbol::Literal(name),
            Self::Call(function, name) => Symbol::Call(*function, Name::new(name)),
        }
    }
}

fn respell(name: Name<'_>) -> Box<str> {
    let mut spelling = String::with_capacity(name.spelling().len());
    for character in name.chars() {
        if ESCAPED.map(char::from).contains(&character) {
            spelling.push('\\');
        }
        spelling.push(if character == '/' { '@' } else { character });
    }
    spelling.into()
}
