//! Making a plan's events of the lines of another tool's output.

use alloc::collections::BTreeSet;

use super::identity::Identity;
use super::spelling::Spelling;
use super::{Counted, CountedEvent, Turn};
use crate::plan::entries::{Column, ColumnKind};
use crate::plan::{EventEntry, EventId, Heading, Plan, Planner, Role, Source, Timer};
use crate::resolve::{Encoded, Generic};
use crate::{Error, ErrorKind, GivenCount, Location, Note};

/// The kernel's scales for RAPL's energy and for memory controllers' 64-byte lines.
const JOULES: f64 = 1.0 / (1_u64 << 32) as f64;
const MEBIBYTES: f64 = 64.0 / (1 << 20) as f64;
const MILLISECONDS: f64 = 1e-6;

/// An event that another tool counted, as that tool names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GivenEvent<'t> {
    name: &'t str,
    unit: &'t str,
    cgroup: &'t str,
}

impl<'t> GivenEvent<'t> {
    /// `unit` is that of its counts, such as `msec`, and is empty for a plain number.
    pub fn new(name: &'t str, unit: &'t str) -> Self {
        Self { name, unit, cgroup: "" }
    }

    /// The same, limited to a cgroup.
    #[must_use]
    pub fn in_cgroup(self, cgroup: &'t str) -> Self {
        Self { cgroup, ..self }
    }

    /// The core PMU that the name has in front, such as `cpu_atom`.
    pub fn core_pmu(self) -> Option<&'t str> {
        Spelling::new(self.name).core()
    }

    /// The name without its PMU and modifiers.
    pub fn bare_name(self) -> &'t str {
        Spelling::new(self.name).event
    }
}

impl Plan<'_> {
    /// The names of the events of [`Planner::set_given`] that some metric reads.
    pub fn given_inputs(&self) -> impl Iterator<Item = &str> {
        let is_read = |it: &&EventEntry| it.is_marked && matches!(it.source, Source::Given(_));
        self.lists.events.iter().filter(is_read).map(|event| self.text(event.heading.name))
    }
}

impl<'a> Planner<'a> {
    /// Takes events that are counted already, at `places`, as all that there are. Allocates.
    ///
    /// Metrics that are added afterwards read these, matched by encoding, meaning or name, and
    /// [`Planner::add_derived_metrics`] adds every metric that they allow. The plan's snapshots
    /// come from [`Snapshot::given`](crate::Snapshot::given), and `counts` are those of the first:
    /// their times tell which copies of an event were counted together.
    ///
    /// Fails if the planner has events already, or if `counts` is not one for each event and place.
    pub fn set_given(
        &mut self,
        events: &[GivenEvent<'_>],
        places: &'a [Location],
        counts: &[GivenCount],
    ) -> Result<(), Error> {
        if !self.plan.lists.events.is_empty() {
            return Err(ErrorKind::AlreadyCounted.into());
        }
        if places.is_empty() || Some(counts.len()) != events.len().checked_mul(places.len()) {
            return Err(ErrorKind::ForeignSnapshot.into());
        }
        let cores: BTreeSet<_> = events.iter().filter_map(|event| event.core_pmu()).collect();
        let only_core = cores.first().filter(|_| cores.len() == 1).map(|&core| core.into());
        self.counted = Some(Counted { only_core, ..Counted::default() });
        let add = |(column, event)| {
            let own = counts.iter().skip(column).step_by(events.len());
            let first = own.copied().find(|count| count.value().is_ok());
            self.add_given(event, first.unwrap_or(GivenCount::ABSENT))
        };
        let counted = events.iter().enumerate().map(add).collect::<Result<_, _>>()?;
        self.counted.get_or_insert_default().events = counted;
        self.plan.places = places;
        let mut seen = BTreeSet::new();
        self.plan.places_need_dies = places.iter().any(|place| matches!(*place, Location::Core { socket, core, .. } if !seen.insert((socket, core))));
        self.plan.columns = self.plan.lists.events.next_index();
        Ok(())
    }

    fn add_given(
        &mut self,
        event: &GivenEvent<'_>,
        first: GivenCount,
    ) -> Result<CountedEvent, Error> {
        let (identity, encoded) = self.identify(event.name, None);
        let timer = Timer::named(&identity.name);
        let is_kernels = identity.generic.is_some_and(Generic::is_schedulers);
        let kind = match timer {
            Some(timer) => ColumnKind::Time(timer),
            None if is_kernels && identity.sides.lacks_kernel => ColumnKind::KernelExcluded,
            None => ColumnKind::Count,
        };
        let column = Column { kind, unit_scale: self.unit_scale(event, &identity, encoded, first) };
        let pmu = Spelling::new(event.name).pmu.or(encoded.map(|it| it.pmu.family()));
        let has_core_types = self.machine().is_hybrid() && identity.core.is_some();
        let lists = &mut self.plan.lists;
        let heading = Heading {
            name: lists.text.keep(event.name)?,
            pmu: lists.text.keep(pmu.or(timer.map(|_| "tool")).unwrap_or_default())?,
            cgroup: lists.text.keep(event.cgroup)?,
            unit: lists.text.keep(event.unit)?,
            role: Role::Asked,
            is_ambiguous: false,
        };
        let mut entry = EventEntry::new(heading, Source::Given(column));
        entry.notes =
            entry.notes.with(Note::ScaledAcrossCoreTypes, has_core_types && self.plan.counts_tasks);
        let key = (first.running() < 1.0).then_some(first.running().to_bits());
        let turn = Turn { key, time_running_ns: first.time_running_ns() };
        Ok(CountedEvent { id: EventId(lists.events.push(entry)?), identity, turn })
    }

    /// What perf multiplied the count by, or NaN if there is no telling.
    fn unit_scale(
        &self,
        event: &GivenEvent<'_>,
        identity: &Identity,
        encoded: Option<Encoded<'_>>,
        first: GivenCount,
    ) -> f64 {
        let in_table = self.resolver.catalog.table_event(event.bare_name());
        let known =
            encoded.map(|it| it.scale_and_unit()).or(in_table.map(|it| (it.scale(), it.unit())));
        match (known, event.unit) {
            (Some((scale, unit)), _) if unit == event.unit => scale,
            // With no unit, old versions print a clock in milliseconds and new ones in nanoseconds.
            (_, "") if identity.is_clock() && first.value().is_ok_and(|it| it % 1.0 != 0.0) => {
                MILLISECONDS
            }
            (_, "" | "ns") => 1.0,
            (_, "msec" | "ms") => MILLISECONDS,
            (_, "Joules") => JOULES,
            (_, "MiB") if identity.name.contains("cas_count") => MEBIBYTES,
            _ => f64::NAN,
        }
    }
}
