//! The tree of one core type at one location, and its nodes.

use core::{fmt, iter};

use super::{LeftOut, NodeEntry, Topdown};
use crate::plan::MetricId;
use crate::storage::Run;
use crate::{Category, Location, Missing, NodeInfo, Note, Pmu, Results, Row, Trust};

/// The tree of one core type at one location.
#[derive(Clone, Copy)]
pub struct Breakdown<'b> {
    pub(super) tree: &'b Topdown<'b>,
    pub(super) results: &'b Results<'b>,
    pub(super) location: usize,
    /// The thread that it is shown for, if the nodes are its whole core's.
    pub(super) thread: Option<(&'b Results<'b>, usize)>,
    pub(super) nodes: Run,
    pub(super) bottleneck: Option<u32>,
    /// What is wrong with level 1 as a whole.
    pub(super) flaw: Option<Note>,
    pub(super) work_share: Option<f64>,
    /// The least error of any node, as a phase may have fallen between its time slices.
    pub(super) least_error: f64,
    pub(super) is_idle: bool,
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
            flaw: None,
            work_share: None,
            least_error: 0.0,
            is_idle: false,
        }
    }

    pub(super) fn for_thread(self, threads: &'b Results<'b>, location: usize) -> Self {
        Self { thread: Some((threads, location)), ..self }
    }

    /// The CPUs or the thread that it is for.
    pub fn location(self) -> Location {
        self.own_row(self.first().entry().metric).location()
    }

    /// The name of the thread that it is for, if that is known.
    pub fn thread_name(self) -> Option<&'b str> {
        self.own_row(self.first().entry().metric).thread_name()
    }

    /// The PMU of its core type.
    pub fn pmu(self) -> &'b str {
        self.core().name()
    }

    pub(super) fn core(self) -> Pmu<'b> {
        self.tree.plan.machine.pmu(self.first().entry().pmu)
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

    pub(super) fn is_here(self) -> bool {
        self.roots().any(|node| node.row().is_shown())
    }

    fn own_row(self, metric: MetricId) -> Row<'b> {
        let (results, location) = self.thread.unwrap_or((self.results, self.location));
        results.metric_at(location, metric)
    }

    pub(super) fn has_every_root(self) -> bool {
        self.first().entry().left_out.is_none()
    }

    fn first(self) -> Node<'b> {
        Node { breakdown: self, index: self.nodes.start() }
    }
}

#[doc(hidden)]
impl<'b> Breakdown<'b> {
    /// The core type's share of the cycles here, from 0 to 1. `None` if the machine has no other types.
    pub fn work_share(self) -> Option<f64> {
        self.work_share
    }

    /// The core types that have no tree or no values in these results, as [`Topdown::left_out`] gives
    /// them.
    pub fn left_out(self) -> impl Iterator<Item = LeftOut<'b>> + Clone {
        self.tree.left_out(self.results)
    }

    /// Whether the machine has other core types, so that it should be shown with its own.
    pub fn needs_pmu(self) -> bool {
        self.tree.plan.machine.is_hybrid()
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
}

impl fmt::Debug for Breakdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.nodes()).finish()
    }
}

/// The rounding error to allow in shares that add up to the whole.
const ROUNDING: f64 = 1e-8;

/// A part of a core's time, at one location.
#[derive(Clone, Copy)]
pub struct Node<'b> {
    pub(super) breakdown: Breakdown<'b>,
    pub(super) index: u32,
}

impl<'b> Node<'b> {
    /// The name of the node's metric.
    pub fn name(self) -> &'b str {
        self.row().name()
    }

    /// The row of the node's metric, in the table's unit.
    pub fn row(self) -> Row<'b> {
        self.breakdown.results.metric_at(self.breakdown.location, self.entry().metric)
    }

    /// What the tables say about it.
    pub fn info(self) -> Option<NodeInfo<'b>> {
        self.tree().info(self.entry())
    }

    /// The node's depth in the tree, from 1.
    pub fn level(self) -> u8 {
        self.entry().level
    }

    /// The kind of its ancestor at level 1, which is the same for every vendor.
    pub fn category(self) -> Category {
        self.entry().category
    }

    /// The node that it is a part of.
    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.node_at(index))
    }

    /// The node's parts, as far as they are in the plan.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.breakdown.nodes().filter(move |node| node.entry().parent == Some(self.index))
    }

    /// The node's share of the whole, which is 1. It is never clamped.
    pub fn share(self) -> Result<f64, Missing> {
        let own = self.unscaled()? * self.entry().share_scale;
        Ok(own * self.whole().map_or(Ok(1.0), Self::share)?)
    }

    /// The standard error of its share: from the runs, or else from multiplexing.
    ///
    /// `None` if it was counted once and throughout, or too briefly to tell.
    pub fn error(self) -> Option<f64> {
        Some(self.seen_error()?.max(self.breakdown.least_error))
    }

    /// The part of the error that the node's own counts show.
    pub(super) fn seen_error(self) -> Option<f64> {
        let (row, scale) = (self.row(), self.entry().share_scale / self.metric_scale());
        let own = (row.standard_error().or(row.multiplexing_error())? * scale).abs();
        let Some(whole) = self.whole() else { return Some(own) };
        let of_whole = whole.seen_error().unwrap_or(0.0) * row.value().ok()? * scale;
        Some(libm::hypot(own * whole.share().ok()?, of_whole))
    }

    /// How far the true share may be from this one, with 95% confidence.
    pub fn margin(self) -> Option<f64> {
        Some(self.error()? * self.row().coverage_factor())
    }

    /// Whether it is the bottleneck of its tree.
    pub fn is_bottleneck(self) -> bool {
        self.breakdown.bottleneck == Some(self.index)
    }

    /// The notes of the node's row, and those that only the tree can tell.
    pub fn notes(self) -> impl Iterator<Item = Note> + Clone + use<> {
        let is_outside =
            self.share().is_ok_and(|share| !(-ROUNDING..=1.0 + ROUNDING).contains(&share));
        let mut notes = self.row().note_set().without(Note::OutOfRange);
        if let Some(flaw) = self.breakdown.flaw.filter(|_| self.level() == 1) {
            notes.add(flaw);
        }
        notes.with(Note::OutOfRange, is_outside).iter()
    }

    /// How far its share can be believed.
    pub fn trust(self) -> Trust {
        self.share().map_or(Trust::Missing, |_| {
            self.notes().map(Note::trust).fold(self.row().trust_by_time(), Ord::max)
        })
    }

    pub(super) fn tree(self) -> &'b Topdown<'b> {
        self.breakdown.tree
    }

    pub(super) fn entry(self) -> &'b NodeEntry {
        &self.tree().lists.nodes[self.index as usize]
    }

    /// Another node of the same tree.
    pub(super) fn node_at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    /// The value as thresholds see it.
    pub(super) fn unscaled(self) -> Result<f64, Missing> {
        Some(self.row().value()? / self.metric_scale())
            .filter(|it| it.is_finite())
            .ok_or(Missing::DivisionByZero)
    }

    fn metric_scale(self) -> f64 {
        self.tree().plan.metric(self.entry().metric).scale
    }

    /// The node that its value is a share of, unless that is the whole.
    pub(super) fn whole(self) -> Option<Self> {
        self.parent()?.ancestry().find(|above| above.level() == self.entry().base_level)
    }
}

#[doc(hidden)]
impl Node<'_> {
    /// The node itself, and then each node above it.
    pub fn ancestry(self) -> impl Iterator<Item = Self> + Clone {
        iter::successors(Some(self), |node| node.parent())
    }

    /// The other parts of its parent, or the other nodes of level 1.
    pub fn siblings(self) -> impl Iterator<Item = Self> + Clone {
        self.breakdown
            .nodes()
            .filter(move |&node| node != self && node.entry().parent == self.entry().parent)
    }

    /// How many of the counted command's threads ran at once, on average, if its times are known.
    pub fn threads_at_once(self) -> Option<f64> {
        let [elapsed, user, system] = self.breakdown.results.timers().map(|row| row.value().ok());
        let threads = (user? + system?) / elapsed?;
        // The times are the command's even where whole CPUs are counted.
        Some(threads).filter(|it| it.is_finite() && self.tree().plan.counts_tasks())
    }

    /// Whether sharing between threads can be behind it: it is of that kind, and the threads are not
    /// known to have run one at a time.
    pub fn may_be_sharing(self) -> bool {
        /// Allows for the coarse accounting of CPU time.
        const MOST_FOR_ONE_THREAD: f64 = 1.1;

        self.info().and_then(NodeInfo::sharing_advice).is_some()
            && self.threads_at_once().is_none_or(|it| it > MOST_FOR_ONE_THREAD)
    }

    /// Whether the CPU's tree goes on below it, in the plan or not.
    pub fn has_parts(self) -> bool {
        let next = NodeEntry { position: self.entry().position + 1, ..*self.entry() };
        self.tree().info(&next).is_some_and(|next| next.level() > self.level())
    }
}

/// Nodes of different locations are equal if they are the same part.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self.entry(), other.entry())
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("name", &self.name())
            .field("share", &self.share())
            .finish_non_exhaustive()
    }
}
