//! Top-down nodes for which another tool's output lacks some counts.
//!
//! perf's default output has the nodes' percentages and hides the counts behind them. Older versions
//! print the counts of `topdown-*`, and leave out the small events by which Intel corrects those.

use alloc::collections::btree_map::Entry;
use alloc::format;
use alloc::vec::Vec;

use pmuscope_expr::Op;

use super::identity::Identity;
use super::{Importer, is_placeholder};
use crate::machine::PmuId;
use crate::plan::bind::{Binder, Context, MetricOptions};
use crate::plan::{Draft, EventEntry, EventId, FormulaId, FormulaKey, Heading, Plan, Slot, Source};
use crate::{Error, Missing, NodeInfo, Note, Pmu};

/// The small events by which Intel corrects the shares of `slots`.
const CORRECTIONS: [&str; 2] = ["INT_MISC.UOP_DROPPING", "INT_MISC.CLEARS_COUNT"];

/// The input that loads perf's figure for a node, and the node's formulas that it may replace.
#[derive(Debug)]
pub(super) struct Figure {
    formulas: NodeFormulas,
    input: EventId,
}

/// What tells a node's formula and its fallback from others, once they are bound.
#[derive(Clone, Copy, Debug, PartialEq)]
struct NodeFormulas {
    /// The address and the length of each.
    texts: [Option<(usize, usize)>; 2],
    pmu: PmuId,
}

impl NodeFormulas {
    fn of(node: NodeInfo<'_>) -> Self {
        let metric = node.metric();
        let texts = [Some(metric.formula()), metric.fallback()];
        let texts = texts.map(|text| text.map(|text| (text.as_ptr().addr(), text.len())));
        Self { texts, pmu: metric.pmu.id() }
    }

    fn contains(self, key: FormulaKey) -> bool {
        key.pmu == self.pmu && self.texts.contains(&Some((key.address, key.len)))
    }
}

impl<'a> Importer<'a> {
    /// The number of top-down levels, from the top, in which half of the nodes will have a value.
    pub(crate) fn levels(
        &mut self,
        draft: &mut Draft<'a>,
        options: MetricOptions,
    ) -> Result<u8, Error> {
        let nodes = self.resolver.catalog.all_topdown_nodes();
        for level in 1..u8::MAX {
            let (mut complete, mut all) = (0, 0);
            for node in nodes.clone().filter(|node| node.level() == level) {
                let context = Context::new(node.metric(), options.filters);
                let formula = Binder { draft, source: self, options }.bind_metric(context)?;
                let plan = &mut draft.plan;
                let has_value = self.figure_for(plan, formula).is_some()
                    || self.absent_inputs(plan, formula).iter().all(|&it| is_correction(plan, it));
                (complete, all) = (complete + u32::from(has_value), all + 1);
            }
            if all == 0 || complete * 2 < all {
                return Ok(level - 1);
            }
        }
        Ok(u8::MAX)
    }

    /// The node of a core type that perf printed a figure for. Old versions print no `tma_`.
    pub(super) fn node_named(&self, name: &str, core: Pmu<'a>) -> Option<NodeInfo<'a>> {
        let is_same = |own: &str| own.trim_start_matches("tma_") == name.trim_start_matches("tma_");
        self.resolver.catalog.topdown_nodes(core).find(|node| is_same(node.name()))
    }

    /// Adds the input for a node's figure. Call it after the imported events have been added.
    pub(super) fn add_figure_input(
        &mut self,
        plan: &mut Plan<'_>,
        node: NodeInfo<'a>,
    ) -> Result<(), Error> {
        let (name, core) = (format!("perf's figure for {}", node.name()), node.metric().pmu);
        if let Entry::Vacant(entry) = self.wanted.entry([name.clone(), core.name().into()]) {
            let input = plan.add_unavailable(&name, core.name(), Missing::NotInFile)?;
            entry.insert(Identity::of_figure(node.name(), Some(core.id())));
            self.figures.push(Figure { formulas: NodeFormulas::of(node), input });
        }
        Ok(())
    }

    /// Rewrites the formulas of nodes that lack counts, so that they read what the file has.
    pub(super) fn complete_nodes(&self, plan: &mut Plan<'_>) -> Result<(), Error> {
        self.drop_absent_corrections(plan)?;
        // All are chosen first, or a node that is the rest of its siblings would hide their errors.
        let mut replacements = Vec::new();
        for formula in (0..plan.lists.formulas.next_index()).map(FormulaId) {
            if let Some(input) = self.figure_for(plan, formula)
                && !self.absent_inputs(plan, formula).is_empty()
            {
                replacements.push((formula, input));
            }
        }
        for (formula, input) in replacements {
            let ops = plan.lists.ops.extend([Op::Symbol(Slot::Event(input))])?;
            plan.lists.formulas[formula.index()].ops = ops;
        }
        Ok(())
    }

    /// Takes an absent correction as 0, in the nodes that are shares of `slots`.
    fn drop_absent_corrections(&self, plan: &mut Plan<'_>) -> Result<(), Error> {
        let is_absent = |&id: &EventId| is_correction(plan, id) && self.is_absent(plan, id);
        let absent: Vec<_> = plan.event_ids().filter(is_absent).collect();
        if absent.is_empty() {
            return Ok(());
        }
        let mut zero = EventEntry::new(Heading::default(), Source::Constant(0.0));
        zero.notes.add(Note::Uncorrected);
        let zero = EventId(plan.lists.events.push(zero)?);
        let nodes: Vec<_> =
            self.resolver.catalog.all_topdown_nodes().map(NodeFormulas::of).collect();
        for index in 0..plan.lists.formulas.len() {
            let formula = plan.lists.formulas[index];
            let is_share = |op: &Op<Slot>| matches!(*op, Op::Symbol(Slot::Event(id)) if plan.name_of(id).contains("topdown-"));
            if nodes.iter().any(|node| node.contains(formula.key))
                && plan.lists.ops.run(formula.ops).iter().any(is_share)
            {
                for op in &mut plan.lists.ops[formula.ops.range()] {
                    if matches!(op, Op::Symbol(Slot::Event(id)) if absent.contains(id)) {
                        *op = Op::Symbol(Slot::Event(zero));
                    }
                }
            }
        }
        Ok(())
    }

    fn figure_for(&self, plan: &Plan<'_>, formula: FormulaId) -> Option<EventId> {
        let key = plan.lists.formulas[formula.index()].key;
        self.figures.iter().find(|figure| figure.formulas.contains(key)).map(|figure| figure.input)
    }

    /// The events that a formula reads, itself or through others, and that were not counted.
    fn absent_inputs(&self, plan: &mut Plan<'_>, formula: FormulaId) -> Vec<EventId> {
        plan.mark_inputs(formula);
        let is_absent = |&id: &EventId| plan.event(id).is_marked && self.is_absent(plan, id);
        plan.event_ids().filter(is_absent).collect()
    }

    fn is_absent(&self, plan: &Plan<'_>, input: EventId) -> bool {
        is_placeholder(plan, input) && self.matches(&self.wanted_by(plan, input)).is_empty()
    }
}

fn is_correction(plan: &Plan<'_>, input: EventId) -> bool {
    plan.is_imported() && CORRECTIONS.iter().any(|name| plan.name_of(input).contains(name))
}
