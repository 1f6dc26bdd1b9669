//! The events of another tool's output, and their rows in a plan.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::identity::Identity;
use super::spelling::Spelling;
use super::{ImportedEvent, Importer, Multiplexing};
use crate::catalog::Timer;
use crate::machine::PmuId;
use crate::plan::entries::{Column, ColumnKind};
use crate::plan::{Draft, EventEntry, EventId, Heading, Plan, Role, Source};
use crate::resolve::{Encoded, Generic};
use crate::{Error, ErrorKind, GivenCount, Location, NodeInfo, Note};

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
    is_figure: bool,
}

impl<'t> GivenEvent<'t> {
    /// An event whose counts are in `unit`, such as `msec`. A plain number has an empty one.
    pub fn new(name: &'t str, unit: &'t str) -> Self {
        Self { name, unit, cgroup: "", is_figure: false }
    }

    /// Limits the event to a cgroup.
    #[must_use]
    pub fn in_cgroup(self, cgroup: &'t str) -> Self {
        Self { cgroup, ..self }
    }
}

#[doc(hidden)]
impl<'t> GivenEvent<'t> {
    /// The percentage that the tool printed for a top-down node, such as `cpu_core/tma_retiring/`.
    ///
    /// It gets no row. It is the node's value if the counts behind that are not given.
    pub fn figure(node: &'t str) -> Self {
        Self { is_figure: true, ..Self::new(node, "%") }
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

#[doc(hidden)]
impl Plan<'_> {
    /// The names of the events of [`Planner::set_given`](crate::Planner::set_given) that some metric reads.
    pub fn imported_inputs(&self) -> impl Iterator<Item = &str> {
        let is_read = |it: &&EventEntry| {
            it.is_marked
                && matches!(it.source, Source::Imported(_))
                && it.heading.role != Role::Hidden
        };
        self.lists.events.iter().filter(is_read).map(|event| self.text(event.heading.name))
    }
}

impl<'a> Importer<'a> {
    /// An importer of another tool's events, which it adds to an empty draft.
    pub(crate) fn new(
        draft: &mut Draft<'a>,
        events: &[GivenEvent<'_>],
        places: &'a [Location],
        counts: &[GivenCount],
    ) -> Result<Self, Error> {
        let plan = &mut draft.plan;
        if !plan.lists.events.is_empty() {
            return Err(ErrorKind::AlreadyCounted.into());
        }
        if places.is_empty() || Some(counts.len()) != events.len().checked_mul(places.len()) {
            return Err(ErrorKind::ForeignSnapshot.into());
        }
        let cores: BTreeSet<_> = events.iter().filter_map(|event| event.core_pmu()).collect();
        let only_core = cores.first().filter(|_| cores.len() == 1).map(|&core| core.into());
        let (mut importer, mut nodes) = (Self::empty(draft.resolver, only_core), Vec::new());
        for (column, (event, core)) in events.iter().zip(importer.core_types(events)).enumerate() {
            let own = counts.iter().skip(column).step_by(events.len());
            let first = own.copied().find(|count| count.value().is_ok());
            let added = if event.is_figure {
                let node = importer.node_of(event);
                nodes.extend(node);
                add_figure(plan, event, node)?
            } else {
                importer.add_event(plan, event, core, first.unwrap_or(GivenCount::ABSENT))?
            };
            importer.events.push(added);
        }
        plan.places = places.into();
        let mut seen = BTreeSet::new();
        plan.outline.places_need_dies = places.iter().any(|place| match *place {
            Location::Core { socket, core, .. } => !seen.insert((socket, core)),
            _ => false,
        });
        plan.outline.columns = plan.lists.events.next_index();
        nodes.into_iter().try_for_each(|node| importer.add_figure_input(plan, node))?;
        Ok(importer)
    }

    /// The core type of each event that perf printed once for each type without saying so.
    ///
    /// Some versions print the cache events in that way, in the same order as the events that they name.
    fn core_types(&self, events: &[GivenEvent<'_>]) -> Vec<Option<PmuId>> {
        let mut order = Vec::new();
        for core in events.iter().filter_map(|event| self.core_named(&Spelling::new(event.name))) {
            if !order.contains(&core.id()) {
                order.push(core.id());
            }
        }
        let has_all =
            self.machine().is_hybrid() && order.len() == self.machine().core_pmus().count();
        let mut types = Vec::new();
        for copies in events.chunk_by(PartialEq::eq) {
            let is_for_each = has_all
                && copies.len() == order.len()
                && self.identify(copies[0].name, None).0.is_merged;
            types.extend((0..copies.len()).map(|copy| is_for_each.then(|| order[copy])));
        }
        types
    }

    /// The node that a figure is for. `None` if there are several core types, and it names none.
    fn node_of(&self, figure: &GivenEvent<'_>) -> Option<NodeInfo<'a>> {
        let (machine, spelling) = (self.machine(), Spelling::new(figure.name));
        let only_core = machine.core_pmus().next().filter(|_| !machine.is_hybrid());
        let core = if spelling.pmu.is_some() { self.core_named(&spelling) } else { only_core };
        self.node_named(spelling.event, core?)
    }

    /// Adds an event. `core` is its core type, if its name does not give that.
    fn add_event(
        &self,
        plan: &mut Plan<'_>,
        event: &GivenEvent<'_>,
        core: Option<PmuId>,
        first: GivenCount,
    ) -> Result<ImportedEvent, Error> {
        let (identity, encoded) = self.identify(event.name, core);
        let timer = Timer::named(&identity.name);
        let is_kernels = identity.generic.is_some_and(Generic::is_schedulers);
        let kind = match timer {
            Some(timer) => ColumnKind::Time(timer),
            None if is_kernels && identity.sides.is_one_sided() && !identity.sides.has('k') => {
                ColumnKind::KernelExcluded
            }
            None => ColumnKind::Count,
        };
        let column = Column { kind, unit_scale: self.unit_scale(event, &identity, encoded, first) };
        let pmu = Spelling::new(event.name).pmu.or(encoded.map(|it| it.pmu.family()));
        let has_core_types = self.machine().is_hybrid() && identity.core.is_some();
        let lists = &mut plan.lists;
        let heading = Heading {
            name: lists.text.keep(event.name)?,
            pmu: lists.text.keep(pmu.or(timer.map(|_| "tool")).unwrap_or_default())?,
            cgroup: lists.text.keep(event.cgroup)?,
            unit: lists.text.keep(event.unit)?,
            role: Role::Asked,
            is_ambiguous: core.is_some(),
        };
        let mut entry = EventEntry::new(heading, Source::Imported(column));
        entry.notes = (entry.notes)
            .with(Note::ScaledAcrossCoreTypes, has_core_types && plan.outline.counts_tasks)
            .with(Note::ClockIgnoresSides, identity.is_clock() && identity.sides.is_one_sided());
        let key = (first.running() < 1.0).then_some(first.running().to_bits());
        let multiplexing = Multiplexing { key, time_running_ns: first.time_running_ns() };
        Ok(ImportedEvent { id: EventId(lists.events.push(entry)?), identity, multiplexing })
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

fn add_figure(
    plan: &mut Plan<'_>,
    figure: &GivenEvent<'_>,
    node: Option<NodeInfo<'_>>,
) -> Result<ImportedEvent, Error> {
    let lists = &mut plan.lists;
    let heading = Heading {
        name: lists.text.keep(figure.name)?,
        cgroup: lists.text.keep(figure.cgroup)?,
        ..Heading::default()
    };
    let unit_scale = node.map_or(f64::NAN, |node| 100.0 * node.share_scale());
    let column = Column { kind: ColumnKind::Count, unit_scale };
    let mut entry = EventEntry::new(heading, Source::Imported(column));
    entry.notes.add(Note::PerfsFigure);
    let core = node.map(|node| node.metric().pmu.id());
    Ok(ImportedEvent {
        id: EventId(lists.events.push(entry)?),
        identity: Identity::of_figure(node.map_or("", NodeInfo::name), core),
        multiplexing: Multiplexing { key: None, time_running_ns: None },
    })
}
