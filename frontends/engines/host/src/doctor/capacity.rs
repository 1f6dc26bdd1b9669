//! How many counters a type of core really has for us.

use pmuscope_core::{Missing, Pmu};

use super::trial::{A_MOMENT, Trial};

/// No CPU has more general counters.
const MOST: usize = 32;

/// The first has no fixed counter on any CPU. Some emulators count only the second.
const EVENTS: [&str; 2] = ["branch-misses", "instructions"];

/// The general counters of a type of core.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// The largest group that the kernel takes.
    pub offered: usize,
    /// The largest group that it runs.
    pub free: usize,
    /// Cycles cannot be counted beside that group, though the kernel takes them.
    lacks_cycles: bool,
    /// Cycles have a counter of their own, beside those that are offered.
    has_cycle_counter: bool,
}

impl Capacity {
    /// Tries ever larger groups. They are pinned, so that they do not wait behind others' turns.
    pub(super) fn of(pmu: Pmu<'_>, trial: Trial<'_>) -> Result<Self, Missing> {
        if !trial.system.move_to(pmu.cpus()) {
            return Err(Missing::NotOnTheseCpus);
        }
        let [usual, other] = EVENTS.map(|event| format!("{}/{event}/", pmu.name()));
        let cycles = format!("{}/cycles/", pmu.name());
        Self::for_event(&usual, &cycles, trial).or_else(|_| Self::for_event(&other, &cycles, trial))
    }

    fn for_event(event: &str, cycles: &str, trial: Trial<'_>) -> Result<Self, Missing> {
        let count = |group: &[&str]| trial.count(&format!("{{{}}}:D", group.join(",")), A_MOMENT);
        let (mut offered, mut free) = (0, 0);
        for size in 1..=MOST {
            match count(&vec![event; size]) {
                Ok(_) => (offered, free) = (size, size),
                Err(reason) if is_crowded_out(reason) => offered = size,
                Err(Missing::GroupTooLarge { .. }) => break,
                Err(reason) => return Err(reason),
            }
        }
        // RISC-V's driver takes any group, and so does not tell how many counters there should be.
        if offered == MOST {
            let offered = free.max(1);
            return Ok(Self { offered, free, lacks_cycles: false, has_cycle_counter: false });
        }
        let with_cycles = |size| count(&[vec![cycles], vec![event; size]].concat());
        let lacks_cycles = with_cycles(free).is_err_and(is_crowded_out);
        let has_cycle_counter = !matches!(with_cycles(offered), Err(Missing::GroupTooLarge { .. }));
        Ok(Self { offered, free, lacks_cycles, has_cycle_counter })
    }

    /// Who holds the counters that are not free. `None` if all are.
    pub(super) fn holder(self, is_watchdog_on: bool) -> Option<Missing> {
        // The setting is also on where the CPUs watch each other, which takes no counter.
        let and_watchdog = is_watchdog_on && self.lacks_cycles;
        let cycle_counter = usize::from(self.has_cycle_counter && self.lacks_cycles);
        match self.offered - self.free + cycle_counter {
            0 => None,
            1 if and_watchdog => Some(Missing::Watchdog),
            _ => Some(Missing::PinnedByAnother { and_watchdog }),
        }
    }
}

fn is_crowded_out(reason: Missing) -> bool {
    matches!(reason, Missing::Busy | Missing::GroupNeverRan | Missing::NeverScheduled)
}
