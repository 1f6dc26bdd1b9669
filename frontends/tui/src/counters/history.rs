//! The values that have been seen, tick by tick.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use pmuscope_core::Location;

use super::request::Quantity;
use super::tick::{Place, Sample, Tick};

/// The latest ticks. They are numbered from the first ever, so that dropping old ones changes no number.
#[derive(Debug)]
pub(super) struct History {
    capacity: usize,
    moments: Lane<Moment>,
    traces: BTreeMap<Quantity, Trace>,
}

#[derive(Debug)]
pub(super) struct Moment {
    pub(super) time: Duration,
    pub(super) verdicts: Vec<(String, String)>,
}

/// One quantity at each of its places.
#[derive(Debug, Default)]
pub(super) struct Trace {
    pub(super) unit: String,
    pub(super) lacking: Option<String>,
    lanes: BTreeMap<Place, Lane>,
}

/// A value for each of a range of ticks, with gaps where it was not watched.
#[derive(Debug)]
pub(super) struct Lane<T = Sample> {
    start: usize,
    items: VecDeque<Option<T>>,
}

/// How finely the CPUs are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Granularity {
    /// By CPU, or by whatever else an imported file has in their place.
    #[default]
    Cpu,
    Core,
    Socket,
}

impl History {
    /// An empty history that keeps this many ticks.
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, moments: Lane::default(), traces: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, Tick { time, readings, verdicts }: Tick) {
        let tick = self.ticks().end;
        self.moments.put(tick, Moment { time, verdicts }, self.capacity);
        for (quantity, reading) in readings {
            let trace = self.traces.entry(quantity).or_default();
            if let Some(unit) = reading.unit {
                trace.unit = unit;
            }
            trace.lacking = reading.lacking.or(trace.lacking.take());
            for (place, sample) in reading.samples {
                trace.lanes.entry(place).or_default().put(tick, sample, self.capacity);
            }
        }
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&Quantity) -> bool) {
        self.traces.retain(|quantity, _| is_kept(quantity));
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(self.capacity);
    }

    pub(super) fn ticks(&self) -> Range<usize> {
        self.moments.start..self.moments.start + self.moments.items.len()
    }

    pub(super) fn moment(&self, tick: usize) -> Option<&Moment> {
        self.moments.at(tick)
    }

    pub(super) fn trace(&self, quantity: &Quantity) -> Option<&Trace> {
        self.traces.get(quantity)
    }

    pub(super) fn quantities(&self) -> impl ExactSizeIterator<Item = &Quantity> + Clone {
        self.traces.keys()
    }
}

impl Trace {
    /// The totals: one for each type of core, since their metrics cannot be added.
    pub(super) fn totals(&self) -> impl Iterator<Item = (&Place, &Lane)> + Clone {
        self.lanes.iter().take_while(|(place, _)| place.location == Location::All)
    }

    pub(super) fn total(&self, pmu: Option<&str>) -> Option<&Lane> {
        self.totals().find(|(place, _)| place.pmu.as_deref() == pmu).map(|(_, lane)| lane)
    }

    pub(super) fn parts(
        &self,
        granularity: Granularity,
    ) -> impl Iterator<Item = (&Place, &Lane)> + Clone {
        self.lanes
            .iter()
            .filter(move |(place, _)| Granularity::of(place.location) == Some(granularity))
    }

    /// The first granularity that it has, going round from `wanted`.
    pub(super) fn nearest_granularity(&self, wanted: Granularity) -> Option<Granularity> {
        [wanted, wanted.next(), wanted.next().next()]
            .into_iter()
            .find(|&granularity| self.parts(granularity).next().is_some())
    }
}

impl<T> Lane<T> {
    pub(super) fn at(&self, tick: usize) -> Option<&T> {
        self.items.get(tick.checked_sub(self.start)?)?.as_ref()
    }

    fn put(&mut self, tick: usize, item: T, capacity: usize) {
        let oldest = (tick + 1).saturating_sub(capacity);
        let stale = oldest.saturating_sub(self.start).min(self.items.len());
        self.items.drain(..stale);
        self.start = if self.items.is_empty() { tick } else { self.start + stale };
        self.items.resize_with(tick - self.start, || None);
        self.items.push_back(Some(item));
    }
}

impl Lane {
    pub(super) fn value_at(&self, tick: usize) -> Option<f64> {
        self.at(tick)?.value.ok()
    }
}

impl<T> Default for Lane<T> {
    fn default() -> Self {
        Self { start: 0, items: VecDeque::new() }
    }
}

impl Granularity {
    fn of(location: Location) -> Option<Self> {
        match location {
            Location::All => None,
            Location::Socket(_) => Some(Self::Socket),
            Location::Core { .. } => Some(Self::Core),
            _ => Some(Self::Cpu),
        }
    }

    pub(super) fn next(self) -> Self {
        match self {
            Self::Cpu => Self::Core,
            Self::Core => Self::Socket,
            Self::Socket => Self::Cpu,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_keeps_its_gaps_and_drops_what_is_too_old() {
        let mut lane = Lane::default();
        let mut after = |tick| {
            lane.put(tick, tick, 4);
            assert!(lane.items.len() <= 4);
            (0..99).filter_map(|tick| lane.at(tick).copied()).collect::<Vec<_>>()
        };
        let seen = [2, 3, 5, 7, 50].map(&mut after);
        assert_eq!(seen, [&[2][..], &[2, 3], &[2, 3, 5], &[5, 7], &[50]]);
    }
}
