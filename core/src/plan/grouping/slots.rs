//! Intel's `topdown-*` events, which the kernel refuses unless `slots` leads their group.

use super::Grouper;
use super::capacity::have_same_modes;
use crate::plan::{CounterEntry, EventId, Grouping, Heading, Needs, Role, SLOTS_CONFIG, Source};
use crate::{Error, ErrorKind, Flag};

const NOTHING_TO_SAMPLE: ErrorKind = ErrorKind::Modifier(
    "with `:S`, a `topdown-*` share needs an event such as `cycles` in its group, and the same \
     modes as `slots`",
);

impl Grouper<'_, '_> {
    pub(super) fn lead_with_slots(&mut self) -> Result<(), Error> {
        for index in 0..self.plan.lists.counters.len() {
            if self.plan.lists.counters[index].needs != Needs::ShareOfSlots {
                continue;
            }
            self.leave_other_modes(index);
            if self.is_sampling && !self.has_member_to_sample(index) {
                return Err(NOTHING_TO_SAMPLE.into());
            }
            if self.plan.lists.counters[index].grouping == Grouping::Alone {
                self.join_other_shares(index);
            }
            let share = self.plan.lists.counters[index];
            if !self.group_has(&share, Needs::Slots) {
                self.add_slots(&share)?;
            }
        }
        Ok(())
    }

    /// Takes a share out of a group whose `slots` counts other modes, since it would count those.
    fn leave_other_modes(&mut self, index: usize) {
        let share = self.plan.lists.counters[index];
        let is_other = |slots: &CounterEntry| {
            (slots.group, slots.needs) == (share.group, Needs::Slots)
                && !have_same_modes(slots, &share)
        };
        if self.plan.lists.counters.iter().any(is_other) {
            self.leave_group(index);
        }
    }

    fn has_member_to_sample(&self, index: usize) -> bool {
        let counters = &self.plan.lists.counters;
        counters.iter().any(|other| {
            other.group == counters[index].group
                && !matches!(other.needs, Needs::Slots | Needs::ShareOfSlots)
        })
    }

    fn group_has(&self, member: &CounterEntry, needs: Needs) -> bool {
        let counters = &self.plan.lists.counters;
        counters.iter().any(|other| other.group == member.group && other.needs == needs)
    }

    /// Whether two counters watch the same thing, in the same modes.
    fn go_together(&self, a: &CounterEntry, b: &CounterEntry) -> bool {
        self.can_share_group(a, b) && have_same_modes(a, b)
    }

    /// Moves a lone share into a group of others: there is one `slots` counter to multiplex.
    fn join_other_shares(&mut self, index: usize) {
        let share = self.plan.lists.counters[index];
        let counters = &self.plan.lists.counters;
        // The kernel takes each share only once in a group.
        let has_same = |host: &CounterEntry| {
            counters.iter().any(|other| {
                other.group == host.group && other.attr.config() == share.attr.config()
            })
        };
        let is_host = |host: &&CounterEntry| {
            (host.needs, host.grouping) == (Needs::ShareOfSlots, Grouping::Packed)
                && self.go_together(host, &share)
                && !has_same(host)
        };
        let group = counters.iter().find(is_host).map_or(share.group, |host| host.group);
        self.plan.lists.counters[index] =
            CounterEntry { group, grouping: Grouping::Packed, ..share };
    }

    /// Adds a `slots` to lead a share. As perf does, it first takes a `slots` that leads no shares out
    /// of its group.
    fn add_slots(&mut self, share: &CounterEntry) -> Result<(), Error> {
        let is_spare = |slots: &CounterEntry| {
            let is_free =
                slots.grouping != Grouping::Packed && !self.group_has(slots, Needs::ShareOfSlots);
            // One that the user samples has to stay apart: behind it, shares are refused.
            let is_free = is_free && !self.is_sampling;
            slots.needs == Needs::Slots && is_free && self.go_together(slots, share)
        };
        if let Some(index) = self.plan.lists.counters.iter().position(is_spare) {
            let slots = &mut self.plan.lists.counters[index];
            (slots.group, slots.grouping) = (share.group, share.grouping);
            return Ok(());
        }
        let lists = &mut self.plan.lists;
        let mut slots = CounterEntry {
            event: EventId(lists.events.next_index()),
            needs: Needs::Slots,
            ..*share
        };
        slots.attr.configs = [SLOTS_CONFIG, 0, 0, 0];
        let index = lists.counters.push(slots)?;
        let name = match [Flag::ExcludeUser, Flag::ExcludeKernel].map(|flag| share.attr.has(flag)) {
            [false, true] => "slots:u",
            [true, false] => "slots:k",
            _ => "slots",
        };
        let heading = Heading {
            name: lists.text.keep(name)?,
            is_ambiguous: self.plan.machine.is_hybrid(),
            role: Role::Input,
            ..lists.events[share.event.index()].heading
        };
        let source = Source::Counters(lists.counters.since(index));
        self.plan.add_event(heading, source).map(drop)
    }
}
