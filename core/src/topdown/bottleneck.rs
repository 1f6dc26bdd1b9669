//! Choosing the bottleneck: the largest node over its threshold, level by level, while one stands out.

use super::{Breakdown, Node};

/// Two parts this close do not tell which of them to go on with.
const TIE: f64 = 0.05;

/// Down to this level the parts add up to their parent. Below it vendors count overlapping cycles.
pub(super) const LAST_ADDITIVE_LEVEL: u8 = 2;

/// A share beyond this is a fault of measuring, and no candidate.
const MOST_SHARE: f64 = 1.05;

/// What a tree says about the bottleneck.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Verdict<'b> {
    /// It is this node.
    Bottleneck(Node<'b>),
    /// No node of level 1 is over its threshold.
    Balanced,
    /// A node of level 1 that is not in the plan could change the answer.
    Partial,
    /// A node without a value could change the answer.
    Open {
        /// The deepest node that is sure to be the bottleneck or above it.
        within: Option<Node<'b>>,
        /// The first such node without a value.
        lacking: Node<'b>,
    },
}

impl<'b> Breakdown<'b> {
    /// The bottleneck, or why there is none.
    ///
    /// If the plan has only some parts of a node, one of them is followed only where the others
    /// could not change that.
    pub fn verdict(self) -> Verdict<'b> {
        let mut within = None;
        loop {
            let parts =
                self.nodes().filter(move |node| node.parent() == within && !node.entry().overlaps);
            let [first, second] = largest_two(parts.clone().filter(|node| is_candidate(*node)));
            let share = |node: Option<Node<'_>>| node.and_then(|node| node.share().ok());
            let is_tied = within.is_some()
                && share(first).zip(share(second)).is_some_and(|(a, b)| a - b < TIE);
            let room = room_left(within, parts.clone());
            if room > to_change(share(first), within.is_some(), is_tied) {
                let could_be_over =
                    |node: &Node<'_>| node.share().is_err() && node.would_be_over(room);
                if let Some(lacking) = parts.clone().find(could_be_over) {
                    return Verdict::Open { within, lacking };
                }
                if parts.clone().any(|node| node.entry().left_out.is_some_and(|it| room > it)) {
                    return within.map_or(Verdict::Partial, Verdict::Bottleneck);
                }
            }
            match first.filter(|_| !is_tied) {
                Some(first) => within = Some(first),
                None => return within.map_or(Verdict::Balanced, Verdict::Bottleneck),
            }
        }
    }
}

/// The share above which one more part would change the choice, if it is over its threshold.
fn to_change(largest: Option<f64>, can_tie: bool, is_tied: bool) -> f64 {
    match largest {
        None => 0.0,
        Some(largest) if is_tied => largest + TIE,
        Some(largest) if can_tie => largest - TIE,
        Some(largest) => largest,
    }
}

fn is_candidate(node: Node<'_>) -> bool {
    node.is_over_threshold() == Some(true) && node.share().is_ok_and(|share| share <= MOST_SHARE)
}

fn largest_two<'b>(nodes: impl Iterator<Item = Node<'b>>) -> [Option<Node<'b>>; 2] {
    let beats = |node: Node<'_>, other: Option<Node<'_>>| {
        other.is_none_or(|other| node.share().ok() > other.share().ok())
    };
    nodes.fold([None; 2], |[first, second], node| match (beats(node, first), beats(node, second)) {
        (true, _) => [Some(node), first],
        (false, true) => [first, Some(node)],
        (false, false) => [first, second],
    })
}

/// The most that a part without a value can be.
fn room_left<'b>(parent: Option<Node<'b>>, parts: impl Iterator<Item = Node<'b>>) -> f64 {
    let whole = match parent {
        None => 1.0,
        Some(parent) if parent.level() < LAST_ADDITIVE_LEVEL => parent.share().unwrap_or(1.0),
        Some(_) => return 1.0,
    };
    whole - parts.filter_map(|part| part.share().ok()).map(|share| share.max(0.0)).sum::<f64>()
}
