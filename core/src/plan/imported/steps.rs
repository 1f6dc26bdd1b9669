//! The order of evaluation for imported counts.
//!
//! Each metric loads its own choice of copies. A formula is evaluated again only if that changes
//! what it reads.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use pmuscope_expr::Op;

use super::choice::{Candidate, candidates, extent, first_of_group};
use super::{Importer, is_placeholder};
use crate::plan::{
    EventId, FormulaId, MetricEntry, MetricId, Placement, Plan, PlanLists, Role, Slot, Source, Step,
};
use crate::storage::Text;
use crate::syntax::Modifiers;
use crate::{Error, Missing, Note};

/// The counts that a name in a formula may stand for.
struct Matches<'p> {
    by_cgroup: BTreeMap<&'p str, Vec<Candidate>>,
    /// The sides that the formula asks for.
    sides: Modifiers,
    is_clock: bool,
}

/// A metric, and what it loads for each of its inputs.
struct Assignment {
    metric: MetricEntry,
    /// The modifiers that follow its name, such as `:u`.
    label: Modifiers,
    formulas: Vec<FormulaId>,
    loads: Vec<(EventId, Vec<EventId>)>,
}

/// What one metric reads.
struct Reads {
    for_value: Vec<EventId>,
    /// The events that the value and the threshold read.
    inputs: Vec<EventId>,
    formulas: Vec<FormulaId>,
}

/// Chooses, for each metric, the imported events that it reads.
struct Chooser<'p> {
    plan: &'p Plan<'p>,
    matches: BTreeMap<EventId, Matches<'p>>,
    /// The last earlier event of the same name, for each imported event that has one.
    repeats: BTreeMap<EventId, EventId>,
    /// Where each run of lines starts in which no event repeats.
    passes: Vec<EventId>,
}

impl Reads {
    fn of(plan: &mut Plan<'_>, metric: &MetricEntry) -> Self {
        plan.clear_marks();
        let [for_value, inputs] =
            [metric.formula, metric.threshold.unwrap_or(metric.formula)].map(|formula| {
                plan.mark(formula);
                plan.spread_marks();
                plan.event_ids().filter(|&id| plan.event(id).is_marked).collect()
            });
        let formulas = (0..).map(FormulaId).zip(plan.lists.formulas.iter());
        let formulas = formulas.filter(|(_, it)| it.is_marked).map(|(id, _)| id).collect();
        Self { for_value, inputs, formulas }
    }
}

impl Importer<'_> {
    /// Gives each metric a row for each cgroup and side, and drops the derived ones that lack an input.
    pub(crate) fn schedule(&self, plan: &mut Plan<'_>) -> Result<(), Error> {
        self.complete_nodes(plan)?;
        let metrics = plan.lists.metrics.to_vec();
        let reads: Vec<_> = metrics.iter().map(|metric| Reads::of(plan, metric)).collect();
        let (chooser, mut assignments) = (self.chooser(plan, &reads), Vec::new());
        for cgroup in self.cgroups(plan) {
            for (metric, reads) in metrics.iter().zip(&reads) {
                assignments.extend(chooser.assign_each_side(*metric, reads, cgroup));
            }
        }
        plan.lists.metrics.truncate(0);
        plan.clear_marks();
        add_steps(&mut plan.lists, &assignments)
    }

    fn cgroups(&self, plan: &Plan<'_>) -> Vec<Text> {
        let mut seen = BTreeSet::new();
        let cgroups = self.events.iter().map(|it| plan.event(it.id).heading.cgroup);
        let cgroups: Vec<_> = cgroups.filter(|&cgroup| seen.insert(plan.text(cgroup))).collect();
        if cgroups.is_empty() { vec![Text::default()] } else { cgroups }
    }

    fn chooser<'p>(&self, plan: &'p Plan<'p>, reads: &[Reads]) -> Chooser<'p> {
        let inputs: BTreeSet<_> = reads.iter().flat_map(|reads| &reads.inputs).copied().collect();
        let placeholders = inputs.into_iter().filter(|&input| is_placeholder(plan, input));
        let matches = placeholders.map(|input| (input, self.matches_of(plan, input))).collect();
        let (mut last_seen, mut repeats, mut passes) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for event in &self.events {
            let Some(earlier) = last_seen.insert(event.identity.key(), event.id) else { continue };
            repeats.insert(event.id, earlier);
            if passes.last().is_none_or(|&start| start <= earlier) {
                passes.push(event.id);
            }
        }
        Chooser { plan, matches, repeats, passes }
    }

    fn matches_of<'p>(&self, plan: &'p Plan<'p>, input: EventId) -> Matches<'p> {
        let wanted = self.wanted_by(plan, input);
        let mut by_cgroup: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for found in self.matches(&wanted) {
            let cgroup = plan.text(plan.event(found.id).heading.cgroup);
            by_cgroup.entry(cgroup).or_default().push(found);
        }
        let by_cgroup = by_cgroup.into_iter().map(|(cgroup, found)| (cgroup, candidates(&found)));
        Matches { by_cgroup: by_cgroup.collect(), sides: wanted.sides, is_clock: wanted.is_clock() }
    }
}

fn add_steps(lists: &mut PlanLists<'_>, assignments: &[Assignment]) -> Result<(), Error> {
    // The step that last set each, from 1.
    let mut loaded = vec![(0, &[][..]); lists.events.len()];
    let mut evaluated = vec![0; lists.formulas.len()];
    for Assignment { metric, label, formulas, loads } in assignments {
        for &(input, ref parts) in loads {
            if loaded[input.index()].1 != parts {
                lists.steps.push(Step::Load { input, copy: parts[0] })?;
                lists.steps.extend(parts[1..].iter().map(|&part| Step::Add { input, part }))?;
                loaded[input.index()] = (lists.steps.len(), parts);
            }
            for part in parts {
                lists.events[part.index()].is_marked = true;
            }
        }
        for &formula in formulas {
            let changed =
                lists.ops.run(lists.formulas[formula.index()].ops).iter().map(|op| match *op {
                    Op::Symbol(Slot::Event(id) | Slot::Readings(id)) => loaded[id.index()].0,
                    Op::Symbol(Slot::Formula(id)) => evaluated[id.index()],
                    _ => 0,
                });
            if changed.max() >= Some(evaluated[formula.index()]) {
                lists.steps.push(Step::Evaluate(formula))?;
                evaluated[formula.index()] = lists.steps.len();
            }
        }
        let mut metric = *metric;
        if !label.is_empty() {
            let name = String::from(lists.text.str(metric.heading.name));
            metric.heading.name = lists.text.keep_with_ascii(&name, label.suffix())?;
        }
        lists.steps.push(Step::Report(MetricId(lists.metrics.push(metric)?)))?;
    }
    Ok(())
}

impl Chooser<'_> {
    /// A metric's rows in a cgroup: one for each side, or one with its plain name if there is one side.
    fn assign_each_side(
        &self,
        metric: MetricEntry,
        reads: &Reads,
        cgroup: Text,
    ) -> Vec<Assignment> {
        let mut sides = self.complete_sides(reads, cgroup);
        let mut rows = Vec::new();
        if sides.len() > 1 && !metric.is_node {
            let reads_clock = self.matches_for(reads).any(|found| found.is_clock);
            sides.retain(|side| {
                !(reads_clock && side.is_one_sided() || self.is_asked_for(&metric, *side))
            });
            rows.extend(
                sides.iter().filter_map(|&side| self.assign(metric, reads, cgroup, Some(side))),
            );
            if !rows.is_empty() || metric.heading.role == Role::Default {
                return rows;
            }
        }
        rows.extend(self.assign(metric, reads, cgroup, None));
        rows
    }

    fn matches_for(&self, reads: &Reads) -> impl Iterator<Item = &Matches<'_>> {
        reads.for_value.iter().filter_map(|input| self.matches.get(input))
    }

    /// The sides that have a copy of every input. There are none if the formula names its own.
    fn complete_sides(&self, reads: &Reads, cgroup: Text) -> Vec<Modifiers> {
        let mut sides = Vec::new();
        if self.matches_for(reads).all(|found| found.sides.is_empty()) {
            let copies =
                self.matches_for(reads).flat_map(|found| self.candidates_in(found, cgroup, None));
            for side in copies.filter_map(|copy| copy.sides) {
                if !sides.contains(&side) {
                    sides.push(side);
                }
            }
        }
        sides.retain(|&side| {
            self.matches_for(reads)
                .all(|found| !self.candidates_in(found, cgroup, Some(side)).is_empty())
        });
        sides
    }

    /// Whether the plan has the metric under the name that this side would give it.
    fn is_asked_for(&self, metric: &MetricEntry, side: Modifiers) -> bool {
        let name = self.plan.text(metric.heading.name);
        let is_named = |other: &str| other.bytes().eq(name.bytes().chain(side.suffix()));
        !side.is_empty() && self.plan.metrics().any(|(other, _)| is_named(other))
    }

    /// Chooses the copy of each input that a metric reads. With no `side`, it takes those that go
    /// together best.
    fn assign<'s>(
        &'s self,
        mut metric: MetricEntry,
        reads: &Reads,
        cgroup: Text,
        side: Option<Modifiers>,
    ) -> Option<Assignment> {
        let matches = || self.matches_for(reads);
        // In `x:k / x`, the second is not the first.
        let names_sides = matches().any(|found| !found.sides.is_empty());
        let open = |found: &'s Matches<'_>| {
            self.candidates_in(found, cgroup, side.or(names_sides.then_some(found.sides)))
        };
        let inputs: Vec<_> = matches().map(open).collect();
        let start = first_of_group(&inputs, |id| self.passes.partition_point(|&start| start <= id));
        let choose = |copies: &[_]| {
            start.map_or(copies.first().copied(), |start| start.likeliest_sibling(copies))
        };
        let chosen: Vec<_> = inputs.iter().filter_map(|copies| choose(copies)).collect();

        metric.heading.cgroup = cgroup;
        metric.anchor = chosen.first().map(|copy| copy.position());
        self.add_notes(&mut metric, &chosen, names_sides);
        let is_unknown = |id: &EventId| {
            self.plan.event(*id).source == Source::Unavailable(Missing::UnknownConstant)
        };
        let is_allowed = !chosen.is_empty()
            && chosen.len() == inputs.len()
            && !metric.notes.has(Note::DifferentModifiers)
            && !reads.for_value.iter().any(is_unknown);
        let loads = reads.inputs.iter().map(|&input| {
            let copy = self.matches.get(&input).and_then(|found| choose(&open(found)));
            (input, copy.map_or_else(|| vec![input], |copy| copy.parts.clone()))
        });
        (is_allowed || metric.heading.role != Role::Default).then(|| Assignment {
            metric,
            label: side.unwrap_or_default(),
            formulas: reads.formulas.clone(),
            loads: loads.collect(),
        })
    }

    fn candidates_in<'o>(
        &self,
        found: &'o Matches<'_>,
        cgroup: Text,
        side: Option<Modifiers>,
    ) -> Vec<&'o Candidate> {
        let copies = found.by_cgroup.get(self.plan.text(cgroup)).into_iter().flatten();
        copies
            .filter(|copy| copy.sides.zip(side).is_none_or(|(own, wanted)| own == wanted))
            .collect()
    }

    fn add_notes(&self, metric: &mut MetricEntry, chosen: &[&Candidate], names_sides: bool) {
        let sides: Vec<_> =
            chosen.iter().filter_map(|copy| copy.sides).filter(|_| !names_sides).collect();
        let agree = sides.is_sorted_by(|a, b| a == b);
        let ignores_sides =
            |copy: &&Candidate| self.plan.event(copy.position()).notes.has(Note::ClockIgnoresSides);
        let is_of_one_side = agree && !chosen.iter().any(ignores_sides);
        let side = sides.first().copied().filter(|_| is_of_one_side).unwrap_or_default();
        let multiplexed: Vec<_> =
            chosen.iter().copied().filter(|copy| copy.was_multiplexed()).collect();
        // No group has an event twice. A recording names its groups, and needs no such sign.
        let spans_groups = extent(&multiplexed).filter(|_| self.plan.is_imported()).is_some_and(
            |(first, last)| self.repeats.range(first..=last).any(|(_, &earlier)| earlier >= first),
        );
        let is_shared =
            |copy: &&Candidate| self.plan.event(copy.position()).notes.has(Note::WholeSystem);
        let is_own = |copy: &&Candidate| {
            let counters = self.plan.counters_of(copy.position());
            counters.iter().any(|it| it.placement != Placement::WholeCpus)
        };
        if let Some(note) = side.side_note() {
            metric.notes.add(note);
        }
        metric.notes = (metric.notes)
            .with(Note::DifferentModifiers, !agree)
            .with(Note::DifferentTimes, spans_groups)
            .with(
                Note::DifferentSubjects,
                chosen.iter().any(is_shared) && chosen.iter().any(is_own),
            );
    }
}
