//! The nodes that Arm's method reaches, for a core whose specification has one.

use std::iter;

use super::{Branch, Share};
use crate::model::Unit;

/// Adds each metric that the method goes on to from a node, as a child of the highest such node.
///
/// The method does not say what a metric is a share of, so one whose formula does not tell is no node.
pub(super) fn extend(core: &Unit, mut branches: Vec<Branch>) -> Vec<Branch> {
    branches.retain(|branch| core.metrics.contains_key(&branch.name));
    let mut visited = 0;
    while let Some(parent) = branches.get(visited).map(|branch| branch.name.clone()) {
        visited += 1;
        for name in core.step(&parent).into_iter().flat_map(|step| &step.next) {
            if branches.iter().all(|known| known.name != *name)
                && let Some(share) = share(core, name, &path_to(&parent, &branches))
            {
                let (name, parent) = (name.clone(), Some(parent.clone()));
                branches.push(Branch { name, parent, share, overlaps: false });
            }
        }
    }
    branches
}

/// The names of the nodes from level 1 down to this one.
fn path_to<'b>(node: &'b str, branches: &'b [Branch]) -> Vec<&'b str> {
    let parent = |name: &&str| branches.iter().find(|it| it.name == *name)?.parent.as_deref();
    let mut path: Vec<_> = iter::successors(Some(node), parent).collect();
    path.reverse();
    path
}

/// What a metric below the nodes of `path` is a share of: the one that counts what it divides by.
fn share(core: &Unit, metric: &str, path: &[&str]) -> Option<Share> {
    let fraction = |name: &str| core.metrics.get(name)?.formula.split_once('/');
    let divisor = events(fraction(metric)?.1).next()?;
    let counts_divisor = |node: &&str| {
        fraction(node).is_some_and(|(dividend, _)| events(dividend).any(|it| it == divisor))
    };
    match path.iter().rposition(counts_divisor) {
        _ if divisor == "CPU_CYCLES" => Some(Share::OfWhole),
        Some(index) => Some(Share::WithinLevel(u8::try_from(index + 1).ok()?)),
        // Level 1 counts these stalls in slots.
        None => {
            matches!(divisor, "STALL_FRONTEND" | "STALL_BACKEND").then_some(Share::WithinLevel(1))
        }
    }
}

fn events(formula: &str) -> impl Iterator<Item = &str> {
    let words = formula.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.filter(|word| word.starts_with(|it: char| it.is_ascii_alphabetic()))
}
