//! Runs the automata that the generator compiles from regular expressions.
//!
//! An automaton has at most 64 states, so a set of them is one word. It starts in state 0, and
//! enters any other state only on a byte in that state's range.

use core::iter;

use super::format::StateColumn as Column;
use super::row::{Row, Run};

/// Whether an automaton accepts the whole of `text`.
pub(super) fn accepts(automaton: &Run<'_>, text: &str) -> bool {
    let last = text.bytes().fold(1, |current, byte| {
        let successors = members(automaton, current)
            .fold(0, |set, (_, state)| set | state.number::<u64>(Column::Successors));
        members(automaton, successors)
            .filter(|(_, state)| {
                (state.number(Column::Lowest)..=state.number(Column::Highest)).contains(&byte)
            })
            .fold(0, |set, (index, _)| set | 1 << index)
    });
    members(automaton, last).any(|(_, state)| state.flag(Column::Accepts))
}

/// The states in a set, with their numbers.
fn members<'t>(automaton: &Run<'t>, mut set: u64) -> impl Iterator<Item = (u32, Row<'t>)> {
    iter::from_fn(move || {
        let index = set.trailing_zeros();
        set &= set.checked_sub(1)?;
        Some((index, automaton.get(index)?))
    })
}
