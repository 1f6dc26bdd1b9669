//! Fitting events onto a PMU's counters.

/// The counter that an event takes. Fixed counters go by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Demand {
    Nothing,
    General,
    FixedOrGeneral(u32),
    Fixed(u32),
}

/// The counters that are taken in one PMU.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    general: u32,
    fixed: u32,
    /// The fixed counters whose event can go nowhere else.
    immovable: u32,
}

impl Load {
    /// The load with `demands` added, if all of them fit.
    pub(super) fn plus(
        self,
        demands: impl IntoIterator<Item = Demand>,
        general_counters: u32,
    ) -> Option<Self> {
        demands.into_iter().try_fold(self, Self::add).filter(|sum| sum.general <= general_counters)
    }

    fn add(mut self, demand: Demand) -> Option<Self> {
        match demand {
            Demand::Nothing => {}
            Demand::General => self.general += 1,
            Demand::FixedOrGeneral(number) => {
                self.general += self.fixed >> number & 1;
                self.fixed |= 1 << number;
            }
            Demand::Fixed(number) if self.immovable >> number & 1 == 1 => return None,
            Demand::Fixed(number) => {
                self.immovable |= 1 << number;
                // Any event that is already there moves to a general counter.
                return self.add(Demand::FixedOrGeneral(number));
            }
        }
        Some(self)
    }
}
