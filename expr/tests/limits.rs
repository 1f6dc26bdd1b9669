//! Trees at and past the limits of the language.

use std::collections::HashSet;
use std::thread;

use pmuscope_expr::{Expr, Fault, MAX_DEPTH, MAX_LEN, Metric, event, faults, min, rewrite, select};

#[test]
fn the_highest_trees_need_no_machine_stack() {
    let sum = "a+".repeat(MAX_LEN / 2 - 1) + "a";
    let signs = "-".repeat(MAX_LEN - 2) + "a";
    for (formula, value) in [(sum, 32768.0), (signs, 1.0)] {
        let expr: Expr = formula.parse().unwrap();
        assert_eq!(expr.to_formula().unwrap(), formula);
        assert!(expr.to_python().unwrap().len() > MAX_LEN);
        assert!(format!("{expr:?}").len() > MAX_LEN);
        assert!(HashSet::from([expr.clone()]).contains(&expr));
        assert_eq!(expr.simplify().evaluate(|_| Some(1.0)), Ok(value));
        assert_eq!(expr.events(|_| None).len(), 1);
        assert_eq!(expr.substitute(&event("a"), &1.into()).evaluate(|_| None), Ok(value));

        let mut twins = [Metric::new("first", "", &expr), Metric::new("second", "", expr)];
        rewrite(&mut twins);
        assert_eq!(twins[1].formula(), &event("first"));
    }
}

#[test]
fn built_trees_of_any_shape_fit_a_small_stack() {
    let wrappers: [fn(Expr) -> Expr; 3] =
        [|inner| inner * 1, |inner| 1 * inner, |inner| select(1, inner, 0)];
    let exercise = move || {
        for wrap in wrappers {
            let expr = (0..40_000).fold(event("a"), |inner, _| wrap(inner));
            assert!(HashSet::from([expr.clone()]).contains(&expr));
            assert!(format!("{expr:?}").len() > MAX_LEN && expr.to_formula().is_err());
            assert!(expr.to_python().is_ok());
            assert_eq!(expr.evaluate(|_| Some(1.0)), Ok(1.0));
            assert_eq!(expr.simplify().evaluate(|_| Some(1.0)), Ok(1.0));
            assert!(expr.substitute(&event("a"), &1.into()).events(|_| None).is_empty());
        }
    };
    thread::Builder::new().stack_size(128 * 1024).spawn(exercise).unwrap().join().unwrap();
}

#[test]
fn the_longest_chains_and_cycles_need_no_machine_stack() {
    const LEN: usize = 30_000;
    let link = |from, to| Metric::new(format!("m{from}"), "", event(&format!("m{to}")) + 1);
    let mut metrics: Vec<_> = (0..LEN).map(|index| link(index, index + 1)).collect();
    rewrite(&mut metrics);
    assert_eq!(faults(&metrics), []);
    metrics.push(link(LEN, 0));
    assert_eq!(faults(&metrics), [Fault::Cycle((0..=LEN).collect())]);
}

#[test]
fn a_tree_too_deep_to_parse_is_not_printed() {
    let wrappers: [fn(Expr) -> Expr; 2] = [|inner| min(inner, 1), |inner| select(1, 0, inner)];
    for wrap in wrappers {
        let deepest = (0..MAX_DEPTH).fold(event("a"), |inner, _| wrap(inner));
        assert_eq!(deepest.to_formula().unwrap().parse().as_ref(), Ok(&deepest));
        assert!(wrap(deepest).to_formula().unwrap_err().to_string().contains("limit of 128"));
    }
}

#[test]
fn a_tree_too_long_to_parse_is_not_printed() {
    let sum = (0..MAX_LEN / 2).fold(event("a"), |sum, _| sum + 1);
    assert!(sum.to_formula().unwrap_err().to_string().contains("limit of 64 KiB"));
}
