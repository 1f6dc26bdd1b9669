//! The clock of the records: the sampled machine's `CLOCK_MONOTONIC`.

use std::time::{Duration, SystemTime};

use pmuscope_core::{Clock, Sampling, When};

pub(super) fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// The time once the machine has done all that it was asked. Over a link, its clock is only an estimate.
pub(super) fn exact_now_ns(machine: &impl Sampling) -> u64 {
    let exact = machine.link().and_then(|link| link.complete(When::Now).ok());
    nanoseconds(exact.unwrap_or_else(|| machine.now()))
}

/// Our time of day at a record's time. `None` for the 0 of one that we made up.
pub(super) fn time_of_day(clock: &dyn Clock, time_ns: u64) -> Option<SystemTime> {
    let age = clock.now().saturating_sub(Duration::from_nanos(time_ns));
    SystemTime::now().checked_sub(age).filter(|_| time_ns > 0)
}
