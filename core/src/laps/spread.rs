//! How a row's value varies from lap to lap.

use crate::sort::sort_by;

/// The fewest laps of which the least and the greatest hold the median 95% of the time.
const FEWEST_FOR_AN_INTERVAL: f64 = 5.999;

/// How a count or a metric varies from lap to lap, in its row's unit.
///
/// Each thread keeps up to 128 laps of a region, as a uniform sample of all. So far everything is
/// exact. Beyond that, so are a count's `least` and `greatest`, and the rest is of the sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The least value of a lap.
    pub least: f64,
    /// The value in the middle.
    pub median: f64,
    /// The greatest value of a lap.
    pub greatest: f64,
    /// A 95% confidence interval for the median, which assumes no distribution. It takes six laps.
    pub interval: Option<(f64, f64)>,
    /// The share of the laps, from 0 to 1, that are too short to tell from the cost of reading.
    pub too_short: f64,
}

/// A row's value in a kept lap.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    pub(super) value: f64,
    /// How many laps it stands for.
    pub(super) weight: f64,
    pub(super) is_short: bool,
}

impl Spread {
    /// `None` if there are no laps.
    pub(super) fn of(laps: &mut [Observation]) -> Option<Self> {
        sort_by(laps, |a, b| a.value < b.value);
        let sum = |part: fn(&Observation) -> f64| laps.iter().map(part).sum::<f64>();
        let total = sum(|lap| lap.weight);
        // The values that have this share of the laps at or beyond them, from each end.
        let ends = |share: f64| {
            let first = |mut laps: &mut dyn Iterator<Item = &Observation>| {
                let mut passed = 0.0;
                Iterator::find_map(&mut laps, |lap| {
                    passed += lap.weight;
                    (passed >= share * total).then_some(lap.value)
                })
            };
            first(&mut laps.iter()).zip(first(&mut laps.iter().rev()))
        };
        // Kish's effective size, and the normal approximation to the ranks of the interval.
        let size = total * total / sum(|lap| lap.weight * lap.weight);
        let outside = 0.5 - 0.98 / libm::sqrt(size) - 0.5 / size;
        let ((least, greatest), (low, high)) = ends(0.0).zip(ends(0.5))?;
        Some(Self {
            least,
            median: f64::midpoint(low, high),
            greatest,
            interval: ends(outside).filter(|_| size >= FEWEST_FOR_AN_INTERVAL),
            too_short: sum(|lap| if lap.is_short { lap.weight } else { 0.0 }) / total,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    fn spread(laps: impl Iterator<Item = (u32, f64)>) -> Spread {
        let laps =
            laps.map(|(it, weight)| Observation { value: it.into(), weight, is_short: it < 2 });
        Spread::of(&mut laps.collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn the_interval_has_the_ranks_of_the_sign_tests_table() {
        let interval = |len| spread((1..=len).rev().map(|value| (value, 1.0))).interval;
        let expected =
            [None, Some((1.0, 6.0)), Some((2.0, 8.0)), Some((3.0, 10.0)), Some((40.0, 61.0))];
        assert_eq!([5, 6, 9, 12, 100].map(interval), expected);
    }

    #[test]
    fn a_kept_lap_weighs_as_many_as_it_stands_for() {
        let even = spread((1..=4).map(|value| (value, 1.0)));
        assert_eq!((even.least, even.median, even.greatest, even.too_short), (1.0, 2.5, 4.0, 0.25));
        assert_eq!(spread([(1, 1.0), (2, 1.0), (9, 100.0)].into_iter()).median, 9.0);
    }
}
