//! How often a run reads its counters between the ends of intervals.

use core::time::Duration;

use super::rotation::Fit;

/// The length of the first time slices. They are short, so that even a short command gives each group one.
const FIRST_SLICE: Duration = Duration::from_micros(250);
/// The kernel's own time slices at its two commonest tick rates.
const SHORT_SLICE: Duration = Duration::from_millis(1);
const LONG_SLICE: Duration = Duration::from_millis(4);
/// The error falls with the number of time slices, so they grow only once a run has had this many.
const SLICES_BEFORE_GROWTH: u32 = 1000;
/// While all groups fit, another tool may yet take some counters.
const WHILE_ALL_FIT: Duration = Duration::from_secs(1);

/// How often to read where the kernel multiplexes: every few of its time slices.
const READ_PERIOD: Duration = Duration::from_millis(10);

/// Where reading and switching are slow, time slices are longer, so that they cost 5% of one CPU.
const COSTS_IN_A_SLICE: u32 = 20;
/// Other reads are kept to 1%.
pub(super) const COSTS_IN_A_READ_PERIOD: u32 = 100;

/// The length of the time slices. All those of one round are equal.
#[derive(Debug)]
pub(super) struct Pace {
    slice: Duration,
    slices_in_a_round: usize,
    slices_left: usize,
    /// The least that a time slice of this round has cost. The others may have been preempted.
    cost: Duration,
    /// Whether the counters must be read often even if we do not rotate them.
    needs_slices: bool,
}

impl Pace {
    pub(super) fn new(slices_in_a_round: usize, needs_slices: bool) -> Self {
        let slices_left = slices_in_a_round + 1;
        Self {
            slice: FIRST_SLICE,
            slices_in_a_round,
            slices_left,
            cost: Duration::MAX,
            needs_slices,
        }
    }

    /// The length of the first time slice. `None` if there are none.
    pub(super) fn first(&self) -> Option<Duration> {
        if self.slices_in_a_round > 0 {
            Some(FIRST_SLICE)
        } else {
            self.needs_slices.then_some(READ_PERIOD)
        }
    }

    /// The length of the next time slice, after one that showed `fit` and took `cost` to end.
    pub(super) fn next(&mut self, fit: Fit, cost: Duration, elapsed: Duration) -> Duration {
        self.cost = self.cost.min(cost);
        if fit == Fit::Rotated {
            let affordable = self.cost.saturating_mul(COSTS_IN_A_SLICE);
            let usual = (elapsed / SLICES_BEFORE_GROWTH).clamp(SHORT_SLICE, LONG_SLICE);
            // The last time slice may have been a long one, in which all groups fitted.
            self.slice = self.slice.min(usual.max(affordable));
            self.slices_left -= 1;
            if self.slices_left == 0 {
                self.slice = (2 * self.slice).min(usual).max(affordable);
                (self.slices_left, self.cost) = (self.slices_in_a_round, Duration::MAX);
            }
            return self.slice;
        }
        let read_period = READ_PERIOD.max(self.cost.saturating_mul(COSTS_IN_A_READ_PERIOD));
        let longest = if self.needs_slices { read_period } else { WHILE_ALL_FIT };
        self.slice = if fit == Fit::Together { longest } else { longest.min(2 * self.slice) };
        self.slice
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn microseconds(pace: &mut Pace, fit: Fit, cost: u64) -> u128 {
        pace.next(fit, Duration::from_micros(cost), Duration::ZERO).as_micros()
    }

    #[test]
    fn slices_double_with_each_round() {
        let mut pace = Pace::new(2, false);
        let slices = [(); 8].map(|()| microseconds(&mut pace, Fit::Rotated, 1));
        assert_eq!(slices, [250, 250, 500, 500, 1000, 1000, 1000, 1000]);
        let later =
            [(); 6].map(|()| pace.next(Fit::Rotated, Duration::ZERO, Duration::from_secs(9)));
        assert_eq!(later.map(|slice| slice.as_millis()), [2, 2, 4, 4, 4, 4]);
    }

    #[test]
    fn only_a_cost_that_lasts_makes_slices_longer() {
        let mut pace = Pace::new(2, false);
        let slices = [9000, 2, 9000, 300, 400].map(|it| microseconds(&mut pace, Fit::Rotated, it));
        assert_eq!(slices, [250, 250, 500, 500, 6000]);
    }

    #[test]
    fn groups_that_fit_are_seldom_read() {
        let mut pace = Pace::new(3, false);
        let fits = [Fit::Unknown, Fit::Unknown, Fit::Together, Fit::Rotated];
        assert_eq!(fits.map(|fit| microseconds(&mut pace, fit, 1)), [500, 1000, 1_000_000, 1000]);
    }
}
