//! Stopping and resuming the counting within a run, as a [`Controller`] asks.

use core::time::Duration;

use super::timing::earlier;
use super::{CHECK_PERIOD, Controller, Request, Run, Stop, Timing, Workload};
use crate::{Error, Kernel, Link, Plan, Processes};

/// The times in which a run did not count.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pauses {
    /// When the present one began, by the clock.
    since: Option<Duration>,
    /// The length of those that are over.
    earlier: Duration,
}

impl Pauses {
    pub(super) fn is_paused(self) -> bool {
        self.since.is_some()
    }

    /// Their whole length at the clock's time `now`.
    pub(super) fn until(self, now: Duration) -> Duration {
        self.earlier + self.since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }
}

impl<K: Kernel> Run<'_, K> {
    /// Waits out the delay, and starts. A request to enable or disable cuts the delay short.
    ///
    /// Returns what ended the run, if anything did before it started.
    pub(super) fn start_after<P: Processes>(
        &mut self,
        plan: &Plan<'_>,
        workload: &mut Workload<'_, P>,
        timing: Timing,
        controller: &mut impl Controller,
    ) -> Result<Option<Stop>, Error> {
        let delay = timing.delay;
        if delay == Timing::UNTIL_ENABLED {
            self.start_paused(plan);
        } else if !delay.is_zero() {
            workload.release()?;
            // The start is on its way for as long.
            let transit = self.link().map_or(Duration::ZERO, Link::round_trip);
            let end = self.clock.now().checked_add(delay.saturating_sub(transit));
            if let Some(stop) = self.wait(plan, workload, end, controller)? {
                return Ok(Some(stop));
            }
        }
        if !self.has_started() {
            self.start_with(plan, Some(timing))?;
        }
        workload.release().map(|()| None)
    }

    /// Looks after the counters and the controller until `deadline`, or until a request starts the
    /// run. `None` if nothing ended the run before that.
    pub(super) fn wait<P: Processes>(
        &mut self,
        plan: &Plan<'_>,
        workload: &mut Workload<'_, P>,
        deadline: Option<Duration>,
        controller: &mut impl Controller,
    ) -> Result<Option<Stop>, Error> {
        let had_started = self.has_started();
        loop {
            let due = earlier(earlier(self.deadline(), controller.deadline()), deadline);
            let input = controller.input();
            let stop = match input {
                Some(input) => workload.wait_for_input(due, None, input)?,
                None => workload.wait_until(due)?,
            };
            let is_early = input.is_some() && due.is_none_or(|due| self.clock.now() < due);
            // Even at the end, so that no request is left over for the next run.
            let asked = self.serve(plan, controller)?;
            let is_over = due == deadline && !is_early || had_started != self.has_started();
            if stop.is_some() || asked.is_some() || is_over {
                return Ok(stop.or(asked));
            }
            self.poll(plan)?;
        }
    }

    fn serve(
        &mut self,
        plan: &Plan<'_>,
        controller: &mut impl Controller,
    ) -> Result<Option<Stop>, Error> {
        let mut stop = None;
        controller.poll();
        while let Some(request) = controller.next_request() {
            match (request, self.has_started()) {
                (Request::Ping, _) => {}
                _ if stop.is_some() => {}
                (Request::Enable, false) => drop(self.start(plan)?),
                (Request::Enable, true) => self.resume()?,
                (Request::Disable, false) => self.start_paused(plan),
                (Request::Disable, true) => self.pause(plan)?,
                (Request::Stop, has_started) => {
                    if has_started {
                        self.pause(plan)?;
                    }
                    stop = Some(Stop::TimeIsUp);
                }
            }
            controller.acknowledge();
        }
        Ok(stop)
    }

    /// Starts the run's time, and no counter.
    fn start_paused(&mut self, plan: &Plan<'_>) {
        self.set_pace(plan);
        let now = self.clock.now();
        self.schedule.origin = now;
        (self.started, self.pauses.since, self.is_whole_command) = (Some(now), Some(now), false);
    }

    fn pause(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        if self.pauses.is_paused() {
            return Ok(());
        }
        self.check(plan, true)?;
        self.clocks.stop(self.counters.kernel())?;
        self.counters.stop()?;
        self.read_clocks_now()?;
        // The accounts of the command's exit will hold work that was not to be counted.
        (self.pauses.since, self.is_whole_command) = (Some(self.clock.now()), false);
        (self.next_slice, self.next_check) = (None, None);
        Ok(())
    }

    fn resume(&mut self) -> Result<(), Error> {
        if !self.pauses.is_paused() {
            return Ok(());
        }
        let began = self.clock.now();
        self.pauses = Pauses { since: None, earlier: self.pauses.until(began) };
        self.counters.resume(|leader| self.rotation.is_in_window(leader))?;
        self.clocks.resume(self.counters.kernel())?;
        self.cpu_time.start_anew(self.counters.kernel(), self.clocks.task_time());
        let now = self.clock.now();
        self.next_slice = self.pace.first().map(|slice| now + slice);
        self.next_check = Some(now + CHECK_PERIOD);
        Ok(())
    }
}
