//! What a verdict means, and what to do about it, in words.

use core::fmt::{self, Display};

use pmuscope_core::{Breakdown, Node, NodeInfo, Note, Verdict};
use pmuscope_format::{joined, optional};

/// What a verdict comes to, in a sentence or two.
pub fn conclusion(verdict: Verdict<'_>) -> impl Display {
    fmt::from_fn(move |f| match verdict {
        Verdict::Bottleneck(node) => {
            write!(f, "The bottleneck is {}", node.name())?;
            match rival(node) {
                Some(rival) => write!(f, ", though {} is within the error of it.", rival.name()),
                None => f.write_str("."),
            }
        }
        Verdict::Open { within, lacking } => {
            let opening = within.map(|node| {
                fmt::from_fn(move |f| {
                    write!(f, "The bottleneck is {} or a part of it. ", node.name())
                })
            });
            write!(
                f,
                "{}None is marked, as {} has no value and could change the answer.",
                optional(opening),
                lacking.name()
            )
        }
        Verdict::Partial => f.write_str(
            "None is marked, as a node of level 1 that was left out could change the answer.",
        ),
        Verdict::Suspect { node, note: Note::OutOfRange } => write!(
            f,
            "There is no verdict, as these counts cannot be true: {} is {:.1}% of the whole.",
            node.name(),
            100.0 * node.share().unwrap_or(f64::NAN)
        ),
        Verdict::Suspect { node, note } => {
            write!(f, "There is no verdict, as {} is suspect: {note}.", node.name())
        }
        Verdict::HardlyRan { work_share } => write!(
            f,
            "There is no verdict, as this core type did only {:.1}% of the work.",
            100.0 * work_share
        ),
        _ => f.write_str("No node is over its threshold, so there is no one bottleneck."),
    })
}

/// A node that may really be larger than the one that was followed at its level.
fn rival(bottleneck: Node<'_>) -> Option<Node<'_>> {
    bottleneck.ancestry().find_map(|chosen| {
        let least = chosen.share().ok()? - chosen.margin().unwrap_or(0.0);
        let may_be_larger = |other: &Node<'_>| {
            other.share().is_ok_and(|share| share + other.margin().unwrap_or(0.0) > least)
        };
        let is_smaller = |other: &Node<'_>| other.share().ok() < chosen.share().ok();
        chosen
            .siblings()
            .filter(|other| other.is_over_threshold() == Some(true))
            .filter(is_smaller)
            .filter(|other| !other.info().is_some_and(NodeInfo::overlaps))
            .find(may_be_larger)
    })
}

/// A node's meaning or advice, or else that of the nearest node above it that has some.
pub(super) fn words<'b>(
    node: Node<'b>,
    of: fn(NodeInfo<'b>) -> Option<&'b str>,
) -> Option<&'b str> {
    node.ancestry().find_map(|node| of(node.info()?))
}

/// The command whose samples fall on the code behind a node. `target` ends it, as `-- ./a.out` does.
///
/// `:P` asks for as little skid as each event allows, without which a miss is blamed on a later
/// instruction.
pub(super) fn sampling_command<'b>(node: Node<'b>, target: &'b str) -> impl Display {
    let sampled =
        node.ancestry().filter_map(Node::info).find(|info| info.sample_with().next().is_some());
    let has = |note| node.notes().any(|it| it == note);
    let (modifiers, separator) = match (has(Note::OfUserSide), has(Note::OfKernelSide)) {
        (true, _) => (":uP", ":uP,"),
        (_, true) => (":kP", ":kP,"),
        _ => (":P", ":P,"),
    };
    fmt::from_fn(move |f| {
        f.write_str("pmuscope record -g -e ")?;
        match sampled {
            Some(info) => joined(|| info.sample_with(), separator).fmt(f)?,
            None => f.write_str("cycles")?,
        }
        write!(f, "{modifiers} {target}")
    })
}

/// The node that the tree is opened down to: the bottleneck, or the last that is sure to hold it.
pub(super) fn focus(breakdown: Breakdown<'_>) -> Option<Node<'_>> {
    match breakdown.verdict() {
        Verdict::Bottleneck(node) => Some(node),
        Verdict::Open { within, .. } => within,
        _ => None,
    }
}
