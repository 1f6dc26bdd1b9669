//! Choosing, of an event's copies, the one that was counted with a formula's other inputs.
//!
//! perf's output names no groups. But it lists a group's events side by side, and they have the
//! same times.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;

use super::{ImportedEvent, Multiplexing};
use crate::plan::EventId;
use crate::syntax::Modifiers;

/// The most copies that are compared, in quadratic time. No real file comes near it.
const MOST_COPIES: usize = 128;

/// One count of an event: a line, or a line for each instance of its PMU.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    pub(super) parts: Vec<EventId>,
    /// The sides that were counted. `None` if modifiers do not change the event.
    pub(super) sides: Option<Modifiers>,
    multiplexing: Multiplexing,
}

pub(super) fn candidates(matches: &[&ImportedEvent]) -> Vec<Candidate> {
    let copy = |event: &ImportedEvent, parts| Candidate {
        parts,
        sides: event.identity.has_sides().then_some(event.identity.sides),
        multiplexing: event.multiplexing,
    };
    let whole = matches.iter().filter(|event| event.identity.instance.is_none());
    let mut copies: Vec<_> =
        whole.take(MOST_COPIES).map(|event| copy(event, vec![event.id])).collect();
    if let ([], [first, ..]) = (copies.as_slice(), matches) {
        let mut seen = BTreeSet::new();
        let instances = matches.iter().filter(|event| seen.insert(&event.identity.instance));
        copies.push(copy(first, instances.map(|event| event.id).collect()));
    }
    copies
}

impl Candidate {
    pub(super) fn position(&self) -> EventId {
        self.parts[0]
    }

    pub(super) fn was_multiplexed(&self) -> bool {
        self.multiplexing.key.is_some()
    }

    /// The signs that it was not counted with `other`, the surest first.
    fn differences(&self, other: &Self) -> [bool; 4] {
        fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.zip(b).is_some_and(|(a, b)| a != b)
        }
        [
            differ(self.sides, other.sides),
            self.sides.is_some_and(|sides| !sides.is_empty()),
            differ(self.multiplexing.key, other.multiplexing.key),
            differ(self.multiplexing.time_running_ns, other.multiplexing.time_running_ns),
        ]
    }

    /// The one of `copies` that is most likely in the group that this candidate starts.
    pub(super) fn likeliest_sibling<'c>(&self, copies: &[&'c Self]) -> Option<&'c Self> {
        copies.iter().copied().min_by_key(|copy| {
            let (own, other) = (self.position(), copy.position());
            (copy.differences(self), other < own, own.0.abs_diff(other.0))
        })
    }
}

/// The copy that starts the likeliest group with one copy of each input.
///
/// `pass` numbers the runs of lines in which no event repeats.
pub(super) fn first_of_group<'c>(
    inputs: &[Vec<&'c Candidate>],
    pass: impl Fn(EventId) -> usize,
) -> Option<&'c Candidate> {
    let has_choice = inputs.iter().any(|copies| copies.len() > 1);
    let starts = inputs.iter().flatten().copied().take(if has_choice { usize::MAX } else { 1 });
    starts.min_by_key(|start| {
        let chosen: Vec<_> =
            inputs.iter().filter_map(|copies| start.likeliest_sibling(copies)).collect();
        let pairs = || chosen.iter().zip(chosen.iter().cycle().skip(1));
        let differences: [bool; 4] =
            core::array::from_fn(|sign| pairs().any(|(a, b)| a.differences(b)[sign]));
        let (first, last) = extent(&chosen).unwrap_or_default();
        (differences, last.0 - first.0, pass(first) != pass(last), first)
    })
}

/// The first and the last line of some copies.
pub(super) fn extent(copies: &[&Candidate]) -> Option<(EventId, EventId)> {
    let positions = || copies.iter().map(|copy| copy.position());
    positions().min().zip(positions().max())
}
