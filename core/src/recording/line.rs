//! The lines of a recording. Users keep these, so no name here may change.
//!
//! `S` is text: [`Shown`] for writing, and a `String` for reading.

use core::fmt::{self, Display};

use serde::{Serialize, Serializer};

use crate::catalog::Timer;
use crate::counters::BATCHES;
use crate::machine::{Cpu, PmuKind};
use crate::plan::{Placement, Role, Scaling};
use crate::trust::Notes;
use crate::{Aggregation, Missing};

/// Takes each line as it is made.
pub(crate) type Emit<'e> = &'e mut dyn FnMut(Line<Shown<'_>>) -> fmt::Result;

#[derive(Clone, Copy)]
pub(crate) struct Shown<'t>(pub(crate) &'t dyn Display);

impl<'t> Shown<'t> {
    pub(crate) fn if_any(text: &'t &str) -> Option<Self> {
        (!text.is_empty()).then_some(Self(text))
    }
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self.0)
    }
}

/// Declares the fields of each kind of line. Those after the `;` are left out at their defaults.
macro_rules! lines {
    ($($(#[$condition:meta])* $name:ident$(<$text:ident>)? {
        $($(#[$attribute:meta])* $field:ident: $type:ty),*; $($optional:ident: $optional_type:ty),*
    })*) => {$(
        $(#[$condition])*
        #[derive(Debug, Serialize)]
        #[cfg_attr(feature = "replay", derive(serde::Deserialize))]
        pub(crate) struct $name$(<$text>)? {
            $($(#[$attribute])* pub(crate) $field: $type,)*
            $(#[serde(default = "Default::default", skip_serializing_if = "Unset::is_unset")]
            pub(crate) $optional: $optional_type,)*
        }
    )*};
}

lines! {
    Title<S> {
        version: u32, writer: S, subject: S, aggregation: Aggregation, summary: bool;
        command: Option<S>
    }
    MachineLine<S> {
        cpu_id: S, present_cpus: u32, smt: bool, nmi_watchdog: bool, virtualized: bool,
        has_core_pmu: bool, has_pmem: bool;
        tsc_hz: Option<u64>, paranoid: Option<i8>, smt_switched_off: bool
    }
    PmuLine<S> {
        name: S, class: PmuKind, #[serde(rename = "type")] pmu_type: u32, cpus: S;
        alias: Option<S>, identifier: Option<S>, slots: Option<u8>, files_of: Option<u32>
    }
    FileLine<S> { name: S, text: S; }
    PlanLine<S> { counts_tasks: bool, cpus: S; }
    EventLine<S> {
        name: S, role: Role, scale: f64;
        pmu: Option<S>, needs_pmu: bool, cgroup: Option<S>, unit: Option<S>, notes: Notes,
        per_core: bool, copy_of: Option<u32>, timer: Option<Timer>, constant: Option<f64>,
        missing: Option<Missing>
    }
    CounterLine<S> {
        pmu: u32, #[serde(rename = "type")] pmu_type: u32, configs: [S; 4], flags: u32, cpus: S,
        placement: Placement, group: u32, scaling: Scaling;
        bp_type: Option<u32>, times_residency: bool
    }
    FormulaLine<S> { postfix: S; }
    MetricLine<S> {
        name: S, role: Role, scale: f64, formula: u32;
        pmu: Option<S>, needs_pmu: bool, cgroup: Option<S>, unit: Option<S>, notes: Notes,
        threshold: Option<u32>, group: Option<u32>, beside: Option<u32>, reads_core_pmu: bool
    }
    ReadingLine {
        counter: u32;
        cpu: Option<u32>, value: Option<u64>, enabled_ns: Option<u64>, running_ns: Option<u64>,
        missed_ns: Option<u64>, notes: Notes, missing: Option<Missing>, turns: Option<u64>,
        changes: Option<[i64; BATCHES]>
    }
    MomentLine {
        starts: u64, counting: bool;
        elapsed_ns: Option<u64>, user_ns: Option<u64>, system_ns: Option<u64>, paused_ns: Option<u64>
    }
    #[cfg(feature = "alloc")]
    ThreadLine<S> { tid: u32; name: Option<S> }
    #[cfg(feature = "alloc")]
    ThreadReadingLine { value: u64, enabled_ns: u64, running_ns: u64; }
    #[cfg(feature = "alloc")]
    RegionLine<S> { name: S, laps: u64; elapsed_ns: Option<u64> }
    NoteLine<S> { text: S; }
    EndLine { status: u8; failed: Option<bool> }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(clippy::large_enum_variant, reason = "there is one at a time, and no heap to box it in")]
pub(crate) enum Line<S> {
    Recording(Title<S>),
    Machine(MachineLine<S>),
    Cpu(Cpu),
    Pmu(PmuLine<S>),
    PmuFormat(FileLine<S>),
    PmuEvent(FileLine<S>),
    Plan(PlanLine<S>),
    Event(EventLine<S>),
    Counter(CounterLine<S>),
    Formula(FormulaLine<S>),
    Metric(MetricLine<S>),
    Start,
    Reading(ReadingLine),
    #[cfg(feature = "alloc")]
    Thread(ThreadLine<S>),
    #[cfg(feature = "alloc")]
    ThreadReading(ThreadReadingLine),
    Interval(MomentLine),
    Total(MomentLine),
    /// It stands where a total would, so that a reader that skips it fails, and gives no wrong mean.
    #[cfg(feature = "alloc")]
    Region(RegionLine<S>),
    Note(NoteLine<S>),
    End(EndLine),
    #[cfg(feature = "replay")]
    #[serde(other)]
    Unknown,
}

trait Unset {
    fn is_unset(&self) -> bool;
}

impl<T> Unset for Option<T> {
    fn is_unset(&self) -> bool {
        self.is_none()
    }
}

impl Unset for bool {
    fn is_unset(&self) -> bool {
        !self
    }
}

impl Unset for Notes {
    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl Serialize for Notes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[cfg(feature = "replay")]
impl<'de> serde::Deserialize<'de> for Notes {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let notes = alloc::vec::Vec::deserialize(deserializer)?;
        Ok(notes.into_iter().fold(Self::default(), |all, note| all.with(note, true)))
    }
}
