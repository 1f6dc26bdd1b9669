//! The order in which formulas are evaluated.
//!
//! A formula is bound once, but an event may be counted in several groups. So the metrics that
//! live in one group are evaluated together, over that group's copies, before those of the next.

use pmuscope_expr::Op;

use super::{CounterEntry, EventId, FormulaId, GroupId, Plan, Slot, Step};
use crate::Error;

impl Plan<'_> {
    /// The event that a counter counts, or of which it is a copy.
    pub(super) fn original_of(&self, counter: &CounterEntry) -> EventId {
        self.event(counter.event).copy_of.unwrap_or(counter.event)
    }

    /// The event itself or its copy, whichever `group` has.
    pub(super) fn copy_in(&self, event: EventId, group: GroupId) -> Option<EventId> {
        let mut members = self.lists.counters.iter().filter(|counter| counter.group == group);
        members.find(|member| self.original_of(member) == event).map(|member| member.event)
    }

    /// Marks the events and formulas that a formula reads, and no others.
    pub(super) fn mark_inputs(&mut self, formula: FormulaId) {
        self.clear_marks();
        self.mark(formula);
        self.spread_marks();
    }

    pub(super) fn clear_marks(&mut self) {
        self.lists.events.iter_mut().for_each(|event| event.is_marked = false);
        self.lists.formulas.iter_mut().for_each(|formula| formula.is_marked = false);
    }

    pub(super) fn mark(&mut self, formula: FormulaId) {
        self.lists.formulas[formula.index()].is_marked = true;
    }

    /// Marks all that the marked formulas read. They only refer backwards, so one sweep is enough.
    pub(super) fn spread_marks(&mut self) {
        let lists = &mut self.lists;
        for index in (0..lists.formulas.len()).rev() {
            let formula = lists.formulas[index];
            for op in lists.ops.run(formula.ops).iter().take_while(|_| formula.is_marked) {
                match *op {
                    Op::Symbol(Slot::Event(id) | Slot::Readings(id)) => {
                        lists.events[id.index()].is_marked = true;
                    }
                    Op::Symbol(Slot::Formula(id)) => lists.formulas[id.index()].is_marked = true,
                    _ => {}
                }
            }
        }
    }

    /// Adds the steps that evaluate the metrics of counters.
    pub(crate) fn schedule(&mut self) -> Result<(), Error> {
        for index in 0..self.lists.metrics.len() {
            let metrics = &self.lists.metrics;
            let own_group = metrics[index].own_group;
            if metrics[..index].iter().all(|earlier| earlier.own_group != own_group) {
                self.schedule_group(own_group)?;
            }
        }
        Ok(())
    }

    fn schedule_group(&mut self, own_group: Option<GroupId>) -> Result<(), Error> {
        self.clear_marks();
        for id in self.metric_ids() {
            let metric = self.lists.metrics[id.index()];
            if metric.own_group == own_group {
                self.mark(metric.formula);
                self.mark(metric.threshold.unwrap_or(metric.formula));
            }
        }
        self.spread_marks();
        for input in self.event_ids() {
            if self.event(input).is_marked {
                let copy =
                    own_group.and_then(|own_group| self.copy_in(input, own_group)).unwrap_or(input);
                self.lists.steps.push(Step::Load { input, copy })?;
            }
        }
        let metric_ids = self.metric_ids();
        let lists = &mut self.lists;
        let formulas = (0..).map(FormulaId).zip(lists.formulas.iter());
        let formulas = formulas.filter(|(_, formula)| formula.is_marked);
        lists.steps.extend(formulas.map(|(id, _)| Step::Evaluate(id)))?;
        let metrics = metric_ids.filter(|id| lists.metrics[id.index()].own_group == own_group);
        lists.steps.extend(metrics.map(Step::Report)).map(drop)
    }
}
