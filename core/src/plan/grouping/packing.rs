//! Putting the metrics' core events into groups, so that each metric's are counted at the same
//! times and there are few groups to multiplex.
//!
//! It is a best-fit packing, largest metric first. Until it is done, the plan's opening order lists
//! the counters that have a group, so that [`Plan::groups`](crate::Plan::groups) gives the groups.

use super::Grouper;
use super::capacity::{PmuCapacity, general_counters_for};
use crate::plan::{
    Cohesion, CounterEntry, EventEntry, EventId, GroupId, Grouping, MetricId, Role, Source,
};
use crate::{Error, Flag};

/// The most members of a packed group, which is more than any core counts at once.
pub(crate) const MOST_MEMBERS: usize = 48;

type Members<'p> = heapless::Vec<&'p CounterEntry, MOST_MEMBERS>;

impl Grouper<'_, '_> {
    pub(super) fn pack_metrics(&mut self) -> Result<(), Error> {
        if self.plan.lists.metrics.iter().all(|metric| metric.cohesion == Cohesion::Derived) {
            return Ok(());
        }
        self.list_users_groups()?;
        self.measure_metrics();
        self.for_each_ungrouped(Self::keep_together)?;
        self.for_each_ungrouped(|grouper, _| grouper.place_marked())?;
        self.mark_all_inputs();
        self.place_marked()?;
        self.for_each_ungrouped(|grouper, id| {
            grouper.plan.lists.metrics[id.index()].own_group = grouper.nearest_group();
            Ok(())
        })?;
        self.plan.lists.opening_order.truncate(0);
        Ok(())
    }

    fn list_users_groups(&mut self) -> Result<(), Error> {
        for index in 0..self.plan.lists.counters.next_index() {
            if self.plan.counter(index).grouping != Grouping::Alone {
                self.list(index)?;
            }
        }
        Ok(())
    }

    /// Puts a counter behind the others of its group.
    fn list(&mut self, index: u32) -> Result<(), Error> {
        let (lists, group) = (&self.plan.lists, self.plan.counter(index).group);
        let position =
            lists.opening_order.partition_point(|&other| self.plan.counter(other).group <= group);
        self.plan.lists.opening_order.push(index)?;
        self.plan.lists.opening_order[position..].rotate_right(1);
        Ok(())
    }

    fn measure_metrics(&mut self) {
        for id in self.plan.metric_ids() {
            if self.plan.metric(id).cohesion != Cohesion::Derived {
                self.plan.mark_inputs(self.plan.metric(id).formula);
                let needs = self.wanted_counters().map(|counter| counter.needs);
                let size = general_counters_for(needs);
                self.plan.lists.metrics[id.index()].general_counters = size;
            }
        }
    }

    /// Visits the metrics that have no group, with their events marked. Those that must be together
    /// come first, and among them the largest.
    fn for_each_ungrouped(
        &mut self,
        visit: impl Fn(&mut Self, MetricId) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut last = None;
        loop {
            let ungrouped = self.plan.metric_ids().filter_map(|id| {
                let metric = self.plan.metric(id);
                let rank = (metric.cohesion, u8::MAX - metric.general_counters, id);
                (metric.own_group.is_none() && metric.cohesion != Cohesion::Derived).then_some(rank)
            });
            last = ungrouped.filter(|&rank| Some(rank) > last).min();
            let Some((.., id)) = last else { return Ok(()) };
            self.plan.mark_inputs(self.plan.metric(id).formula);
            visit(self, id)?;
        }
    }

    /// Marks what thresholds read too, which may be counted at any time.
    fn mark_all_inputs(&mut self) {
        self.plan.clear_marks();
        for id in self.plan.metric_ids() {
            let metric = *self.plan.metric(id);
            if metric.cohesion != Cohesion::Derived {
                self.plan.mark(metric.threshold.unwrap_or(metric.formula));
            }
        }
        self.plan.spread_marks();
    }

    /// Gives the marked events one group, if they fit.
    fn keep_together(&mut self, id: MetricId) -> Result<(), Error> {
        let Some((wanted, capacity)) = self.wanted_as_group() else { return Ok(()) };
        let existing = self.best_group(&wanted, &capacity);
        let may_start_group = self.plan.metric(id).cohesion == Cohesion::Together
            || wanted.iter().all(|counter| is_movable(counter));
        let is_placed = existing.is_some() || may_start_group && capacity.holds(&wanted);
        drop(wanted);
        if !is_placed {
            return Ok(());
        }
        let own_group = existing.unwrap_or_else(|| self.plan.new_group());
        for event in self.plan.event_ids() {
            if self.wanted_counter(event).is_some() && self.plan.copy_in(event, own_group).is_none()
            {
                self.move_or_copy(event, own_group)?;
            }
        }
        self.plan.lists.metrics[id.index()].own_group = Some(own_group);
        Ok(())
    }

    /// The marked events, if there are several and they are of the same PMU and subject.
    fn wanted_as_group(&self) -> Option<(Members<'_>, PmuCapacity)> {
        let wanted = collect(self.wanted_counters())?;
        let [first, _, ..] = wanted[..] else { return None };
        let capacity = self.capacity(first.pmu);
        wanted.iter().all(|other| self.can_share_group(other, first)).then_some((wanted, capacity))
    }

    /// Finds room for each marked event that has no group, near the others and with no copy.
    fn place_marked(&mut self) -> Result<(), Error> {
        for event in self.plan.event_ids() {
            if let Some(counter) = self.wanted_counter(event).filter(|it| is_movable(it)) {
                let existing = self.best_group(&[counter], &self.capacity(counter.pmu));
                let group = existing.unwrap_or_else(|| self.plan.new_group());
                self.move_or_copy(event, group)?;
            }
        }
        Ok(())
    }

    /// The group that `joining` should join: of those that have them all or room for the rest, the first
    /// with the most marked events.
    fn best_group(&self, joining: &[&CounterEntry], capacity: &PmuCapacity) -> Option<GroupId> {
        let mut best = None;
        for group in self.plan.groups() {
            let marked = self.members(group).filter(|member| self.is_wanted(member)).count();
            let is_better = best.is_none_or(|(_, most)| marked > most);
            if is_better && self.has_room_for(group, joining, capacity) {
                best = Some((self.plan.counter(group[0]).group, marked));
            }
        }
        best.map(|(group, _)| group)
    }

    fn has_room_for(
        &self,
        group: &[u32],
        joining: &[&CounterEntry],
        capacity: &PmuCapacity,
    ) -> bool {
        let mut newcomers =
            joining.iter().copied().filter(|it| !self.has(group, it.event)).peekable();
        let Some(&newcomer) = newcomers.peek() else { return true };
        let leader = self.plan.counter(group[0]);
        leader.grouping == Grouping::Packed
            && self.can_share_group(leader, newcomer)
            && collect(self.members(group).chain(newcomers)).is_some_and(|all| capacity.holds(&all))
    }

    /// The own group with which a metric reads the marked events from the fewest groups. It reads
    /// that group's copy of an event if there is one, and otherwise the original.
    fn nearest_group(&self) -> Option<GroupId> {
        let has_copy = |group: &&[u32]| {
            self.members(group)
                .any(|it| self.plan.original_of(it) != it.event && self.is_wanted(it))
        };
        let from_copies = self.plan.groups().filter(has_copy).map(|group| {
            let own_group = self.plan.counter(group[0]).group;
            let elsewhere = self.wanted_counters().filter(|it| !self.has(group, it.event));
            (
                count_groups(elsewhere.map(|counter| counter.group).chain([own_group])),
                Some(own_group),
            )
        });
        let from_originals = (count_groups(self.wanted_counters().map(|it| it.group)), None);
        from_copies.fold(from_originals, Ord::min).1
    }

    pub(super) fn can_share_group(&self, a: &CounterEntry, b: &CounterEntry) -> bool {
        let cgroup =
            |counter: &CounterEntry| self.plan.text(self.plan.event(counter.event).heading.cgroup);
        (a.pmu, a.cpus, a.placement) == (b.pmu, b.cpus, b.placement) && cgroup(a) == cgroup(b)
    }

    /// The counter of a marked event, if it is on a core PMU.
    fn wanted_counter(&self, event: EventId) -> Option<&CounterEntry> {
        if !self.plan.event(event).is_marked {
            return None;
        }
        let [only] = self.plan.counters_of(event) else { return None };
        self.machine().pmu(only.pmu).is_core().then_some(only)
    }

    fn wanted_counters(&self) -> impl Iterator<Item = &CounterEntry> {
        self.plan.event_ids().filter_map(|event| self.wanted_counter(event))
    }

    fn is_wanted(&self, counter: &CounterEntry) -> bool {
        self.wanted_counter(self.plan.original_of(counter)).is_some()
    }

    fn members<'p>(&'p self, group: &'p [u32]) -> impl Iterator<Item = &'p CounterEntry> {
        group.iter().map(|&index| self.plan.counter(index))
    }

    fn has(&self, group: &[u32], event: EventId) -> bool {
        self.members(group).any(|member| self.plan.original_of(member) == event)
    }

    fn move_or_copy(&mut self, event: EventId, group: GroupId) -> Result<(), Error> {
        let lists = &mut self.plan.lists;
        let original = lists.events[event.index()];
        let index = original.counters().start();
        let mut counter =
            CounterEntry { group, grouping: Grouping::Packed, ..lists.counters[index as usize] };
        if is_movable(&lists.counters[index as usize]) {
            lists.counters[index as usize] = counter;
            return self.list(index);
        }
        counter.event = EventId(lists.events.next_index());
        counter.attr = counter.attr.with(Flag::Pinned, false).with(Flag::Exclusive, false);
        let index = lists.counters.push(counter)?;
        let source = Source::Counters(lists.counters.since(index));
        let mut copy = EventEntry { source, copy_of: Some(event), is_marked: false, ..original };
        copy.heading.role = Role::Input;
        lists.events.push(copy)?;
        self.list(index)
    }
}

/// Whether a counter may join a group. A pinned or exclusive one would make the whole group so.
fn is_movable(counter: &CounterEntry) -> bool {
    counter.grouping == Grouping::Alone
        && !counter.attr.has(Flag::Pinned)
        && !counter.attr.has(Flag::Exclusive)
}

/// The counters as a group. `None` if there are too many for any.
fn collect<'p>(mut counters: impl Iterator<Item = &'p CounterEntry>) -> Option<Members<'p>> {
    let mut members = Members::new();
    counters.try_for_each(|counter| members.push(counter)).ok().map(|()| members)
}

/// The number of different groups, up to 64.
fn count_groups(groups: impl Iterator<Item = GroupId>) -> usize {
    let mut seen = heapless::Vec::<GroupId, 64>::new();
    for group in groups {
        if !seen.contains(&group) && seen.push(group).is_err() {
            break;
        }
    }
    seen.len()
}
