//! Checking the time that tasks were counted against the CPU time that the scheduler charged them.
//!
//! The kernel takes every counter off a task that runs a set-uid program, the clocks too, and says
//! nothing. Only the scheduler's own accounts then show that work is missing. They also hold work
//! that is never counted: the start of an `exec`, the end of an exit and part of each context
//! switch. Stolen time errs the other way, and so needs no allowance.

use core::time::Duration;

use super::timing::nanoseconds;
use crate::process::TaskStat;
use crate::storage::List;
use crate::{Error, Exit, Kernel, Target};

/// The scheduler tells user time from system time by ticks, of up to 10 ms each.
const LEAST_TELLING_NS: u64 = 30_000_000;
const LEAST_MISSED_NS: u64 = 10_000_000;

/// The share of the CPU time that may be missing: one part in this many.
const USER_PARTS: u64 = 50;
const SYSTEM_PARTS: u64 = 5;

/// Upper bounds on the uncounted time of freeing what one fault mapped, and of one switch.
const NS_PER_PAGE_FAULT: u64 = 3_000;
const NS_PER_SWITCH: u64 = 10_000;
/// An upper bound on the uncounted time of unmapping memory that a child has from its parent, and took
/// no fault for.
const NS_PER_INHERITED_KIB: u64 = 25;
/// An upper bound on the whole exit of a process that lives for about a tick.
const NS_PER_SHORT_EXIT: u64 = 500_000;

/// The fewest page faults that a process takes.
const FAULTS_PER_PROCESS: u64 = 20;

/// A process or a thread that was named, with its CPU time at the last look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    id: u32,
    cpu_time: Option<Duration>,
}

#[derive(Debug)]
pub(super) struct CpuTime<'s> {
    tasks: List<'s, Task>,
    are_threads: bool,
    /// What the tasks have been charged since their counted time was `counted_at_mark`.
    charged: u64,
    counted_at_mark: u64,
    time_missed: u64,
    /// Uncounted nanoseconds that are known to be no loss, beside the usual ones.
    allowance: u64,
}

impl<'s> CpuTime<'s> {
    pub(super) fn new(mut tasks: List<'s, Task>, target: Target<'_>) -> Result<Self, Error> {
        let ids = match &target {
            Target::Processes(ids) | Target::Family(ids) | Target::Threads(ids) => ids,
            Target::Command(pid) | Target::ProcessTree(pid) => core::slice::from_ref(pid),
            _ => &[][..],
        };
        // A command that is held has used no time, so it need not be asked.
        let cpu_time = matches!(target, Target::Command(_)).then_some(Duration::ZERO);
        for &id in ids {
            if tasks.iter().all(|task| task.id != id) {
                tasks.push(Task { id, cpu_time })?;
            }
        }
        let are_threads = matches!(target, Target::Threads(_));
        Ok(Self {
            tasks,
            are_threads,
            charged: 0,
            counted_at_mark: 0,
            time_missed: 0,
            allowance: 0,
        })
    }

    /// The nanoseconds of CPU time that are known to have gone uncounted.
    pub(super) fn time_missed(&self) -> u64 {
        self.time_missed
    }

    /// Takes in what the running tasks have been charged. Call it before the clocks are read.
    pub(super) fn look(&mut self, kernel: &dyn Kernel) {
        let stat_of = if self.are_threads { TaskStat::of_thread } else { TaskStat::of_process };
        for task in self.tasks.iter_mut() {
            let Some(stat) = stat_of(kernel, task.id).filter(|it| !it.is_exiting) else { continue };
            if let Some(before) = task.cpu_time.replace(stat.cpu_time) {
                self.charged += nanoseconds(stat.cpu_time.saturating_sub(before));
            }
        }
    }

    /// Leaves out what was charged so far, after a pause. `counted` is the clocks' time.
    ///
    /// Charges come in ticks, so those of many short stretches cannot be added up.
    pub(super) fn start_anew(&mut self, kernel: &dyn Kernel, counted: u64) {
        self.look(kernel);
        (self.charged, self.counted_at_mark) = (0, counted);
    }

    /// Compares that with the clocks' time. The number of switches is not known here, so only
    /// counters that have all but stopped are told in this way.
    pub(super) fn compare(&mut self, counted: u64) {
        if self.charged >= LEAST_TELLING_NS {
            let gained = counted.saturating_sub(self.counted_at_mark);
            if gained < self.charged / 4 {
                self.time_missed += self.charged - gained;
            }
            (self.charged, self.counted_at_mark) = (0, counted);
        }
    }

    /// Has [`CpuTime::compare_exit`] expect this much more time that is never counted.
    pub(super) fn allow_for(&mut self, time: Duration) {
        self.allowance = nanoseconds(time);
    }

    /// Compares the accounts of a whole command, its children too, with the clocks' time.
    pub(super) fn compare_exit(&mut self, exit: &Exit, counted: u64) {
        let user = nanoseconds(exit.user_time());
        let total = user.saturating_add(nanoseconds(exit.system_time()));
        let allowance = (exit.page_faults.saturating_mul(NS_PER_PAGE_FAULT))
            .saturating_add(exit.context_switches.saturating_mul(NS_PER_SWITCH))
            .saturating_add(self.allowance);
        let unexplained = total.saturating_sub(allowance).saturating_sub(counted);
        // Every exit is also a switch, so there were no more children than this.
        let children = exit.context_switches.min(exit.page_faults / FAULTS_PER_PROCESS);
        // User time is always counted. But all of a short process's time passes for user time,
        // its exit too, unless a tick happens to find it in the kernel.
        let short_exits = children.saturating_mul(NS_PER_SHORT_EXIT);
        let of_user = unexplained.min(user.saturating_sub(short_exits).saturating_sub(counted));
        let inherited_kib = exit.context_switches.saturating_mul(exit.peak_resident_kib);
        let of_system =
            unexplained.saturating_sub(inherited_kib.saturating_mul(NS_PER_INHERITED_KIB));
        for (missed, parts) in [(of_user, USER_PARTS), (of_system, SYSTEM_PARTS)] {
            if missed > LEAST_MISSED_NS + total / parts {
                self.time_missed = self.time_missed.max(missed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a command with these milliseconds of user, system and counted time has lost any.
    fn has_lost(times: [u64; 3], page_faults: u64, switches: u64, resident_mib: u64) -> bool {
        let [user, system, counted] = times.map(Duration::from_millis);
        let exit = Exit::new(0, None)
            .with_cpu_times(user, system)
            .with_faults_and_switches(page_faults, switches)
            .with_peak_resident_kib(resident_mib << 10);
        let mut storage = heapless::Vec::<_, 1>::new();
        let mut cpu_time = CpuTime::new(List::fixed(&mut storage, ""), Target::Command(1)).unwrap();
        cpu_time.compare_exit(&exit, nanoseconds(counted));
        cpu_time.time_missed() > 0
    }

    #[test]
    fn work_that_is_never_counted_is_allowed_for() {
        assert!(!has_lost([9, 0, 1], 50, 2, 1), "an exec");
        assert!(!has_lost([3000, 100, 2500], 225_000, 6000, 2), "thousands of tiny processes");
        assert!(!has_lost([104, 0, 70], 5700, 105, 2), "short processes that no tick found");
        assert!(!has_lost([90, 700, 500], 100, 200_000, 2), "switching all the time");
        assert!(!has_lost([50, 2000, 1100], 260_000, 200, 1024), "forks of a large process");
        assert!(!has_lost([1000, 0, 1500], 100, 2, 1), "stolen time");
    }

    #[test]
    fn a_child_that_was_not_counted_is_noticed_in_either_mode() {
        assert!(has_lost([1000, 10, 950], 500, 20, 4));
        assert!(has_lost([2, 200, 103], 300, 20, 2));
    }
}
