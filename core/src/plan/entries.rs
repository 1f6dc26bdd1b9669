//! What a plan is made of. Entries refer to each other by index, so they fit any storage.

use pmuscope_expr::{Function, Span};

use crate::catalog::Timer;
use crate::machine::PmuId;
use crate::resolve::Generic;
use crate::storage::{Run, Text};
use crate::syntax::Modifiers;
use crate::trust::Notes;
use crate::{Attr, Missing};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) struct $name(pub(crate) u32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(EventId, FormulaId, MetricId);

/// The number of a group, whose counters the kernel schedules together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupId(pub(crate) u32);

/// The name of a row, and what is shown with it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Heading {
    pub(crate) name: Text,
    pub(crate) pmu: Text,
    /// Other PMUs have a row of the same name.
    pub(crate) is_ambiguous: bool,
    pub(crate) cgroup: Text,
    pub(crate) unit: Text,
    pub(crate) role: Role,
}

/// Why a plan has a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) enum Role {
    /// The user named it.
    Asked,
    /// Part of the default set, and left out where it cannot be counted.
    Default,
    /// A formula or a group needs it.
    Input,
    /// Needed, but not a count worth showing.
    #[default]
    Hidden,
}

/// One row of counts: an event over all the PMU instances that have it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventEntry {
    pub(crate) heading: Heading,
    pub(crate) scale: f64,
    pub(crate) source: Source,
    pub(crate) notes: Notes,
    pub(crate) generic: Option<Generic>,
    /// perf's `percore`: a CPU's row shows its whole core.
    pub(crate) per_core: bool,
    /// The event that this one repeats in another group.
    pub(crate) copy_of: Option<EventId>,
    /// A mark for walks over the formulas. In a finished plan of imported counts, whether some metric
    /// reads the event.
    pub(crate) is_marked: bool,
}

/// Where an event's count comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Counters(Run),
    Timer(Timer),
    Constant(f64),
    Unavailable(Missing),
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    Imported(Column),
}

/// An event that another tool counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Column {
    pub(crate) kind: ColumnKind,
    /// What its counts were multiplied by to be in their unit. NaN if that is not known.
    pub(crate) unit_scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    Count,
    Time(Timer),
    /// An event that only happens in the kernel, which was left out.
    KernelExcluded,
}

impl EventEntry {
    pub(crate) fn new(heading: Heading, source: Source) -> Self {
        let notes = Notes::default();
        Self {
            heading,
            scale: 1.0,
            source,
            notes,
            generic: None,
            per_core: false,
            copy_of: None,
            is_marked: false,
        }
    }

    pub(crate) fn counters(&self) -> Run {
        match self.source {
            Source::Counters(counters) => counters,
            _ => Run::default(),
        }
    }
}

/// An event on one PMU instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CounterEntry {
    pub(crate) event: EventId,
    pub(crate) pmu: PmuId,
    pub(crate) attr: Attr,
    /// The CPUs to count on. Equal sets are stored once, so their runs are equal too.
    pub(crate) cpus: Run,
    pub(crate) placement: Placement,
    pub(crate) modes: Modes,
    pub(crate) group: GroupId,
    pub(crate) grouping: Grouping,
    pub(crate) needs: Needs,
    pub(crate) scaling: Scaling,
    /// Where its readings start in a snapshot.
    pub(crate) first_cell: u32,
}

impl CounterEntry {
    /// Where a snapshot keeps its readings.
    pub(crate) fn cells(&self) -> core::ops::Range<usize> {
        self.first_cell as usize..self.first_cell as usize + self.places()
    }

    /// Whether it counts tasks, as opposed to all that runs on a CPU or in a cgroup.
    pub(crate) fn follows_tasks(&self) -> bool {
        matches!(self.placement, Placement::FollowsTask | Placement::TaskOnCpus)
    }

    /// Whether it is one of Intel's `topdown-*` events, whose group `slots` leads.
    pub(crate) fn is_share_of_slots(&self) -> bool {
        self.needs == Needs::ShareOfSlots
    }

    /// The number of readings: one for each of the counter's CPUs, or one if it follows its task.
    pub(crate) fn places(&self) -> usize {
        if self.placement == Placement::FollowsTask { 1 } else { self.cpus.range().len() }
    }

    /// The CPU of each reading, given its own `cpus`.
    #[cfg(feature = "recording")]
    pub(crate) fn place_names(&self, cpus: &[u32]) -> impl Iterator<Item = Option<u32>> {
        let has_cpus = self.placement != Placement::FollowsTask;
        (0..self.places()).map(move |place| has_cpus.then(|| cpus[place]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) enum Placement {
    FollowsTask,
    TaskOnCpus,
    CgroupOnCpus,
    WholeCpus,
}

/// What leaving out the kernel side would do to a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Modes {
    /// The user chose them, so they stay as they are.
    Chosen,
    /// The event would count the user side.
    Separable,
    /// Nothing: the software clocks ignore the exclude bits.
    Ignored,
    /// The event would read 0.
    KernelOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grouping {
    Alone,
    /// The user's group: all of it, or nothing.
    Strict,
    /// The user's `{...}:W`, which may be split.
    Weak,
    /// Formed for metrics: it may be split, and more may join.
    Packed,
}

/// The hardware that a counter of a core PMU occupies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Needs {
    General,
    /// One of the general counters that the vendor lists. Bit `n` stands for counter `n`.
    OneOf(u32),
    /// This fixed counter, or a general one if it is taken.
    Fixed(u8),
    OnlyFixed(u8),
    /// Intel's `slots`, on a fixed counter of its own.
    Slots,
    /// Intel's `topdown-*`, which are shares of the `slots` that leads their group.
    ShareOfSlots,
}

/// What a counter's running time is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) enum Scaling {
    /// Nothing: its group needs no hardware, so it runs whenever it can.
    Never,
    TimeEnabled,
    /// The time that the task spent on its CPUs. Time elsewhere is not multiplexing.
    Residency,
}

/// A formula in postfix order. It comes after those that it refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FormulaEntry {
    pub(crate) ops: Run,
    pub(crate) key: FormulaKey,
    pub(crate) inputs: Inputs,
    pub(crate) is_marked: bool,
}

/// The identity of a bound formula. Tables keep each text once, so its address will do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FormulaKey {
    pub(crate) address: usize,
    pub(crate) len: usize,
    pub(crate) pmu: PmuId,
    pub(crate) adds_events: bool,
    pub(crate) filters: Modifiers,
}

/// What a formula reads, itself or through other formulas.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inputs {
    pub(crate) first: Option<EventId>,
    pub(crate) notes: Notes,
    pub(crate) from_core_pmu: bool,
    pub(crate) from_task: bool,
    /// The longest chain of formulas below it.
    pub(crate) depth: u32,
}

/// An operand. Only the first three remain once a formula is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Event(EventId),
    /// `aggr_nr`.
    Readings(EventId),
    Formula(FormulaId),
    Name(Span),
    Call(Function, Span),
    /// The constant 0, from `has_event` of this name.
    Lacks(Span),
}

/// One row of metric values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MetricEntry {
    pub(crate) heading: Heading,
    pub(crate) scale: f64,
    pub(crate) notes: Notes,
    pub(crate) formula: FormulaId,
    pub(crate) threshold: Option<FormulaId>,
    /// The event beside which perf's layouts show it.
    pub(crate) anchor: Option<EventId>,
    pub(crate) reads_core_pmu: bool,
    /// Whether it is a top-down node, which keeps its name whatever sides were counted.
    pub(crate) is_node: bool,
    pub(crate) cohesion: Cohesion,
    /// The general counters that its events would take in one group. Packing sets it.
    pub(crate) general_counters: u8,
    /// The group whose copies of its events it reads.
    pub(crate) own_group: Option<GroupId>,
}

/// What packing does for a metric's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cohesion {
    /// The events get one group if they fit the PMU.
    Together,
    /// The vendor lets them be apart, so no group is added just to count them a second time.
    Loose,
    /// Nothing: the metric reads only events that the plan has anyway.
    Derived,
}

/// One step in computing a location's metrics.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// Formulas that read `input` get the count of `copy`.
    Load {
        input: EventId,
        copy: EventId,
    },
    /// Adds the count of `part`, which is of another PMU instance, to an input.
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    Add {
        input: EventId,
        part: EventId,
    },
    Evaluate(FormulaId),
    Report(MetricId),
}

/// A hash of what a plan's counters count, in the order of their readings.
///
/// Plans that count the same have the same one, so a snapshot serves for all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    pub(crate) fn add(&mut self, counter: &CounterEntry, cpus: &[u32]) {
        const FNV_PRIME: u64 = 0x100_0000_01b3;
        let attr = counter.attr;
        let filters = Modifiers::filters_of(attr).filters().map(u64::from);
        let event = [attr.pmu_type().into(), attr.config(), attr.config1(), attr.config2()];
        let places = cpus.iter().map(|&cpu| cpu.into()).chain([counter.placement as u64]);
        for word in event.into_iter().chain(filters).chain(places) {
            self.0 = (self.0 ^ word).wrapping_add(1).wrapping_mul(FNV_PRIME).rotate_left(29);
        }
    }
}
