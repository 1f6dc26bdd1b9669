//! One row's value over repeated runs.

use super::count::Count;
use super::estimate::{Estimate, Window};
use crate::{Missing, Note};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    /// For an event, the mean of the runs. For a metric, its value on the means of its events.
    pub(super) count: Count,
    pub(super) spread: Spread,
    pub(super) over_threshold: Option<bool>,
}

impl Tally {
    pub(super) fn new() -> Self {
        let count = Count::uncounted(Estimate::missing(Missing::NotStarted, None));
        Self { count, spread: Spread::default(), over_threshold: None }
    }

    /// Takes in an event's count in the run with this number, from 1.
    pub(super) fn add(&mut self, new: Count, run: u32) {
        let (old, had_value) = (self.count.estimate, self.spread.len > 0);
        self.spread.add(new.estimate.value());
        if self.spread.len == 0 || run == 1 {
            self.count = new;
            return;
        }
        let mean = |old: f64, new: f64| old + (new - old) / f64::from(run);
        let running = if new.estimate.gap.is_none() { new.estimate.running } else { 0.0 };
        let is_idle = old.notes.has(Note::Idle) && new.estimate.notes.has(Note::Idle);
        let notes = old.notes.union(new.estimate.notes).without(Note::Idle);
        let took_turns = !matches!(old.window, Window::Any | Window::Throughout);
        let keeps_window = took_turns || new.estimate.gap.is_some();
        self.count = Count {
            estimate: Estimate {
                number: self.spread.mean,
                running: mean(if had_value { old.running } else { 0.0 }, running),
                notes: notes
                    .with(Note::Idle, is_idle)
                    .with(Note::Extrapolated, self.spread.len < run),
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
pub(super) struct Spread {
    len: u32,
    mean: f64,
    squares: f64,
}

impl Spread {
    pub(super) fn add(&mut self, value: Result<f64, Missing>) {
        let Ok(value) = value else { return };
        self.len += 1;
        let from_old_mean = value - self.mean;
        self.mean += from_old_mean / f64::from(self.len);
        self.squares += from_old_mean * (value - self.mean);
    }

    pub(super) fn standard_deviation(&self) -> Option<f64> {
        (self.len > 1).then(|| libm::sqrt(self.squares / f64::from(self.len - 1)))
    }

    /// The standard error of the mean, as a share of the mean.
    pub(super) fn relative_error(&self) -> Option<f64> {
        let error = self.standard_deviation()? / libm::sqrt(self.len.into());
        Some(if error == 0.0 { 0.0 } else { error / self.mean.abs() })
            .filter(|share| share.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_spread_survives_large_counts() {
        let mut spread = Spread::default();
        for offset in [4.0, 7.0, 13.0, 16.0] {
            spread.add(Ok(1e15 + offset));
        }
        assert_eq!(spread.mean, 1e15 + 10.0);
        assert_eq!(spread.standard_deviation(), Some(30_f64.sqrt()));
    }

    #[test]
    fn one_run_has_no_spread() {
        let mut spread = Spread::default();
        spread.add(Ok(3.0));
        spread.add(Err(Missing::NeverScheduled));
        assert_eq!(spread.standard_deviation(), None);
    }
}
