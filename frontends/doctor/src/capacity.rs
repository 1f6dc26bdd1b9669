//! How many counters a type of core really has for us.

use pmuscope_core::{Missing, Pmu};

use crate::trial::{A_MOMENT, Trial};

/// No CPU has more general counters.
const MOST: usize = 32;

/// The first has no fixed counter on any CPU. Some emulators count only the second.
const EVENTS: [&str; 2] = ["branch-misses", "instructions"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// The largest group that the kernel takes.
    pub(crate) offered: usize,
    /// The largest that it runs.
    pub(crate) free: usize,
    /// Cycles cannot be counted beside that group, though the kernel takes them.
    pub(crate) lacks_cycles: bool,
}

impl Capacity {
    /// Tries ever larger groups. They are pinned, so that they do not wait behind others' turns.
    pub(crate) fn of(pmu: Pmu<'_>, trial: Trial<'_>) -> Result<Self, Missing> {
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
        let lacks_cycles =
            count(&[vec![cycles], vec![event; free]].concat()).is_err_and(is_crowded_out);
        Ok(Self { offered, free, lacks_cycles })
    }
}

fn is_crowded_out(reason: Missing) -> bool {
    matches!(reason, Missing::Busy | Missing::GroupNeverRan | Missing::NeverScheduled)
}
