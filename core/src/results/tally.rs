//! One row's value over repeated runs, and how much it varies.

use super::count::Count;
use super::estimate::{Estimate, Window};
use crate::{Missing, Note};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    /// The row's value: an event's mean over the runs, or a metric's value on the means of its events.
    pub(super) count: Count,
    pub(super) spread: Moments,
    /// The standard error that multiplexing left in the first run, or NaN.
    pub(super) multiplexing_error: f64,
    pub(super) over_threshold: Option<bool>,
}

impl Tally {
    pub(super) fn new() -> Self {
        let count = Count::uncounted(Estimate::missing(Missing::NotStarted, None));
        Self {
            count,
            spread: Moments::default(),
            multiplexing_error: f64::NAN,
            over_threshold: None,
        }
    }

    /// Takes in an event's count in the run with this number, from 1.
    pub(super) fn add(&mut self, new: Count, run: u32) {
        let (old, had_value) = (self.count.estimate, self.spread.runs_seen() > 0);
        self.spread.add(new.estimate.value());
        if self.spread.runs_seen() == 0 || run == 1 {
            self.count = new;
            return;
        }
        let mean = |old: f64, new: f64| old + (new - old) / f64::from(run);
        let running = if new.estimate.gap.is_none() { new.estimate.running } else { 0.0 };
        let is_idle = old.notes.has(Note::Idle) && new.estimate.notes.has(Note::Idle);
        let notes = old.notes.union(new.estimate.notes).without(Note::Idle);
        let was_multiplexed = !matches!(old.window, Window::Any | Window::Throughout);
        let keeps_window = was_multiplexed || new.estimate.gap.is_some();
        self.count = Count {
            estimate: Estimate {
                number: self.spread.mean(),
                running: mean(if had_value { old.running } else { 0.0 }, running),
                notes: notes
                    .with(Note::Idle, is_idle)
                    .with(Note::Extrapolated, self.spread.runs_seen() < run),
                window: if keeps_window { old.window } else { new.estimate.window },
                gap: None,
            },
            time_running: mean(self.count.time_running, new.time_running),
            readings: new.readings,
        };
    }
}

/// A running mean and variance, by Welford's method, which large counts do not swamp.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    /// The number of values. 0 for an imported error of an unknown number of runs.
    len: u32,
    mean: f64,
    /// The sum of squared deviations, or the square of an imported error.
    squares: f64,
    is_imported: bool,
}

impl Moments {
    /// The spread of a mean whose standard error another tool worked out.
    pub(super) fn from_error(mean: f64, standard_error: f64, runs: Option<u32>) -> Self {
        let squares = standard_error * standard_error;
        Self { len: runs.unwrap_or(0), mean, squares, is_imported: true }
    }

    pub(super) fn add(&mut self, value: Result<f64, Missing>) {
        let Ok(value) = value else { return };
        if self.is_imported {
            // The other tool's mean is one run among ours.
            *self = Self { len: 1, mean: self.mean, ..Self::default() };
        }
        self.len += 1;
        let from_old_mean = value - self.mean;
        self.mean += from_old_mean / f64::from(self.len);
        self.squares += from_old_mean * (value - self.mean);
    }

    /// Widens an imported error for an input whose own error moves the value to `moved`.
    pub(super) fn allow_for(&mut self, moved: Result<f64, Missing>) {
        if let (true, Ok(moved)) = (self.is_imported, moved) {
            self.squares += (moved - self.mean) * (moved - self.mean);
        }
    }

    pub(super) fn runs_seen(&self) -> u32 {
        self.len
    }

    pub(super) fn mean(&self) -> f64 {
        self.mean
    }

    /// The sum of the squared distances from a value.
    pub(super) fn squares_around(&self, centre: f64) -> f64 {
        self.squares + f64::from(self.len) * (self.mean - centre) * (self.mean - centre)
    }

    pub(super) fn standard_deviation(&self) -> Option<f64> {
        let runs = (self.len > 1).then_some(f64::from(self.len))?;
        Some(libm::sqrt(if self.is_imported {
            self.squares * runs
        } else {
            self.squares / (runs - 1.0)
        }))
    }

    /// The standard error of the mean.
    pub(super) fn standard_error(&self) -> Option<f64> {
        if self.is_imported {
            return Some(libm::sqrt(self.squares));
        }
        Some(self.standard_deviation()? / libm::sqrt(self.len.into()))
    }

    /// The standard error as a share of the mean.
    pub(super) fn relative_error(&self) -> Option<f64> {
        let error = self.standard_error()?;
        Some(if error == 0.0 { 0.0 } else { error / self.mean.abs() })
            .filter(|share| share.is_finite())
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_small_spread_survives_large_counts() {
        let mut spread = Moments::default();
        for offset in [4.0, 7.0, 13.0, 16.0] {
            spread.add(Ok(1e15 + offset));
        }
        assert_eq!(spread.mean, 1e15 + 10.0);
        assert_eq!(spread.standard_deviation(), Some(30_f64.sqrt()));
    }

    #[test]
    fn an_imported_error_gives_a_deviation_only_with_its_runs() {
        assert_eq!(Moments::from_error(50.0, 2.0, Some(9)).standard_deviation(), Some(6.0));
        let of_unknown_runs = Moments::from_error(50.0, 2.0, None);
        assert_eq!(
            (of_unknown_runs.standard_deviation(), of_unknown_runs.relative_error()),
            (None, Some(0.04))
        );
    }

    #[test]
    fn one_run_has_no_spread() {
        let mut spread = Moments::default();
        spread.add(Ok(3.0));
        spread.add(Err(Missing::NeverScheduled));
        assert_eq!(spread.standard_deviation(), None);
    }
}
