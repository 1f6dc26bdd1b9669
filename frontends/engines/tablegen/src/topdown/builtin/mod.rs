//! The project's own top-down models, for CPUs whose vendors publish none.
//!
//! `docs/topdown-models.md` says which CPU has which. None is validated on silicon.
//!
//! Level 1 adds up to the whole. A remainder is not clamped, so it can be negative where stall
//! events overlap. Every node is a share of the whole, and has no threshold formula.

mod arm;
mod estimate;
mod riscv;
mod x86;

use pmuscope_expr::{Expr, event};

pub(super) use self::arm::share_of_cycles as arm_share_of_cycles;
use super::{Branch, Share};
use crate::Error;
use crate::model::{Metric, Unit};

/// The events that the driver has, whether the table does or not.
const DRIVERS_EVENTS: [&str; 3] = ["cpu_cycles", "cycles", "instructions"];

/// Gives a core the metrics of the first model whose level 1 it can count, and returns their links.
pub(super) fn define(
    architecture: &str,
    design: &str,
    core: &mut Unit,
) -> Result<Vec<Branch>, Error> {
    let models = match architecture {
        "x86" => x86::intel().into_iter().chain(x86::amd()).collect(),
        "arm64" => arm::models(core).into_iter().chain(estimate::model(design, core)).collect(),
        "riscv" => riscv::models(core),
        _ => Vec::new(),
    };
    let fits = |model: &&Breakdown| {
        let is_root = |name: &str| model.roots().any(|root| root.name == name);
        model.roots().all(|root| can_define(core, root, is_root))
    };
    let Some(model) = models.iter().find(fits) else { return Ok(Vec::new()) };

    let mut defined: Vec<(&Part, u8)> = Vec::new();
    for part in &model.parts {
        let is_defined = |name: &str| defined.iter().any(|(known, _)| known.name == name);
        if let Some(level) = level(part, &defined).filter(|_| can_define(core, part, is_defined)) {
            core.add_metric(metric(part, level)?);
            defined.push((part, level));
        }
    }
    Ok(defined.into_iter().map(|(part, _)| branch(part)).collect())
}

/// A part's level. `None` if its parent was left out.
fn level(part: &Part, defined: &[(&Part, u8)]) -> Option<u8> {
    let Some(parent) = part.parent else { return Some(1) };
    defined.iter().find(|(known, _)| known.name == parent).map(|(_, level)| level + 1)
}

/// Whether a core can count a part, and its name is free. An event of that name would be hidden
/// from other formulas. The part's formula may also name the nodes that pass `is_node`.
fn can_define(core: &Unit, part: &Part, is_node: impl Fn(&str) -> bool) -> bool {
    let is_free = !core.metrics.contains_key(part.name) && !core.has_event(part.name);
    is_free && names(&part.share).iter().all(|name| is_node(name) || has_event(core, name))
}

pub(super) fn can_count(core: &Unit, formula: &Expr) -> bool {
    names(formula).iter().all(|name| has_event(core, name))
}

fn names(formula: &Expr) -> Vec<String> {
    formula.events(|_| None).iter().map(|name| name.to_string().to_ascii_lowercase()).collect()
}

fn has_event(core: &Unit, name: &str) -> bool {
    let needs_no_table = DRIVERS_EVENTS.contains(&name) || name.contains('@');
    needs_no_table || core.events.get(name).is_some_and(|event| !event.is_deprecated)
}

fn metric(part: &Part, level: u8) -> Result<Metric, Error> {
    let formula = part.share.to_formula().map_err(|error| Error::new(part.name, error))?;
    let groups = [format!("TopdownL{level}")].into_iter();
    let groups = groups.chain(part.parent.map(|parent| format!("{parent}_group"))).collect();
    let metric = Metric::new(part.name, &formula).with_scale(100.0, "%");
    Ok(Metric { groups, is_approximation: true, ..metric })
}

fn branch(part: &Part) -> Branch {
    let parent = part.parent.map(str::to_owned);
    Branch {
        name: part.name.to_owned(),
        parent,
        share: Share::OfWhole,
        overlaps: part.name == BUSY,
    }
}

const FRONTEND: &str = "frontend_bound";
const BAD_SPECULATION: &str = "bad_speculation";
const BACKEND: &str = "backend_bound";
const RETIRING: &str = "retiring";
/// The issue queues fill up whatever holds their operations back, so this overlaps its siblings.
const BUSY: &str = "issue_queues_full";

/// A node, and its share of the whole as a fraction.
struct Part {
    name: &'static str,
    parent: Option<&'static str>,
    share: Expr,
}

/// The nodes of a model, parents first. Of several with one name, a core gets the first that it
/// can count.
struct Breakdown {
    parts: Vec<Part>,
    whole: Expr,
}

impl Breakdown {
    /// Starts a model whose counts are parts of `whole`.
    fn of(whole: Expr) -> Self {
        Self { parts: Vec::new(), whole }
    }

    /// Makes the counts that follow parts of another measure of the same time.
    fn then_of(self, whole: Expr) -> Self {
        Self { whole, ..self }
    }

    fn root(self, name: &'static str, count: Expr) -> Self {
        let share = count / self.whole.clone();
        self.with(name, None, share)
    }

    /// Adds the node that makes level 1 add up to the whole.
    fn remaining_root(self, name: &'static str) -> Self {
        let share = self.roots().fold(Expr::from(1), |rest, root| rest - root.share.clone());
        self.with(name, None, share)
    }

    fn child(self, parent: &'static str, name: &'static str, count: Expr) -> Self {
        let share = count / self.whole.clone();
        self.with(name, Some(parent), share)
    }

    /// Adds a child for each pair of a name and the event that counts it.
    fn children(self, parent: &'static str, pairs: &[(&'static str, &str)]) -> Self {
        pairs.iter().fold(self, |model, &(name, count)| model.child(parent, name, event(count)))
    }

    /// Adds the child that is what remains of its parent without the count `others`.
    fn remainder(self, parent: &'static str, name: &'static str, others: Expr) -> Self {
        let Some(above) = self.parts.iter().find(|part| part.name == parent) else { return self };
        let share = above.share.clone() - others / self.whole.clone();
        self.with(name, Some(parent), share)
    }

    fn roots(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.parent.is_none())
    }

    fn with(mut self, name: &'static str, parent: Option<&'static str>, share: Expr) -> Self {
        self.parts.push(Part { name, parent, share });
        self
    }
}

/// The sum of some events' counts.
pub(super) fn sum(events: &[&str]) -> Expr {
    let counts = events.iter().map(|name| event(name));
    counts.reduce(|total, count| total + count).unwrap_or_else(|| Expr::from(0))
}
