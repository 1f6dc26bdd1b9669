//! Folding constants as a formula's operations arrive, so that an untaken branch opens nothing.

use pmuscope_expr::{BinaryOp, Op};

use crate::Error;
use crate::plan::Slot;
use crate::storage::List;

/// Appends `op` to a well-formed postfix sequence, or works it in if its operands allow.
pub(super) fn push_folded(ops: &mut List<'_, Op<Slot>>, op: Op<Slot>) -> Result<(), Error> {
    let folded = match op {
        Op::Negate => constant_before(ops, ops.len())
            .map(|value| replace_from(ops, ops.len() - 1, Op::Number(-value))),
        Op::Binary(operator) => fold_binary(ops, operator),
        Op::Select => fold_select(ops),
        _ => None,
    };
    if folded.is_some() { Ok(()) } else { ops.push(op).map(drop) }
}

/// The value of the operand that ends before `end`, if it is constant.
fn constant_before(ops: &[Op<Slot>], end: usize) -> Option<f64> {
    match ops[end - 1] {
        Op::Number(value) => Some(value),
        Op::Symbol(Slot::Lacks(_)) => Some(0.0),
        _ => None,
    }
}

/// Where the operand that ends before `end` starts.
fn operand_start(ops: &[Op<Slot>], end: usize) -> usize {
    let (mut start, mut awaited) = (end, 1);
    while awaited > 0 {
        start -= 1;
        awaited = awaited + ops[start].operands() - 1;
    }
    start
}

fn replace_from(ops: &mut List<'_, Op<Slot>>, start: usize, op: Op<Slot>) {
    ops[start] = op;
    ops.truncate(start + 1);
}

fn fold_binary(ops: &mut List<'_, Op<Slot>>, operator: BinaryOp) -> Option<()> {
    let right_start = operand_start(ops, ops.len());
    let (left, right) = (constant_before(ops, right_start), constant_before(ops, ops.len()));
    // `1 | x` and `0 & x` are the only operations that one operand decides, even if `x` is NaN.
    let is_logical = matches!(operator, BinaryOp::Or | BinaryOp::And);
    let value = operator.apply(left.unwrap_or(f64::NAN), right.unwrap_or(f64::NAN));
    if value.is_nan() || !is_logical && left.and(right).is_none() {
        return None;
    }
    let mut operands = [ops[right_start - 1], ops[ops.len() - 1]].into_iter();
    let lack = operands.find(|op| value == 0.0 && matches!(op, Op::Symbol(Slot::Lacks(_))));
    replace_from(ops, operand_start(ops, right_start), lack.unwrap_or(Op::Number(value)));
    Some(())
}

fn fold_select(ops: &mut List<'_, Op<Slot>>) -> Option<()> {
    let otherwise = operand_start(ops, ops.len());
    if constant_before(ops, otherwise)? != 0.0 {
        ops.truncate(otherwise - 1);
        return Some(());
    }
    let then = operand_start(ops, otherwise - 1);
    match (ops[otherwise - 1], ops[ops.len() - 1]) {
        // `else 0` for want of an event is no measurement. Reading that event says so.
        (Op::Symbol(Slot::Lacks(name)), Op::Number(0.0)) => {
            replace_from(ops, then, Op::Symbol(Slot::Name(name)));
        }
        _ => ops.remove(then..otherwise),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use pmuscope_expr::{Symbol, parse};

    use super::*;

    /// The names that are left of a formula in which `has_event` is always false.
    fn names_left(formula: &str) -> heapless::String<16> {
        let mut storage = heapless::Vec::<_, 32>::new();
        let mut ops = List::fixed(&mut storage, "operations");
        parse(formula, |op, span| {
            let slot = |symbol| {
                if matches!(symbol, Symbol::Call(..)) {
                    Slot::Lacks(span)
                } else {
                    Slot::Name(span)
                }
            };
            push_folded(&mut ops, op.map(slot)).unwrap();
        })
        .unwrap();
        let name = |op: &Op<Slot>| {
            if let Op::Symbol(Slot::Name(span)) = op { &formula[span.range()] } else { "" }
        };
        ops.iter().map(name).flat_map(str::chars).collect()
    }

    #[test]
    fn a_constant_condition_drops_the_other_branch() {
        assert_eq!(names_left("a + b if 2 > 1 else c * d"), "ab");
        assert_eq!(names_left("z * (a + b if -1 + 1 else c * d)"), "zcd");
        assert_eq!(names_left("a if 0 & b > 1 else c if 1 | d else e"), "c");
    }

    #[test]
    fn a_condition_on_counts_keeps_both_branches() {
        assert_eq!(names_left("a if b > 1 else c"), "abc");
        assert_eq!(names_left("a if 1 & b else c"), "abc");
    }

    #[test]
    fn arithmetic_never_drops_an_event() {
        assert_eq!(names_left("0 * a + max(b, 1) + d_ratio(c, 0)"), "abc");
    }

    #[test]
    fn falling_back_to_zero_reads_the_event_that_is_lacking() {
        assert_eq!(names_left("a / b if has_event(x) & 1 else 0"), "x");
        assert_eq!(names_left("a / b if has_event(x) else c"), "c");
    }
}
