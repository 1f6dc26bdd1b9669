//! Finds what is wrong with a set of metrics whose formulas are each sound.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::references::{Scope, metrics_among};
use crate::Metric;

/// What is wrong with a set of metrics, which are known by their index in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Two metrics of one PMU have names that differ at most in case.
    Duplicate {
        /// The metric that the name refers to.
        first: usize,
        /// The metric that it hides.
        second: usize,
    },
    /// A cycle of metrics: each refers to the next, and the last to the first.
    Cycle(Vec<usize>),
}

/// Returns the duplicate names in a set of metrics, and then its cycles, in linear time.
///
/// No metric is reported in two cycles, so mending one can reveal another that crossed it. A
/// threshold forms no cycle, since nothing refers to it.
///
/// ```
/// use pmuscope_expr::{Fault, Metric, event, faults};
///
/// let ipc = Metric::new("ipc", "", 1 / event("cpi"));
/// let cpi = Metric::new("cpi", "", 1 / event("ipc"));
/// assert_eq!(faults(&[ipc, cpi]), [Fault::Cycle(vec![0, 1])]);
/// ```
pub fn faults(metrics: &[Metric]) -> Vec<Fault> {
    let duplicates = duplicates(metrics).map(|(first, second)| Fault::Duplicate { first, second });
    duplicates.chain(cycles(references(metrics)).into_iter().map(Fault::Cycle)).collect()
}

/// Pairs each metric whose name was taken with the one that took it, which comes first.
pub(super) fn duplicates(metrics: &[Metric]) -> impl Iterator<Item = (usize, usize)> {
    let mut firsts = HashMap::new();
    metrics.iter().enumerate().filter_map(move |(index, metric)| {
        let first = *firsts.entry(metric.identity()).or_insert(index);
        (first != index).then_some((first, index))
    })
}

/// Lists for each metric those that its formula names.
fn references(metrics: &[Metric]) -> Vec<Vec<usize>> {
    let mut scopes: HashMap<_, Scope> = HashMap::new();
    for (index, metric) in metrics.iter().enumerate() {
        scopes.entry(metric.pmu_key()).or_default().define(&metric.name, index);
    }
    let used_by = |metric: &Metric| {
        metrics_among(&scopes.entry(metric.pmu_key()).or_default().resolve_all(metric)).collect()
    };
    metrics.iter().map(used_by).collect()
}

#[derive(Clone, Copy)]
enum Visit {
    Awaited,
    OnPathAt(usize),
    Over,
}

/// Searches depth first, and takes each cycle out of the graph as it is found.
fn cycles(mut unfollowed: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    let mut visits = vec![Visit::Awaited; unfollowed.len()];
    let mut roots = 0..unfollowed.len();
    let (mut path, mut cycles) = (Vec::<usize>::new(), Vec::new());
    loop {
        let next = match path.last() {
            Some(&user) => unfollowed[user].pop(),
            None => roots.next(),
        };
        match next.map(|metric| (metric, visits[metric])) {
            Some((metric, Visit::Awaited)) => {
                visits[metric] = Visit::OnPathAt(path.len());
                path.push(metric);
            }
            Some((_, Visit::OnPathAt(start))) => {
                let cycle = path.split_off(start);
                for &member in &cycle {
                    visits[member] = Visit::Over;
                }
                cycles.push(cycle);
            }
            Some((_, Visit::Over)) => {}
            None => match path.pop() {
                Some(finished) => visits[finished] = Visit::Over,
                None => return cycles,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Fault::{Cycle, Duplicate};
    use super::*;
    use crate::metrics::notation::metrics;

    #[test]
    fn a_shared_part_is_no_cycle() {
        assert_eq!(faults(&metrics("a = b + c; b = d; c = d * d; d = has_event(a)")), []);
    }

    #[test]
    fn a_cycle_holds_its_members_but_not_their_users() {
        let found = faults(&metrics("user = a; a = B; b = own + a; own = own + 1"));
        assert_eq!(found, [Cycle(vec![1, 2]), Cycle(vec![3])]);
    }

    #[test]
    fn a_name_means_its_first_definition() {
        assert_eq!(faults(&metrics("a = x; b = a; A = b")), [Duplicate { first: 0, second: 2 }]);
    }

    #[test]
    fn pmus_are_kept_apart() {
        assert_eq!(faults(&metrics("p: a = b; e: b = a; e: a = x")), []);
    }
}
