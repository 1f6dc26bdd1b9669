//! What to open for a request, and how to compute its rows.
//!
//! A [`Planner`] fills a `Draft`, which takes events. A `Binder` adds metrics to it, whose events
//! come from new counters or from an `Importer`. A `Grouper` then forms the groups.

mod bind;
mod bound;
mod draft;
mod entries;
mod grouping;
#[cfg(feature = "alloc")]
mod imported;
#[cfg(feature = "alloc")]
mod interpreter;
mod outline;
mod planner;
mod probe;
mod schedule;

use core::ops::Deref;

use pmuscope_expr::Op;

pub use bound::{BoundFormula, Input, Operand, PlannedMetric};
pub(crate) use draft::Draft;
pub use draft::Scope;
pub(crate) use entries::{
    Cohesion, ColumnKind, CounterEntry, EventEntry, EventId, Fingerprint, FormulaEntry, FormulaId,
    FormulaKey, GroupId, Grouping, Heading, Inputs, MetricEntry, MetricId, Modes, Needs, Placement,
    Role, Scaling, Slot, Source, Step,
};
pub(crate) use grouping::MAX_GROUP_SIZE;
#[cfg(feature = "alloc")]
pub use imported::GivenEvent;
#[cfg(feature = "alloc")]
pub use interpreter::{Calculation, Interpreter, Meaning};
pub use outline::Outline;
pub use planner::Planner;
pub use probe::CounterProbe;

use crate::catalog::Timer;
use crate::machine::{PmuId, PmuKind};
use crate::storage::{Text, storage};
use crate::{Attr, Catalog, CpuList, Error, Location, Machine, Missing, Note};

/// The pseudo-encoding of Intel's `slots`.
const SLOTS_CONFIG: u64 = 0x400;

storage! {
    /// Room for a [`Plan`] without an allocator.
    pub struct PlanStorage lends PlanLists {
        events: [EventEntry; Events] = "events",
        counters: [CounterEntry; Events] = "counters",
        opening_order: [u32; Events] = "counters",
        metrics: [MetricEntry; Metrics] = "metrics",
        formulas: [FormulaEntry; Metrics] = "formulas",
        ops: [Op<Slot>; Operations] = "operations",
        steps: [Step; Operations] = "steps of evaluation",
        cpus: [u32; Cpus] = "CPUs in the counters' sets",
        text: [u8; Text] = "bytes of names",
    }
}

/// The counters to open for some events and metrics, and the formulas bound to them.
///
/// A [`Planner`] makes it without opening anything, so it can be shown for any machine.
#[derive(Debug)]
pub struct Plan<'a> {
    pub(crate) machine: MachineRef<'a>,
    pub(crate) lists: PlanLists<'a>,
    /// The locations of imported counts, which take the place of the CPUs.
    pub(crate) places: Places<'a>,
    pub(crate) outline: Outline,
}

impl<'a> Plan<'a> {
    /// The machine that the plan is for.
    pub fn machine(&self) -> &Machine<'a> {
        &self.machine
    }

    /// Whether its counts come from another tool. Without an allocator they never do, and saying so
    /// keeps that code out of a small program.
    pub(crate) fn is_imported(&self) -> bool {
        cfg!(feature = "alloc") && !self.places.is_empty()
    }

    /// The counters, group by group, each leader first.
    pub fn counters(&self) -> impl Iterator<Item = PlannedCounter<'_>> + Clone {
        let shown = self.groups().filter(|group| Some(group[0]) != self.outline.residency);
        (0..).zip(shown).flat_map(move |(group, members)| {
            members.iter().map(move |&index| PlannedCounter {
                plan: self,
                entry: self.counter(index),
                group,
            })
        })
    }

    /// The names of the metrics, with the PMU of each that has one.
    pub fn metrics(&self) -> impl Iterator<Item = (&str, Option<&str>)> + Clone {
        let headings = self.lists.metrics.iter().map(|metric| metric.heading);
        headings.map(|heading| (self.text(heading.name), self.optional_text(heading.pmu)))
    }

    /// The events and constants that are wanted but known not to be there, each with the reason.
    pub fn unavailable(&self) -> impl Iterator<Item = (&str, Missing)> + Clone {
        self.lists.events.iter().filter_map(|event| match event.source {
            Source::Unavailable(reason) => Some((self.text(event.heading.name), reason)),
            _ => None,
        })
    }

    /// The [part](Plan::parts) that a group is in. `None` for a group that is in every part.
    pub(crate) fn part_of(&self, group: &[u32]) -> Option<usize> {
        let core = self.core_of(group)?;
        self.groups()
            .filter(|other| self.core_of(other) == Some(core))
            .position(|other| other[0] == group[0])
    }

    /// The core PMU that a group counts on, if any.
    pub(crate) fn core_of(&self, group: &[u32]) -> Option<PmuId> {
        let mut pmus = group.iter().map(|&index| self.counter(index).pmu);
        pmus.find(|&pmu| self.machine.pmu(pmu).is_core())
    }

    /// The indices of each group's counters.
    pub(crate) fn groups(&self) -> impl Iterator<Item = &[u32]> + Clone {
        self.lists.opening_order.chunk_by(|&a, &b| self.counter(a).group == self.counter(b).group)
    }

    fn new_group(&mut self) -> GroupId {
        self.outline.last_group.0 += 1;
        self.outline.last_group
    }

    fn add_event(&mut self, heading: Heading, source: Source) -> Result<EventId, Error> {
        self.lists.events.push(EventEntry::new(heading, source)).map(EventId)
    }

    /// Adds a hidden event that has no count, for this reason.
    fn add_unavailable(
        &mut self,
        name: &str,
        pmu: &str,
        reason: Missing,
    ) -> Result<EventId, Error> {
        let (name, pmu) = (self.lists.text.keep(name)?, self.lists.text.keep(pmu)?);
        self.add_event(Heading { name, pmu, ..Heading::default() }, Source::Unavailable(reason))
    }

    pub(crate) fn name_of(&self, event: EventId) -> &str {
        self.text(self.event(event).heading.name)
    }

    pub(crate) fn counter(&self, index: u32) -> &CounterEntry {
        &self.lists.counters[index as usize]
    }

    #[inline]
    pub(crate) fn event(&self, id: EventId) -> &EventEntry {
        &self.lists.events[id.index()]
    }

    #[inline]
    pub(crate) fn metric(&self, id: MetricId) -> &MetricEntry {
        &self.lists.metrics[id.index()]
    }

    pub(crate) fn ops_of(&self, id: FormulaId) -> &[Op<Slot>] {
        self.lists.ops.run(self.lists.formulas[id.index()].ops)
    }

    pub(crate) fn scope_cpus(&self) -> &[u32] {
        self.lists.cpus.run(self.outline.cpus)
    }

    pub(crate) fn is_in_scope(&self, cpu: u32) -> bool {
        self.scope_cpus().binary_search(&cpu).is_ok()
    }

    /// Whether the kernel drops a counter when its CPU goes offline. It moves an uncore unit's.
    pub(crate) fn stops_with_cpu(&self, counter: &CounterEntry) -> bool {
        !counter.follows_tasks() && self.machine.pmu(counter.pmu).kind() != PmuKind::Uncore
    }

    /// Whether a counter is Intel's `slots`. It goes by the encoding, which recordings keep.
    pub(crate) fn is_slots(&self, counter: &CounterEntry) -> bool {
        counter.attr.config() == SLOTS_CONFIG
            && self.machine.pmu(counter.pmu).alias("slots").is_some()
    }

    /// Whether any counter needs Intel's fixed counter of reference cycles.
    pub(crate) fn counts_reference_cycles(&self) -> bool {
        self.lists.counters.iter().any(|counter| counter.needs == Needs::OnlyFixed(2))
    }

    /// The cells that tell how long the tasks ran where one reading of `counter` could be taken.
    pub(crate) fn residency_cells(
        &self,
        counter: &CounterEntry,
        place: usize,
    ) -> Result<impl Iterator<Item = usize>, Missing> {
        let clock = self.counter(self.outline.residency.ok_or(Missing::NotTimed)?);
        let cpus = self.cpus_of(counter);
        let cpus =
            if counter.placement == Placement::FollowsTask { cpus } else { &cpus[place..=place] };
        let places = cpus.iter().filter_map(|cpu| self.cpus_of(clock).binary_search(cpu).ok());
        Ok(places.map(|place| clock.first_cell as usize + place))
    }

    /// Whether a counter's group has other members.
    pub(crate) fn is_grouped(&self, counter: &CounterEntry) -> bool {
        self.lists.counters.iter().filter(|other| other.group == counter.group).nth(1).is_some()
    }

    pub(crate) fn counters_of(&self, id: EventId) -> &[CounterEntry] {
        self.lists.counters.run(self.event(id).counters())
    }

    pub(crate) fn cpus_of(&self, counter: &CounterEntry) -> &[u32] {
        self.lists.cpus.run(counter.cpus)
    }

    pub(crate) fn event_ids(&self) -> impl Iterator<Item = EventId> + Clone + use<> {
        (0..self.lists.events.next_index()).map(EventId)
    }

    pub(crate) fn metric_ids(&self) -> impl Iterator<Item = MetricId> + Clone + use<> {
        (0..self.lists.metrics.next_index()).map(MetricId)
    }

    pub(crate) fn text(&self, text: Text) -> &str {
        self.lists.text.str(text)
    }

    pub(crate) fn optional_text(&self, text: Text) -> Option<&str> {
        (!text.is_empty()).then(|| self.text(text))
    }
}

#[doc(hidden)]
impl Plan<'_> {
    /// Whether its [`Scope`] is tasks, so that it has no counts for single CPUs.
    pub fn counts_tasks(&self) -> bool {
        self.outline.counts_tasks
    }

    /// What it takes to [resume](Outline::resume) the plan, so that it may outlive its catalog.
    pub fn outline(&self) -> Outline {
        self.outline
    }

    /// The catalog of its machine from the built-in tables, if it was made with those.
    pub fn catalog(&self) -> Catalog<'_> {
        Catalog::of(self.machine(), self.outline.builtin, None)
    }

    /// Notes what came of opening the [event](PlannedCounter::event) at this position, for a plan
    /// that is then only stored: a change that it needed, or why it was refused.
    pub fn set_outcome(&mut self, event: usize, outcome: Result<Note, Missing>) {
        let Some(event) = self.lists.events.get_mut(event) else { return };
        match outcome {
            Ok(note) => event.notes.add(note),
            Err(reason) => event.source = Source::Unavailable(reason),
        }
    }

    /// Whether a row needs the time that [`Snapshot::set_elapsed`](crate::Snapshot::set_elapsed) gives.
    pub(crate) fn needs_elapsed(&self) -> bool {
        self.lists.events.iter().any(|event| matches!(event.source, Source::Timer(Timer::Elapsed)))
    }

    /// How many descriptors the counters take when this many threads are watched.
    ///
    /// It includes a clock for each thread and CPU where core types have to be told apart, and a
    /// sampler for each group that `slots` leads. A [`Run`](crate::Run) may take one more for each
    /// thread or CPU.
    pub fn descriptors(&self, threads: usize) -> u64 {
        let for_group = |group: &[u32]| {
            let leader = self.counter(group[0]);
            let has_sampler = group.iter().any(|&index| self.counter(index).is_share_of_slots());
            let threads = if leader.follows_tasks() { threads } else { 1 };
            (group.len() + usize::from(has_sampler)) as u64
                * leader.places() as u64
                * threads as u64
        };
        self.groups().map(for_group).sum()
    }

    /// How many runs it takes to count everything without multiplexing the cores' counters.
    ///
    /// A part has one group of each core type, and all the counters that are not on a core.
    pub fn parts(&self) -> usize {
        let groups_on = |core: crate::Pmu<'_>| {
            self.groups().filter(|group| self.core_of(group) == Some(core.id())).count()
        };
        self.machine.core_pmus().map(groups_on).max().unwrap_or(0).max(1)
    }
}

/// One event on one PMU instance.
#[derive(Clone, Copy, Debug)]
pub struct PlannedCounter<'p> {
    plan: &'p Plan<'p>,
    entry: &'p CounterEntry,
    group: u32,
}

impl<'p> PlannedCounter<'p> {
    /// The event's name, as it was asked for.
    pub fn name(self) -> &'p str {
        self.plan.name_of(self.entry.event)
    }

    /// The PMU instance.
    pub fn pmu(self) -> &'p str {
        self.plan.machine.pmu(self.entry.pmu).name()
    }

    /// Whether other PMUs have an event of its name, so that the name alone does not tell which.
    #[doc(hidden)]
    pub fn needs_pmu(self) -> bool {
        self.plan.event(self.entry.event).heading.is_ambiguous
    }

    /// The position of its event among the plan's.
    #[doc(hidden)]
    pub fn event(self) -> usize {
        self.entry.event.index()
    }

    /// Whether it is there only because a formula reads it.
    #[doc(hidden)]
    pub fn is_input(self) -> bool {
        self.plan.event(self.entry.event).heading.role == Role::Input
    }

    /// Whether it takes one of a core's counters.
    #[doc(hidden)]
    pub fn is_on_core(self) -> bool {
        self.plan.machine.pmu(self.entry.pmu).is_core()
    }

    /// Whether it counts for a unit that several CPUs share, and so for no particular code.
    #[doc(hidden)]
    pub fn is_uncore(self) -> bool {
        self.plan.machine.pmu(self.entry.pmu).kind() == PmuKind::Uncore
    }

    /// What the kernel will be asked for.
    pub fn attr(self) -> Attr {
        self.entry.attr
    }

    /// The number of its group, from 0. An event that stands alone is a group of one.
    pub fn group(self) -> u32 {
        self.group
    }

    /// The CPUs that it is opened on, unless it follows its task.
    pub fn cpus(self) -> Option<CpuList<'p>> {
        (self.entry.placement != Placement::FollowsTask)
            .then(|| CpuList(self.plan.cpus_of(self.entry)))
    }

    /// The cgroup that it is limited to.
    pub fn cgroup(self) -> Option<&'p str> {
        self.plan.optional_text(self.plan.event(self.entry.event).heading.cgroup)
    }

    /// Where a snapshot keeps its readings.
    pub(crate) fn cells(self) -> core::ops::Range<usize> {
        self.entry.cells()
    }
}

/// The machine of a plan.
#[derive(Debug)]
pub(crate) enum MachineRef<'a> {
    Borrowed(&'a Machine<'a>),
    #[cfg(feature = "alloc")]
    Owned(alloc::boxed::Box<Machine<'static>>),
}

/// The locations of imported counts.
#[cfg(feature = "alloc")]
pub(crate) type Places<'a> = alloc::borrow::Cow<'a, [Location]>;
#[cfg(not(feature = "alloc"))]
pub(crate) type Places<'a> = &'a [Location];

impl<'a> Deref for MachineRef<'a> {
    type Target = Machine<'a>;

    fn deref(&self) -> &Machine<'a> {
        match self {
            Self::Borrowed(machine) => machine,
            #[cfg(feature = "alloc")]
            Self::Owned(machine) => machine,
        }
    }
}

#[cfg(feature = "alloc")]
impl Plan<'_> {
    /// Turns the plan into one that has a copy of its machine. That borrows nothing, and so can be
    /// stored. Allocates.
    pub fn into_owned(self) -> Plan<'static> {
        let own = &self.lists;
        let lists = PlanLists {
            events: own.events.to_growing(),
            counters: own.counters.to_growing(),
            opening_order: own.opening_order.to_growing(),
            metrics: own.metrics.to_growing(),
            formulas: own.formulas.to_growing(),
            ops: own.ops.to_growing(),
            steps: own.steps.to_growing(),
            cpus: own.cpus.to_growing(),
            text: own.text.to_growing(),
        };
        let machine = MachineRef::Owned(self.machine.to_growing().into());
        Plan { machine, lists, places: self.places.to_vec().into(), outline: self.outline }
    }
}
