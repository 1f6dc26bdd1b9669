//! Trying a plan's groups on the kernel, to learn how many counters there really are.

use core::fmt;

use super::capacity::general_counters_for;
use super::packing::MOST_MEMBERS;
use super::{Grouping, Plan, Planner};
use crate::machine::PmuId;
use crate::{Control, Descriptor, Errno, Flag, Kernel, Machine, Subject};

/// No machine has more types of core.
const MOST_CORE_PMUS: usize = 8;

/// What a read gives before the values: their number, `time_enabled` and `time_running`.
const HEADER_WORDS: usize = 3;

/// Finds a plan whose groups run, where a table promises more counters than there are.
///
/// A hypervisor may offer fewer, another tool may hold some, and an unknown CPU has no table. Plan,
/// and plan again for as long as the probe does not accept the result:
///
/// ```
/// use pmuscope_core::{Catalog, CounterProbe, Machine, Planner, Scope};
///
/// let kernel = pmuscope_sys::Linux::new();
/// let machine = Machine::discover(&kernel)?;
/// let mut probe = CounterProbe::new();
/// let plan = loop {
///     let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
///     planner.set_probe(&probe);
///     planner.add_metrics("insn_per_cycle")?;
///     let plan = planner.finish()?;
///     if probe.accepts(&kernel, &plan) {
///         break plan;
///     }
/// };
/// if let Some(findings) = probe.findings(plan.machine()) {
///     println!("{findings}");
/// }
/// # Ok::<(), pmuscope_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CounterProbe {
    limits: heapless::Vec<Limit, MOST_CORE_PMUS>,
}

#[derive(Clone, Copy, Debug)]
struct Limit {
    pmu: PmuId,
    general_counters: u8,
    cause: Trial,
}

/// What became of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trial {
    Ran,
    Refused,
    NeverRan,
    /// Nothing was learnt about the counters.
    Inconclusive,
}

impl Planner<'_> {
    /// Keeps the metrics' groups within what `probe` has found so far.
    ///
    /// The plan is meant for [`CounterProbe::accepts`]: a CPU that has no table is taken to have
    /// many counters until the probe finds otherwise.
    pub fn set_probe(&mut self, probe: &CounterProbe) {
        self.probe = Some(probe.clone());
    }
}

impl CounterProbe {
    /// A probe that has found nothing yet.
    pub const fn new() -> Self {
        Self { limits: heapless::Vec::new() }
    }

    /// Runs each group that the planner formed for a moment, on the user side of the calling thread.
    ///
    /// False if the groups have to be smaller. Each such answer lowers a limit, so there are only a
    /// few. A plan with no such group, or for a machine with no core PMU, costs no system call.
    pub fn accepts(&mut self, kernel: &dyn Kernel, plan: &Plan<'_>) -> bool {
        let mut is_accepted = true;
        for pmu in plan.machine.core_pmus().filter(|_| plan.machine.has_core_pmu()) {
            let limit = Prober { kernel, plan }.find_limit(pmu.id());
            is_accepted &= !limit.is_some_and(|limit| self.lower(limit));
        }
        is_accepted
    }

    /// Says, in a sentence for the user, why there was more than one plan. None if there was not.
    pub fn findings(&self, machine: &Machine<'_>) -> Option<impl fmt::Display> {
        (!self.limits.is_empty()).then_some(fmt::from_fn(move |f| {
            f.write_str("planned again with smaller groups: ")?;
            for limit in &self.limits {
                let pmu = machine.core_pmus().find(|pmu| pmu.id() == limit.pmu);
                limit.describe(f, pmu.map_or("a core PMU", |pmu| pmu.name()))?;
            }
            f.write_str("a hypervisor or another tool may hold some counters")
        }))
    }

    pub(super) fn limit_of(&self, pmu: PmuId) -> Option<u8> {
        self.limits.iter().find(|limit| limit.pmu == pmu).map(|limit| limit.general_counters)
    }

    /// Whether the next plan will be held to less than the last.
    fn lower(&mut self, limit: Limit) -> bool {
        match self.limits.iter_mut().find(|known| known.pmu == limit.pmu) {
            Some(known) if known.general_counters <= limit.general_counters => false,
            Some(known) => {
                *known = limit;
                true
            }
            None => self.limits.push(limit).is_ok(),
        }
    }
}

impl Limit {
    fn describe(self, f: &mut fmt::Formatter<'_>, pmu: &str) -> fmt::Result {
        let fate = if self.cause == Trial::Refused { "refused" } else { "never ran" };
        match self.general_counters {
            0 => write!(f, "the kernel {fate} even the smallest on {pmu}; "),
            1 => write!(f, "the kernel {fate} one that needs 2 general counters of {pmu}; "),
            most => {
                write!(
                    f,
                    "the kernel {fate} one that needs over {most} general counters of {pmu}; "
                )
            }
        }
    }
}

struct Prober<'p> {
    kernel: &'p dyn Kernel,
    plan: &'p Plan<'p>,
}

impl Prober<'_> {
    fn find_limit(&self, pmu: PmuId) -> Option<Limit> {
        let is_packed = |group: &&[u32]| {
            let leader = self.plan.counter(group[0]);
            group.len() > 1 && (leader.pmu, leader.grouping) == (pmu, Grouping::Packed)
        };
        let (mut ran, mut refused, mut never_ran) = (None, None, None);
        for group in self.plan.groups().filter(is_packed) {
            let needs = group.iter().map(|&index| self.plan.counter(index).needs);
            let size = Some(general_counters_for(needs));
            match self.judge(group) {
                Trial::Ran => ran = ran.max(size),
                Trial::Refused => refused = refused.max(size),
                Trial::NeverRan => never_ran = never_ran.max(size),
                Trial::Inconclusive => {}
            }
        }
        // If a group as large ran, it is two of the events that clash, and opening parts them.
        let (size, cause) = if refused > ran.max(never_ran) {
            (refused?, Trial::Refused)
        } else {
            (never_ran?, Trial::NeverRan)
        };
        Some(Limit { pmu, general_counters: size.saturating_sub(1), cause })
    }

    /// No group runs on another type of core or on a PMU that is all taken, so one is only blamed
    /// if its leader runs alone. It gets a second try, in case the thread moved in between.
    fn judge(&self, group: &[u32]) -> Trial {
        match self.try_group(group) {
            Trial::NeverRan if self.try_group(&group[..1]) == Trial::Ran => self.try_group(group),
            Trial::NeverRan => Trial::Inconclusive,
            trial => trial,
        }
    }

    fn try_group(&self, group: &[u32]) -> Trial {
        let mut opened = heapless::Vec::<Descriptor, MOST_MEMBERS>::new();
        let trial = group.iter().try_for_each(|&index| self.join(index, &mut opened));
        let trial = trial.err().or_else(|| opened.first().map(|&leader| self.run(leader)));
        opened.iter().rev().for_each(|&descriptor| self.kernel.close(descriptor));
        trial.unwrap_or(Trial::Inconclusive)
    }

    /// An event that is refused on its own too says nothing about the group, and is left out.
    fn join(
        &self,
        index: u32,
        opened: &mut heapless::Vec<Descriptor, MOST_MEMBERS>,
    ) -> Result<(), Trial> {
        match self.open(index, opened.first().copied()) {
            Ok(descriptor) => opened.push(descriptor).map_err(|descriptor| {
                self.kernel.close(descriptor);
                Trial::Inconclusive
            }),
            Err(_) if opened.is_empty() => Ok(()),
            Err(_) => self.open(index, None).map_or(Ok(()), |alone| {
                self.kernel.close(alone);
                Err(Trial::Refused)
            }),
        }
    }

    /// A thread's groups wait behind those of its CPU. Groups for CPUs will not, so they are tried
    /// pinned, which yields only to what else is pinned.
    fn open(&self, index: u32, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        let attr = (self.plan.counter(index).attr.for_user_side())
            .with(Flag::ExcludeUser, false)
            .with(Flag::Disabled, leader.is_none())
            .with(Flag::Pinned, leader.is_none() && !self.plan.counts_tasks);
        self.kernel.open(&attr, Subject::Thread(0), None, leader)
    }

    /// The kernel schedules a running thread's group as it is enabled, so there is no need to wait.
    fn run(&self, leader: Descriptor) -> Trial {
        let mut words = [0; HEADER_WORDS + MOST_MEMBERS];
        let enabled = self.kernel.control(leader, Control::Enable);
        match (enabled.and_then(|()| self.kernel.read(leader, &mut words)), words) {
            (Ok(0), _) | (Ok(_), [_, (1..), 0, ..]) => Trial::NeverRan,
            (Ok(_), [_, _, (1..), ..]) => Trial::Ran,
            _ => Trial::Inconclusive,
        }
    }
}
