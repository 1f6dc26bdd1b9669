//! Trying a plan's groups on the kernel, to learn how many counters there really are.

use core::fmt;

use super::grouping::{Limit, Limits, MOST_MEMBERS, general_counters_for};
use super::{Grouping, Plan, PlanStorage, Planner, Scope};
use crate::counters::HEADER_WORDS;
use crate::kernel::link_of;
use crate::machine::PmuId;
use crate::{
    Attr, Capacity, Catalog, Control, Descriptor, Errno, Error, Flag, Kernel, Link, Machine, Step,
    Subject, When,
};

/// The groups that another plan could make smaller.
const MENDABLE: [Grouping; 2] = [Grouping::Packed, Grouping::Weak];

/// Finds a plan whose groups run, where a table promises more counters than there are.
///
/// A hypervisor may offer fewer, another tool may hold some, and an unknown CPU has no table. The
/// probe tries a plan's groups, and has it made again for as long as they do not run:
///
/// ```
/// use pmuscope_core::{Catalog, CounterProbe, Error, Machine, Planner, Scope};
///
/// let kernel = pmuscope_sys::Linux::new();
/// let machine = Machine::discover(&kernel)?;
/// let mut probe = CounterProbe::new();
/// let plan = probe.fit(&kernel, || {
///     let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
///     planner.add_metrics("insn_per_cycle")?;
///     Ok::<_, Error>(planner)
/// })?;
/// if let Some(findings) = probe.findings(plan.machine()) {
///     println!("{findings}");
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct CounterProbe {
    limits: Limits,
    must_share: bool,
}

/// The outcome of running a group for a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trial {
    Ran,
    Refused,
    NeverRan,
    /// Nothing was learnt about the counters.
    Inconclusive,
}

impl Planner<'_> {
    /// Keeps the groups within what `probe` has found so far.
    ///
    /// The plan is meant for [`CounterProbe::accepts`]: a CPU that has no table is taken to have
    /// many counters until the probe finds otherwise. [`CounterProbe::fit`] does both.
    pub fn set_probe(&mut self, probe: &CounterProbe) {
        self.limits = Some(probe.limits.clone());
    }
}

impl CounterProbe {
    /// A probe that has found nothing yet.
    pub const fn new() -> Self {
        let limits = Limits { found: heapless::Vec::new(), outranks_cpus: false };
        Self { limits, must_share: false }
    }

    /// Sets whether the PMU must be shared, so that a task's groups are never pinned to go before
    /// another tool's.
    ///
    /// Use it where the calling thread has counters of its own open, which pinning would starve.
    #[doc(hidden)]
    #[must_use]
    pub fn sharing(self, must_share: bool) -> Self {
        Self { must_share, ..self }
    }

    /// Finishes a planner from `fill` again and again, until the plan's groups run.
    pub fn fit<'a, E: From<Error>>(
        &mut self,
        kernel: &dyn Kernel,
        mut fill: impl FnMut() -> Result<Planner<'a>, E>,
    ) -> Result<Plan<'a>, E> {
        loop {
            let plan = self.finish(fill()?)?;
            if self.accepts(kernel, &plan) {
                return Ok(plan);
            }
        }
    }

    /// Finds a plan as [`CounterProbe::fit`] does, in lent storage. `fill` is given each planner.
    pub fn fit_in<'a, E: From<Error>, C: Capacity>(
        &mut self,
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
        scope: Scope<'_>,
        storage: &'a mut PlanStorage<C>,
        fill: &dyn Fn(&mut Planner<'_>) -> Result<(), E>,
    ) -> Result<Plan<'a>, E> {
        // A trial only borrows the storage for a moment, so the plan that stays is made once more.
        loop {
            let mut planner = Planner::new_in(catalog, kernel, scope, storage)?;
            fill(&mut planner)?;
            if self.accepts(kernel, &self.finish(planner)?) {
                break;
            }
        }
        let mut planner = Planner::new_in(catalog, kernel, scope, storage)?;
        fill(&mut planner)?;
        Ok(self.finish(planner)?)
    }

    /// Runs, for a moment and on the user side of the calling thread, each group that another plan
    /// could mend: those that the planner formed, `{...}:W`, and those that need Intel's `slots`.
    ///
    /// False if the plan has to be made again. Each such answer tightens a limit, so there are only
    /// a few. A plan with no such group, or for a machine with no core PMU, costs no system call.
    pub fn accepts(&mut self, kernel: &dyn Kernel, plan: &Plan<'_>) -> bool {
        if !plan.machine.has_core_pmu() {
            return true;
        }
        // A thread's groups wait behind those of its CPU. Groups for CPUs will not, so they are
        // tried pinned, which yields only to what else is pinned.
        let prober =
            Prober { kernel, plan, pins: !plan.counts_tasks() || plan.outline.outranks_cpus };
        let may_be_outranked = !prober.pins && !self.must_share;
        if let Some(link) = link_of(kernel) {
            prober.submit_trials(link, may_be_outranked);
        }
        if may_be_outranked && prober.is_outranked() {
            return core::mem::replace(&mut self.limits.outranks_cpus, true);
        }
        let mut is_accepted = true;
        for pmu in plan.machine.core_pmus() {
            for grouping in MENDABLE {
                let limit = prober.find_limit(pmu.id(), grouping);
                is_accepted &= !limit.is_some_and(|limit| self.lower(limit));
            }
        }
        is_accepted
    }

    /// Says, in a sentence for the user, why there was more than one plan.
    ///
    /// `None` if there was not, or if the rows themselves say why.
    pub fn findings(&self, machine: &Machine<'_>) -> Option<impl fmt::Display> {
        let limits = self.limits.found.iter().filter(|limit| limit.grouping == Grouping::Packed);
        (self.limits.outranks_cpus || limits.clone().next().is_some()).then_some(fmt::from_fn(
            move |f| {
                let mut separator = "";
                if self.limits.outranks_cpus {
                    f.write_str(
                        "another tool is using the counters, so ours are pinned to go first",
                    )?;
                    separator = "; ";
                }
                for limit in limits.clone() {
                    let pmu = machine.core_pmus().find(|pmu| pmu.id() == limit.pmu);
                    write!(f, "{separator}planned again with smaller groups: ")?;
                    limit.describe(f, pmu.map_or("a core PMU", |pmu| pmu.name()))?;
                    separator = "; ";
                }
                Ok(())
            },
        ))
    }

    fn finish<'a>(&self, mut planner: Planner<'a>) -> Result<Plan<'a>, Error> {
        planner.set_probe(self);
        planner.finish()
    }

    /// Whether the next plan will be held to less than the last.
    fn lower(&mut self, limit: Limit) -> bool {
        let kind = |limit: &Limit| (limit.pmu, limit.grouping);
        match self.limits.found.iter_mut().find(|known| kind(known) == kind(&limit)) {
            Some(known) if known.general_counters <= limit.general_counters => false,
            Some(known) => {
                *known = limit;
                true
            }
            None => self.limits.found.push(limit).is_ok(),
        }
    }
}

impl Limit {
    fn describe(self, f: &mut fmt::Formatter<'_>, pmu: &str) -> fmt::Result {
        let (fate, cause) = if self.was_refused {
            ("refused", "it has fewer than were assumed, as under a hypervisor")
        } else {
            ("never ran", "the NMI watchdog or another tool holds some")
        };
        match self.general_counters {
            0 => write!(f, "the kernel {fate} even the smallest on {pmu}"),
            1 => write!(f, "the kernel {fate} one that needs 2 general counters of {pmu}"),
            most => {
                write!(f, "the kernel {fate} one that needs over {most} general counters of {pmu}")
            }
        }?;
        write!(f, ", so {cause}")
    }
}

#[derive(Clone, Copy)]
struct Prober<'p> {
    kernel: &'p dyn Kernel,
    plan: &'p Plan<'p>,
    pins: bool,
}

impl<'p> Prober<'p> {
    /// Whether some group runs only if pinned. The pinned trial comes last, since it keeps the
    /// CPU's groups off the counters until the next tick.
    fn is_outranked(self) -> bool {
        self.outrankable().any(|group| {
            self.try_group(group) == Trial::NeverRan
                && Self { pins: true, ..self }.try_group(group) == Trial::Ran
        })
    }

    fn outrankable(self) -> impl Iterator<Item = &'p [u32]> {
        let plan = self.plan;
        plan.groups().filter(move |group| {
            let leader = plan.counter(group[0]);
            group.len() > 1 && (leader.grouping == Grouping::Packed || plan.is_slots(leader))
        })
    }

    fn groups_of(self, pmu: PmuId, grouping: Grouping) -> impl Iterator<Item = &'p [u32]> {
        let plan = self.plan;
        plan.groups().filter(move |group| {
            group.len() > 1
                && (plan.core_of(group), plan.counter(group[0]).grouping) == (Some(pmu), grouping)
        })
    }

    /// Has a link make, in one batch, the trials that are asked for if all is well.
    fn submit_trials(self, link: &dyn Link, may_be_outranked: bool) {
        // The groups of all but one type of core will not run, and are tried a second time.
        let has_types = self.plan.machine.core_pmus().nth(1).is_some();
        let mut has_trials = false;
        let mut submit = |prober: Self, group: &[u32]| {
            for (&index, is_member) in group.iter().zip((0..).map(|at| at > 0)) {
                let (attr, subject) = (prober.attr(index, is_member), Subject::Thread(0));
                link.submit(When::Now, Step::Open { attr, subject, cpu: None, is_member });
            }
            link.submit(When::Now, Step::Try);
            has_trials = true;
        };
        for group in self.outrankable().filter(|_| may_be_outranked) {
            submit(self, group);
            if has_types {
                submit(Self { pins: true, ..self }, group);
            }
        }
        for pmu in self.plan.machine.core_pmus() {
            for group in MENDABLE.into_iter().flat_map(|it| self.groups_of(pmu.id(), it)) {
                submit(self, group);
                if has_types {
                    submit(self, &group[..1]);
                }
            }
        }
        // If the link is lost, the trials are inconclusive, and the next step says so.
        let _ = has_trials.then(|| link.complete(When::Now));
    }

    fn find_limit(self, pmu: PmuId, grouping: Grouping) -> Option<Limit> {
        let (mut ran, mut refused, mut never_ran) = (None, None, None);
        for group in self.groups_of(pmu, grouping) {
            let members = group.iter().map(|&index| self.plan.counter(index));
            let size =
                Some(general_counters_for(members.filter(|it| it.pmu == pmu).map(|it| it.needs)));
            match self.judge(group) {
                Trial::Ran => ran = ran.max(size),
                Trial::Refused => refused = refused.max(size),
                Trial::NeverRan => never_ran = never_ran.max(size),
                Trial::Inconclusive => {}
            }
        }
        // If a group as large ran, it is two of the events that clash, and opening parts them.
        let was_refused = refused > ran.max(never_ran);
        let size = if was_refused { refused? } else { never_ran? };
        Some(Limit { pmu, grouping, general_counters: size.saturating_sub(1), was_refused })
    }

    /// Tries a group, and blames it only for what its size causes.
    ///
    /// No group runs on another type of core or on a PMU that is all taken, so one is only blamed
    /// if its leader runs alone. It gets a second try, in case the thread moved in between.
    fn judge(self, group: &[u32]) -> Trial {
        match self.try_group(group) {
            Trial::NeverRan if self.try_group(&group[..1]) == Trial::Ran => self.try_group(group),
            Trial::NeverRan => Trial::Inconclusive,
            trial => trial,
        }
    }

    fn try_group(self, group: &[u32]) -> Trial {
        let mut opened = heapless::Vec::<Descriptor, MOST_MEMBERS>::new();
        let trial = group.iter().try_for_each(|&index| self.join(index, &mut opened));
        let trial = trial.err().or_else(|| opened.first().map(|&leader| self.run(leader)));
        opened.iter().rev().for_each(|&descriptor| self.kernel.close(descriptor));
        trial.unwrap_or(Trial::Inconclusive)
    }

    /// Opens one more member of a group.
    ///
    /// An event that is refused on its own too says nothing about the group, and is left out. So
    /// is any that a `{...}:W` has no room for, since opening will take it out.
    fn join(
        self,
        index: u32,
        opened: &mut heapless::Vec<Descriptor, MOST_MEMBERS>,
    ) -> Result<(), Trial> {
        match self.open(index, opened.first().copied()) {
            Ok(descriptor) => opened.push(descriptor).map_err(|descriptor| {
                self.kernel.close(descriptor);
                Trial::Inconclusive
            }),
            Err(_) if opened.is_empty() || self.plan.counter(index).grouping == Grouping::Weak => {
                Ok(())
            }
            Err(_) => match self.open(index, None) {
                Ok(alone) => {
                    self.kernel.close(alone);
                    Err(Trial::Refused)
                }
                Err(_) => Ok(()),
            },
        }
    }

    fn open(self, index: u32, leader: Option<Descriptor>) -> Result<Descriptor, Errno> {
        self.kernel.open(&self.attr(index, leader.is_some()), Subject::Thread(0), None, leader)
    }

    fn attr(self, index: u32, is_member: bool) -> Attr {
        (self.plan.counter(index).attr.for_user_side())
            .with(Flag::ExcludeUser, false)
            .with(Flag::Disabled, !is_member)
            .with(Flag::Pinned, !is_member && self.pins)
    }

    /// Enables a group and reads it at once: the kernel schedules a running thread's group right away.
    fn run(self, leader: Descriptor) -> Trial {
        let mut words = [0; HEADER_WORDS + MOST_MEMBERS];
        let enabled = self.kernel.control(leader, Control::Enable);
        match (enabled.and_then(|()| self.kernel.read(leader, &mut words)), words) {
            (Ok(0), _) | (Ok(_), [_, (1..), 0, ..]) => Trial::NeverRan,
            (Ok(_), [_, _, (1..), ..]) => Trial::Ran,
            _ => Trial::Inconclusive,
        }
    }
}
