//! Which counters share a group, and the order in which they are opened.

mod capacity;
mod packing;
mod quirks;
mod slots;

pub(super) use capacity::general_counters_for;
pub(super) use packing::MOST_MEMBERS;

use super::{
    CounterEntry, Draft, EventId, Grouping, Heading, Modes, Needs, Placement, Plan, Scaling, Source,
};
use crate::machine::{PmuId, PmuKind};
use crate::{Attr, Catalog, Error, ErrorKind, Flag, Machine, Note, Rate};

/// The most events in one group, which is what one read has room for.
pub(crate) const MAX_GROUP_SIZE: u8 = 250;

const TOO_LARGE: ErrorKind =
    ErrorKind::Limit { what: "events in a group", max: MAX_GROUP_SIZE as u32 };

/// The most limits: two for each core type, of which no machine has over eight.
const MOST_LIMITS: usize = 16;

/// What a [`CounterProbe`](crate::CounterProbe) has found that groups must keep to.
#[derive(Clone, Debug, Default)]
pub(super) struct Limits {
    pub(super) found: heapless::Vec<Limit, MOST_LIMITS>,
    /// Whether a task's groups run only if they are pinned: Linux serves a CPU's own groups first.
    pub(super) outranks_cpus: bool,
}

/// The most general counters that one kind of group may need on one PMU.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub(super) pmu: PmuId,
    pub(super) grouping: Grouping,
    pub(super) general_counters: u8,
    /// Whether a larger group was refused, as opposed to opening and never running.
    pub(super) was_refused: bool,
}

/// Forms the groups of a draft's counters, and puts them in order.
pub(super) struct Grouper<'g, 'a> {
    plan: &'g mut Plan<'a>,
    catalog: Catalog<'a>,
    is_smt_active: bool,
    is_sampling: bool,
    /// `None` if the groups will not be probed.
    limits: Option<&'g Limits>,
}

impl<'g, 'a> Grouper<'g, 'a> {
    pub(super) fn run(draft: &'g mut Draft<'a>, limits: Option<&'g Limits>) -> Result<(), Error> {
        let (catalog, is_smt_active) = (draft.resolver.catalog, draft.is_smt_active);
        let (is_sampling, plan) = (draft.purpose.is_sampling(), &mut draft.plan);
        plan.outline.outranks_cpus =
            plan.counts_tasks() && limits.is_some_and(|it| it.outranks_cpus);
        let mut grouper = Self { plan, catalog, is_smt_active, is_sampling, limits };
        grouper.split_weak_groups();
        grouper.pack_metrics()?;
        grouper.lead_with_slots()?;
        grouper.order_counters()
    }

    fn machine(&self) -> &'a Machine<'a> {
        self.catalog.machine()
    }

    /// The most general counters that a group may need, if a probe has found a limit.
    fn limit_of(&self, pmu: PmuId, grouping: Grouping) -> Option<u8> {
        let limit = self.limits?.found.iter().find(|it| (it.pmu, it.grouping) == (pmu, grouping));
        limit.map(|limit| limit.general_counters)
    }

    /// Takes out of each `{...}:W` the members that keep it from running.
    fn split_weak_groups(&mut self) {
        for index in 0..self.plan.lists.counters.len() {
            let (counters, counter) = (&self.plan.lists.counters, self.plan.lists.counters[index]);
            let so_far = counters[..=index].iter().filter(|it| it.group == counter.group);
            let needs = so_far.filter(|it| it.pmu == counter.pmu).map(|it| it.needs);
            if counter.grouping == Grouping::Weak
                && let Some(limit) = self.limit_of(counter.pmu, Grouping::Weak)
                && general_counters_for(needs) > limit
            {
                self.leave_group(index);
                self.plan.lists.events[counter.event.index()].notes.add(Note::LeftGroup);
            }
        }
    }

    fn leave_group(&mut self, index: usize) {
        let group = self.plan.new_group();
        let counter = &mut self.plan.lists.counters[index];
        (counter.group, counter.grouping) = (group, Grouping::Alone);
    }

    fn order_counters(&mut self) -> Result<(), Error> {
        if !self.is_sampling {
            self.add_residency_clock()?;
        }
        let lists = &mut self.plan.lists;
        lists.opening_order.extend(0..lists.counters.next_index())?;
        crate::sort::sort_by_key(&mut lists.opening_order, |&index| {
            let counter = &lists.counters[index as usize];
            (counter.group, counter.needs != Needs::Slots, index)
        });
        let mut start = 0;
        while let Some(&leader) = self.plan.lists.opening_order.get(start) {
            let in_group =
                |&&index: &&u32| self.plan.counter(index).group == self.plan.counter(leader).group;
            let size = self.plan.lists.opening_order[start..].iter().take_while(in_group).count();
            self.settle_group(start..start + size)?;
            start += size;
        }
        Ok(())
    }

    /// Gives a group its cells and its scaling, and its leader the flags that only it may have.
    fn settle_group(&mut self, positions: core::ops::Range<usize>) -> Result<(), Error> {
        if positions.len() > MAX_GROUP_SIZE.into() {
            return Err(TOO_LARGE.into());
        }
        let members = || {
            self.plan.lists.opening_order[positions.clone()]
                .iter()
                .map(|&index| self.plan.counter(index))
        };
        let leader_flags = [Flag::Pinned, Flag::Exclusive]
            .map(|flag| (flag, members().any(|member| member.attr.has(flag))));
        let reads_group = members().any(|member| member.attr.reads_group());
        let sampled = self.sampled_member(&self.plan.lists.opening_order[positions.clone()]);
        let scaling =
            if members().all(|member| self.machine().pmu(member.pmu).kind() == PmuKind::Software) {
                Scaling::Never
            } else if members().any(|member| self.is_confined(member)) {
                Scaling::Residency
            } else {
                Scaling::TimeEnabled
            };
        for position in positions.clone() {
            let index = self.plan.lists.opening_order[position];
            let counter = &mut self.plan.lists.counters[index as usize];
            for (flag, is_wanted) in leader_flags {
                counter.attr = counter.attr.with(flag, is_wanted && position == positions.start);
            }
            counter.attr.reads_group = reads_group;
            if reads_group && Some(index) != sampled {
                // x86 refuses precision to an event that takes no samples.
                counter.attr = counter.attr.with_rate(Rate::Period(0)).with_precise_ip(0);
            }
            counter.scaling = scaling;
            self.plan.outline.add_cells(counter, self.plan.lists.cpus.run(counter.cpus))?;
        }
        Ok(())
    }

    /// The member that is sampled if the group is read with `:S`: the first that the user wrote.
    ///
    /// The kernel samples neither a share nor the `slots` that leads one.
    fn sampled_member(&self, group: &[u32]) -> Option<u32> {
        let needs = |index: &u32| self.plan.counter(*index).needs;
        let has_shares = group.iter().any(|index| needs(index) == Needs::ShareOfSlots);
        let is_barred =
            |index: &u32| has_shares && matches!(needs(index), Needs::Slots | Needs::ShareOfSlots);
        group.iter().copied().min_by_key(|index| (is_barred(index), *index))
    }

    /// Whether a task's counter stops when the task moves to some other CPU.
    fn is_confined(&self, counter: &CounterEntry) -> bool {
        counter.placement == Placement::TaskOnCpus
            || counter.placement == Placement::FollowsTask && counter.cpus != self.plan.outline.cpus
    }

    /// Adds the clock of the time that a task spends on each CPU, if a counter needs it.
    ///
    /// A counter's own times cannot tell waiting for a counter from running on another core type.
    /// A software event for each CPU runs just when the task is there, which settles it.
    fn add_residency_clock(&mut self) -> Result<(), Error> {
        let is_hardware = |counter: &CounterEntry| self.machine().pmu(counter.pmu).is_core();
        let mut counters = self.plan.lists.counters.iter();
        let confined = counters.find(|counter| is_hardware(counter) && self.is_confined(counter));
        let software = self.machine().pmus().find(|pmu| pmu.pmu_type() == Attr::SOFTWARE);
        let Some((&confined, software)) = confined.zip(software) else { return Ok(()) };
        let group = self.plan.new_group();
        let lists = &mut self.plan.lists;
        let index = lists.counters.push(CounterEntry {
            event: EventId(lists.events.next_index()),
            pmu: software.id(),
            attr: Attr::DUMMY,
            cpus: self.plan.outline.cpus,
            placement: Placement::TaskOnCpus,
            modes: Modes::Chosen,
            group,
            grouping: Grouping::Alone,
            needs: Needs::General,
            ..confined
        })?;
        let source = Source::Counters(lists.counters.since(index));
        self.plan.add_event(Heading::default(), source)?;
        self.plan.outline.residency = Some(index);
        Ok(())
    }
}
