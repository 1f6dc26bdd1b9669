//! The tests of a change, and their intervals.
//!
//! Runs are taken to be independent, and where neither side varies any difference is significant.
//! Where periods vary, a count of samples is the effective one: the square of their sum over the
//! sum of their squares. A sampler that ticks evenly is steadier than a Poisson count, so its
//! interval is too wide.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The upper end of a two-sided 95% interval.
const QUANTILE: f64 = 0.975;
/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;
/// Past this the quantile moves by about 0.01%, and is harder to compute.
const MOST_DEGREES: f64 = 10_000.0;

/// The mean of runs. A test needs two or more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mean {
    pub(crate) value: f64,
    pub(crate) standard_error: f64,
    pub(crate) runs: u32,
}

impl Mean {
    /// The mean of some runs. Its error is that from run to run, but no less than `least_error`.
    pub(crate) fn of(values: &[f64], least_error: f64) -> Self {
        let count = values.len() as f64;
        let value = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|it| (it - value).powi(2)).sum();
        let standard_error = least_error.max((squares / (count - 1.0).max(1.0) / count).sqrt());
        Self { value, standard_error, runs: values.len().try_into().unwrap_or(u32::MAX) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub(crate) is_significant: bool,
    /// The 95% interval of the change. `None` for a change from 0, or if it has neither end.
    pub(crate) interval: Option<Interval>,
    pub(crate) noise: Noise,
}

/// What a test allows for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Noise {
    /// All that differs from run to run.
    Runs,
    /// The noise of where the samples of a profile happened to fall, and no other.
    Sampling,
}

/// A confidence interval of a change, in percent of the size of the value before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    /// The upper end. There is none if the value before cannot be told from 0.
    pub(crate) high: Option<f64>,
}

/// The change in percent. `None` if the baseline is 0 and the new value is not.
pub(crate) fn percent(before: f64, after: f64) -> Option<f64> {
    let percent = if before == after { 0.0 } else { 100.0 * (after - before) / before.abs() };
    percent.is_finite().then_some(percent)
}

/// Welch's t-test, and the interval of a relative change that agrees with it.
pub(crate) fn welch_test(before: Mean, after: Mean) -> Option<Test> {
    let t = critical_t(before, after)?;
    let margins = (t * before.standard_error, t * after.standard_error);
    let interval = interval(before.value, after.value, margins);
    // The two agree but for rounding, which must not set a verdict against its interval.
    let is_significant = match interval {
        Some(Interval { low, high }) => low > 0.0 || high.is_some_and(|high| high < 0.0),
        None => (after.value - before.value).abs() > margins.0.hypot(margins.1),
    };
    Some(Test { is_significant, interval, noise: Noise::Runs })
}

/// The critical value of Student's t, with the Welch-Satterthwaite degrees of freedom.
fn critical_t(before: Mean, after: Mean) -> Option<f64> {
    let error = before.standard_error.hypot(after.standard_error);
    if error == 0.0 {
        return Some(0.0);
    }
    let weight = |mean: Mean| (mean.standard_error / error).powi(4) / (f64::from(mean.runs) - 1.0);
    let degrees = (weight(before) + weight(after)).recip().clamp(1.0, MOST_DEGREES);
    Some(StudentsT::new(0.0, 1.0, degrees).ok()?.inverse_cdf(QUANTILE))
}

/// Fieller's interval: the ratios `r` for which `after - r * before` cannot be told from 0.
/// At `r = 1` that is Welch's test.
///
/// Where neither value is negative, they are taken for amounts, of which no ratio is below 0.
fn interval(before: f64, after: f64, margins: (f64, f64)) -> Option<Interval> {
    let change = percent(before, after)?;
    if margins == (0.0, 0.0) {
        return Some(Interval { low: change, high: Some(change) });
    }
    let (old, new) = ((margins.0 / before).powi(2), (margins.1 / before).powi(2));
    let (ratio, are_amounts) = (after / before, before > 0.0 && after >= 0.0);
    let root = (old * ratio.powi(2) + (1.0 - old) * new).sqrt();
    let (low, high) = if old < 1.0 {
        let (middle, reach) = (change + 100.0 * old * before.signum(), 100.0 * root);
        ((middle - reach) / (1.0 - old), Some((middle + reach) / (1.0 - old)))
    } else if are_amounts {
        // The same lower end, in a form that does not divide by `1 - old`.
        let excess = ratio.powi(2) - new;
        let least = if excess > 0.0 { excess / (ratio + root) } else { 0.0 };
        (100.0 * (least - 1.0), None)
    } else {
        return None;
    };
    let is_finite = low.is_finite() && high.is_none_or(f64::is_finite);
    is_finite.then_some(Interval { low: if are_amounts { low.max(-100.0) } else { low }, high })
}

/// A weight, made of a Poisson number of samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    /// What one sample adds to it.
    pub(crate) step: f64,
}

/// The test of a change between two weights that were found by sampling.
///
/// Given how many samples the two have together, those of `after` are binomial, with odds in proportion
/// to the ratio of the weights. So an interval of the proportion gives one of the ratio.
pub(crate) fn poisson_test(before: Estimate, after: Estimate) -> Test {
    let (old, new) = (before.value / before.step, after.value / after.step);
    let percent = |odds: f64| 100.0 * (odds * after.step / before.step - 1.0);
    let (low, high) = (percent(least_odds(new, old)), percent(least_odds(old, new).recip()));
    let interval = high.is_finite().then_some(Interval { low, high: Some(high) });
    Test { is_significant: low > 0.0 || high < 0.0, interval, noise: Noise::Sampling }
}

/// The least plausible odds of a hit, from the lower end of Wilson's score interval with the correction
/// for continuity.
fn least_odds(hits: f64, misses: f64) -> f64 {
    let (trials, hits) = (hits + misses, hits - 0.5);
    if hits <= 0.0 {
        return 0.0;
    }
    let reach = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
    let share = (hits + Z * Z / 2.0 - reach) / (trials + Z * Z);
    share / (1.0 - share)
}
