//! The top-down cause of hot code, from the samples of the very stacks that a finding is made of.

use pmuscope_core::{Missing, Node, NodeInfo};
use pmuscope_profile::{Key, Meter, SampledStack};

use super::Group;
use crate::why::place::{Frames, Place};
use crate::why::rules::{HOT_CODE, ONE_THREAD};
use crate::why::{Finding, Gap, State};

/// What measures any part of a recording that has the events of a top-down tree.
pub(in crate::why) struct Topdown<'p> {
    pub(in crate::why) meter: Meter<'p>,
    pub(in crate::why) frames: &'p Frames,
}

impl<'p> Topdown<'p> {
    /// Gives the finding of `group` the deepest node that can be believed, if there is one. Fails if no
    /// node has a value. `has_company` says whether the program's threads ran at once.
    pub(super) fn add_cause(
        &mut self,
        group: &Group<'p>,
        all: &[Group<'p>],
        has_company: bool,
        finding: &mut Finding,
    ) -> Result<(), Gap> {
        let is_at = |place: Place<'_>, group: &Group<'_>| {
            let own = group.sum.place;
            *group.sum.rule == HOT_CODE
                && group.places == 1
                && (place.function(), place.call) == (own.function(), own.call)
        };
        let is_in = |stack: SampledStack<'_, 'p>| {
            let reading = self.frames.read(&stack.frames().collect::<Vec<_>>());
            let is_hot_code = !reading.is_in_kernel && *reading.marks.rule(State::User) == HOT_CODE;
            // A pool is the rest of its program.
            let is_in_pool = || {
                stack.cell(Key::Comm).text() == Some(group.sum.program)
                    && !all.iter().any(|it| is_at(reading.place, it))
            };
            is_hot_code && if group.places > 1 { is_in_pool() } else { is_at(reading.place, group) }
        };
        let mut nodes = self.meter.measure_stacks(is_in);
        nodes.retain(|it| it.metric.node.is_some());
        if nodes.iter().all(|it| it.value.is_err()) {
            let reason = nodes.first().and_then(|it| it.value.err());
            if reason == Some(Missing::NotToldApart) {
                let fix = "`report` of this run has the tree of each function that runs for long at a time";
                return Err(Gap::of_topdown("this PMU's counters take no samples", Some(fix)));
            }
            return Err(Gap::of_topdown(
                reason.map_or("its events were not recorded".into(), |it| it.to_string()),
                reason.and_then(|it| Some(it.remedy()?.to_string())).as_deref(),
            ));
        }
        let Some((node, share)) = self.meter.cause().and_then(|it| Some((it, it.share().ok()?)))
        else {
            finding.details.push(self.meter.doubt().map_or_else(
                || "No top-down cause stands out from the error of its samples.".into(),
                |note| format!("Its top-down figures cannot be believed: {note}."),
            ));
            return Ok(());
        };
        let (percent, margin) = (100.0 * share, 100.0 * node.margin().unwrap_or(0.0));
        finding
            .details
            .push(format!("By top-down it is {percent:.0}% +-{margin:.0} {}.", node.name()));
        finding.details.extend(words(node, NodeInfo::meaning).map(str::to_owned));
        let sharing = node.info().and_then(NodeInfo::sharing_advice).filter(|_| has_company);
        finding.details.extend(sharing.map(str::to_owned));
        if let Some(advice) =
            words(node, NodeInfo::advice).filter(|_| finding.rule != ONE_THREAD.name)
        {
            advice.clone_into(&mut finding.advice);
        }
        node.name().clone_into(&mut finding.cause);
        finding.trust = finding.trust.max(node.trust());
        Ok(())
    }
}

/// A node's own words, or else those of the nearest node above it that has some.
fn words<'b>(node: Node<'b>, of: fn(NodeInfo<'b>) -> Option<&'b str>) -> Option<&'b str> {
    node.ancestry().find_map(|node| of(node.info()?))
}
