//! How `topdown`'s results are printed, and what they are of.

use pmuscope_core::Aggregation;
use pmuscope_host::{Host, Selection};

use crate::toplev;

/// A layout of top-down trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// [`Tree`](crate::Tree).
    Text,
    /// [`JsonLines`](crate::JsonLines).
    Jsonl,
    /// One of toplev's.
    Toplev(toplev::Layout),
    /// [`Page`](crate::Page).
    Html,
}

/// Which trees are printed, and how.
#[expect(clippy::struct_excessive_bools, reason = "they are independent choices")]
pub struct Options<'a> {
    /// The layout.
    pub format: Format,
    /// The options of toplev's layouts. The version, the times and the locations are filled in.
    pub toplev: toplev::Options,
    /// Whether toplev's layouts have a version line.
    pub shows_version: bool,
    /// Whether every node and the idle locations are shown.
    pub shows_all: bool,
    /// Whether only the bottleneck is shown.
    pub shows_only_bottleneck: bool,
    /// Whether the bottleneck is explained.
    pub explains: bool,
    /// Whether toplev's layouts describe every node.
    pub describes_all: bool,
    /// The aggregations, the finest first. With none, the usual one.
    pub aggregations: Vec<Aggregation>,
    /// The only cores of a file to show, by toplev's names.
    pub cores: Option<&'a str>,
    /// Whether the machine ran with SMT. `None` leaves that to the machine.
    pub smt: Option<bool>,
    /// The nodes that are measured.
    pub selection: Selection<'a>,
    /// What was counted, for a profiler's command line.
    pub target: String,
}

/// What results are of.
pub(super) struct Subject {
    pub(super) host: Host,
    pub(super) title: String,
    /// The nodes that were asked for by name, and so are always shown.
    pub(super) unfolded: Vec<String>,
}
