//! Multiplexing is unbiased for short-lived children, and its interval is honest.
//!
//! The seeds fix the children, but not the moments at which groups are switched. So these checks
//! can fail by chance; `docs/testing.md` says how seldom.

use super::{fakepmu, level1, measure};

const SEEDS: u32 = 30;
const MIN_HELD: u32 = 25;
const MAX_BIAS_IN_POINTS: f64 = 2.0;
const MAX_WIDTH_IN_POINTS: f64 = 15.0;

/// How one node has fared, in points.
#[derive(Default)]
struct Tally {
    errors: f64,
    squared_errors: f64,
    held: u32,
    widest: f64,
}

fn check(words: &str) {
    fakepmu::reset();
    let mut tallies = ["frontend_bound", "backend_bound"].map(|name| (name, Tally::default()));
    for seed in 1..=SEEDS {
        let printed = measure(words, &format!("children 1000 {seed}"));
        for (name, tally) in &mut tallies {
            let truth = printed.row("truth")[*name].as_f64().unwrap();
            let row = level1::node(&printed.rows, "cpu", name);
            let [share, low, high] = ["share", "low", "high"].map(|field| {
                100.0 * row[field].as_f64().unwrap_or_else(|| panic!("{field}: {row}"))
            });
            tally.errors += share - truth;
            tally.squared_errors += (share - truth).powi(2);
            tally.held += u32::from((low..=high).contains(&truth));
            tally.widest = tally.widest.max(high - low);
        }
    }
    let mut is_good = true;
    for (name, Tally { errors, squared_errors, held, widest }) in tallies {
        let bias = errors / f64::from(SEEDS);
        let spread = (squared_errors / f64::from(SEEDS) - bias * bias).sqrt();
        println!(
            "{name}: bias {bias:+.2} and standard deviation {spread:.2} points; \
             the interval held in {held} of {SEEDS} runs, and was at most {widest:.1} wide"
        );
        is_good &=
            bias.abs() < MAX_BIAS_IN_POINTS && held >= MIN_HELD && widest <= MAX_WIDTH_IN_POINTS;
    }
    assert!(is_good);
}

pub(crate) fn at_the_default_depth() {
    check("topdown");
}

pub(crate) fn at_level_3() {
    check("topdown -l3");
}
