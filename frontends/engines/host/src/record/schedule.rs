//! When a recording samples and when it ends, by its delay, its timeout and the requests of `--control`.

use std::time::Duration;

use pmuscope_core::Timing;
use pmuscope_core::internal::Request;

use crate::control::why_nothing_ran;

/// Its times are those of the workload's clock.
pub(super) struct Schedule {
    timeout: Option<Duration>,
    /// The end of the delay, while that lasts.
    start: Option<Duration>,
    end: Option<Duration>,
    pub(super) is_sampling: bool,
    has_sampled: bool,
}

impl Schedule {
    /// The schedule of a run that starts `now`, and is sampling already if it has no delay.
    pub(super) fn new(delay: Duration, timeout: Option<Duration>, now: Duration) -> Self {
        let start = Some(now.saturating_add(delay));
        let is_sampling = delay.is_zero();
        let mut schedule =
            Self { timeout, start, end: None, is_sampling, has_sampled: is_sampling };
        if is_sampling || delay == Timing::UNTIL_ENABLED {
            schedule.end_delay(now);
        }
        schedule
    }

    /// The earlier of `other` and the time of the next request of its own.
    pub(super) fn deadline(&self, other: Duration) -> Duration {
        self.start.or(self.end).map_or(other, |own| own.min(other))
    }

    /// What the end of the delay or the timeout asks for `now`.
    pub(super) fn request(&self, now: Duration) -> Option<Request> {
        let is_due = |time: Option<Duration>| time.is_some_and(|time| time <= now);
        is_due(self.start).then_some(Request::Enable).or(is_due(self.end).then_some(Request::Stop))
    }

    /// Takes note of a request that has been carried out.
    pub(super) fn follow(&mut self, request: Request, now: Duration) {
        if request != Request::Ping {
            self.is_sampling = request == Request::Enable;
        }
        self.has_sampled |= self.is_sampling;
        if matches!(request, Request::Enable | Request::Disable) {
            self.end_delay(now);
        }
    }

    /// Why nothing was sampled, if sampling never began.
    pub(super) fn warning(&self) -> Option<&'static str> {
        (!self.has_sampled).then(|| why_nothing_ran(self.start.is_none()))
    }

    fn end_delay(&mut self, now: Duration) {
        if self.start.take().is_some() {
            self.end = self.timeout.map(|timeout| now.saturating_add(timeout));
        }
    }
}
