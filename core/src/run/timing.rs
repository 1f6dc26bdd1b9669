//! When a run starts, reads and ends.

use core::num::NonZeroU64;
use core::time::Duration;

/// The times of a run. By default it starts at once, has no intervals and ends with its workload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// How long after the command's start the counting starts.
    pub delay: Duration,
    /// The length of an interval.
    pub interval: Option<Duration>,
    /// The number of intervals after which the run ends.
    pub interval_count: Option<NonZeroU64>,
    /// How long after the start of counting the run ends.
    pub timeout: Option<Duration>,
}

impl Timing {
    /// The delay of a run whose time starts at once, and whose counting waits for a request.
    #[doc(hidden)]
    pub const UNTIL_ENABLED: Duration = Duration::MAX;
}

/// The end of the next interval, for one that ended at `elapsed`. Both are times from the start.
///
/// Ends keep to multiples of `period`, so that they do not drift. After a late one the next may be
/// skipped, since a sliver of time would give wild rates.
pub fn next_tick(elapsed: Duration, period: Duration) -> Duration {
    let [elapsed, period] = [elapsed, period].map(nanoseconds);
    let ticks = elapsed.saturating_add(period / 2) / period.max(1);
    Duration::from_nanos(ticks.saturating_add(1).saturating_mul(period))
}

pub(super) fn nanoseconds(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// The earlier of two deadlines, where `None` is never.
pub(super) fn earlier(a: Option<Duration>, b: Option<Duration>) -> Option<Duration> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_keep_to_multiples_and_leave_no_sliver() {
        let next =
            |ms| next_tick(Duration::from_millis(ms), Duration::from_millis(100)).as_millis();
        assert_eq!([0, 100, 149, 150, 199, 730].map(next), [100, 200, 200, 300, 300, 800]);
    }
}
