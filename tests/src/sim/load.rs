//! Fitting events onto a PMU's counters, in the way of Linux's `perf_assign_events`.

/// In a set of counters, a bit for each general one is followed by a bit for each fixed one.
pub(super) const ANY_GENERAL: u64 = u32::MAX as u64;

/// No PMU has more counters, with the fixed ones and the shares of `slots`.
const MOST_EVENTS: usize = 32;

pub(super) const fn fixed(number: u32) -> u64 {
    1 << (u32::BITS + number)
}

/// What an event takes of its PMU. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Demand {
    /// Any one of these will do.
    pub(super) counters: u64,
    /// It takes the next counter too, as Zen's large increments do.
    pub(super) is_pair: bool,
    /// While it counts, a thread may use only half of its general counters.
    pub(super) halves_counters: bool,
    pub(super) register: Option<(Register, u64)>,
}

/// Intel's extra registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Register {
    Offcore,
    LoadLatency,
    Frontend,
}

/// The events that have a counter in one PMU.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// The counters that each may use, the event with the fewest first.
    events: [u64; MOST_EVENTS],
    len: usize,
    is_halved: bool,
    /// The values in the two offcore registers, and in the other two.
    registers: [Option<u64>; 4],
}

impl Demand {
    pub(super) fn one_of(counters: u64) -> Self {
        Self { counters, ..Self::default() }
    }
}

impl Load {
    /// The load with `demands` added, if all of them fit.
    pub(super) fn plus(
        mut self,
        demands: impl IntoIterator<Item = Demand>,
        general_counters: u32,
    ) -> Option<Self> {
        let absent = ANY_GENERAL.checked_shl(general_counters).unwrap_or(0) & ANY_GENERAL;
        for demand in demands.into_iter().filter(|demand| demand.counters != 0) {
            self.add_event(demand.counters & !absent)?;
            if demand.is_pair {
                self.add_event(demand.counters & !absent)?;
            }
            demand.register.map_or(Some(()), |(register, value)| self.set(register, value))?;
            self.is_halved |= demand.halves_counters;
        }
        let general_used = (self.assign()? & ANY_GENERAL).count_ones();
        (!self.is_halved || general_used <= general_counters / 2).then_some(self)
    }

    fn add_event(&mut self, counters: u64) -> Option<()> {
        let place = self.events[..self.len]
            .partition_point(|other| other.count_ones() <= counters.count_ones());
        *self.events.get_mut(self.len)? = counters;
        self.len += 1;
        self.events[place..self.len].rotate_right(1);
        Some(())
    }

    fn set(&mut self, register: Register, value: u64) -> Option<()> {
        let candidates = match register {
            Register::Offcore => &mut self.registers[..2],
            Register::LoadLatency => &mut self.registers[2..3],
            Register::Frontend => &mut self.registers[3..],
        };
        *candidates.iter_mut().find(|held| held.is_none_or(|held| held == value))? = Some(value);
        Some(())
    }

    /// Each event in turn takes a fixed counter, or else the lowest general one. Nothing is undone.
    fn assign(&self) -> Option<u64> {
        self.events[..self.len].iter().try_fold(0, |used: u64, counters| {
            let free = counters & !used;
            let preferred = if free > ANY_GENERAL { free & !ANY_GENERAL } else { free };
            (free != 0).then(|| used | 1 << preferred.trailing_zeros())
        })
    }
}
