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
}

impl Capacity {
    /// Tries ever larger groups. They are pinned, so that they do not wait behind others' turns.
    pub(crate) fn of(pmu: Pmu<'_>, trial: Trial<'_>) -> Result<Self, Missing> {
        if !trial.system.move_to(pmu.cpus()) {
            return Err(Missing::NotOnTheseCpus);
        }
        let [usual, other] = EVENTS.map(|event| format!("{}/{event}/", pmu.name()));
        Self::for_event(&usual, trial).or_else(|_| Self::for_event(&other, trial))
    }

    fn for_event(event: &str, trial: Trial<'_>) -> Result<Self, Missing> {
        let mut capacity = Self { offered: 0, free: 0 };
        for size in 1..=MOST {
            match trial.count(&format!("{{{}}}:D", vec![event; size].join(",")), A_MOMENT) {
                Ok(_) => capacity = Self { offered: size, free: size },
                Err(Missing::Busy | Missing::GroupNeverRan | Missing::NeverScheduled) => {
                    capacity.offered = size;
                }
                Err(Missing::GroupTooLarge { .. }) => break,
                Err(reason) => return Err(reason),
            }
        }
        Ok(capacity)
    }
}
