//! Top-down analysis: a tree of shares of the core's time, and the bottleneck in it.

mod bottleneck;
mod breakdown;
mod core_types;
mod threshold;

use pmuscope_expr::Op;

pub use bottleneck::Verdict;
pub use breakdown::{Breakdown, Node};
pub use core_types::LeftOut;
use threshold::builtin_threshold;

use crate::machine::PmuId;
use crate::plan::MetricId;
use crate::storage::{Run, storage};
use crate::{Capacity, Catalog, Category, Error, Location, NodeInfo, Note, Plan, Pmu, Results};

/// The share of the busiest location's work below which another is idle, and of a location's work
/// below which a core type hardly ran.
const IDLE_SHARE: f64 = 0.05;

storage! {
    /// Room for a [`Topdown`] without an allocator.
    pub struct TopdownStorage lends TopdownLists {
        nodes: [NodeEntry; Metrics] = "top-down nodes",
        ops: [Op<Option<u32>>; Operations] = "operations of thresholds",
    }
}

/// The top-down trees of a plan: those of its metrics that are nodes, for each type of core.
///
/// It is made once, and then reads any number of [`Results`] without allocating.
///
/// ```
/// use pmuscope_core::{Aggregation, Catalog, Machine, Planner, Results, Scope, Table, Topdown};
///
/// let (machine, kernel) = (Machine::assume("amdzen4", Table::builtin())?, pmuscope_sys::Linux::new());
/// let catalog = Catalog::new(&machine);
/// let mut planner = Planner::new(catalog, &kernel, Scope::AllCpus)?;
/// planner.add_topdown(|node| node.level() <= 2)?;
/// let plan = planner.finish()?;
///
/// let (topdown, results) = (Topdown::new(&plan, catalog)?, Results::new(&plan, Aggregation::All)?);
/// // Open the counters, and evaluate a snapshot here.
/// for breakdown in topdown.breakdowns(&results) {
///     assert_eq!(breakdown.roots().count(), 5);
///     assert!(breakdown.bottleneck().is_none());
/// }
/// # Ok::<(), pmuscope_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Topdown<'t> {
    plan: &'t Plan<'t>,
    catalog: Catalog<'t>,
    lists: TopdownLists<'t>,
}

/// A node of the plan. They are kept in preorder, core type by core type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeEntry {
    pmu: PmuId,
    /// The position among the core type's nodes in the catalog.
    position: u32,
    metric: MetricId,
    parent: Option<u32>,
    level: u8,
    category: Category,
    share_scale: f64,
    base_level: u8,
    overlaps: bool,
    /// The operations of the vendor's threshold. Empty if there is none.
    threshold: Run,
    /// The lowest of our thresholds for the siblings that the plan lacks. `None` if it has them all.
    left_out: Option<f64>,
}

impl<'t> Topdown<'t> {
    /// Finds the nodes among a plan's metrics. Allocates.
    #[cfg(feature = "alloc")]
    pub fn new(plan: &'t Plan<'t>, catalog: Catalog<'t>) -> Result<Self, Error> {
        Self::with_lists(plan, catalog, TopdownLists::growing())
    }

    /// Finds the nodes among a plan's metrics, or fails if the storage is too small.
    ///
    /// One whose parent is not in the plan is taken as any other metric.
    pub fn new_in<C: Capacity>(
        plan: &'t Plan<'t>,
        catalog: Catalog<'t>,
        storage: &'t mut TopdownStorage<C>,
    ) -> Result<Self, Error> {
        Self::with_lists(plan, catalog, storage.lend())
    }

    fn with_lists(
        plan: &'t Plan<'t>,
        catalog: Catalog<'t>,
        lists: TopdownLists<'t>,
    ) -> Result<Self, Error> {
        let mut topdown = Self { plan, catalog, lists };
        for core in catalog.machine().core_pmus() {
            for (position, info) in (0..).zip(catalog.topdown_nodes(core)) {
                topdown.add_node(core, position, info)?;
            }
            topdown.note_left_out(core);
        }
        for index in 0..topdown.lists.nodes.len() {
            topdown.bind_threshold(index)?;
        }
        Ok(topdown)
    }

    /// Whether the plan has no node.
    pub fn is_empty(&self) -> bool {
        self.lists.nodes.is_empty()
    }

    /// A tree for each location of `results` and each core type that counts there.
    ///
    /// Empty if the results are of another plan.
    pub fn breakdowns<'b>(
        &'b self,
        results: &'b Results<'b>,
    ) -> impl Iterator<Item = Breakdown<'b>> + Clone {
        let nodes = &self.lists.nodes;
        let trees = nodes.since(0).split(nodes.chunk_by(|a, b| a.pmu == b.pmu).map(<[_]>::len));
        let locations = if results.is_of(self.plan) { results.location_count() } else { 0 };
        let all = (0..locations)
            .flat_map(move |location| {
                trees.clone().map(move |tree| Breakdown::new(self, results, location, tree))
            })
            .filter(|breakdown| breakdown.is_here());
        let by_cycles = locations > 0 && self.compares_cycles(results);
        let work = move |it: Breakdown<'_>| {
            self.work(results, it.location, it.core(), by_cycles).unwrap_or(0.0)
        };
        let busiest = all.clone().map(work).fold(0.0, f64::max);
        all.map(move |breakdown| breakdown.judged(work(breakdown) < IDLE_SHARE * busiest))
    }

    /// Whether level 1 is only defined for whole cores, as on Intel's before Ice Lake with SMT.
    #[doc(hidden)]
    pub fn is_core_wide(&self) -> bool {
        let mut roots = self.lists.nodes.iter().filter(|node| node.parent.is_none());
        roots.any(|node| self.plan.metric(node.metric).notes.has(Note::ForWholeCores))
    }

    /// A tree for each CPU of `threads` that has the nodes of its core in `cores`.
    ///
    /// That is the best that can be said of a thread where the tree [is core-wide](Self::is_core_wide).
    /// The other metrics are the thread's own.
    #[doc(hidden)]
    pub fn breakdowns_by_thread<'b>(
        &'b self,
        threads: &'b Results<'b>,
        cores: &'b Results<'b>,
    ) -> impl Iterator<Item = Breakdown<'b>> {
        self.breakdowns(cores).flat_map(move |core| {
            let is_own = move |&at: &usize| {
                let Location::Cpu(cpu) = threads.location_at(at) else { return false };
                self.plan
                    .machine
                    .core_and_thread(cpu)
                    .is_some_and(|(own, _)| own == core.location())
            };
            let count = if threads.is_of(self.plan) { threads.location_count() } else { 0 };
            (0..count).filter(is_own).map(move |at| core.for_thread(threads, at))
        })
    }

    fn add_node(&mut self, core: Pmu<'_>, position: u32, info: NodeInfo<'_>) -> Result<(), Error> {
        let is_own = |(name, pmu): (_, Option<_>)| {
            name == info.name() && pmu.is_none_or(|pmu| pmu == core.name())
        };
        let metric =
            self.plan.metric_ids().zip(self.plan.metrics()).find(|&(_, names)| is_own(names));
        let parent = info.parent().map(|name| self.find(core.id(), |known| known == name));
        let (Some((metric, _)), None | Some(Some(_))) = (metric, parent) else { return Ok(()) };
        let entry = NodeEntry {
            pmu: core.id(),
            position,
            metric,
            parent: parent.flatten(),
            level: info.level(),
            category: info.category(),
            share_scale: info.share_scale(),
            base_level: info.base_level(),
            overlaps: info.overlaps(),
            threshold: Run::default(),
            left_out: None,
        };
        self.lists.nodes.push(entry).map(drop)
    }

    fn note_left_out(&mut self, core: Pmu<'_>) {
        for info in self.catalog.topdown_nodes(core).filter(|info| !info.overlaps()) {
            let find = |name| self.find(core.id(), |known| known == name);
            let parent = info.parent().and_then(find);
            if parent.is_some() != info.parent().is_some() || find(info.name()).is_some() {
                continue;
            }
            let threshold = builtin_threshold(info.category(), info.level());
            for node in self.lists.nodes.iter_mut() {
                if (node.pmu, node.parent) == (core.id(), parent) {
                    node.left_out = Some(node.left_out.map_or(threshold, |it| it.min(threshold)));
                }
            }
        }
    }

    fn find(&self, pmu: PmuId, is_wanted: impl Fn(&str) -> bool) -> Option<u32> {
        let name = |node: &NodeEntry| self.plan.text(self.plan.metric(node.metric).heading.name);
        let mut nodes = (0..).zip(self.lists.nodes.iter());
        nodes.find(|(_, node)| node.pmu == pmu && is_wanted(name(node))).map(|(index, _)| index)
    }

    fn info(&self, node: &NodeEntry) -> Option<NodeInfo<'t>> {
        self.catalog.topdown_nodes(self.catalog.machine().pmu(node.pmu)).nth(node.position as usize)
    }
}
