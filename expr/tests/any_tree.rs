//! What holds for every tree, and for every set of metrics.

mod seeded;

use pmuscope_expr::{
    ErrorKind, Expr, Metric, Name, Symbol, d_ratio, evaluate, event, faults, has_event, literal,
    max, min, rewrite, select,
};
use proptest::prelude::*;
use proptest::sample::select as one_of;

/// The numbers on which the operators' rules turn.
const EDGES: &[f64] = &[0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 3.0, f64::NAN, f64::INFINITY];
const EVENTS: &[&str] = &["a", "b", "slots", "cpu/event=1,any/u"];
const METRICS: [&str; 6] = ["m0", "m1", "m2", "m3", "m4", "m5"];

const OPERATORS: &[fn(Expr, Expr) -> Expr] = &[
    |a, b| a | b,
    |a, b| a ^ b,
    |a, b| a & b,
    |a, b| a + b,
    |a, b| a - b,
    |a, b| a * b,
    |a, b| a * b,
    |a, b| a / b,
    |a, b| a % b,
    Expr::less_than,
    Expr::greater_than,
    min,
    max,
    d_ratio,
];

fn tree() -> impl Strategy<Value = Expr> {
    let leaf = prop_oneof![
        6 => one_of(EDGES).prop_map(Expr::from),
        6 => one_of(EVENTS).prop_map(event),
        1 => any::<u64>().prop_map(|bits| f64::from_bits(bits).into()),
        1 => one_of(vec![literal("n"), has_event("a")]),
    ];
    leaf.prop_recursive(4, 24, 2, |part| {
        prop_oneof![
            6 => (one_of(OPERATORS), part.clone(), part.clone()).prop_map(|(op, a, b)| op(a, b)),
            1 => part.clone().prop_map(|a| -a),
            1 => [part.clone(), part.clone(), part].prop_map(|[a, b, c]| select(a, b, c)),
        ]
    })
}

/// Metrics from so few parts that they often overlap, and sometimes form cycles.
fn metrics() -> impl Strategy<Value = Vec<Metric>> {
    let name = prop_oneof![8 => one_of(&["a", "b"]), 1 => one_of(&METRICS)];
    let formula = name
        .prop_map(event)
        .prop_recursive(3, 6, 2, |part| (part.clone(), part).prop_map(|(a, b)| a - b));
    prop::collection::vec(formula, METRICS.len()).prop_map(|formulas| {
        METRICS
            .into_iter()
            .zip(formulas)
            .map(|(name, formula)| Metric::new(name, "", formula))
            .collect()
    })
}

fn counts() -> impl Strategy<Value = [f64; 3]> {
    prop::array::uniform3(one_of(EDGES))
}

fn count(counts: [f64; 3], symbol: Symbol<'_>) -> f64 {
    match symbol {
        Symbol::Name(name) if name.spelling() == "a" => counts[0],
        Symbol::Name(name) if name.spelling() == "b" => counts[1],
        _ => counts[2],
    }
}

/// Gives NaN as `None`, so that results can be compared.
fn comparable(result: Result<f64, ErrorKind>) -> Result<Option<f64>, ErrorKind> {
    result.map(|number| (!number.is_nan()).then_some(number))
}

fn value(expr: &Expr, counts: [f64; 3]) -> Result<Option<f64>, ErrorKind> {
    comparable(expr.evaluate(|symbol| Some(count(counts, symbol))))
}

/// Computes a metric by following its references. A cycle runs out of `depth` and gives `None`.
fn metric_value(metrics: &[Metric], metric: &Metric, depth: usize) -> Option<f64> {
    let depth = depth.checked_sub(1)?;
    let mut is_cyclic = false;
    let resolve = |symbol| {
        let named = |other: &&Metric| symbol == Symbol::Name(Name::new(other.name()));
        match metrics.iter().find(named) {
            Some(_) if is_cyclic => None,
            Some(other) => metric_value(metrics, other, depth).or_else(|| {
                is_cyclic = true;
                None
            }),
            None => Some(count([1000.0, 7.0, 0.0], symbol)),
        }
    };
    metric.formula().evaluate(resolve).ok()
}

/// Returns the formula without each pair of brackets in turn.
fn without_each_pair(formula: &str) -> Vec<String> {
    let (mut opened, mut variants) = (Vec::new(), Vec::new());
    for (at, bracket) in formula.match_indices(['(', ')']) {
        if bracket == "(" {
            opened.push(at);
        } else if let Some(open) = opened.pop() {
            variants.push([&formula[..open], &formula[open + 1..at], &formula[at + 1..]].join(" "));
        }
    }
    variants
}

proptest! {
    #![proptest_config(seeded::config(1024))]

    #[test]
    fn printing_and_parsing_gives_the_same_tree(expr in tree()) {
        prop_assert_eq!(expr.to_formula()?.parse(), Ok(expr));
    }

    #[test]
    fn any_name_is_refused_or_read_back(name in r"[01aefix.E@/:#=, \\+-]{0,5}") {
        let expr = max(event(&name) - 1, -event(&name));
        match expr.to_formula() {
            Ok(formula) => prop_assert_eq!(formula.parse(), Ok(expr)),
            Err(error) => prop_assert!(error.to_string().starts_with("no formula can spell")),
        }
    }

    #[test]
    fn every_printed_bracket_is_needed(expr in tree()) {
        for variant in without_each_pair(&expr.to_formula()?) {
            prop_assert_ne!(variant.parse(), Ok(expr.clone()));
        }
    }

    #[test]
    fn the_tree_and_the_evaluator_agree(expr in tree(), counts in counts()) {
        let formula = expr.to_formula()?;
        let streamed = evaluate(&formula, |symbol| Some(count(counts, symbol)));
        prop_assert_eq!(comparable(streamed.map_err(|error| error.kind())), value(&expr, counts));
    }

    #[test]
    fn simplifying_keeps_every_value(expr in tree(), cases in prop::collection::vec(counts(), 16)) {
        let simple = expr.simplify();
        for counts in cases {
            if let Ok(Some(number)) = value(&expr, counts) {
                prop_assert_eq!(value(&simple, counts), Ok(Some(number)));
            }
        }
    }

    #[test]
    fn simplifying_once_is_enough(expr in tree()) {
        let simple = expr.simplify();
        prop_assert!(simple.ops().len() <= expr.ops().len());
        prop_assert_eq!(simple.to_formula()?.parse::<Expr>()?.simplify(), simple);
    }

    #[test]
    fn events_that_are_not_needed_change_nothing(expr in tree(), counts in counts()) {
        let needed = expr.events(|_| None);
        let starved = expr.evaluate(|symbol| match symbol {
            Symbol::Name(name) if !needed.contains(&name) => Some(f64::NAN),
            _ => Some(count(counts, symbol)),
        });
        if let (Ok(full), Ok(starved)) = (value(&expr, counts), comparable(starved)) {
            prop_assert_eq!(starved, full);
        }
    }

    #[test]
    fn rewriting_keeps_values_and_makes_no_cycle(before in metrics()) {
        let mut after = before.clone();
        rewrite(&mut after);
        for (old, new) in before.iter().zip(&after) {
            let depth = METRICS.len();
            prop_assert_eq!(metric_value(&after, new, depth), metric_value(&before, old, depth));
        }
    }

    #[test]
    fn a_cycle_is_reported_exactly_when_some_metric_has_no_value(metrics in metrics()) {
        let has_value = |metric| metric_value(&metrics, metric, METRICS.len()).is_some();
        prop_assert_eq!(faults(&metrics).is_empty(), metrics.iter().all(has_value));
    }

    #[test]
    fn rewriting_leaves_no_copy_of_another_formula(mut metrics in metrics()) {
        rewrite(&mut metrics);
        if faults(&metrics).is_empty() {
            for part in metrics.iter().filter(|part| part.formula().ops().len() > 1) {
                for other in metrics.iter().filter(|other| other.name() != part.name()) {
                    let named = other.formula().substitute(part.formula(), &event(part.name()));
                    prop_assert_eq!(&named, other.formula());
                }
            }
        }
    }

    #[test]
    fn rewriting_once_is_enough(mut metrics in metrics()) {
        rewrite(&mut metrics);
        let once = metrics.clone();
        rewrite(&mut metrics);
        prop_assert_eq!(metrics, once);
    }
}
