//! Handing a run's steps to a [`Link`] ahead of time, so that the link's delay changes no count.
//!
//! The start, the ends of the intervals and of the time slices, and the reads at the workload's end
//! all happen by the machine's own clock. The run follows a little behind, as the results arrive.

use core::time::Duration;

use super::{Controller, Run, Stop, Timing, Workload, next_tick};
use crate::kernel::{complete, link_of};
use crate::{Error, Kernel, Link, Plan, Processes, Step, When};

/// A step is handed over so many round trips early, since a check of the counters takes several.
const ROUND_TRIPS_AHEAD: u32 = 10;
/// It also allows for a busy caller.
const TIME_AHEAD: Duration = Duration::from_millis(200);
/// The start waits this long for the steps after it, besides a round trip and their cost.
const START_MARGIN: Duration = Duration::from_millis(3);

/// What a link has been given.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Schedule {
    /// The time that the intervals go by. It is the start, unless that was late.
    pub(super) origin: Duration,
    /// When the present interval is to end.
    pub(super) next_end: Option<Duration>,
    /// The end of the last interval that is scheduled, from the origin.
    until: Duration,
    /// Whether the reads at the end of the run are.
    has_end: bool,
}

impl<K: Kernel> Run<'_, K> {
    pub(super) fn link(&self) -> Option<&dyn Link> {
        link_of(self.counters.kernel())
    }

    /// How long the steps of a start take to arrive. `None` with no link.
    pub(super) fn transit_time(&self) -> Option<Duration> {
        self.link().map(|link| {
            let steps = 4 * self.counters.groups().count();
            let cost = link.step_cost().saturating_mul(steps.try_into().unwrap_or(u32::MAX));
            link.round_trip() + cost + START_MARGIN
        })
    }

    /// Counts from `timing.delay` after the command's release, both by the machine's own clock.
    ///
    /// Returns what ended the run, if anything did before it started.
    pub(super) fn schedule_late_start<P: Processes>(
        &mut self,
        plan: &Plan<'_>,
        workload: &mut Workload<'_, P>,
        (timing, transit): (Timing, Duration),
        controller: &mut impl Controller,
    ) -> Result<Option<Stop>, Error> {
        let release = self.clock.now() + transit;
        self.link().inspect(|link| link.submit(When::At(release), Step::Release));
        let start = release.saturating_add(timing.delay);
        if timing.delay > 2 * transit {
            workload.release()?;
            let stop = self.wait(plan, workload, start.checked_sub(2 * transit), controller)?;
            if stop.is_some() || self.has_started() {
                return Ok(stop);
            }
        }
        let started = self.start_with(plan, Some(timing), start)?;
        workload.release()?;
        // The news of an end before the start has come by now.
        let stop = workload.wait_until(Some(started))?;
        if stop.is_some() {
            self.stop_counters()?;
            self.started = None;
        }
        Ok(stop)
    }

    /// Hands over what follows a scheduled start, and waits for the time at which that really was.
    pub(super) fn schedule_start(
        &mut self,
        plan: &Plan<'_>,
        when: When,
        timing: Option<Timing>,
    ) -> Result<Option<Duration>, Error> {
        let (Some(link), When::At(origin)) = (self.link(), when) else { return Ok(None) };
        link.submit(when, Step::Mark);
        self.set_origin(origin);
        if let Some(timing) = timing {
            self.schedule_ends(timing, timing.interval);
            self.link().inspect(|link| link.submit(when, Step::Release));
        }
        self.schedule_slices(plan)?;
        self.link().map(|link| complete(link, when)).transpose()
    }

    /// The end of the next interval, from the origin.
    pub(super) fn next_tick(&self, period: Duration) -> Duration {
        let delay = self.started.unwrap_or_default().saturating_sub(self.schedule.origin);
        next_tick(self.link().map_or(self.elapsed(), |_| self.last_end() + delay), period)
    }

    /// Hands over the reads for the end of the run, for the next `tick`, and for those soon after it.
    pub(super) fn schedule_ends(&mut self, timing: Timing, tick: Option<Duration>) {
        let Some(ahead) = self.link().map(time_ahead) else { return };
        let origin = self.schedule.origin;
        if let Some((period, tick)) = timing.interval.zip(tick) {
            let behind = self.clock.now().saturating_sub(origin.saturating_add(tick));
            let horizon = tick.saturating_add(if period < ahead {
                ahead + behind.min(ahead)
            } else {
                Duration::ZERO
            });
            // Those that are past already would all be read at one time.
            self.schedule.until = self.schedule.until.max(tick.saturating_sub(period));
            while self.schedule.until < horizon {
                self.schedule.until = next_tick(self.schedule.until, period);
                self.submit_reads(When::At(origin.saturating_add(self.schedule.until)));
            }
        }
        if !core::mem::replace(&mut self.schedule.has_end, true) {
            self.submit_reads(When::Exit);
            if let Some(end) = timing.timeout.and_then(|timeout| origin.checked_add(timeout)) {
                self.submit_reads(When::At(end));
            }
        }
    }

    /// When the counts are taken that end an interval, after a wait for `deadline` gave `stop`.
    pub(super) fn when_read(&self, stop: Option<Stop>, deadline: Option<Duration>) -> When {
        match stop {
            _ if self.link().is_none() => When::Now,
            None => deadline.map_or(When::Now, When::At),
            Some(Stop::CommandEnded(_) | Stop::TasksEnded) => When::Exit,
            Some(_) => When::Now,
        }
    }

    /// Gets the counts of a time ready to be read, and returns when they were taken.
    pub(super) fn await_counts(&mut self, plan: &Plan<'_>, when: When) -> Result<Duration, Error> {
        match when {
            _ if self.link().is_none() => {}
            When::At(time) => self.take_slices(plan, time)?,
            When::Exit => self.take_slices(plan, Duration::MAX)?,
            When::Now => {
                self.take_slices(plan, Duration::MAX)?;
                self.submit_reads(when);
            }
        }
        self.link().map_or(Ok(self.clock.now()), |link| complete(link, when))
    }

    /// How long before its end a time slice is handed to a link. It is not, while only a read can tell
    /// whether the groups need rotating.
    pub(super) fn lead_time(&self) -> Duration {
        let has_nothing_to_learn = self.rotation.is_rotated()
            || self.rotation.slices_in_a_round() == 0
            || self.has_rounded_shares
            || self.estimates_error;
        self.link().filter(|_| has_nothing_to_learn).map_or(Duration::ZERO, time_ahead)
    }

    /// Hands over the ends of the time slices that are near.
    pub(super) fn schedule_slices(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        let (now, lead_time) = (self.clock.now(), self.lead_time());
        while let Some(due) = self.next_slice.filter(|&due| due < now + lead_time)
            && let Some(link) = self.link().filter(|_| !lead_time.is_zero())
        {
            // The slices that have been missed are not made up for.
            let due = due.max(now);
            let (when, cost) = (When::At(due), self.cost_of_slice(link));
            let ends_round = !self.rotation.is_rotated() || self.rotation.ends_round();
            if self.estimates_error && ends_round {
                self.submit_reads(when);
            } else if self.has_rounded_shares {
                self.counters.submit_reads(link, when, Step::Refresh);
            }
            let fit = self.rotation.rotate(&mut self.counters, plan, None, when)?;
            let elapsed = due.saturating_sub(self.schedule.origin);
            self.next_slice = Some(due + self.pace.next(fit, cost, elapsed));
        }
        Ok(())
    }

    /// Takes in the reads that have arrived from before `end`, and that end no interval.
    pub(super) fn take_slices(&mut self, plan: &Plan<'_>, end: Duration) -> Result<(), Error> {
        while let Some(link) = self.link()
            && let Some(time) = link.first_arrived().filter(|&time| time < end)
        {
            complete(link, When::At(time))?;
            if self.estimates_error {
                self.read_counters()?;
                self.correct(plan)?;
            }
        }
        Ok(())
    }

    /// For how long a time slice occupies the link: in each thread, one group leaves and one comes.
    pub(super) fn cost_of_slice(&self, link: &dyn Link) -> Duration {
        let steps = 2 * self.counters.threads().len().max(1);
        link.step_cost().saturating_mul(steps.try_into().unwrap_or(u32::MAX))
    }

    fn submit_reads(&self, when: When) {
        if let Some(link) = self.link() {
            self.clocks.submit_reads(link, when);
            self.counters.submit_reads(link, when, Step::Read);
        }
    }
}

fn time_ahead(link: &dyn Link) -> Duration {
    link.round_trip() * ROUND_TRIPS_AHEAD + TIME_AHEAD
}
