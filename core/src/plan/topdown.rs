//! Adding the nodes of the top-down tree to a plan.

use super::Planner;
use super::bind::Context;
use crate::{Error, NodeInfo};

impl<'a> Planner<'a> {
    /// Adds the top-down nodes that `is_wanted` selects, for each core type that has a tree.
    ///
    /// Select a node's ancestors with it. [`Topdown`](crate::Topdown) judges the thresholds, so they
    /// take no events.
    pub fn add_topdown(&mut self, is_wanted: impl Fn(NodeInfo<'a>) -> bool) -> Result<(), Error> {
        let catalog = self.resolver.catalog;
        let nodes = self.machine().core_pmus().flat_map(|core| catalog.topdown_nodes(core));
        let wants_thresholds = core::mem::replace(&mut self.wants_thresholds, false);
        let added = self.all_or_nothing(|planner| {
            (nodes.filter(|&node| is_wanted(node))).try_for_each(|node| {
                planner.add_metric(Context { metric: node.metric(), adds_events: true })
            })
        });
        self.wants_thresholds = wants_thresholds;
        added
    }

    /// For counts that are made already, how many levels of the tree they allow. Allocates.
    ///
    /// A level is allowed if half of its nodes have all their events, and those above it are too.
    #[cfg(feature = "alloc")]
    pub fn counted_levels(&mut self) -> Result<Option<u8>, Error> {
        if !self.is_closed() {
            return Ok(None);
        }
        let (catalog, checkpoint) = (self.resolver.catalog, self.checkpoint());
        let nodes = self.machine().core_pmus().flat_map(|core| catalog.topdown_nodes(core));
        let mut allows = |level| {
            let (mut complete, mut all) = (0, 0);
            for node in nodes.clone().filter(|node| node.level() == level) {
                let formula = self.bind(
                    node.metric().formula(),
                    Context { metric: node.metric(), adds_events: true },
                )?;
                (complete, all) = (complete + u32::from(self.has_inputs(formula)), all + 1);
            }
            Ok(all > 0 && complete * 2 >= all)
        };
        let lacking = (1..u8::MAX)
            .map(|level| allows(level).map(|allows| (level, allows)))
            .find(|it| !matches!(it, Ok((_, true))));
        self.roll_back(checkpoint);
        lacking.transpose().map(|found| found.map(|(level, _)| level - 1))
    }

    /// Has formulas take each counted thread to have its core to itself. Call it before any metric
    /// is added.
    ///
    /// With SMT, some vendors' formulas need both threads of a core, and so give one task a wrong
    /// answer. This gives the right one while the other thread is idle. Unless that `is_promised`,
    /// the metrics that rest on it are marked as estimates.
    pub fn set_single_thread(&mut self, is_promised: bool) {
        self.single_thread = Some(is_promised);
    }

    /// Whether a thread is counted whose sibling on the same core is not.
    pub fn shares_cores(&self) -> bool {
        self.is_smt_active && !self.is_core_wide()
    }
}
