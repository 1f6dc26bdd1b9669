use super::statistics::Noise;
use crate::statistics::{Estimate, Test, poisson_test};

const COMPARISONS: usize = 2000;

/// The true weight, and that of a sample.
type Source = (f64, f64);

fn sampled(noise: &mut Noise, (weight, step): Source) -> Estimate {
    let (mut value, mut passed) = (0.0, 0.0);
    loop {
        passed -= step * noise.uniform().ln();
        if passed > weight {
            return Estimate { value, step };
        }
        value += step;
    }
}

fn percent_of_trials(before: Source, after: Source, holds: impl Fn(&Test) -> bool) -> f64 {
    let mut noise = Noise(1);
    let trials = (0..COMPARISONS)
        .map(|_| poisson_test(sampled(&mut noise, before), sampled(&mut noise, after)));
    100.0 * trials.filter(holds).count() as f64 / COMPARISONS as f64
}

#[test]
fn at_most_one_in_twenty_is_significant_when_nothing_changed() {
    for (before, after) in
        [((5.0, 1.0), (5.0, 1.0)), ((300.0, 1.0), (300.0, 1.0)), ((300.0, 1.0), (300.0, 10.0))]
    {
        let percent = percent_of_trials(before, after, |test| test.is_significant);
        println!("{before:?} and {after:?}: {percent}% significant");
        assert!((0.5..5.5).contains(&percent), "{percent}");
    }
}

#[test]
fn the_interval_holds_the_real_change() {
    let holds =
        |test: &Test| test.interval.is_some_and(|it| it.low <= 50.0 && Some(50.0) <= it.high);
    let percent = percent_of_trials((200.0, 1.0), (300.0, 1.0), holds);
    println!("{percent}% of the intervals hold +50%");
    assert!((94.5..98.0).contains(&percent), "{percent}");
}

#[test]
fn six_samples_against_none_are_the_fewest_that_count_as_in_the_exact_test() {
    let of = |value| Estimate { value, step: 1.0 };
    let verdicts = [(0.0, 5.0), (0.0, 6.0), (5.0, 0.0), (6.0, 0.0), (0.0, 0.0)];
    let verdicts =
        verdicts.map(|(before, after)| poisson_test(of(before), of(after)).is_significant);
    assert_eq!(verdicts, [false, true, false, true, false]);
}
