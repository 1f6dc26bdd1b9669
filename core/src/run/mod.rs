//! The run loop: starting counters, keeping them right while a workload runs, and reading them.

mod clocks;
mod controller;
mod cpu_time;
mod pace;
mod pauses;
mod rotation;
mod schedule;
mod timing;
mod workload;

use core::fmt;
use core::ops::ControlFlow;
use core::time::Duration;

pub use controller::{Controller, Request};
pub use timing::{Timing, next_tick};
pub use workload::{Ending, Stop, Workload};

use crate::counters::Cell;
use crate::kernel::{Files, complete};
use crate::plan::Scaling;
use crate::storage::storage;
use crate::{
    Capacity, Clock, Counters, Error, Exit, Kernel, Missing, Note, Plan, Processes, Snapshot,
    Target, When,
};
use clocks::{Clocks, SiteClock};
use cpu_time::{CpuTime, Task};
use pace::{COSTS_IN_A_READ_PERIOD, Pace};
use pauses::Pauses;
use rotation::{Group, Rotation};
use schedule::Schedule;
use timing::{earlier, nanoseconds};

/// How often to look for counters that the kernel has stopped.
const CHECK_PERIOD: Duration = Duration::from_millis(250);

storage! {
    /// Room for a [`Run`] without an allocator.
    pub struct RunStorage lends RunLists {
        groups: [Group; Events] = "groups",
        clocks: [SiteClock; Cpus] = "threads or CPUs",
        tasks: [Task; Threads] = "named tasks",
    }
}

/// Counters that are looked after while they count, and the snapshots of their last interval.
///
/// Left to the kernel, counters can be wrong with no sign of it. A run rotates a task's groups so
/// that short-lived children do not bias them, opens again those of a CPU that was offline, and
/// marks the counts of a pinned event that lost its counter or of a set-uid program.
///
/// [`Run::count`] is the whole loop. A caller with a loop of its own calls [`Run::start`], then
/// [`Run::poll`] by each [`Run::deadline`], and [`Run::read`] to end an interval. Every call takes
/// the plan that the counters were opened from.
#[expect(clippy::struct_excessive_bools, reason = "they are independent of each other")]
pub struct Run<'s, K: Kernel> {
    counters: Counters<'s, K>,
    clock: &'s dyn Clock,
    clocks: Clocks<'s>,
    cpu_time: CpuTime<'s>,
    rotation: Rotation<'s>,
    /// Whether the target is a command that is counted from its `exec`, with no pause.
    is_whole_command: bool,
    estimates_error: bool,
    /// Whether Intel's shares have no sampler, so that only a read that finds the task running resets
    /// them.
    has_rounded_shares: bool,
    /// The snapshot at the start of the interval, unless that is the first.
    previous: Snapshot<'s>,
    latest: Snapshot<'s>,
    latest_ends_interval: bool,
    started: Option<Duration>,
    pauses: Pauses,
    pace: Pace,
    next_slice: Option<Duration>,
    next_check: Option<Duration>,
    schedule: Schedule,
    /// The number of the kernel's last device event, at the last check.
    device_events: Option<u64>,
}

impl<'s, K: Kernel> Run<'s, K> {
    /// Takes over `counters`, which are of this plan and target and have not been started. Allocates.
    #[cfg(feature = "alloc")]
    pub fn new(
        counters: Counters<'s, K>,
        plan: &Plan<'_>,
        target: Target<'_>,
        clock: &'s dyn Clock,
    ) -> Result<Self, Error> {
        Self::with_lists(counters, plan, target, clock, RunLists::growing(), Default::default())
    }

    /// Takes over `counters` as `Run::new` does, in lent storage and with two empty snapshots.
    ///
    /// Fails if descriptors or the storage run out.
    pub fn new_in<C: Capacity>(
        counters: Counters<'s, K>,
        plan: &Plan<'_>,
        target: Target<'_>,
        clock: &'s dyn Clock,
        storage: &'s mut RunStorage<C>,
        snapshots: [Snapshot<'s>; 2],
    ) -> Result<Self, Error> {
        Self::with_lists(counters, plan, target, clock, storage.lend(), snapshots)
    }

    fn with_lists(
        counters: Counters<'s, K>,
        plan: &Plan<'_>,
        target: Target<'_>,
        clock: &'s dyn Clock,
        lists: RunLists<'s>,
        [previous, latest]: [Snapshot<'s>; 2],
    ) -> Result<Self, Error> {
        let mut run = Self {
            clock,
            clocks: Clocks::new(lists.clocks, target),
            cpu_time: CpuTime::new(lists.tasks, target)?,
            rotation: Rotation::new(lists.groups, &counters, plan, nanoseconds(clock.now()))?,
            has_rounded_shares: counters.has_note(Note::RoundedShares),
            counters,
            is_whole_command: matches!(target, Target::Command(_)),
            estimates_error: false,
            previous,
            latest,
            latest_ends_interval: false,
            started: None,
            pauses: Pauses::default(),
            pace: Pace::new(0, false),
            next_slice: None,
            next_check: None,
            schedule: Schedule::default(),
            device_events: None,
        };
        run.clocks.open(&run.counters, plan, target, run.rotation.slices_in_a_round() > 0)?;
        if run.clocks.is_empty() {
            // With nothing to scale by, the groups are left to the kernel.
            run.rotation.clear();
        }
        run.counters.read(&mut run.latest)?;
        Ok(run)
    }

    /// Makes multiplexed rows get a [`Row::multiplexing_error`](crate::Row::multiplexing_error).
    ///
    /// Snapshots in lent storage then need a capacity [`WithSlices`](crate::WithSlices).
    #[must_use]
    pub fn with_multiplexing_error(mut self) -> Self {
        self.estimates_error = true;
        self
    }

    /// Leaves multiplexing to the kernel, where the groups' times do not show whether they fit.
    #[doc(hidden)]
    pub fn stop_rotating(&mut self) {
        self.rotation.clear();
    }

    /// The snapshot at the end of the last interval, which has the totals so far.
    ///
    /// Before the start it has no counts, and says which counters the kernel refused. This and
    /// [`Run::previous`] hold until the next [`Run::poll`].
    pub fn latest(&self) -> &Snapshot<'s> {
        &self.latest
    }

    /// The snapshot at the start of the last interval. `None` if that was the first.
    pub fn previous(&self) -> Option<&Snapshot<'s>> {
        self.previous.elapsed().map(|_| &self.previous)
    }

    /// The time since the start of counting.
    pub fn elapsed(&self) -> Duration {
        self.started.map_or(Duration::ZERO, |started| self.clock.now().saturating_sub(started))
    }

    /// Whether anything was counted. Nothing is during the delay, or until a request enables it.
    #[doc(hidden)]
    pub fn has_counted(&self) -> bool {
        self.latest.phase.starts > 0
    }

    /// Whether counting has started. It has not if a workload ended during the delay.
    #[doc(hidden)]
    pub fn has_started(&self) -> bool {
        self.started.is_some()
    }

    /// Releases the workload and counts until it ends or the time is up. The totals are then in
    /// [`Run::latest`], and [`Workload::finish`] ends a command that is still running.
    ///
    /// `on_interval` gets the snapshots at each interval's start (`None` for the first) and end,
    /// and may end the run. Its deadlines are of the run's clock, which must be the workload's.
    pub fn count<P: Processes>(
        &mut self,
        plan: &Plan<'_>,
        workload: &mut Workload<'_, P>,
        timing: Timing,
        on_interval: &mut dyn FnMut(Option<&Snapshot<'_>>, &Snapshot<'_>) -> ControlFlow<()>,
    ) -> Result<Stop, Error> {
        self.count_controlled(plan, workload, timing, &mut (), on_interval)
    }

    /// Counts as [`Run::count`] does, and pauses, resumes or ends as `controller` asks.
    #[doc(hidden)]
    pub fn count_controlled<P: Processes>(
        &mut self,
        plan: &Plan<'_>,
        workload: &mut Workload<'_, P>,
        timing: Timing,
        controller: &mut impl Controller,
        on_interval: &mut dyn FnMut(Option<&Snapshot<'_>>, &Snapshot<'_>) -> ControlFlow<()>,
    ) -> Result<Stop, Error> {
        if let Some(stop) = self.start_after(plan, workload, timing, controller)? {
            return Ok(stop);
        }
        let mut intervals_left = timing.interval_count.map_or(u64::MAX, u64::from);
        loop {
            let tick = timing.interval.map(|period| self.next_tick(period));
            self.schedule_ends(timing, tick);
            let due = earlier(tick, timing.timeout);
            intervals_left -= 1;
            let is_last = due == timing.timeout || intervals_left == 0;
            let deadline = due.and_then(|due| self.schedule.origin.checked_add(due));
            self.schedule.next_end = deadline;
            let stop = self.wait(plan, workload, deadline, controller)?;
            let when = self.when_read(stop, deadline);
            let stop = stop.or(is_last.then_some(Stop::TimeIsUp));
            match stop {
                Some(Stop::CommandEnded(exit)) => {
                    // Every exit is also a switch.
                    self.cpu_time.allow_for(controller.cost_of_exits(exit.context_switches));
                    self.stop(plan, when, Some(&exit))?;
                }
                Some(_) => self.stop(plan, when, None)?,
                None if when == When::Now => self.read(plan)?,
                None => {
                    let time = self.await_counts(plan, when)?;
                    self.end_interval(plan, time, None)?;
                }
            }
            if tick.is_some() && on_interval(self.previous(), &self.latest).is_break() {
                return Ok(stop.unwrap_or(Stop::TimeIsUp));
            }
            if let Some(stop) = stop {
                if let (Stop::CommandEnded(exit), true) = (stop, self.is_whole_command) {
                    self.latest.set_cpu_times(exit.user_time(), exit.system_time());
                }
                return Ok(stop);
            }
        }
    }

    /// Starts counting, and returns the clock's time. A held command starts counting at its `exec`.
    pub fn start(&mut self, plan: &Plan<'_>) -> Result<Duration, Error> {
        self.start_with(plan, None, Duration::ZERO)
    }

    /// With a `timing`, a link also releases the command at the start, and has the first reads by then.
    /// It starts no sooner than `earliest`.
    fn start_with(
        &mut self,
        plan: &Plan<'_>,
        timing: Option<Timing>,
        earliest: Duration,
    ) -> Result<Duration, Error> {
        self.set_pace(plan);
        let arrival = self.transit_time().map(|transit| self.clock.now() + transit);
        let when = arrival.map_or(When::Now, |arrival| When::At(arrival.max(earliest)));
        self.counters.start_at(when)?;
        self.clocks.start(self.counters.kernel(), when)?;
        let scheduled = self.schedule_start(plan, when, timing)?;
        if !self.is_whole_command {
            self.cpu_time.look(self.counters.kernel());
        }
        let now = scheduled.unwrap_or_else(|| {
            let now = self.clock.now();
            self.set_origin(now);
            now
        });
        // A command's exit tells whether all of it was counted. Scheduled reads check nothing.
        let needs_checks =
            !self.is_whole_command || self.counters.has_pinned() || scheduled.is_some();
        self.next_check = needs_checks.then_some(now + CHECK_PERIOD);
        self.started = Some(now);
        Ok(now)
    }

    /// Has the intervals and the time slices go by this time.
    fn set_origin(&mut self, time: Duration) {
        self.schedule.origin = time;
        self.next_slice = self.pace.first().map(|slice| time + slice);
    }

    fn set_pace(&mut self, plan: &Plan<'_>) {
        self.estimates_error &= plan.parts() > 1;
        let needs_slices = self.estimates_error || self.has_rounded_shares;
        self.pace = Pace::new(self.rotation.slices_in_a_round(), needs_slices);
        if self.link().is_some() {
            self.rotation.presume_rooms(plan);
        }
    }

    /// The clock's time by which [`Run::poll`] should be called. `None` if it need not be.
    pub fn deadline(&self) -> Option<Duration> {
        let slice = self.next_slice.map(|due| due.saturating_sub(self.lead_time() / 2));
        earlier(slice, self.next_check)
    }

    /// Does what has fallen due: rotates the groups, ends a slice, and looks for stopped counters.
    pub fn poll(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        let began = self.clock.now();
        if self.next_check.is_some_and(|due| due <= began) {
            // Reading a CPU's clock interrupts that CPU, so it waits for a sign of hotplug.
            let kernel = Files(self.counters.kernel());
            let device_events = kernel.number(format_args!("/sys/kernel/uevent_seqnum"));
            let is_quiet =
                core::mem::replace(&mut self.device_events, device_events) == device_events;
            self.check(plan, !is_quiet || self.clocks.has_lost_cpu())?;
            if plan.counts_tasks() {
                self.read_clocks_now()?;
            }
            let now = self.clock.now();
            let affordable = now.saturating_sub(began).saturating_mul(COSTS_IN_A_READ_PERIOD);
            self.next_check = Some(now + affordable.clamp(CHECK_PERIOD, 10 * CHECK_PERIOD));
            return Ok(());
        }
        if !self.lead_time().is_zero() {
            self.schedule_slices(plan)?;
            self.take_slices(plan, self.schedule.next_end.unwrap_or(Duration::MAX))?;
        } else if self.next_slice.is_some_and(|due| due <= began) {
            self.end_slice(plan)?;
        }
        Ok(())
    }

    /// Ends an interval now, and fills [`Run::previous`] and [`Run::latest`].
    pub fn read(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        self.check(plan, true)?;
        let time = self.await_counts(plan, When::Now)?;
        self.end_interval(plan, time, None)
    }

    /// Whether the counters are read as this time slice ends. That costs more than moving the rotation
    /// on, so it is done only when it tells something.
    fn slice_needs_reading(&self) -> bool {
        self.rotation.slices_in_a_round() == 0
            || self.has_rounded_shares
            || !self.rotation.is_settled()
            || self.estimates_error && self.rotation.ends_round()
    }

    /// Moves the rotation on.
    fn end_slice(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        let (began, reads) = (self.clock.now(), self.slice_needs_reading());
        if reads {
            self.await_counts(plan, When::Now)?;
            self.read_counters()?;
        }
        let reading = reads.then_some(&self.latest);
        let fit = self.rotation.rotate(&mut self.counters, plan, reading, When::Now)?;
        let now = self.clock.now();
        if reads {
            self.correct(plan)?;
        }
        let cost = self.clock.now().saturating_sub(began);
        let cost = self.link().map_or(cost, |link| self.cost_of_slice(link));
        self.next_slice = Some(now + self.pace.next(fit, cost, self.elapsed()));
        Ok(())
    }

    /// Stops counting, which ends the last interval. A link may have read that already.
    fn stop(&mut self, plan: &Plan<'_>, when: When, exit: Option<&Exit>) -> Result<(), Error> {
        let exit = exit.filter(|_| self.is_whole_command);
        // A command that has been reaped has no file in `/proc`, and its id may be another's.
        if exit.is_none() {
            self.check(plan, true)?;
        }
        let mut scheduled = None;
        if when != When::Now {
            // The tasks' CPU time is newer than those reads, and must not be held against them.
            if exit.is_none() {
                self.read_clocks_now()?;
            }
            scheduled = Some(self.await_counts(plan, when)?);
        }
        self.stop_counters()?;
        let time = scheduled.map_or_else(|| self.await_counts(plan, When::Now), Ok)?;
        // Without a schedule, the news of the end may have been long on its way.
        let lifetime = exit.and_then(Exit::lifetime).filter(|_| scheduled.is_none());
        let end = lifetime.map(|it| self.schedule.origin + it.max(self.last_end()));
        self.end_interval(plan, end.unwrap_or(time), exit)
    }

    fn stop_counters(&mut self) -> Result<(), Error> {
        (self.next_slice, self.next_check) = (None, None);
        self.clocks.stop(self.counters.kernel())?;
        self.counters.stop()
    }

    /// Gets stopped counters going again, and looks at the tasks' CPU time.
    fn check(&mut self, plan: &Plan<'_>, reads_cpus: bool) -> Result<(), Error> {
        if !self.has_started() || self.pauses.is_paused() {
            return Ok(());
        }
        if reads_cpus {
            let (started, pauses) = (self.started.unwrap_or_default(), self.pauses);
            let counted =
                |now: Duration| nanoseconds(now.saturating_sub(started + pauses.until(now)));
            self.clocks.follow_cpus(&mut self.counters, plan, self.clock, counted)?;
        }
        self.cpu_time.look(self.counters.kernel());
        self.counters.revive_pinned(plan)
    }

    /// Ends an interval with the counts of this time.
    fn end_interval(
        &mut self,
        plan: &Plan<'_>,
        time: Duration,
        exit: Option<&Exit>,
    ) -> Result<(), Error> {
        self.read_counters()?;
        if let Some(exit) = exit {
            self.cpu_time.compare_exit(exit, self.clocks.task_time());
        }
        self.correct(plan)?;
        let time_missed = self.cpu_time.time_missed();
        let saw_nothing = self.clocks.saw_only_exec() && (exit.is_some() || time_missed > 0);
        for counter in plan.lists.counters.iter().filter(|counter| counter.follows_tasks()) {
            for cell in &mut self.latest.cells_mut()[counter.cells()] {
                if saw_nothing {
                    cell.lose(Missing::Detached);
                } else if time_missed > 0 {
                    cell.miss(time_missed, Note::Detached);
                }
            }
        }
        self.latest.set_elapsed(time.saturating_sub(self.started.unwrap_or(time)));
        self.latest.paused = self.pauses.until(time);
        self.latest_ends_interval = true;
        Ok(())
    }

    fn read_clocks(&mut self) {
        self.clocks.read(self.counters.kernel());
        self.cpu_time.compare(self.clocks.task_time());
    }

    /// Reads the clocks alone, which over a link is a batch of its own.
    fn read_clocks_now(&mut self) -> Result<(), Error> {
        if let Some(link) = self.link() {
            self.clocks.submit_reads(link, When::Now);
            complete(link, When::Now)?;
        }
        self.read_clocks();
        Ok(())
    }

    /// Fills `latest` with the kernel's own counts and times.
    fn read_counters(&mut self) -> Result<(), Error> {
        if core::mem::take(&mut self.latest_ends_interval) {
            self.previous.copy_from(&self.latest)?;
        }
        self.read_clocks();
        self.counters.read(&mut self.latest)
    }

    /// The end of the last interval, from the start.
    fn last_end(&self) -> Duration {
        let last = if self.latest_ends_interval { &self.latest } else { &self.previous };
        last.elapsed().unwrap_or_default()
    }

    /// Corrects the times in `latest` by the clocks, and may end a slice there.
    fn correct(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        self.clocks.correct(&self.counters, plan, self.latest.cells_mut());
        keep_residency(plan, self.latest.cells_mut());
        if self.estimates_error { self.latest.end_slice() } else { Ok(()) }
    }
}

/// Has each cell of a [part](Plan::parts) keep how long it waited while its tasks were on its type of
/// core. The parts will be merged, and only one part's clock of residency with them.
fn keep_residency(plan: &Plan<'_>, cells: &mut [Cell]) {
    for counter in plan.lists.counters.iter().filter(|it| it.scaling == Scaling::Residency) {
        for (place, at) in counter.cells().enumerate() {
            if cells[at].outcome.is_ok_and(|notes| notes.has(Note::SeparateRun))
                && let Ok(clocks) = plan.residency_cells(counter, place)
            {
                let resident: u64 = clocks.map(|clock| cells[clock].time_running).sum();
                cells[at].time_missed = resident.saturating_sub(cells[at].time_running);
            }
        }
    }
}

impl<K: Kernel> Drop for Run<'_, K> {
    fn drop(&mut self) {
        self.clocks.close(self.counters.kernel());
    }
}

impl<K: Kernel> fmt::Debug for Run<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("latest", &self.latest).finish_non_exhaustive()
    }
}
