//! Software events that are always on, against which the other counters' times are checked.
//!
//! The kernel stops a group's `time_enabled` along with its count: while we have it disabled, once
//! it is pinned and has lost its counter, and once its CPU has been offline. A clock on each thread
//! or CPU tells how long the group should have counted. Clocks are started after the groups, and
//! are read and stopped before them, so a group that never stopped has at least its clock's time.
//!
//! Where no group is rotated or pinned, any one of them keeps time as well, and saves a descriptor.

use core::time::Duration;

use crate::counters::{Cell, Counters, MOST_WORDS};
use crate::kernel::{complete, control_at, link_of};
use crate::plan::Placement;
use crate::storage::List;
use crate::{
    Attr, Clock, Control, Descriptor, Errno, Error, ErrorKind, Flag, Kernel, Link, Note, Plan,
    Step, Subject, Target, When,
};

/// Any software event keeps time. Page faults also show whether a program ran at all.
const FOR_THREAD: Attr = Attr::new(Attr::SOFTWARE, 2).for_user_side().with(Flag::Disabled, true);
const FOR_CPU: Attr = Attr::DUMMY.with(Flag::Disabled, true);

/// The share of its time that a group may lack: one part in this many. Before Linux 6.2 software events
/// are switched a little apart from the others, which is no loss.
const SKEW_PARTS: u64 = 1000;

/// CPUs are not all read at one instant, so a clock may be behind ours by this much in any case.
const READING_SKEW_NS: u64 = 1_000_000;

/// The clock of one CPU, or of one thread and all that it starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SiteClock {
    cpu: Option<u32>,
    /// `None` while the CPU is offline.
    descriptor: Option<Descriptor>,
    /// What the descriptor gave at the last read.
    time: u64,
    page_faults: u64,
    /// The clock's total time when it was last compared with the time elapsed.
    time_at_look: u64,
    /// The time of the descriptors that were lost with the CPU.
    earlier_time: u64,
    /// The time for which the CPU was not counted.
    time_missed: u64,
}

#[derive(Debug)]
pub(super) struct Clocks<'s> {
    /// The clock of each thread or CPU. Those of CPUs are in the CPUs' order.
    sites: List<'s, SiteClock>,
    /// Whether the descriptors are those of the plan's own groups.
    are_borrowed: bool,
    starts_at_exec: bool,
    /// Whether the counters of a CPU that comes back can be opened from the plan alone.
    can_reopen: bool,
    /// When the CPUs were last looked at, in nanoseconds since the start.
    last_look: u64,
}

impl<'s> Clocks<'s> {
    pub(super) fn new(sites: List<'s, SiteClock>, target: Target<'_>) -> Self {
        let starts_at_exec = matches!(target, Target::Command(_));
        Self {
            sites,
            are_borrowed: false,
            starts_at_exec,
            can_reopen: target == Target::Cpus,
            last_look: 0,
        }
    }

    /// Finds or opens one for each thread of the counters, or else for each CPU of the plan.
    pub(super) fn open<K: Kernel>(
        &mut self,
        counters: &Counters<'_, K>,
        plan: &Plan<'_>,
        target: Target<'_>,
        may_rotate: bool,
    ) -> Result<(), Error> {
        // A cgroup's time passes only while it runs.
        let has_cgroups =
            plan.lists.counters.iter().any(|it| it.placement == Placement::CgroupOnCpus);
        self.are_borrowed =
            !(may_rotate || has_cgroups || self.starts_at_exec || counters.has_pinned());
        if self.are_borrowed {
            return self.borrow(counters, plan);
        }
        let for_thread = FOR_THREAD
            .with(Flag::Inherit, target.follows_children())
            .with(Flag::EnableOnExec, self.starts_at_exec);
        let threads = counters.threads().iter().map(|&id| (for_thread, Subject::Thread(id), None));
        let cpus = plan.scope_cpus().iter().filter(|_| !plan.counts_tasks());
        let cpus = cpus.map(|&cpu| (FOR_CPU, Subject::Everything, Some(cpu)));
        let sites = threads.chain(cpus);
        if let Some(link) = link_of(counters.kernel()) {
            for (attr, subject, cpu) in sites.clone() {
                link.submit(When::Now, Step::Open { attr, subject, cpu, is_member: false });
            }
            complete(link, When::Now)?;
        }
        for (attr, subject, cpu) in sites {
            match counters.kernel().open(&attr, subject, cpu, None) {
                Ok(descriptor) => {
                    let kept = self.sites.push(SiteClock::new(cpu, descriptor));
                    kept.inspect_err(|_| counters.kernel().close(descriptor))?;
                }
                Err(Errno::EMFILE | Errno::ENFILE) => {
                    let needed = plan.descriptors(counters.threads().len());
                    return Err(ErrorKind::TooFewDescriptors { needed }.into());
                }
                // The thread has gone, or the counters there were refused too.
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn borrow<K: Kernel>(
        &mut self,
        counters: &Counters<'_, K>,
        plan: &Plan<'_>,
    ) -> Result<(), Error> {
        let leaders = || counters.groups().map(|(_, members)| members[0]);
        if plan.counts_tasks() {
            // The threads' copies of one counter share a cell.
            let first = leaders().find(|it| plan.counter(it.counter).follows_tasks());
            let copies = leaders().filter(|it| Some(it.cell) == first.map(|first| first.cell));
            return self
                .sites
                .extend(copies.map(|it| SiteClock::new(None, it.descriptor)))
                .map(drop);
        }
        for leader in leaders().filter(|it| plan.stops_with_cpu(plan.counter(it.counter))) {
            if let Err(at) = self.position_of(leader.cpu(plan)) {
                self.sites.push(SiteClock::new(leader.cpu(plan), leader.descriptor))?;
                self.sites[at..].rotate_right(1);
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    pub(super) fn start(&self, kernel: &dyn Kernel, when: When) -> Result<(), Error> {
        if self.starts_at_exec { Ok(()) } else { self.switch(kernel, when, Control::Enable) }
    }

    /// Starts them again after a pause, which no `exec` will do.
    pub(super) fn resume(&self, kernel: &dyn Kernel) -> Result<(), Error> {
        self.switch(kernel, When::Now, Control::Enable)
    }

    pub(super) fn stop(&self, kernel: &dyn Kernel) -> Result<(), Error> {
        self.switch(kernel, When::Now, Control::Disable)
    }

    fn switch(&self, kernel: &dyn Kernel, when: When, control: Control) -> Result<(), Error> {
        let own = self.sites.iter().filter(|_| !self.are_borrowed);
        own.filter_map(|it| it.descriptor).try_for_each(|it| control_at(kernel, when, it, control))
    }

    pub(super) fn close(&mut self, kernel: &dyn Kernel) {
        let own = self.sites.iter_mut().filter(|_| !self.are_borrowed);
        for descriptor in own.filter_map(|clock| clock.descriptor.take()) {
            kernel.close(descriptor);
        }
    }

    /// Adds the reads of [`Clocks::read`] to a link's batch or schedule.
    pub(super) fn submit_reads(&self, link: &dyn Link, when: When) {
        let needed = self.sites.iter().filter(|it| it.cpu.is_none() || !self.are_borrowed);
        for descriptor in needed.filter_map(|clock| clock.descriptor) {
            link.submit(when, Step::Read(descriptor));
        }
    }

    pub(super) fn read(&mut self, kernel: &dyn Kernel) {
        // A CPU's is needed here only beside a pinned group.
        for clock in self.sites.iter_mut().filter(|it| it.cpu.is_none() || !self.are_borrowed) {
            clock.read(kernel);
        }
    }

    /// The nanoseconds for which the threads were counted, as of the last read.
    pub(super) fn task_time(&self) -> u64 {
        self.sites.iter().filter(|clock| clock.cpu.is_none()).map(|clock| clock.time).sum()
    }

    /// Whether the threads ran, but not one instruction of their program was counted.
    pub(super) fn saw_only_exec(&self) -> bool {
        self.starts_at_exec && self.sites.iter().any(|it| it.time > 0 && it.page_faults == 0)
    }

    pub(super) fn has_lost_cpu(&self) -> bool {
        self.sites.iter().any(|clock| clock.descriptor.is_none())
    }

    /// Finds the CPUs that have been offline since the last call, and counts again on those that
    /// are back. `counted_until` gives the nanoseconds outside of pauses until a time of the clock.
    pub(super) fn follow_cpus<K: Kernel>(
        &mut self,
        counters: &mut Counters<'_, K>,
        plan: &Plan<'_>,
        clock: &dyn Clock,
        counted_until: impl Fn(Duration) -> u64,
    ) -> Result<(), Error> {
        let mut now = clock.now();
        if let Some(link) = link_of(counters.kernel()).filter(|_| !plan.counts_tasks()) {
            // The second read tells whether a clock stands still.
            for descriptor in self.sites.iter().filter_map(|clock| clock.descriptor) {
                (0..2).for_each(|_| link.submit(When::Now, Step::Read(descriptor)));
            }
            now = complete(link, When::Now)?;
        }
        let since_start = counted_until(now);
        let span = since_start.saturating_sub(core::mem::replace(&mut self.last_look, since_start));
        for clock in self.sites.iter_mut() {
            let Some(cpu) = clock.cpu else { continue };
            clock.read(counters.kernel());
            let gained = clock.total_time().saturating_sub(clock.time_at_look);
            let behind = span.saturating_sub(gained);
            clock.time_at_look = clock.total_time();
            // The kernel's clock drifts from ours, so one that is behind must also stand still.
            if behind > READING_SKEW_NS && clock.stands_still(counters.kernel()) {
                clock.earlier_time += core::mem::take(&mut clock.time);
                if let Some(own) = clock.descriptor.take().filter(|_| !self.are_borrowed) {
                    counters.kernel().close(own);
                }
                counters.close_cpu(plan, cpu);
            }
            if clock.descriptor.is_some() {
                continue;
            }
            clock.time_missed += behind;
            let opened = self
                .can_reopen
                .then(|| counters.kernel().open(&FOR_CPU, Subject::Everything, Some(cpu), None));
            let Some(Ok(own)) = opened else { continue };
            if self.are_borrowed {
                counters.kernel().close(own);
                clock.descriptor = counters.reopen_cpu(plan, cpu)?;
            } else {
                clock.descriptor = Some(own);
                counters.reopen_cpu(plan, cpu)?;
                counters.kernel().control(own, Control::Enable).map_err(ErrorKind::Control)?;
            }
        }
        Ok(())
    }

    /// Gives each cell the `time_enabled` that it should have had, and notes where any was lost.
    pub(super) fn correct<K: Kernel>(
        &self,
        counters: &Counters<'_, K>,
        plan: &Plan<'_>,
        cells: &mut [Cell],
    ) {
        let task_time = self.task_time();
        for (group, members) in counters.groups() {
            let leader = plan.counter(members[0].counter);
            let due = match leader.placement {
                Placement::FollowsTask | Placement::TaskOnCpus => task_time,
                Placement::WholeCpus if plan.stops_with_cpu(leader) => self
                    .position_of(members[0].cpu(plan))
                    .map_or(0, |at| self.sites[at].total_time()),
                _ => 0,
            };
            for member in members.iter().filter(|member| member.is_counted()) {
                let cell = &mut cells[member.cell as usize];
                let lacking = due.saturating_sub(cell.time_enabled);
                if group.was_switched {
                    cell.time_enabled += lacking;
                } else if group.is_pinned && lacking > due / SKEW_PARTS {
                    cell.time_enabled += lacking;
                    cell.miss(lacking, Note::LostCounter);
                }
            }
        }
        for clock in self.sites.iter().filter(|clock| clock.time_missed > 0) {
            for counter in plan.lists.counters.iter().filter(|it| plan.stops_with_cpu(it)) {
                let place = plan.cpus_of(counter).iter().position(|&cpu| Some(cpu) == clock.cpu);
                if let Some(place) = place {
                    let cell = &mut cells[counter.first_cell as usize + place];
                    cell.miss(clock.time_missed, Note::CpuWasOffline);
                }
            }
        }
    }

    /// Where a CPU's clock is, or else where it belongs.
    fn position_of(&self, cpu: Option<u32>) -> Result<usize, usize> {
        self.sites.binary_search_by_key(&cpu, |clock| clock.cpu)
    }
}

impl SiteClock {
    fn new(cpu: Option<u32>, descriptor: Descriptor) -> Self {
        let descriptor = Some(descriptor);
        Self {
            cpu,
            descriptor,
            time: 0,
            page_faults: 0,
            time_at_look: 0,
            earlier_time: 0,
            time_missed: 0,
        }
    }

    fn total_time(&self) -> u64 {
        self.earlier_time + self.time
    }

    /// A read that fails leaves the older time, which can only make the checks more lenient.
    fn read(&mut self, kernel: &dyn Kernel) {
        let mut words = [0; MOST_WORDS];
        if self.descriptor.is_some_and(|it| kernel.read(it, &mut words).is_ok_and(|len| len > 0)) {
            [_, self.time, _, self.page_faults, ..] = words;
        }
    }

    /// Whether it is open, and its time has not moved since the last read.
    fn stands_still(&mut self, kernel: &dyn Kernel) -> bool {
        let before = self.time;
        self.read(kernel);
        self.descriptor.is_some() && self.time == before
    }
}
