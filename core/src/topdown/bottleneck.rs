//! Choosing the bottleneck: the largest node over its threshold, level by level, while one stands out.

use super::{Breakdown, IDLE_SHARE, Node};
use crate::{Category, Note, Trust};

/// How far the sum of level 1 may be from the whole before the counts disagree.
const SUM_TOLERANCE: f64 = 0.1;

/// How far a time slice in an unusual phase is from the rest, in standard deviations.
const OUTLIER_DEVIATIONS: f64 = 4.0;

/// The difference below which two shares are a tie.
const TIE: f64 = 0.05;

/// The last level whose parts add up to their parent. Below it vendors count overlapping cycles.
const LAST_ADDITIVE_LEVEL: u8 = 2;

/// The largest believable share. One beyond it is a fault of measuring, and no candidate.
const MOST_SHARE: f64 = 1.05;

/// The least believable share. A remainder or a vendor's correction can take one below 0.
const LEAST_SHARE: f64 = -0.1;

/// What a tree says about the bottleneck.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Verdict<'b> {
    /// The bottleneck is this node.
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
    /// Level 1 cannot be believed, so nothing follows from it.
    Suspect {
        /// The node of level 1 that shows it.
        node: Node<'b>,
        /// What is wrong with that node.
        note: Note,
    },
    /// The core type did too little of the work to say anything about the program.
    HardlyRan {
        /// The core type's share of the cycles of all types, from 0 to 1.
        work_share: f64,
    },
}

impl Verdict<'_> {
    /// Whether the tree cannot be believed or does not matter, so that no advice should follow.
    pub fn is_withheld(self) -> bool {
        matches!(self, Self::Suspect { .. } | Self::HardlyRan { .. })
    }
}

impl<'b> Breakdown<'b> {
    /// Adds the bottleneck, and all else that depends on the tree as a whole.
    pub(super) fn judged(self, is_idle: bool) -> Self {
        let here = self.location..self.location + 1;
        let work_share = if self.needs_pmu() {
            self.tree.work_share(self.results, here, self.core())
        } else {
            None
        };
        let least_error = self.least_multiplexing_error();
        let mut judged = Self { flaw: self.find_flaw(), work_share, least_error, is_idle, ..self };
        if let Verdict::Bottleneck(node) = judged.verdict() {
            judged.bottleneck = Some(node.index);
        }
        judged
    }

    fn find_flaw(self) -> Option<Note> {
        let excess = self.excess()?;
        let mut stalls = self.roots().filter(|root| root.category() != Category::Retiring);
        // Some models have only events for single causes, any one of which may well be 0.
        if stalls.all(|root| root.share() == Ok(0.0)) {
            return Some(Note::DeadCounter);
        }
        (excess.abs() > SUM_TOLERANCE).then_some(Note::Inconsistent)
    }

    /// The error of a share if one time slice fell in an unusual phase.
    ///
    /// A group with few time slices may miss such a phase altogether, and then looks steady. Some other
    /// group was counting at the time, so the least steady node tells how unusual one can be.
    fn least_multiplexing_error(self) -> f64 {
        let parts = self.nodes().filter(|node| node.level() <= LAST_ADDITIVE_LEVEL);
        let sliced = parts.filter(|node| node.row().multiplexing_error().is_some());
        let largest = sliced.filter_map(Node::seen_error).fold(0.0, f64::max);
        OUTLIER_DEVIATIONS * largest / libm::sqrt(self.results.slices.max(1) as f64)
    }

    /// The amount by which level 1 adds up to more than the whole. `None` unless all of it has values.
    fn excess(self) -> Option<f64> {
        let sum: Result<f64, _> = self.roots().map(Node::share).sum();
        Some(sum.ok()? - 1.0).filter(|_| self.has_every_root())
    }

    /// The bottleneck, or why there is none.
    ///
    /// If the plan has only some parts of a node, one of them is followed only where the others
    /// could not change that.
    pub fn verdict(self) -> Verdict<'b> {
        if let Some(work_share) = self.work_share().filter(|&share| share < IDLE_SHARE) {
            return Verdict::HardlyRan { work_share };
        }
        // Notes are in the order of cause and effect: a dead counter puts other nodes out of range.
        let suspects = self.roots().filter_map(|node| Some((suspect_note(node)?, node)));
        if let Some((note, node)) = suspects.min_by_key(|&(note, _)| note) {
            return Verdict::Suspect { node, note };
        }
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
            match first.filter(|&first| !is_tied && suspect_note(first).is_none()) {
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

/// Why a node is too suspect for a verdict to rest on it. Noise is no such reason.
fn suspect_note(node: Node<'_>) -> Option<Note> {
    let share = node.share().ok()?;
    let margin = |node: Node<'_>| node.margin().unwrap_or(0.0);
    let is_noise = |note| match note {
        Note::OutOfRange => (LEAST_SHARE - margin(node)..=MOST_SHARE).contains(&share),
        Note::Inconsistent => {
            let margins: f64 = node.breakdown.roots().map(margin).sum();
            node.breakdown.excess().is_some_and(|excess| excess.abs() <= SUM_TOLERANCE + margins)
        }
        _ => false,
    };
    node.notes().find(|&it| it.trust() == Trust::Suspect && !is_noise(it))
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

const MOST_RANKED: usize = 5;

impl<'b> Breakdown<'b> {
    /// The deepest nodes that matter, the largest first, and at most five.
    ///
    /// A node matters if it and each node above it are over their thresholds, and none is suspect.
    /// Empty if the verdict [is withheld](Verdict::is_withheld).
    pub fn ranking(self) -> impl Iterator<Item = Node<'b>> + Clone {
        let is_believed = !self.verdict().is_withheld();
        let deepest =
            self.nodes().filter(|&it| is_believed && matters(it) && !it.children().any(matters));
        let mut ranked = heapless::Vec::<Node<'b>, MOST_RANKED>::new();
        for node in deepest {
            let place = ranked.partition_point(|it| it.share().ok() >= node.share().ok());
            if place < MOST_RANKED {
                ranked.truncate(MOST_RANKED - 1);
                ranked.extend([node]);
                ranked[place..].rotate_right(1);
            }
        }
        ranked.into_iter()
    }
}

fn matters(node: Node<'_>) -> bool {
    node.ancestry().all(|it| is_candidate(it) && !it.entry().overlaps && suspect_note(it).is_none())
}
