//! No text and no sequence of operations makes the crate panic.

mod seeded;

use pmuscope_expr::{BinaryOp, ErrorKind, Evaluator, Op, evaluate};
use proptest::prelude::*;
use proptest::sample::select;

/// Text that is close enough to a formula to get far into the parser.
fn near_formula() -> impl Strategy<Value = String> {
    let pieces: Vec<_> =
        r"a~1~0~.~e~E~0x~@~\~#~?~(~)~,~=~-~+~*~%~<~&~é~ ~ if ~ else ~max(~has_event("
            .split('~')
            .collect();
    prop::collection::vec(select(pieces), 0..12).prop_map(|pieces| pieces.concat())
}

fn any_op() -> impl Strategy<Value = (Op<f64>, usize)> {
    select(&[
        (Op::Number(1.0), 0),
        (Op::Negate, 1),
        (Op::Binary(BinaryOp::Add), 2),
        (Op::Select, 3),
    ])
}

proptest! {
    #![proptest_config(seeded::config(4096))]

    #[test]
    fn any_error_lies_within_the_text(text in prop_oneof![near_formula(), any::<String>()]) {
        if let Err(error) = evaluate(&text, |_| Some(2.0)) {
            prop_assert!(text.get(error.span().range()).is_some());
            prop_assert_ne!(error.kind(), ErrorKind::MalformedSequence);
        }
    }

    #[test]
    fn only_a_whole_sequence_has_a_value(ops in prop::collection::vec(any_op(), 0..6)) {
        let mut evaluator = Evaluator::new();
        let mut height = Some(0_usize);
        for (op, operands) in ops {
            evaluator.push(op);
            height = height.and_then(|height| Some(height.checked_sub(operands)? + 1));
        }
        prop_assert_eq!(evaluator.finish().is_ok(), height == Some(1));
    }
}
