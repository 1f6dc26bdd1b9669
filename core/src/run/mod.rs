//! The run loop: starting counters, keeping them right while a workload runs, and reading them.

mod clocks;
mod controller;
mod cpu_time;
mod pace;
mod pauses;
mod rotation;
mod timing;
mod workload;

use core::fmt;
use core::ops::ControlFlow;
use core::time::Duration;

pub use controller::{Controller, Request};
pub use timing::{Timing, next_tick};
pub use workload::{Ending, Stop, Workload};

use crate::counters::Cell;
use crate::kernel::Files;
use crate::plan::Scaling;
use crate::storage::storage;
use crate::{
    Capacity, Clock, Control, Counters, Error, ErrorKind, Exit, Kernel, Link, Missing, Note, Plan,
    Processes,
};
use crate::{Snapshot, Target};
use clocks::{Clocks, SiteClock};
use cpu_time::{CpuTime, Task};
use pace::{COSTS_IN_A_READ_PERIOD, Pace};
use pauses::Pauses;
use rotation::{Group, Rotation};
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
    /// The end of the last interval whose reads a link has in its schedule, from the start.
    scheduled_until: Duration,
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
            scheduled_until: Duration::ZERO,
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
        if let Some(stop) = self.start_after(plan, workload, timing.delay, controller)? {
            return Ok(stop);
        }
        let started = self.started.unwrap_or_default();
        let mut intervals_left = timing.interval_count.map_or(u64::MAX, u64::from);
        loop {
            let tick = timing.interval.map(|period| self.schedule_intervals(started, period));
            let due = earlier(tick, timing.timeout);
            intervals_left -= 1;
            let is_last = due == timing.timeout || intervals_left == 0;
            let deadline = due.and_then(|due| started.checked_add(due));
            let stop = self.wait(plan, workload, deadline, controller)?;
            let stop = stop.or(is_last.then_some(Stop::TimeIsUp));
            match stop {
                Some(Stop::CommandEnded(exit)) => {
                    // Every exit is also a switch.
                    self.cpu_time.allow_for(controller.cost_of_exits(exit.context_switches));
                    self.stop(plan, Some(&exit))?;
                }
                Some(_) => self.stop(plan, None)?,
                None if self.counters.kernel().link().is_some() => {
                    self.end_interval(plan, tick.map(|tick| started + tick), None)?;
                }
                None => self.read(plan)?,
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
        self.set_pace(plan);
        self.counters.start()?;
        self.clocks.control(self.counters.kernel(), Control::Enable)?;
        if !self.is_whole_command {
            self.cpu_time.look(self.counters.kernel());
        }
        let link = self.counters.kernel().link();
        let now = match link {
            Some(link) => link.complete(None).map_err(|_| ErrorKind::LinkLost)?,
            None => self.clock.now(),
        };
        self.next_slice = self.pace.first().map(|slice| now + slice);
        // A command's exit tells whether all of it was counted. Scheduled reads check nothing.
        let needs_checks = !self.is_whole_command || self.counters.has_pinned() || link.is_some();
        self.next_check = needs_checks.then_some(now + CHECK_PERIOD);
        self.started = Some(now);
        Ok(now)
    }

    fn set_pace(&mut self, plan: &Plan<'_>) {
        self.estimates_error &= plan.parts() > 1;
        let needs_slices = self.estimates_error || self.has_rounded_shares;
        self.pace = Pace::new(self.rotation.slices_in_a_round(), needs_slices);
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
            if plan.counts_tasks {
                self.read_clocks();
            }
            let now = self.clock.now();
            let affordable = now.saturating_sub(began).saturating_mul(COSTS_IN_A_READ_PERIOD);
            self.next_check = Some(now + affordable.clamp(CHECK_PERIOD, 10 * CHECK_PERIOD));
            return Ok(());
        }
        while let Some(due) = self.next_slice.filter(|&due| due <= began + self.lead_time()) {
            self.end_slice(plan, due)?;
        }
        Ok(())
    }

    /// Ends an interval now, and fills [`Run::previous`] and [`Run::latest`].
    pub fn read(&mut self, plan: &Plan<'_>) -> Result<(), Error> {
        self.check(plan, true)?;
        self.end_interval(plan, None, None)
    }

    /// The end of the next interval, from the start. A link gets the reads for it and for those
    /// after it in good time.
    fn schedule_intervals(&mut self, started: Duration, period: Duration) -> Duration {
        let Some(link) = self.counters.kernel().link() else {
            return next_tick(self.elapsed(), period);
        };
        let last_end =
            if self.latest_ends_interval { &self.latest } else { &self.previous }.elapsed();
        let tick = next_tick(last_end.unwrap_or_default(), period);
        while self.scheduled_until < tick.max(self.elapsed() + link.lead_time()) {
            self.scheduled_until = next_tick(self.scheduled_until, period);
            self.submit_reads(Some(started + self.scheduled_until));
        }
        tick
    }

    /// Whether the counters are read as this time slice ends. That costs more than moving the rotation
    /// on, so it is done only when it tells something.
    fn slice_needs_reading(&self) -> bool {
        self.rotation.slices_in_a_round() == 0
            || self.has_rounded_shares
            || !self.rotation.is_settled()
            || self.estimates_error && self.rotation.ends_round()
    }

    /// How long before its end the current time slice can be handed to a link's schedule.
    fn lead_time(&self) -> Duration {
        let link = self.counters.kernel().link().filter(|_| !self.slice_needs_reading());
        link.map_or(Duration::ZERO, Link::lead_time)
    }

    /// Moves the rotation on, now or, if that is later, when it is `due`.
    fn end_slice(&mut self, plan: &Plan<'_>, due: Duration) -> Result<(), Error> {
        let (began, reads) = (self.clock.now(), self.slice_needs_reading());
        if reads {
            self.read_counters(None)?;
        }
        let (reading, time) = (reads.then_some(&self.latest), (due > began).then_some(due));
        let fit = self.rotation.rotate(&mut self.counters, plan, reading, time)?;
        let now = self.clock.now().max(due);
        if reads {
            self.correct(plan, true)?;
        }
        let cost = self.clock.now().saturating_sub(began);
        self.next_slice = Some(now + self.pace.next(fit, cost, self.elapsed()));
        Ok(())
    }

    /// Stops counting, which ends the last interval.
    fn stop(&mut self, plan: &Plan<'_>, exit: Option<&Exit>) -> Result<(), Error> {
        let exit = exit.filter(|_| self.is_whole_command);
        // A command that has been reaped has no file in `/proc`, and its id may be another's.
        if exit.is_none() {
            self.check(plan, true)?;
        }
        self.clocks.control(self.counters.kernel(), Control::Disable)?;
        self.counters.stop()?;
        (self.next_slice, self.next_check) = (None, None);
        self.end_interval(plan, None, exit)
    }

    /// Gets stopped counters going again, and looks at the tasks' CPU time.
    fn check(&mut self, plan: &Plan<'_>, reads_cpus: bool) -> Result<(), Error> {
        if !self.has_started() || self.pauses.is_paused() {
            return Ok(());
        }
        if reads_cpus {
            let counted = self.elapsed().saturating_sub(self.pauses.until(self.clock.now()));
            self.clocks.follow_cpus(&mut self.counters, plan, nanoseconds(counted))?;
        }
        self.cpu_time.look(self.counters.kernel());
        self.counters.revive_pinned(plan)
    }

    /// Ends an interval now, or with the reads that a link has `scheduled` for this time.
    fn end_interval(
        &mut self,
        plan: &Plan<'_>,
        scheduled: Option<Duration>,
        exit: Option<&Exit>,
    ) -> Result<(), Error> {
        let time = self.read_counters(scheduled)?;
        if let Some(exit) = exit {
            self.cpu_time.compare_exit(exit, self.clocks.task_time());
        }
        // A scheduled read may be older than the last slice.
        self.correct(plan, scheduled.is_none())?;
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

    /// Fills `latest` with the kernel's own counts and times, and returns when they were taken.
    fn read_counters(&mut self, scheduled: Option<Duration>) -> Result<Duration, Error> {
        if scheduled.is_none() {
            self.submit_reads(None);
        }
        let time = match self.counters.kernel().link() {
            Some(link) => link.complete(scheduled).map_err(|_| ErrorKind::LinkLost)?,
            None => self.clock.now(),
        };
        if core::mem::take(&mut self.latest_ends_interval) {
            self.previous.copy_from(&self.latest)?;
        }
        self.read_clocks();
        self.counters.read(&mut self.latest).map(|()| time)
    }

    fn submit_reads(&self, at: Option<Duration>) {
        if let Some(link) = self.counters.kernel().link() {
            self.clocks.submit_reads(link, at);
            self.counters.submit_reads(link, at);
        }
    }

    /// Corrects the times in `latest` by the clocks, and may end a slice there.
    fn correct(&mut self, plan: &Plan<'_>, ends_slice: bool) -> Result<(), Error> {
        self.clocks.correct(&self.counters, plan, self.latest.cells_mut());
        keep_residency(plan, self.latest.cells_mut());
        if self.estimates_error && ends_slice { self.latest.end_slice() } else { Ok(()) }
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
