//! The layout of a packed table, which `pmuscope-tablegen` writes.
//!
//! A table is a header, a directory with one entry for each [`Section`], and the sections' data.
//! A section is an array of rows, each column as many bits wide as its largest value needs. A
//! second array cuts the rows into *runs* by giving the row at which each run ends. Every list is
//! a run; equal runs are stored once. A text is a run of bytes, or an excerpt from one. Integers and
//! bit fields are little-endian.
//!
//! Cells refer to rows and runs by number, never by address, so one pass validates a table however
//! much of it is shared.

use Holds::{AtMost, RowOf, RunOf};

pub(super) const MAGIC: &[u8; 8] = b"pmuscope";
/// Changes whenever the meaning of any byte does.
pub(super) const VERSION: u32 = 6;

/// The header is the magic, the version and the table's length.
pub(super) const VERSION_AT: usize = 8;
pub(super) const LENGTH_AT: usize = 12;
pub(super) const DIRECTORY_AT: usize = 16;

/// A directory entry is four 32-bit words (the offset and count of the rows, then of the run ends)
/// and twelve widths in bits (of a run end, then of each column).
pub(super) const ENTRY_LENGTH: usize = 28;

/// The longest name of an event or a metric, in bytes.
pub(super) const LONGEST_NAME: usize = 255;

/// What the cells of a column are.
#[derive(Clone, Copy)]
pub(super) enum Holds {
    AtMost(u64),
    RowOf(Section),
    RunOf(Section),
    /// A run of [`Section::Bytes`]. The numbers after the last stand for [`Section::Excerpts`].
    Text,
}

const FLAG: Holds = AtMost(1);
const U8: Holds = AtMost(u8::MAX as u64);
const U32: Holds = AtMost(u32::MAX as u64);
const U64: Holds = AtMost(u64::MAX);
const REAL: Holds = RowOf(Section::Reals);
/// An optional text is empty when absent.
const TEXT: Holds = Holds::Text;
const WORDS: Holds = RunOf(Section::Words);
const PAIRS: Holds = RunOf(Section::Pairs);
const PATTERN: Holds = RunOf(Section::States);

/// Declares [`Section`], in the directory's order, and an enum of columns for each section.
macro_rules! sections {
    ($($section:ident $(as $columns:ident)? { $($body:tt)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Section {
            $($section),*
        }

        impl Section {
            pub(super) const ALL: &[Self] = &[$(Self::$section),*];

            pub(super) fn columns(self) -> &'static [Holds] {
                match self {
                    $(Self::$section => sections!(@holds $($body)*)),*
                }
            }
        }

        $(sections!(@columns $($columns)? { $($body)* });)*
    };
    (@holds $($column:ident: $holds:expr),*) => { &[$($holds),*] };
    (@columns { $($body:tt)* }) => {};
    (@columns $columns:ident { $($column:ident: $holds:expr),* }) => {
        #[derive(Clone, Copy)]
        pub(super) enum $columns {
            $($column),*
        }

        impl From<$columns> for usize {
            fn from(column: $columns) -> Self {
                column as Self
            }
        }
    };
}

sections! {
    // Always eight bits wide, so that texts can be borrowed.
    Bytes { Byte: U8 }
    // Short, or validating them could take time out of proportion to the table's length.
    Excerpts as ExcerptColumn { Start: U32, Length: U8 }
    Reals as RealColumn { Bits: U64 }
    Words as WordColumn { Word: TEXT }
    Pairs as PairColumn { Key: TEXT, Value: TEXT }
    States as StateColumn { Lowest: U8, Highest: U8, Successors: U64, Accepts: FLAG }
    // Apart from the terms, or a few wide values would widen every one of them.
    Values as ValueColumn { Value: U64 }
    Terms as TermColumn { Name: TEXT, Value: RowOf(Section::Values) }
    // What many events have in common.
    Details as DetailColumn {
        Topic: TEXT,
        Description: TEXT,
        Scale: REAL,
        Unit: TEXT,
        GeneralCounters: U32,
        // The counter's number plus one, or zero.
        FixedCounter: U8,
        // NaN when unknown.
        RetirementLatency: REAL,
        // Zero when unknown.
        SamplePeriod: U64,
        Deprecated: FLAG,
        Erratum: FLAG,
        Precise: FLAG
    }
    Events as EventColumn {
        Name: TEXT,
        // The value of the first term. Events that differ only in that share their terms.
        Code: U64,
        Terms: RunOf(Section::Terms),
        Details: RowOf(Section::Details)
    }
    // Runs of these and of metrics are sorted by name, ignoring ASCII case.
    EventLists as EventListColumn { Event: RowOf(Section::Events) }
    // What many metrics have in common.
    MetricDetails as MetricDetailColumn {
        Threshold: TEXT,
        Description: TEXT,
        Scale: REAL,
        Unit: TEXT,
        Groups: WORDS,
        SampleWith: WORDS,
        Constraint: AtMost(4),
        Approximation: FLAG,
        Fallback: TEXT
    }
    Metrics as MetricColumn { Name: TEXT, Formula: TEXT, Details: RowOf(Section::MetricDetails) }
    // What a node has in common with the same node of other CPUs.
    Explanations as ExplanationColumn {
        Meaning: TEXT,
        Advice: TEXT,
        SampleWith: WORDS,
        CountNext: WORDS,
        SharingAdvice: TEXT,
        SharingEvents: WORDS
    }
    // A run is a top-down tree, in preorder.
    Nodes as NodeColumn {
        // A position among the unit's metrics.
        Metric: U32,
        Parent: TEXT,
        Level: U8,
        Category: AtMost(4),
        ShareScale: REAL,
        // The level of the ancestor that it is a share of, or zero for the whole.
        BaseLevel: U8,
        Overlaps: FLAG,
        Explanation: RowOf(Section::Explanations)
    }
    Units as UnitColumn {
        Pmu: TEXT,
        // Empty when any identifier will do.
        Identifier: PATTERN,
        Events: RunOf(Section::EventLists),
        Metrics: RunOf(Section::Metrics),
        Nodes: RunOf(Section::Nodes)
    }
    Layouts as LayoutColumn {
        Name: TEXT,
        PmuType: U32,
        Core: FLAG,
        Formats: PAIRS,
        Aliases: PAIRS,
        GeneralCounters: U8,
        FixedCounters: U8,
        ThreadsPerCore: U8,
        // Zero when unknown.
        Slots: U8
    }
    Models as ModelColumn {
        Name: TEXT,
        Units: RunOf(Section::Units),
        Layouts: RunOf(Section::Layouts)
    }
    // A rule has a MIDR or a pattern. Its model is a row of its own, because CPUs that share their
    // events may differ in layout.
    Rules as RuleColumn { Midr: U32, Pattern: PATTERN, Model: RowOf(Section::Models) }
    // One row.
    Root as RootColumn {
        Architecture: TEXT,
        Source: TEXT,
        Models: RunOf(Section::Models),
        Rules: RunOf(Section::Rules),
        CpuNames: PAIRS,
        SystemUnits: RunOf(Section::Units),
        // For a core that has no tree of its own, the best first.
        GenericModels: RunOf(Section::Models)
    }
}
