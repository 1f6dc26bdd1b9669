//! What a verdict means, and what to do about it, in words.

use core::fmt::{self, Display};

use pmuscope_core::{Breakdown, Node, NodeInfo, Note, Verdict};
use pmuscope_format::optional;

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

/// What to try first because threads may share cache lines, if they may.
pub(super) fn sharing(node: Node<'_>) -> Option<impl Display> {
    let advice = node.info()?.sharing_advice().filter(|_| node.may_be_sharing())?;
    Some(fmt::from_fn(move |f| match node.threads_at_once() {
        Some(threads) => write!(f, "On average {threads:.1} threads ran at once. {advice}"),
        None => write!(f, "Does it have several threads? {advice}"),
    }))
}

/// A command that takes the search further. It prints as it is typed.
#[derive(Clone, Copy)]
pub(super) struct NextStep<'b> {
    kind: Kind,
    node: Node<'b>,
    target: &'b str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Counting the metrics that the vendor's method goes on to.
    Count,
    FindSharing,
    FindCode,
}

/// The commands to run next. `target` ends each, as `-- ./a.out` does.
pub(super) fn next_steps<'b>(
    node: Node<'b>,
    target: &'b str,
) -> impl Iterator<Item = NextStep<'b>> {
    let steps = [Kind::Count, Kind::FindSharing, Kind::FindCode].into_iter();
    steps.map(move |kind| NextStep { kind, node, target }).filter(|step| step.name(0).is_some())
}

impl<'b> NextStep<'b> {
    pub(super) fn purpose(self) -> &'static str {
        match self.kind {
            Kind::Count => "To count next",
            Kind::FindSharing => "To find shared lines",
            Kind::FindCode => "To find the code",
        }
    }

    /// One of the metrics or events that it names.
    fn name(self, index: usize) -> Option<&'b str> {
        let Self { kind, node, .. } = self;
        match kind {
            Kind::Count => node.info()?.count_next().nth(index),
            Kind::FindSharing => {
                node.info()?.sharing_events().nth(index).filter(|_| node.may_be_sharing())
            }
            Kind::FindCode => {
                let mut above = node.ancestry().filter_map(Node::info);
                match above.find(|info| info.sample_with().next().is_some()) {
                    Some(info) => info.sample_with().nth(index),
                    None => (index == 0).then_some("cycles"),
                }
            }
        }
    }
}

impl Display for NextStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has = |note| self.node.notes().any(|it| it == note);
        // `P` asks for as little skid as each event allows, without which a miss is blamed on a
        // later instruction.
        let [of_metric, of_event] = match (has(Note::OfUserSide), has(Note::OfKernelSide)) {
            (true, _) => [":u", ":uP"],
            (_, true) => [":k", ":kP"],
            _ => ["", ":P"],
        };
        let (mut before, modifiers) = match self.kind {
            Kind::Count => ("pmuscope stat -M ", of_metric),
            _ => ("pmuscope record -g -e ", of_event),
        };
        for name in (0..).map_while(|index| self.name(index)) {
            write!(f, "{}{name}{modifiers}", core::mem::replace(&mut before, ","))?;
        }
        write!(f, " {}", self.target)
    }
}

/// The node that the tree is opened down to: the bottleneck, or the last that is sure to hold it.
pub(super) fn focus(breakdown: Breakdown<'_>) -> Option<Node<'_>> {
    match breakdown.verdict() {
        Verdict::Bottleneck(node) => Some(node),
        Verdict::Open { within, .. } => within,
        _ => None,
    }
}
