//! A bound formula as words in postfix order: `event:0 event:1 / 100 *`.

use core::fmt::{self, Display};

use pmuscope_expr::{BinaryOp, Op};

use crate::plan::Slot;

const OPERATORS: [(&str, Op<Slot>); 15] = [
    ("|", Op::Binary(BinaryOp::Or)),
    ("^", Op::Binary(BinaryOp::Xor)),
    ("&", Op::Binary(BinaryOp::And)),
    ("<", Op::Binary(BinaryOp::Less)),
    (">", Op::Binary(BinaryOp::Greater)),
    ("+", Op::Binary(BinaryOp::Add)),
    ("-", Op::Binary(BinaryOp::Subtract)),
    ("*", Op::Binary(BinaryOp::Multiply)),
    ("/", Op::Binary(BinaryOp::Divide)),
    ("%", Op::Binary(BinaryOp::Remainder)),
    ("min", Op::Binary(BinaryOp::Min)),
    ("max", Op::Binary(BinaryOp::Max)),
    ("d_ratio", Op::Binary(BinaryOp::Ratio)),
    ("negate", Op::Negate),
    ("if", Op::Select),
];

pub(crate) fn spell(ops: &[Op<Slot>]) -> impl Display {
    fmt::from_fn(move |f| {
        ops.iter().enumerate().try_for_each(|(index, op)| {
            f.write_str(if index == 0 { "" } else { " " })?;
            match op {
                Op::Number(number) => write!(f, "{number:?}"),
                Op::Symbol(Slot::Event(id)) => write!(f, "event:{}", id.0),
                Op::Symbol(Slot::Readings(id)) => write!(f, "aggr_nr:{}", id.0),
                Op::Symbol(Slot::Formula(id)) => write!(f, "formula:{}", id.0),
                _ => f.write_str(
                    OPERATORS.iter().find(|(_, known)| known == op).ok_or(fmt::Error)?.0,
                ),
            }
        })
    })
}

/// Reads one word, which may refer to so many events and formulas.
#[cfg(feature = "replay")]
pub(crate) fn parse(word: &str, events: u32, formulas: u32) -> Option<Op<Slot>> {
    use crate::plan::{EventId, FormulaId};

    let Some((kind, index)) = word.split_once(':') else {
        let operator = OPERATORS.iter().find(|(known, _)| *known == word);
        return operator.map(|&(_, op)| op).or_else(|| word.parse().ok().map(Op::Number));
    };
    Some(Op::Symbol(match (kind, index.parse().ok()?) {
        ("event", index) if index < events => Slot::Event(EventId(index)),
        ("aggr_nr", index) if index < events => Slot::Readings(EventId(index)),
        ("formula", index) if index < formulas => Slot::Formula(FormulaId(index)),
        _ => return None,
    }))
}

#[cfg(all(test, feature = "replay"))]
mod tests {
    use std::string::ToString;
    use std::vec::Vec;

    use super::*;

    #[test]
    fn every_operation_reads_back() {
        let text = "event:1 aggr_nr:0 formula:2 0.1 1e300 -inf | ^ & < > + - * / % min max d_ratio negate if";
        let ops: Vec<_> = text.split(' ').map(|word| parse(word, 2, 3).unwrap()).collect();
        assert_eq!(spell(&ops).to_string(), text);
    }

    #[test]
    fn a_word_may_not_refer_ahead() {
        assert_eq!(["event:2", "formula:3", "cycles"].map(|word| parse(word, 2, 3)), [None; 3]);
    }
}
