//! Counts for each entry from a group that is read at each sample.
//!
//! A read gives all that was counted since the one before, whatever code ran then. So an entry's ratios
//! are taken only from the windows that start and end in it. Even those hold other code if that comes and
//! goes faster than the samples, and a program that repeats itself can then seem to stay in one function
//! for long. The sign of a true stay is that the windows which enter it have other ratios.

use std::ops::Range;

use hashbrown::HashMap;

use crate::Event;
use crate::model::{Id, ReadWindow};
use crate::view::Grouping;

/// The share of an entry's windows that may come from other code and say nothing about it.
const NEGLIGIBLE: f64 = 0.02;
/// How much a ratio must differ in the entering windows: as a share, in standard errors, and in events.
const CONTRAST: f64 = 0.2;
const CONTRAST_ERRORS: f64 = 4.0;
const CONTRAST_EVENTS: f64 = 20.0;

/// The windows that end in one entry.
#[derive(Clone, Default)]
pub(super) struct Stay {
    /// How many start in it too, and how many elsewhere.
    pub(super) within: u64,
    entering: u64,
    /// How many of the latter start at the only sample of a visit to other code.
    returning: u64,
    /// How many of the former start in the kernel, which it had entered.
    interrupted: u64,
    /// By member, the leader first.
    sums: Vec<Sums>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    entering: f64,
    within: f64,
    /// Of the windows within: the squares of its rises, and their products with the leader's.
    squares: f64,
    products: f64,
}

impl Stay {
    /// Whether its ratios include more than a little of the kernel's work.
    pub(super) fn includes_kernel(&self) -> bool {
        self.interrupted as f64 > NEGLIGIBLE * self.within as f64
    }

    /// Each member's count with its standard error. `None` if other code may be in them.
    pub(super) fn counts(&self) -> Option<impl Iterator<Item = (f64, f64)>> {
        let few = (NEGLIGIBLE * (self.within + self.entering) as f64).max(1.0);
        let stays_long = self.within >= 2 * self.entering && self.returning as f64 <= few;
        let is_apart = self.entering as f64 <= few
            || stays_long && self.sums[1..].iter().any(|member| self.has_contrast(member));
        let leader = self.sums.first().filter(|it| is_apart && it.within > 0.0)?;
        let total = leader.within + leader.entering;
        Some(self.sums.iter().map(move |member| {
            let (ratio, error) = self.ratio(member);
            // The count itself is whole, and so is at least one off.
            (ratio * total, (error * total).max(1.0))
        }))
    }

    /// A member's count for each of the leader's in the windows within, and its standard error.
    fn ratio(&self, member: &Sums) -> (f64, f64) {
        let leader = self.sums[0];
        let ratio = member.within / leader.within;
        let residuals =
            member.squares - 2.0 * ratio * member.products + ratio * ratio * leader.squares;
        (ratio, residuals.max(0.0).sqrt() / leader.within)
    }

    fn has_contrast(&self, member: &Sums) -> bool {
        let ((ratio, error), leader) = (self.ratio(member), self.sums[0].entering);
        let (expected, seen) = (ratio * leader, member.entering);
        let error = error * leader * (1.0 + self.within as f64 / self.entering as f64).sqrt();
        let least =
            (CONTRAST * expected.max(seen)).max(CONTRAST_ERRORS * error).max(CONTRAST_EVENTS);
        (seen - expected).abs() > least
    }
}

/// The members of the group that `leader` leads, by their numbers in the recording, and the windows of
/// each group of its samples.
pub(super) fn stays(
    grouping: &Grouping<'_>,
    leader: &Event,
    during: Option<&Range<u64>>,
) -> (Vec<usize>, Vec<Stay>) {
    let (windows, selection) = (&leader.windows, &grouping.selection);
    let mut places = indexmap::IndexSet::<_, hashbrown::DefaultHashBuilder>::default();
    places.extend(windows.rises.iter().map(|rise| rise.event));
    let leaves: HashMap<_, _> =
        grouping.leaves.iter().map(|leaf| (leaf.tally.origin, leaf)).collect();
    let mut groups = vec![Vec::new(); leader.tallies.len()];
    for (at, tally) in selection.tallies.iter().enumerate() {
        let position = selection.positions.as_ref().map_or(at, |positions| positions[at]);
        groups[position] = grouping.groups_of(leaves[&tally.origin]);
    }
    // The filters may have left the kernel's samples out of the selection.
    let is_kernel = |window: &ReadWindow| {
        let (profile, stack) =
            (selection.profile, leader.tallies[window.tally.index()].origin.stack);
        profile.code.function_at(profile.stacks[stack].value).is_kernel()
    };
    let before = |window: &ReadWindow| window.previous.map(|at| &windows.all[at]);
    // By window: the latest, up to itself, that ends in user code.
    let mut in_user_code = Vec::with_capacity(windows.all.len());
    for window in &windows.all {
        let earlier = || in_user_code[window.previous?];
        in_user_code.push(if is_kernel(window) { earlier() } else { Some(window) });
    }
    let user_before = |window: &ReadWindow| in_user_code[window.previous?];
    let mut stays = vec![Stay::default(); grouping.weights().count()];
    for window in
        windows.all.iter().filter(|it| during.is_none_or(|range| range.contains(&it.end_ns)))
    {
        let rises = &windows.rises[window.rises.clone()];
        for group in &groups[window.tally.index()] {
            let ends_here =
                |window: &ReadWindow| groups[window.tally.index()].binary_search(group).is_ok();
            let (stay, is_direct) = (&mut stays[*group], before(window).is_some_and(ends_here));
            let is_within = is_direct || user_before(window).is_some_and(ends_here);
            stay.within += u64::from(is_within);
            stay.interrupted += u64::from(is_within && !is_direct);
            stay.entering += u64::from(!is_within);
            let earlier =
                [before(window).and_then(before), user_before(window).and_then(user_before)];
            stay.returning += u64::from(!is_within && earlier.into_iter().flatten().any(ends_here));
            stay.sums.resize(places.len(), Sums::default());
            for rise in rises {
                let (sums, count) =
                    (&mut stay.sums[places.insert_full(rise.event).0], rise.period as f64);
                if is_within {
                    sums.within += count;
                    sums.squares += count * count;
                    sums.products += count * rises[0].period as f64;
                } else {
                    sums.entering += count;
                }
            }
        }
    }
    (places.into_iter().collect(), stays)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The member's count where each window has 1,000 of the leader, and these of the member.
    fn count(windows: [u32; 3], rises: [f64; 2]) -> Option<f64> {
        let [within, entering, returning] = windows;
        let sums = [[1000.0; 2], rises].map(|[own, mixed]| Sums {
            entering: mixed * f64::from(entering),
            within: own * f64::from(within),
            squares: own * own * f64::from(within),
            products: own * 1000.0 * f64::from(within),
        });
        let [within, entering, returning] = [within, entering, returning].map(u64::from);
        let stay = Stay { within, entering, returning, interrupted: 0, sums: sums.into() };
        Some(stay.counts()?.nth(1)?.0.round())
    }

    #[test]
    fn the_ratio_within_is_applied_to_all_of_the_leader() {
        assert_eq!(count([750, 250, 0], [40.0, 25.0]), Some(40_000.0));
        assert_eq!(count([990, 10, 10], [40.0, 40.0]), Some(40_000.0));
    }

    #[test]
    fn code_that_only_seems_to_stay_has_no_count() {
        assert_eq!(count([900, 100, 0], [26.0, 25.0]), None, "in step with the samples");
        assert_eq!(count([900, 100, 90], [40.0, 80.0]), None, "other code comes and goes");
        assert_eq!(count([500, 500, 0], [40.0, 25.0]), None, "it hardly stays");
    }
}
