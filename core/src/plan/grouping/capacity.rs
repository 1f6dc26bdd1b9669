//! What a core PMU can count at once.

use super::Grouper;
use super::quirks::Design;
use crate::Flag;
use crate::machine::PmuId;
use crate::plan::draft::CYCLES;
use crate::plan::{CounterEntry, Grouping, Needs};
use crate::table::{Model, PmuLayout};

/// The general counters of a core that is in no table. Nearly every core has this many.
const ASSUMED_COUNTERS: u8 = 4;
/// The first guess at them where a probe follows, and brings the number down to what there is.
const PROBED_COUNTERS: u8 = 8;

/// The bit of the first fixed counter in a set of counters. The general ones come before it, and the
/// shares of `slots` after the fixed ones.
const FIRST_FIXED: u8 = 32;
const FIRST_SHARE: u8 = 48;
const SLOTS_COUNTER: u8 = 3;
const FIRST_FOUR: u32 = 0b1111;

/// A core PMU's counters, and the rules by which the kernel gives them out.
#[derive(Clone, Copy)]
pub(super) struct PmuCapacity {
    design: Design,
    is_smt_active: bool,
    general_counters: u8,
    /// What the NMI watchdog's pinned event needs, if it is on.
    watchdog: Option<Needs>,
    /// The most general counters that a group may need, by a probe. With 0 there are no groups.
    limit: Option<u8>,
}

impl Grouper<'_, '_> {
    pub(super) fn capacity(&self, pmu: PmuId) -> PmuCapacity {
        let guess = if self.limits.is_some() { PROBED_COUNTERS } else { ASSUMED_COUNTERS };
        let limit = self.limit_of(pmu, Grouping::Packed);
        PmuCapacity { limit, ..PmuCapacity::of(self.catalog, pmu, self.is_smt_active, guess) }
    }
}

impl crate::Plan<'_> {
    /// Whether the groups of these leaders can run at once, by the built-in tables.
    pub(crate) fn fit_together(
        &self,
        pmu: PmuId,
        leaders: &(impl Iterator<Item = u32> + Clone),
    ) -> bool {
        let groups = self.groups().filter(|group| leaders.clone().any(|it| it == group[0]));
        let mut members = groups.flatten().map(|&it| self.counter(it)).filter(|it| it.pmu == pmu);
        let all: heapless::Vec<_, 64> = members.by_ref().take(64).collect();
        let has_smt = self.machine().is_smt_active();
        members.next().is_none()
            && PmuCapacity::of(self.catalog(), pmu, has_smt, PROBED_COUNTERS).holds(&all)
    }
}

impl PmuCapacity {
    /// `guess` is the number of general counters of a PMU that no table describes.
    fn of(catalog: crate::Catalog<'_>, pmu: PmuId, is_smt_active: bool, guess: u8) -> Self {
        let machine = catalog.machine();
        let (layout, is_intel) = (catalog.layout(machine.pmu(pmu)), machine.is_intel());
        let design = Design::of(catalog.model(machine.pmu(pmu)).map_or("", Model::name), is_intel);
        let own = layout.map_or(guess, PmuLayout::general_counters).min(FIRST_FIXED);
        // The counters are divided at reset, so a sibling that only Linux has switched off keeps its own.
        let has_sibling = is_smt_active || machine.is_smt_switched_off();
        let lent = if design.lends_counters() && !has_sibling { own } else { 0 };
        let counts_cycles = is_intel || layout.is_some_and(|layout| layout.fixed_counters() > 0);
        let watchdog = if counts_cycles { CYCLES } else { Needs::General };
        Self {
            design,
            is_smt_active,
            general_counters: (own + lent).min(FIRST_FIXED),
            watchdog: machine.has_watchdog().then_some(watchdog),
            limit: None,
        }
    }

    /// Whether the kernel can run all of `group` at once.
    pub(super) fn holds(&self, group: &[&CounterEntry]) -> bool {
        let needs = group.iter().map(|counter| counter.needs);
        self.limit.is_none_or(|limit| limit > 0 && general_counters_for(needs) <= limit)
            && self.has_counters_for(group)
            && self.has_registers_for(group)
            && self.spares_sibling(group)
            && shares_agree(group)
    }

    /// Whether each member gets a counter, and the watchdog too. The kernel checks a group against an
    /// empty PMU, so one that leaves the watchdog nothing would open and never run.
    fn has_counters_for(&self, group: &[&CounterEntry]) -> bool {
        let mut assignment = Assignment::new();
        let pairs = group.iter().filter(|counter| self.design.takes_pair(counter.attr));
        (group.iter().chain(pairs).map(|counter| self.choices_of(counter)))
            .chain(self.watchdog.map(|needs| self.choices(needs)))
            .all(|choices| assignment.add(choices))
    }

    fn choices_of(&self, counter: &CounterEntry) -> u64 {
        let is_kept_low =
            self.design.lends_counters() && self.design.keeps_to_own_counters(counter.attr);
        self.choices(match counter.needs {
            Needs::General if is_kept_low => Needs::OneOf(FIRST_FOUR),
            // The tables of these designs describe a thread that has a sibling.
            Needs::OneOf(FIRST_FOUR) if self.design.lends_counters() && !is_kept_low => {
                Needs::General
            }
            needs => needs,
        }) | share_counter(counter)
    }

    fn choices(&self, needs: Needs) -> u64 {
        let general = (1 << self.general_counters) - 1;
        match needs {
            Needs::General | Needs::Fixed(_) => general | fixed_counter(needs),
            Needs::OneOf(listed) => general & u64::from(listed),
            Needs::OnlyFixed(_) | Needs::Slots | Needs::ShareOfSlots => fixed_counter(needs),
        }
    }

    /// Whether the extra registers suffice. Events share one only if they put the same value in it.
    fn has_registers_for(&self, group: &[&CounterEntry]) -> bool {
        let settings = group.iter().filter_map(|counter| {
            Some((self.design.register(counter.attr)?, counter.attr.config1()))
        });
        let distinct = settings.clone().enumerate().filter(|&(index, setting)| {
            settings.clone().take(index).all(|earlier| earlier != setting)
        });
        settings.clone().all(|(register, _)| {
            distinct.clone().filter(|(_, (other, _))| *other == register).count()
                <= register.copies()
        })
    }

    fn spares_sibling(&self, group: &[&CounterEntry]) -> bool {
        let needs = group.iter().map(|counter| counter.needs).chain(self.watchdog);
        !self.is_smt_active
            || !group.iter().any(|counter| self.design.corrupts_sibling(counter.attr))
            || general_counters_for(needs) <= self.general_counters / 2
    }
}

/// How many events are left for the general counters once the fixed ones are taken.
pub(crate) fn general_counters_for(group: impl Iterator<Item = Needs>) -> u8 {
    let (mut general, mut fixed_taken) = (0_u8, 0);
    for needs in group.filter(|&needs| needs != Needs::ShareOfSlots) {
        general = general.saturating_add((fixed_counter(needs) & !fixed_taken == 0).into());
        fixed_taken |= fixed_counter(needs);
    }
    general
}

fn fixed_counter(needs: Needs) -> u64 {
    match needs {
        Needs::Fixed(number) | Needs::OnlyFixed(number) => 1 << (FIRST_FIXED + number),
        Needs::Slots => 1 << (FIRST_FIXED + SLOTS_COUNTER),
        Needs::General | Needs::OneOf(_) | Needs::ShareOfSlots => 0,
    }
}

/// The pretended counter of a share of `slots`, which the kernel takes only once in a group.
fn share_counter(counter: &CounterEntry) -> u64 {
    let [_, unit_mask, ..] = counter.attr.config().to_le_bytes();
    u64::from(counter.needs == Needs::ShareOfSlots) << (FIRST_SHARE + (unit_mask & 0xf))
}

/// Whether `slots` and its shares count the same modes, as the shares are of whatever it counts.
fn shares_agree(group: &[&CounterEntry]) -> bool {
    let of_slots =
        |counter: &&&CounterEntry| matches!(counter.needs, Needs::Slots | Needs::ShareOfSlots);
    group.iter().filter(of_slots).is_sorted_by(|a, b| have_same_modes(a, b))
}

/// A matching of events to counters, by augmenting paths. A set of counters is a bit for each.
struct Assignment {
    taken: u64,
    /// The other counters that the event on each taken counter could move to.
    choices: [u64; u64::BITS as usize],
}

impl Assignment {
    fn new() -> Self {
        Self { taken: 0, choices: [0; u64::BITS as usize] }
    }

    /// Takes one of `choices`, moving earlier events if need be. False if no moves make room.
    fn add(&mut self, choices: u64) -> bool {
        self.place(choices, &mut 0)
    }

    fn place(&mut self, choices: u64, tried: &mut u64) -> bool {
        let free = choices & !self.taken;
        if free != 0 {
            return self.take(free.trailing_zeros(), choices);
        }
        while choices & !*tried != 0 {
            let counter = (choices & !*tried).trailing_zeros();
            *tried |= 1 << counter;
            if self.place(self.choices[counter as usize], tried) {
                return self.take(counter, choices);
            }
        }
        false
    }

    fn take(&mut self, counter: u32, choices: u64) -> bool {
        self.taken |= 1 << counter;
        self.choices[counter as usize] = choices;
        true
    }
}

const MODE_FLAGS: [Flag; 5] = [
    Flag::ExcludeUser,
    Flag::ExcludeKernel,
    Flag::ExcludeHv,
    Flag::ExcludeHost,
    Flag::ExcludeGuest,
];

pub(super) fn have_same_modes(a: &CounterEntry, b: &CounterEntry) -> bool {
    MODE_FLAGS.iter().all(|&flag| a.attr.has(flag) == b.attr.has(flag))
}

#[cfg(test)]
mod tests {

    use super::*;

    fn fit(events: &[u64]) -> bool {
        let mut assignment = Assignment::new();
        events.iter().all(|&choices| assignment.add(choices))
    }

    #[test]
    fn earlier_events_move_aside_in_a_chain() {
        assert!(fit(&[0b0011, 0b0110, 0b1100, 0b0001]));
    }

    #[test]
    fn a_free_counter_that_no_event_can_use_does_not_help() {
        assert!(!fit(&[0b1111, 0b0011, 0b0011, 0b0001]));
        assert!(!fit(&[0]));
    }
}
