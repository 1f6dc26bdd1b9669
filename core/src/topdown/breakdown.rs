use core::fmt;

use super::bottleneck::LAST_ADDITIVE_LEVEL;
use super::{Node, Topdown, Verdict};
use crate::plan::MetricId;
use crate::storage::Run;
use crate::{Location, Results, Row};

/// Level 1 is the whole, so its sum tells how well the counts agree.
const SUM_TOLERANCE: f64 = 0.1;

/// How far a turn in an odd phase is from the rest, in standard deviations.
const ODD_TURN: f64 = 4.0;

/// The tree of one core type at one location.
#[derive(Clone, Copy)]
pub struct Breakdown<'b> {
    pub(super) tree: &'b Topdown<'b>,
    pub(super) results: &'b Results<'b>,
    pub(super) location: usize,
    /// The thread that it is shown for, if the nodes are its whole core's.
    thread: Option<(&'b Results<'b>, usize)>,
    nodes: Run,
    pub(super) bottleneck: Option<u32>,
    pub(super) is_inconsistent: bool,
    /// No node's error is less, as a phase may have fallen between its turns.
    pub(super) least_error: f64,
    is_idle: bool,
}

impl<'b> Breakdown<'b> {
    pub(super) fn new(
        tree: &'b Topdown<'b>,
        results: &'b Results<'b>,
        location: usize,
        nodes: Run,
    ) -> Self {
        Self {
            tree,
            results,
            location,
            thread: None,
            nodes,
            bottleneck: None,
            is_inconsistent: false,
            least_error: 0.0,
            is_idle: false,
        }
    }

    pub(super) fn judged(self, is_idle: bool) -> Self {
        let sum: Result<f64, _> = self.roots().map(Node::share).sum();
        let is_inconsistent =
            sum.is_ok_and(|sum| self.has_every_root() && (sum - 1.0).abs() > SUM_TOLERANCE);
        let bottleneck =
            if let Verdict::Bottleneck(node) = self.verdict() { Some(node.index) } else { None };
        Self { bottleneck, is_inconsistent, least_error: self.one_odd_turn(), is_idle, ..self }
    }

    /// How far one turn in an odd phase would move a share.
    ///
    /// A group with few turns may miss such a phase altogether, and then looks steady. Some other
    /// group was counting at the time, so the least steady node tells how odd a turn can be.
    fn one_odd_turn(self) -> f64 {
        let parts = self.nodes().filter(|node| node.level() <= LAST_ADDITIVE_LEVEL);
        let sliced = parts.filter(|node| node.row().multiplexing_error().is_some());
        let largest = sliced.filter_map(Node::seen_error).fold(0.0, f64::max);
        ODD_TURN * largest / libm::sqrt(self.results.turns.max(1) as f64)
    }

    pub(super) fn for_thread(self, threads: &'b Results<'b>, location: usize) -> Self {
        Self { thread: Some((threads, location)), ..self }
    }

    /// The CPUs that it is for.
    pub fn location(self) -> Location {
        self.own_row(self.first().entry().metric).location()
    }

    /// The PMU of its core type.
    pub fn pmu(self) -> &'b str {
        self.tree.plan.machine.pmu(self.first().entry().pmu).name()
    }

    /// Whether the machine has other core types, so that it should be shown with its own.
    pub fn needs_pmu(self) -> bool {
        self.tree.plan.machine.is_hybrid()
    }

    /// Every node, each before its children.
    pub fn nodes(self) -> impl Iterator<Item = Node<'b>> + Clone {
        (0..self.nodes.len())
            .map(move |offset| Node { breakdown: self, index: self.nodes.start() + offset })
    }

    /// The nodes of level 1.
    pub fn roots(self) -> impl Iterator<Item = Node<'b>> + Clone {
        self.nodes().filter(|node| node.entry().parent.is_none())
    }

    /// The bottleneck, if [`Breakdown::verdict`] names one.
    pub fn bottleneck(self) -> Option<Node<'b>> {
        self.bottleneck.map(|index| Node { breakdown: self, index })
    }

    /// The plan's other metrics here. Those of no core type go with the first.
    pub fn other_metrics(self) -> impl Iterator<Item = Row<'b>> + Clone {
        let is_node =
            move |id: &MetricId| self.tree.lists.nodes.iter().any(|node| node.metric == *id);
        let rows = self.tree.plan.metric_ids().filter(move |id| !is_node(id));
        let rows = rows.map(move |id| self.own_row(id));
        rows.filter(move |row| {
            row.is_shown()
                && if row.needs_pmu() {
                    row.pmu() == Some(self.pmu())
                } else {
                    self.nodes.start() == 0
                }
        })
    }

    /// The least share of the time that any node's events were counted.
    pub fn least_running(self) -> Option<f64> {
        self.nodes().filter_map(|node| node.row().running()).reduce(f64::min)
    }

    /// Whether it did under a twentieth of what the busiest tree of the same results did.
    pub fn is_idle(self) -> bool {
        self.is_idle
    }

    pub(super) fn is_here(self) -> bool {
        self.roots().any(|node| node.row().is_shown())
    }

    /// The core's largest count, which is one of cycles or slots whatever the vendor calls it.
    pub(super) fn activity(self) -> f64 {
        let counts = self.tree.plan.event_ids().map(|id| self.results.count_at(self.location, id));
        let own =
            counts.filter(|row| row.pmu().is_none_or(|pmu| pmu == self.pmu() || pmu == "cpu"));
        own.filter_map(|row| row.value().ok()).fold(0.0, f64::max)
    }

    fn own_row(self, metric: MetricId) -> Row<'b> {
        let (results, location) = self.thread.unwrap_or((self.results, self.location));
        results.metric_at(location, metric)
    }

    fn has_every_root(self) -> bool {
        self.first().entry().left_out.is_none()
    }

    fn first(self) -> Node<'b> {
        Node { breakdown: self, index: self.nodes.start() }
    }
}

impl fmt::Debug for Breakdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes()).finish()
    }
}
