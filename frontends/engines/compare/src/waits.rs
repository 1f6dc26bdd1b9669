//! Comparing the waits of profiles.
//!
//! A wait is timed, not sampled, so only several runs tell its noise.

use std::collections::BTreeSet;

use pmuscope_core::Trust;
use pmuscope_host::why::Waits;
use pmuscope_profile::TimePart;

use crate::change::{Change, Outcome, UntestedReason};
use crate::measurement::{Kind, NANOSECONDS, Subject};
use crate::profiles::rank;
use crate::statistics::{Mean, welch_test};

/// A change for each function that waited, one for the time that lacked a CPU, and one for their total.
/// `sides` have the waits of each run. Shares are of the threads' whole time.
pub(crate) fn changes(sides: [&[Waits<'_>]; 2], compares_shares: bool) -> Vec<Change> {
    let change = |kind, name: &str, time: &dyn Fn(&Waits<'_>) -> f64| {
        let means = |time: &dyn Fn(&Waits<'_>) -> f64| {
            let scale =
                |run: &Waits<'_>| if compares_shares { 100.0 / run.wall.max(1.0) } else { 1.0 };
            sides.map(|runs| {
                Mean::of(&runs.iter().map(|it| time(it) * scale(it)).collect::<Vec<_>>(), 0.0)
            })
        };
        let ([before, after], [whole, _]) = (means(time), means(&|run| run.wall));
        let test = (before.runs > 1 && after.runs > 1).then(|| welch_test(before, after)).flatten();
        Change {
            subject: Subject::new(kind, name),
            before: Some(before.value),
            after: Some(after.value),
            total: Some(whole.value),
            unit: Some(if compares_shares { "%" } else { NANOSECONDS }.to_owned()),
            is_whole: !compares_shares,
            outcome: test
                .map_or(Outcome::Untested(UntestedReason::NoRepeatedWaits), Outcome::Tested),
            trust: Trust::Exact,
            notes: Vec::new(),
        }
    };
    let functions: BTreeSet<_> =
        sides.iter().copied().flatten().flat_map(|run| run.waiting.keys()).collect();
    let waiting = functions.into_iter().map(|function| {
        let name = format!("[waiting] in {}", function.unwrap_or("[unknown]"));
        change(Kind::Function, &name, &|run| run.waiting.get(function).copied().unwrap_or(0.0))
    });
    let runnable = change(Kind::Function, "[runnable]", &|run| run.runnable);
    let mut changes: Vec<_> = waiting.chain([runnable]).collect();
    rank(&mut changes);
    let total = |run: &Waits<'_>| run.runnable + run.waiting.values().sum::<f64>();
    changes.push(change(Kind::Total, TimePart::OffCpu.name(), &total));
    changes
}
