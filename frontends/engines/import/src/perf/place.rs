//! The names that perf gives to CPUs, to groups of them and to threads.

use pmuscope_core::Location;

use super::number::split_digits;

/// The limit on a thread's name. The kernel allows 16 bytes, but describes its own workers at more
/// length.
const LONGEST_THREAD_NAME: usize = 80;

/// Splits off a name such as `CPU3`, `S0-D0-C1` or `N1`.
pub(super) fn location(text: &str) -> Option<(Location, &str)> {
    if let Some((cpu, rest)) = numbered(text, "CPU") {
        return Some((Location::Cpu(cpu), rest));
    }
    if let Some((socket, rest)) = numbered(text, "S") {
        return within_socket(socket, rest);
    }
    if let Some((node, rest)) = numbered(text, "N") {
        return Some((Location::Node(node), rest));
    }
    if let Some((tid, rest)) = numbered(text, "TID") {
        return Some((Location::Thread(tid), rest));
    }
    numbered(text, "C").map(|(core, rest)| (Location::Core { socket: 0, die: None, core }, rest))
}

fn within_socket(socket: u32, text: &str) -> Option<(Location, &str)> {
    let named_die = numbered(text, "-D");
    let (die, rest) = named_die.unwrap_or((0, text));
    Some(if let Some((core, rest)) = numbered(rest, "-C") {
        (Location::Core { socket, die: (die != 0).then_some(die), core }, rest)
    } else if let Some((cluster, rest)) = numbered(rest, "-CLS") {
        (Location::Cluster { socket, die, cluster }, rest)
    } else if let Some((level, rest)) = numbered(rest, "-L") {
        let (id, rest) = numbered(rest, "-ID")?;
        (Location::Cache { socket, die, level: level.try_into().ok()?, id }, rest)
    } else if named_die.is_some() {
        (Location::Die { socket, die }, rest)
    } else {
        (Location::Socket(socket), rest)
    })
}

/// Splits off a prefix and a number. perf writes -1 for a level that the machine does not have.
#[inline]
fn numbered<'t>(text: &'t str, prefix: &str) -> Option<(u32, &'t str)> {
    let text = text.strip_prefix(prefix)?;
    if let Some(rest) = text.strip_prefix("-1") {
        return Some((0, rest));
    }
    let (digits, rest) = split_digits(text);
    Some((digits.parse().ok()?, rest))
}

/// Whether perf follows the name with the number of CPUs that it added up.
pub(super) fn is_sum(location: Location) -> bool {
    !matches!(location, Location::All | Location::Cpu(_) | Location::Thread(_))
}

/// The ways to split `comm-1234` off `text`. A `comm` may hold any character.
pub(super) fn threads(text: &str) -> impl Iterator<Item = (Location, &str)> {
    let start = &text.as_bytes()[..text.len().min(LONGEST_THREAD_NAME)];
    memchr::memchr_iter(b'-', start).filter_map(|dash| {
        let (digits, rest) = split_digits(&text[dash + 1..]);
        Some((Location::Thread(digits.parse().ok()?), rest))
    })
}
