use super::*;
use crate::change::UntestedReason;

const COMPARISONS: usize = 2000;

/// Seeded by its field.
pub(super) struct Noise(pub(super) u64);

impl Noise {
    /// By `SplitMix64`, and never 0.
    pub(super) fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((bits ^ (bits >> 31)) >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    fn measure(&mut self, (mean, deviation, runs): Source) -> Measurement {
        mean_of(&(0..runs).map(|_| mean + deviation * self.normal()).collect::<Vec<_>>())
    }
}

/// A mean, a standard deviation and a number of runs.
type Source = (f64, f64, u32);

fn mean_of(values: &[f64]) -> Measurement {
    let runs = values.len() as f64;
    let mean = values.iter().sum::<f64>() / runs;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (runs - 1.0);
    let row = count("cycles", mean).give_or_take((variance / runs).sqrt());
    Measurement { runs: values.len().try_into().ok(), ..row }
}

fn percent_of_trials(before: Source, after: Source, holds: impl Fn(&Change) -> bool) -> f64 {
    let mut noise = Noise(1);
    let trials = (0..COMPARISONS).map(|_| change(noise.measure(before), noise.measure(after)));
    100.0 * trials.filter(holds).count() as f64 / COMPARISONS as f64
}

fn is_significant(change: &Change) -> bool {
    change.test().unwrap().is_significant
}

#[test]
fn one_in_twenty_is_significant_when_nothing_changed() {
    for (before, after) in [
        ((100.0, 1.0, 10), (100.0, 1.0, 10)),
        ((100.0, 1.0, 5), (100.0, 1.0, 5)),
        ((100.0, 8.0, 5), (100.0, 1.0, 20)),
    ] {
        let rate = percent_of_trials(before, after, is_significant);
        println!("{before:?} against {after:?}: {rate}%");
        assert!((3.5..=6.5).contains(&rate));
    }
}

#[test]
fn five_percent_under_one_percent_of_noise_is_found() {
    assert_eq!(percent_of_trials((100.0, 1.0, 10), (105.0, 1.05, 10), is_significant), 100.0);
}

#[test]
fn the_interval_covers_a_large_change_from_a_noisy_start() {
    let rate = percent_of_trials((100.0, 10.0, 10), (300.0, 30.0, 10), |change| {
        change
            .interval()
            .is_some_and(|interval| interval.low <= 200.0 && interval.high > Some(200.0))
    });
    println!("covered: {rate}%");
    assert!((93.5..=96.5).contains(&rate));
}

/// Student's sleep data, for which Welch's test has 17.776 degrees and t = 2.1028. At a ratio of 0.8640,
/// `2.33 - 0.75 r` is t times its standard error.
#[test]
fn a_value_before_that_may_be_zero_leaves_no_upper_end() {
    let before = mean_of(&[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]);
    let after = mean_of(&[1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]);
    let interval = change(before, after).interval().unwrap();
    assert_eq!((format!("{:.1}", interval.low), interval.high), ("-13.6".into(), None));
}

#[test]
fn an_amount_falls_by_no_more_than_all_of_it() {
    let fall = |before: &[f64]| change(mean_of(before), mean_of(&[0.0, 1.0, 20.0])).interval();
    let steady = fall(&[99.0, 100.0, 101.0]).unwrap();
    assert!(steady.low == -100.0 && steady.high < Some(-50.0), "{steady:?}");
    let noisy = fall(&[1.0, 10.0, 300.0]).unwrap();
    assert_eq!((noisy.low, noisy.high), (-100.0, None));
    let signed = change(mean_of(&[9.0, 10.0, 11.0]), mean_of(&[-9.0, -10.0, -11.0]));
    assert!(signed.interval().unwrap().high < Some(-100.0));
}

#[test]
fn the_interval_covers_a_change_from_a_start_that_is_hardly_above_its_noise() {
    let rate = percent_of_trials((100.0, 40.0, 3), (300.0, 120.0, 3), |change| {
        change.interval().is_none_or(|it| it.low <= 200.0 && it.high.is_none_or(|it| it >= 200.0))
    });
    assert!(rate >= 93.5, "{rate}");
}

#[test]
fn the_verdict_turns_at_the_t_of_the_tables() {
    for (runs, t) in [(2, 12.706), (3, 4.303), (10, 2.262), (121, 1.980), (u32::MAX, 1.960)] {
        for (start, sign) in [(1000.0, 1.0), (1000.0, -1.0), (-1000.0, 1.0), (-1000.0, -1.0)] {
            let verdicts = [t - 0.001, t + 0.001].map(|step| {
                let before = count("a", start).give_or_take(1.0);
                let after = count("a", start + sign * step).give_or_take(0.0);
                is_significant(&change(Measurement { runs: Some(runs), ..before }, after))
            });
            assert_eq!(verdicts, [false, true], "{runs} runs from {start}");
        }
    }
}

#[test]
fn steady_counts_are_significant_if_they_differ() {
    let steady = |value| count("a", value).give_or_take(0.0);
    assert!(is_significant(&change(steady(1e9), steady(1e9 + 1.0))));
    assert!(!is_significant(&change(steady(1e9), steady(1e9))));
    let [before, after] = [1e9, 1e9 + 1.0].map(|n| Side::of("", [steady(n)]).rounded_errors());
    assert!(!is_significant(&Comparison::new(&before, &after).changes[0]));
}

#[test]
fn only_zero_is_a_percentage_of_zero() {
    let steady = |value| count("a", value).give_or_take(0.0);
    assert_eq!(change(steady(0.0), steady(0.0)).percent(), Some(0.0));
    let growth = change(steady(0.0), steady(3.0));
    assert!(growth.percent().is_none() && growth.interval().is_none() && is_significant(&growth));
}

#[test]
fn it_takes_a_known_number_of_repeats_to_tell() {
    let repeated = || count("a", 1.0).give_or_take(0.1);
    let untold = || Measurement { runs: None, ..repeated() };
    assert_eq!(
        change(repeated(), count("a", 2.0)).untested_reason(),
        Some(UntestedReason::NoRepeats)
    );
    assert_eq!(change(repeated(), untold()).untested_reason(), Some(UntestedReason::UnknownRuns));
    assert_eq!(
        change(untold(), count("a", 2.0)).untested_reason(),
        Some(UntestedReason::NoRepeats)
    );
    let mut in_region = count("a", 1.0);
    in_region.subject.region = Some("parse".into());
    assert_eq!(
        change(in_region.clone(), in_region).untested_reason(),
        Some(UntestedReason::NoRepeatedRegions)
    );
    let side = || [repeated(), metric("b", 1.0)];
    assert_eq!(
        compare(side(), side()).changes[1].untested_reason(),
        Some(UntestedReason::NoSpread)
    );
}
