//! The clock of the records: this machine's `CLOCK_MONOTONIC`.

use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

pub(super) fn now_ns() -> u64 {
    let now = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default();
    now.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// The time of day of a record. `None` for the 0 of one that we made up.
pub(super) fn time_of_day(time_ns: u64) -> Option<SystemTime> {
    let age = Duration::from_nanos(now_ns().saturating_sub(time_ns));
    SystemTime::now().checked_sub(age).filter(|_| time_ns > 0)
}
