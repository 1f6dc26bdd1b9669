//! Adding up the charges, and choosing the sums that stand out.

use std::collections::BTreeMap;

use super::{Charge, Evidence, LEAST_SECONDS, LEAST_SHARE};
use crate::why::State;
use crate::why::place::Place;
use crate::why::rules::{self, Counts};

const MOST_FINDINGS: usize = 5;

/// The charges that make one finding.
pub(super) struct Group<'p> {
    /// Their sum, at the heaviest line.
    pub(super) sum: Charge<'p>,
    /// The seconds of that line.
    pub(super) at_line: f64,
    /// How many groups it pools, none of which stands out.
    pub(super) places: usize,
}

impl<'p> Evidence<'p> {
    /// The groups that are findings, the heaviest first.
    pub(super) fn groups(&self) -> Vec<Group<'p>> {
        // Queueing for a full CPU multiplies with the threads, and must not hide the work that fills it.
        let whole = self.running()
            + self.sum(|it| it.rule.state == State::Waiting || *it.rule == rules::THROTTLED);
        let least = LEAST_SECONDS.max(LEAST_SHARE * whole);
        let counted =
            self.charges.iter().filter(|it| it.rule.counts != Counts::Never && it.seconds > 0.0);
        let (mut found, small): (Vec<_>, Vec<_>) =
            group(counted.copied()).into_iter().partition(|it| it.sum.seconds >= least);
        let mut pools = BTreeMap::<_, Group<'p>>::new();
        for Group { sum, .. } in small {
            let program = if *sum.rule == rules::HOT_CODE { sum.program } else { "" };
            let empty = Group {
                sum: Charge { seconds: 0.0, samples: 0, alone: 0.0, ..sum },
                at_line: sum.seconds,
                places: 0,
            };
            let pool = pools.entry((sum.rule.name, program)).or_insert(empty);
            pool.add(&sum);
            pool.places += 1;
        }
        // Any program has some code, and some is left over beside a finding. Only much of that is news.
        let is_news = |pool: &Group<'_>| {
            let has_own = found.iter().any(|it| it.sum.rule == pool.sum.rule);
            pool.sum.seconds
                >= if has_own || *pool.sum.rule == rules::HOT_CODE { 3.0 * least } else { least }
        };
        let pools: Vec<_> = pools.into_values().filter(is_news).collect();
        found.extend(pools);
        found.sort_by(|a, b| b.sum.seconds.total_cmp(&a.sum.seconds));
        found.truncate(MOST_FINDINGS);
        found
    }
}

impl Group<'_> {
    fn add(&mut self, charge: &Charge<'_>) {
        self.sum.seconds += charge.seconds;
        self.sum.samples += charge.samples;
        self.sum.alone += charge.alone;
    }
}

/// Adds up the charges of each rule and function, the heaviest first. Calls to the kernel are kept
/// apart by their lines too, since each is a cause of its own.
pub(super) fn group<'p>(charges: impl Iterator<Item = Charge<'p>>) -> Vec<Group<'p>> {
    let mut lines = BTreeMap::<_, Group<'p>>::new();
    for charge @ Charge { rule, place, .. } in charges {
        let call = match rule.state {
            _ if [&rules::ALLOCATOR, &rules::PAGE_FAULTS].contains(&rule) => None,
            _ => place.call.or(place.system_call.filter(|_| rule.state == State::Waiting)),
        };
        let is_by_line = rule.state != State::User && *rule != rules::PAGE_FAULTS;
        let owner = place.function().unwrap_or(("", charge.program));
        let key = ((rule.name, owner, call, place.line().filter(|_| is_by_line)), place.line());
        let empty = Group { sum: Charge::new(rule, charge.program), at_line: 0.0, places: 1 };
        let line = lines.entry(key).or_insert(empty);
        // Until the sums are made, this is the weight of the stack that stands for the line.
        if charge.seconds >= line.at_line {
            let system_call = place.system_call.or(line.sum.place.system_call);
            (line.sum.place, line.sum.program, line.at_line) =
                (Place { system_call, ..place }, charge.program, charge.seconds);
        }
        line.sum.place.system_call = line.sum.place.system_call.or(place.system_call);
        line.add(&charge);
    }
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by(|a, b| b.1.sum.seconds.total_cmp(&a.1.sum.seconds));
    let mut functions = BTreeMap::<_, Group<'p>>::new();
    for ((key, _), line) in lines {
        let first = Group { at_line: line.sum.seconds, ..line };
        functions.entry(key).and_modify(|it| it.add(&line.sum)).or_insert(first);
    }
    let mut groups: Vec<_> = functions.into_values().collect();
    groups.sort_by(|a, b| b.sum.seconds.total_cmp(&a.sum.seconds));
    groups
}
