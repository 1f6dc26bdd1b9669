//! Matching a CPU's or a PMU's identifier: with another, or with a compiled pattern.

use core::iter;

use super::format::StateColumn;
use super::row::{Row, Run};

/// Whether `cpu_id` is the CPU that a formula's `strcmp_cpuid_str(wanted)` asks about.
///
/// A MIDR matches the same part at that revision or later. An x86 identifier matches at any
/// stepping, unless `wanted` has one. Anything else must be equal.
pub(crate) fn cpu_id_matches(wanted: &str, cpu_id: &str) -> bool {
    match (Midr::parse(wanted), Midr::parse(cpu_id)) {
        (Some(wanted), Some(midr)) => midr.is_at_least(wanted),
        _ => wanted == cpu_id || without_stepping(cpu_id) == Some(wanted),
    }
}

/// `Vendor-family-model`, if `cpu_id` is that with a stepping.
pub(super) fn without_stepping(cpu_id: &str) -> Option<&str> {
    let mut dashes = cpu_id.bytes().enumerate().filter(|&(_, byte)| byte == b'-');
    let (last, _) = dashes.nth(2)?;
    cpu_id.get(..last).filter(|_| dashes.next().is_none())
}

/// Arm's Main ID Register.
#[derive(Clone, Copy)]
pub(super) struct Midr(pub(super) u32);

impl Midr {
    /// The variant and revision fields: the two numbers of `r1p2`.
    const REVISION: u32 = 0x00f0_000f;
    /// All ones since Armv7, which tells a MIDR from a POWER version register.
    const ARCHITECTURE: u32 = 0x000f_0000;

    pub(super) fn parse(cpu_id: &str) -> Option<Self> {
        let value = u32::from_str_radix(cpu_id.strip_prefix("0x")?, 16).ok()?;
        (value & Self::ARCHITECTURE == Self::ARCHITECTURE).then_some(Self(value))
    }

    /// Whether this is the same part as `other`, at its revision or a later one.
    pub(super) fn is_at_least(self, other: Self) -> bool {
        self.0 & !Self::REVISION == other.0 & !Self::REVISION && self.0 >= other.0
    }
}

/// Whether an automaton, which the generator compiles from a regular expression, accepts all of `text`.
///
/// It has at most 64 states, so a set of them is one word. It starts in state 0, and enters any
/// other state only on a byte in that state's range.
pub(super) fn accepts(automaton: &Run<'_>, text: &str) -> bool {
    let last = text.bytes().fold(1, |current, byte| {
        let successors = members(automaton, current)
            .fold(0, |set, (_, state)| set | state.number::<u64>(StateColumn::Successors));
        members(automaton, successors)
            .filter(|(_, state)| {
                (state.number(StateColumn::Lowest)..=state.number(StateColumn::Highest))
                    .contains(&byte)
            })
            .fold(0, |set, (index, _)| set | 1 << index)
    });
    members(automaton, last).any(|(_, state)| state.flag(StateColumn::Accepts))
}

/// A state of an automaton.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub lowest: u8,
    pub highest: u8,
    /// Bit `n` stands for state `n`.
    pub successors: u64,
    pub accepts: bool,
}

pub(super) fn states(automaton: Run<'_>) -> impl Iterator<Item = State> {
    automaton.map(|state| State {
        lowest: state.number(StateColumn::Lowest),
        highest: state.number(StateColumn::Highest),
        successors: state.number(StateColumn::Successors),
        accepts: state.flag(StateColumn::Accepts),
    })
}

/// The states in a set, with their numbers.
fn members<'t>(automaton: &Run<'t>, mut set: u64) -> impl Iterator<Item = (u32, Row<'t>)> {
    iter::from_fn(move || {
        let index = set.trailing_zeros();
        set &= set.checked_sub(1)?;
        Some((index, automaton.get(index)?))
    })
}

#[cfg(test)]
mod tests {

    use super::cpu_id_matches;

    #[test]
    fn midr_matches_the_same_part_from_that_revision_on() {
        assert!(cpu_id_matches("0x410fd493", "0x00000000410fd493"));
        assert!(cpu_id_matches("0x410fd493", "0x00000000411fd490"), "r1p0 follows r0p3");
        assert!(!cpu_id_matches("0x410fd493", "0x00000000410fd492"));
        assert!(!cpu_id_matches("0x410fd490", "0x00000000410fd4f0"));
    }

    #[test]
    fn x86_stepping_counts_only_when_wanted() {
        assert!(cpu_id_matches("GenuineIntel-6-55", "GenuineIntel-6-55-4"));
        assert!(cpu_id_matches("GenuineIntel-6-55-4", "GenuineIntel-6-55-4"));
        assert!(!cpu_id_matches("GenuineIntel-6-55-7", "GenuineIntel-6-55-4"));
        assert!(!cpu_id_matches("GenuineIntel-6-55-4", "GenuineIntel-6-55"));
        assert!(!cpu_id_matches("GenuineIntel-6", "GenuineIntel-6-55"));
    }

    #[test]
    fn other_identifiers_must_be_equal() {
        assert!(cpu_id_matches("0x004e0100", "0x004e0100"));
        assert!(!cpu_id_matches("0x004e0100", "0x004e0102"));
        assert!(!cpu_id_matches("0x5b7-0x0", "0x5b7-0x0-0x0"));
    }
}
