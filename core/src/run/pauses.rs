//! Stopping and resuming the counting within a run, as a [`Controller`] asks.

use core::time::Duration;

use super::timing::earlier;
use super::{CHECK_PERIOD, Controller, Request, Run, Stop, Timing, Workload};
use crate::kernel::complete;
use crate::{Error, Kernel, Plan, Processes, When};

/// The times in which a run did not count.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pauses {
    /// When the present one began, by the clock.
    since: Option<Duration>,
    /// The length of those that are over.
    earlier: Duration,
    /// When the last of those began and ended. Counts that come over a link may be from before its end.
    last: [Duration; 2],
}

impl Pauses {
    pub(super) fn is_paused(self) -> bool {
        self.since.is_some()
    }

    /// Their whole length at the clock's time `now`.
    pub(super) fn until(self, now: Duration) -> Duration {
        let [began, ended] = self.last;
        self.earlier.saturating_sub(ended.saturating_sub(now.max(began)))
            + self.since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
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
            if let Some(transit) = self.transit_time() {
                return self.schedule_late_start(plan, workload, (timing, transit), controller);
            }
            workload.release()?;
            let end = self.clock.now().checked_add(delay);
            if let Some(stop) = self.wait(plan, workload, end, controller)? {
                return Ok(Some(stop));
            }
        }
        if !self.has_started() {
            self.start_with(plan, Some(timing), Duration::ZERO)?;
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
                Some(_) => workload.wait_for_input(due, None, input)?,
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
        self.stop_counters()?;
        let stopped = self.await_controls()?;
        self.read_clocks_now()?;
        // The accounts of the command's exit will hold work that was not to be counted.
        (self.pauses.since, self.is_whole_command) =
            (Some(stopped.unwrap_or_else(|| self.clock.now())), false);
        Ok(())
    }

    fn resume(&mut self) -> Result<(), Error> {
        let Some(since) = self.pauses.since else { return Ok(()) };
        let began = self.clock.now();
        self.counters.resume(|leader| self.rotation.is_in_window(leader))?;
        self.clocks.resume(self.counters.kernel())?;
        let began = self.await_controls()?.unwrap_or(began);
        self.pauses =
            Pauses { since: None, earlier: self.pauses.until(began), last: [since, began] };
        self.cpu_time.start_anew(self.counters.kernel(), self.clocks.task_time());
        let now = self.clock.now();
        self.next_slice = self.pace.first().map(|slice| now + slice);
        self.next_check = Some(now + CHECK_PERIOD);
        Ok(())
    }

    /// Waits until a link's machine has started or stopped the counters, and returns when it did.
    fn await_controls(&self) -> Result<Option<Duration>, Error> {
        self.link().map(|link| complete(link, When::Now)).transpose()
    }
}
