//! Turns a layout of each node into text, without recursion.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::tree::{Arena, NodeId};
use crate::{Expr, Symbol};

/// A part of one node's text.
pub(super) enum Piece<'e> {
    Text(&'e str),
    Number(String),
    Operand(NodeId),
    Bracketed(NodeId),
}

impl Piece<'_> {
    pub(super) const fn operand(id: NodeId, needs_brackets: bool) -> Self {
        if needs_brackets { Self::Bracketed(id) } else { Self::Operand(id) }
    }
}

pub(super) type Nodes<'e> = Arena<Symbol<'e>>;

pub(super) fn render<'e>(
    expr: &'e Expr,
    lay_out: impl Fn(&Nodes<'e>, NodeId) -> Vec<Piece<'e>>,
) -> String {
    let mut nodes = Nodes::new();
    let mut pending = vec![Piece::Operand(nodes.insert(expr))];
    let mut text = String::new();
    while let Some(piece) = pending.pop() {
        match piece {
            Piece::Text(part) => text.push_str(part),
            Piece::Number(digits) => text.push_str(&digits),
            Piece::Operand(id) => pending.extend(lay_out(&nodes, id).into_iter().rev()),
            Piece::Bracketed(id) => {
                text.push('(');
                pending.extend([Piece::Text(")"), Piece::Operand(id)]);
            }
        }
    }
    text
}
