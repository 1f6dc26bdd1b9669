//! Rewrites metrics in terms of each other.
//!
//! Every sub-expression gets an id by what it computes, with a reference to a metric standing for
//! that metric's formula. An id is therefore the same however much has been rewritten, and one pass
//! reaches the fixed point. No cycle can arise, because a formula only gains references to smaller
//! ids than its own, or to the one metric that owns its own.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::references::{References, Referent};
use crate::print::is_spellable;
use crate::tree::{Arena, NodeId};
use crate::{Expr, Metric, Op, Symbol, event};

/// The most metrics that rewriting puts in one chain of references: as many as pmuscope follows.
const MAX_CHAIN: usize = 64;

/// Replaces each sub-expression that is another metric's formula with that metric's name.
///
/// It reaches a fixed point, changes no value, and takes time in step with the formulas' size. The
/// metrics keep their order, and only their formulas change.
///
/// - Metrics refer only to those of the same PMU. Case is ignored, except in event modifiers.
/// - Of several metrics with the same formula, the first keeps it and the rest refer to that one.
/// - A lone name or number is never replaced, and thresholds are left as they are.
/// - A metric is neither changed nor used if it is on a cycle, shares its name, has a `?` in an
///   event, or refers to such a metric.
/// - No chain of references is made longer than 64 metrics.
///
/// ```
/// use pmuscope_expr::{Expr, Metric, rewrite};
///
/// let mut metrics = [
///     Metric::new("cpi", "", "1 / (INSTRUCTIONS / CYCLES)".parse::<Expr>()?),
///     Metric::new("ipc", "", "instructions / cycles".parse::<Expr>()?),
/// ];
/// rewrite(&mut metrics);
/// assert_eq!(metrics[0].formula().to_formula()?, "1 / ipc");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn rewrite(metrics: &mut [Metric]) {
    let mut by_pmu: HashMap<_, Vec<_>> = HashMap::new();
    for metric in metrics {
        by_pmu.entry(metric.pmu_key()).or_default().push(metric);
    }
    for metrics in by_pmu.values_mut() {
        Rewriter::new(metrics).apply(metrics);
    }
}

struct Rewriter {
    references: References,
    /// Each metric's node ids, by postfix position. Empty for one whose meaning is uncertain.
    ids: Vec<Vec<NodeId>>,
    /// The metric that stands for an id, and a reference to it.
    owners: HashMap<NodeId, (usize, Expr)>,
}

impl Rewriter {
    fn new(metrics: &[&mut Metric]) -> Self {
        let ids = vec![Vec::new(); metrics.len()];
        let mut rewriter =
            Self { references: References::new(metrics), ids, owners: HashMap::new() };
        let arena = rewriter.number_sub_expressions(metrics);
        for (index, metric) in metrics.iter().enumerate() {
            rewriter.offer_as_owner(index, metric, &arena);
        }
        rewriter
    }

    fn number_sub_expressions(&mut self, metrics: &[&mut Metric]) -> Arena<Option<Referent>> {
        let mut arena = Arena::new();
        for &index in &self.references.order {
            let referents = &self.references.referents[index];
            let mut ids = Vec::with_capacity(referents.len());
            metrics[index].formula.fold(|node| {
                let referent = referents[ids.len()];
                let id = self
                    .formula_id(referent)
                    .unwrap_or_else(|| arena.intern(node.map(|_| referent, |&id| id)));
                ids.push(id);
                id
            });
            self.ids[index] = ids;
        }
        arena
    }

    fn formula_id(&self, referent: Option<Referent>) -> Option<NodeId> {
        let Some(Referent::Metric(index)) = referent else { return None };
        self.ids[index].last().copied()
    }

    fn offer_as_owner(&mut self, index: usize, metric: &Metric, arena: &Arena<Option<Referent>>) {
        // A formula of one node is a number, an input or another metric's alias.
        let [_, .., id] = self.ids[index][..] else { return };
        if arena.number(id).is_none()
            && let Some(reference) = reference_to(&metric.name)
        {
            self.owners.entry(id).or_insert((index, reference));
        }
    }

    fn apply(&self, metrics: &mut [&mut Metric]) {
        // Whatever a metric may come to refer to is settled before it, so its chain is known.
        let mut order = self.references.order.clone();
        order.sort_by_cached_key(|&index| {
            let id = self.ids[index].last();
            (id, id.and_then(|id| self.owners.get(id)).is_none_or(|&(owner, _)| owner != index))
        });
        let mut chains = vec![0; metrics.len()];
        for index in order {
            chains[index] = self.shorten(index, &mut metrics[index].formula, &chains);
        }
    }

    /// Rewrites one formula, and returns how many metrics its longest chain holds, itself included.
    fn shorten(&self, index: usize, formula: &mut Expr, chains: &[usize]) -> usize {
        let room = MAX_CHAIN.saturating_sub(self.references.levels_above[index]);
        let mut longest = 0;
        formula.replace_outermost(|position| {
            if let Some(Referent::Metric(used)) = self.references.referents[index][position] {
                longest = longest.max(chains[used]);
                return None;
            }
            let (owner, reference) = self.owners.get(&self.ids[index][position])?;
            (*owner != index && chains[*owner] < room).then(|| {
                longest = longest.max(chains[*owner]);
                reference.clone()
            })
        });
        longest + 1
    }
}

/// Returns the formula that means the metric with this name, if there is one.
fn reference_to(name: &str) -> Option<Expr> {
    let reference = event(name);
    let is_usable = |op| matches!(op, Op::Symbol(symbol @ Symbol::Name(_)) if is_spellable(symbol));
    // Each of these would be read as something other than itself.
    (!name.contains(['/', '@', ':', '?', '\\']) && reference.ops().all(is_usable))
        .then_some(reference)
}

#[cfg(test)]
mod tests {
    use alloc::format;
    use alloc::string::String;

    use super::*;
    use crate::metrics::notation::{metric, metrics};

    fn rewritten(definitions: &str) -> Vec<Metric> {
        let mut metrics = metrics(definitions);
        rewrite(&mut metrics);
        metrics
    }

    #[track_caller]
    fn check(definitions: &str, expected: &str) {
        assert_eq!(rewritten(definitions), metrics(expected));
    }

    #[track_caller]
    fn check_unchanged(definitions: &str) {
        check(definitions, definitions);
    }

    #[test]
    fn the_largest_known_part_is_named() {
        check("c = (x + y) * z - 1; b = (x + y) * z; a = x + y", "c = b - 1; b = a * z; a = x + y");
    }

    #[test]
    fn a_name_matches_the_formula_it_stands_for() {
        check("a = x + y; b = (x + y) * z; c = a * z - 1", "a = x + y; b = a * z; c = b - 1");
        check("a = x + y; b = a * z; c = (x + y) * z - 1", "a = x + y; b = a * z; c = b - 1");
    }

    #[test]
    fn twins_refer_to_the_first() {
        check("a = x / y; b = x / y; c = x / y", "a = x / y; b = a; c = a");
        check_unchanged("alias = a; a = x / y");
    }

    #[test]
    fn case_is_ignored_except_in_modifiers() {
        check("A = X / #N; b = a * 2; c = x / #n * 2 + 1", "A = X / #N; b = a * 2; c = b + 1");
        check_unchanged("a = x:h / 2; b = x:H / 2; c = cpu@x@p / 2; d = cpu@x@P / 2");
    }

    #[test]
    fn pmus_are_kept_apart() {
        check("P: a = x / y; e: b = x / y; p: c = x / y", "P: a = x / y; e: b = x / y; p: c = a");
    }

    #[test]
    fn lone_names_and_numbers_stay() {
        check_unchanged("a = x; b = -1; c = 2; d = x * -1 * 2");
    }

    #[test]
    fn a_name_is_escaped_or_not_used() {
        check("a-b = x + y; c = -(x + y)", r"a-b = x + y; c = -a\-b");
        check_unchanged("if = x + y; a b = x + y; a/b = x + y; c = -(x + y)");
    }

    #[test]
    fn metrics_of_uncertain_meaning_are_left_alone() {
        check_unchanged("a = (b + 1) * 2; b = a + 3; c = b + 1");
        check_unchanged("a = x + y; A = x - y; b = (x + y) / (x - y)");
        check_unchanged("a = hv@chip=?@ * 2; b = hv@chip=?@ * 2 + 1");
    }

    #[test]
    fn chains_stop_at_what_can_be_evaluated() {
        let sum = |terms: usize| format!("m{terms} = x{}", " + x".repeat(terms));
        let metrics = rewritten(&(1..=MAX_CHAIN + 1).map(sum).collect::<Vec<String>>().join("; "));
        assert_eq!(metrics[MAX_CHAIN - 1], metric("m64 = m63 + x"));
        assert_eq!(metrics[MAX_CHAIN], metric("m65 = m63 + x + x"));
    }
}
