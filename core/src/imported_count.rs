//! Counts that another tool made, and has scaled already.

use crate::Missing;

/// A count as `perf stat` prints it: in its unit, and corrected for multiplexing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GivenCount {
    pub(crate) value: Result<f64, Missing>,
    /// Added up over `parts`.
    pub(crate) shares: f64,
    pub(crate) time_running_ns: Option<f64>,
    standard_error: Option<f64>,
    pub(crate) parts: u32,
    pub(crate) readings: u32,
    pub(crate) lacks_parts: bool,
    is_ratio: bool,
    pub(crate) is_unscaled: bool,
}

impl GivenCount {
    /// Stands where an event has no line for a location, as an uncore event for most CPUs.
    pub const ABSENT: Self =
        Self { parts: 0, shares: 0.0, readings: 0, ..Self::new(Err(Missing::NotOnTheseCpus)) };

    /// A count that was made the whole time, or the reason why there is none.
    pub const fn new(value: Result<f64, Missing>) -> Self {
        Self {
            value,
            shares: 1.0,
            time_running_ns: None,
            standard_error: None,
            parts: 1,
            readings: 1,
            lacks_parts: false,
            is_ratio: false,
            is_unscaled: false,
        }
    }

    /// Sets the share of the time that it was counted, from 0 to 1.
    #[must_use]
    pub fn with_running(self, share: f64) -> Self {
        Self { shares: share, parts: 1, ..self }
    }

    /// Sets how long it was counted, on all its CPUs together.
    #[must_use]
    pub fn with_time_running_ns(self, time: f64) -> Self {
        Self { time_running_ns: Some(time), ..self }
    }

    /// Makes it a mean of runs whose standard error is this share of it. That is perf's `+-`.
    #[must_use]
    pub fn with_relative_error(self, share: f64) -> Self {
        Self { standard_error: self.value.ok().map(|value| share * value.abs()), ..self }
    }

    /// The value, or why there is none.
    pub fn value(self) -> Result<f64, Missing> {
        self.value
    }

    /// The share of the time that it was counted.
    pub fn running(self) -> f64 {
        self.shares / f64::from(self.parts.max(1))
    }

    /// The sum of an event's counts at two places. Standard errors add up too, which is the most
    /// that the sum's can be.
    pub(crate) fn plus(self, other: Self) -> Self {
        if self.is_ratio && other.is_ratio {
            return Self::new(Err(Missing::OnlyPercentages)).with_ratio(true);
        }
        // perf says 100% for a count that had no time to run in, and that leaves no hole.
        let is_hole = |part: Self| part.lacks_parts || part.parts > 0 && part.running() < 1.0;
        let (left, right) = match (self.value, other.value) {
            (Ok(left), Ok(right)) => (left, right),
            (Ok(_), Err(_)) => {
                return Self { lacks_parts: self.lacks_parts || is_hole(other), ..self };
            }
            (Err(_), Ok(_)) => return other.plus(self),
            (Err(_), Err(_)) => {
                return if self.parts == 0 || is_hole(other) { other } else { self };
            }
        };
        let sum = |left: Option<f64>, right: Option<f64>| Some(left? + right?);
        Self {
            value: Ok(left + right),
            shares: self.shares + other.shares,
            time_running_ns: sum(self.time_running_ns, other.time_running_ns),
            standard_error: sum(self.standard_error, other.standard_error),
            parts: self.parts.saturating_add(other.parts),
            readings: self.readings.saturating_add(other.readings),
            lacks_parts: self.lacks_parts || other.lacks_parts,
            is_ratio: false,
            is_unscaled: self.is_unscaled || other.is_unscaled,
        }
    }

    /// perf's text leaves out an error of 0.
    pub(crate) fn imported_error(self, runs: Option<u32>) -> Option<f64> {
        self.standard_error.or((runs > Some(1)).then_some(0.0))
    }

    pub(crate) fn has_error(&self) -> bool {
        self.standard_error.is_some()
    }
}

#[doc(hidden)]
impl GivenCount {
    /// Sets the number of CPUs or PMU instances that it is the sum over.
    #[must_use]
    pub fn with_readings(self, readings: u32) -> Self {
        Self { readings, ..self }
    }

    /// Sets whether it is a ratio and not a count. Two ratios have no sum.
    #[must_use]
    pub fn with_ratio(self, is_ratio: bool) -> Self {
        Self { is_ratio, ..self }
    }

    /// Sets whether it was multiplexed and then not corrected for that.
    #[must_use]
    pub fn with_unscaled(self, is_unscaled: bool) -> Self {
        Self { is_unscaled, ..self }
    }

    /// How long it was counted, if that is known.
    pub fn time_running_ns(self) -> Option<f64> {
        self.time_running_ns
    }

    /// The standard error as a share of the value, if that is known.
    pub fn relative_error(self) -> Option<f64> {
        let (error, value) = self.standard_error.zip(self.value.ok())?;
        Some(if error == 0.0 { 0.0 } else { error / value.abs() })
    }

    /// The sum of this and the same count in a later interval.
    #[must_use]
    pub fn followed_by(self, later: Self) -> Self {
        Self { readings: self.readings.max(later.readings), ..self.plus(later) }
    }
}
