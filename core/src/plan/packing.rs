//! Putting each metric's core events into one group, where they fit, so that they are counted
//! at the same times. Metrics share groups, to keep multiplexing down.

use super::entries::Needs;
use super::slots::slots_need;
use super::{CounterEntry, EventEntry, EventId, GroupId, Grouping, MetricId, Planner, Source};
use crate::resolve::{Encoded, Generic};
use crate::table::PmuLayout;
use crate::{Error, Flag};

/// Nearly every core has this many general counters. A group that is refused is split anyway.
const ASSUMED_COUNTERS: u8 = 4;

impl Planner<'_> {
    pub(super) fn needs(&self, encoded: &Encoded<'_>) -> Needs {
        let fixed_counters =
            self.resolver.catalog.layout(encoded.pmu).map_or(0, PmuLayout::fixed_counters);
        // A core with one fixed counter has it for cycles. The numbers are Intel's.
        let fixed = match encoded.generic {
            Some(Generic::CYCLES) if fixed_counters >= 1 => Some(1),
            Some(Generic::INSTRUCTIONS) if fixed_counters >= 2 => Some(0),
            _ => encoded.in_table().and_then(|event| event.counters()?.fixed),
        };
        slots_need(encoded).or(fixed.map(Needs::Fixed)).unwrap_or(Needs::General)
    }

    pub(super) fn can_share_group(&self, a: &CounterEntry, b: &CounterEntry) -> bool {
        let cgroup =
            |counter: &CounterEntry| self.plan.text(self.plan.event(counter.event).heading.cgroup);
        (a.pmu, a.cpus, a.placement) == (b.pmu, b.cpus, b.placement) && cgroup(a) == cgroup(b)
    }

    pub(super) fn pack_metrics(&mut self) -> Result<(), Error> {
        for id in self.plan.metric_ids() {
            if self.plan.lists.metrics[id.index()].wants_group {
                self.pack(id)?;
            }
        }
        Ok(())
    }

    fn pack(&mut self, id: MetricId) -> Result<(), Error> {
        self.clear_marks();
        self.mark(self.plan.lists.metrics[id.index()].formula);
        self.spread_marks();
        let Some(&first) = self.wanted_counters().next() else { return Ok(()) };
        let is_groupable = |counter| self.can_share_group(counter, &first);
        if self.wanted_counters().count() < 2
            || !self.wanted_counters().all(is_groupable)
            || !self.fits(&first, None)
        {
            return Ok(());
        }
        let home = self.best_group(&first).unwrap_or_else(|| self.new_group());
        for event in self.plan.event_ids() {
            if self.wanted_counter(event).is_some() && self.copy_in(event, home).is_none() {
                self.move_or_copy(event, home)?;
            }
        }
        self.plan.lists.metrics[id.index()].home = Some(home);
        Ok(())
    }

    /// The counter of a marked event, if it is on a core PMU.
    fn wanted_counter(&self, event: EventId) -> Option<&CounterEntry> {
        match self.plan.counters_of(event) {
            [only]
                if self.plan.event(event).is_marked && self.machine().pmu(only.pmu).is_core() =>
            {
                Some(only)
            }
            _ => None,
        }
    }

    fn wanted_counters(&self) -> impl Iterator<Item = &CounterEntry> {
        self.plan.event_ids().filter_map(|event| self.wanted_counter(event))
    }

    fn original_of(&self, counter: &CounterEntry) -> EventId {
        self.plan.event(counter.event).copy_of.unwrap_or(counter.event)
    }

    fn members(&self, group: Option<GroupId>) -> impl Iterator<Item = &CounterEntry> {
        self.plan.lists.counters.iter().filter(move |counter| Some(counter.group) == group)
    }

    /// The event itself or its copy, whichever `group` has.
    pub(super) fn copy_in(&self, event: EventId, group: GroupId) -> Option<EventId> {
        self.members(Some(group))
            .find(|member| self.original_of(member) == event)
            .map(|member| member.event)
    }

    /// The group that has the most of the wanted events, and all of them or room for the rest.
    fn best_group(&self, like: &CounterEntry) -> Option<GroupId> {
        let is_wanted = |member: &CounterEntry| self.plan.event(self.original_of(member)).is_marked;
        let wanted = self.wanted_counters().count();
        let grouped =
            self.plan.lists.counters.iter().filter(|host| {
                host.grouping != Grouping::Alone && self.can_share_group(host, like)
            });
        let later_than = |last: Option<GroupId>| {
            grouped.clone().filter(|host| Some(host.group) > last).min_by_key(|host| host.group)
        };
        core::iter::successors(later_than(None), |host| later_than(Some(host.group)))
            .map(|host| {
                (host, self.members(Some(host.group)).filter(|member| is_wanted(member)).count())
            })
            .filter(|&(host, held)| {
                held >= wanted
                    || host.grouping == Grouping::Packed && self.fits(like, Some(host.group))
            })
            .min_by_key(|&(_, held)| wanted.saturating_sub(held))
            .map(|(host, _)| host.group)
    }

    /// Whether the wanted events and the others of `group` can all have a counter at once.
    fn fits(&self, like: &CounterEntry, group: Option<GroupId>) -> bool {
        let others = self
            .members(group)
            .filter(|member| !self.plan.event(self.original_of(member)).is_marked);
        let (mut general, mut fixed_taken) = (0_usize, 0_u64);
        for counter in self.wanted_counters().chain(others) {
            match counter.needs {
                Needs::Fixed(number @ 0..64) if fixed_taken >> number & 1 == 0 => {
                    fixed_taken |= 1 << number;
                }
                Needs::Fixed(_) | Needs::General => general += 1,
                Needs::Slots | Needs::ShareOfSlots => {}
            }
        }
        let layout = self.resolver.catalog.layout(self.machine().pmu(like.pmu));
        let counters = layout.map_or(ASSUMED_COUNTERS, PmuLayout::general_counters);
        // The kernel checks a group against an empty PMU, so this one would open and never run.
        general + usize::from(self.machine().has_watchdog()) <= counters.into()
    }

    fn move_or_copy(&mut self, event: EventId, group: GroupId) -> Result<(), Error> {
        let lists = &mut self.plan.lists;
        let original = lists.events[event.index()];
        let index = original.counters().range().start;
        let mut counter =
            CounterEntry { group, grouping: Grouping::Packed, ..lists.counters[index] };
        let is_special = counter.attr.has(Flag::Pinned) || counter.attr.has(Flag::Exclusive);
        if lists.counters[index].grouping == Grouping::Alone && !is_special {
            lists.counters[index] = counter;
            return Ok(());
        }
        counter.event = EventId(lists.events.next_index());
        counter.attr = counter.attr.with(Flag::Pinned, false).with(Flag::Exclusive, false);
        let index = lists.counters.push(counter)?;
        let source = Source::Counters(lists.counters.since(index));
        let mut copy = EventEntry { source, copy_of: Some(event), is_marked: false, ..original };
        copy.heading.role = super::Role::Input;
        lists.events.push(copy).map(drop)
    }
}
