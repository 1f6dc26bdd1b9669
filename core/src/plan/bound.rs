//! A plan's formulas as they are bound, for translating them into another language.

use pmuscope_expr::Op;

use super::{CounterEntry, EventId, FormulaId, Plan, Scaling, Slot, Source};
use crate::catalog::Timer;
use crate::{Missing, Note};

/// A metric of a [`Plan`].
#[derive(Clone, Copy, Debug)]
pub struct PlannedMetric<'p> {
    /// The metric's name, as its table spells it.
    pub name: &'p str,
    /// The metric's core type. `None` unless the CPU has several.
    pub core_type: Option<&'p str>,
    /// What the formula's value is multiplied by.
    pub scale: f64,
    /// The metric's formula.
    pub formula: BoundFormula<'p>,
}

/// A formula in which all that the machine decides has become a number.
#[derive(Clone, Copy, Debug)]
pub struct BoundFormula<'p> {
    plan: &'p Plan<'p>,
    id: FormulaId,
}

/// What a name in a [`BoundFormula`] stands for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand<'p> {
    /// An event's count, corrected for multiplexing and without its unit's scale.
    Count(Input<'p>),
    /// `duration_time`, in seconds.
    Elapsed,
    /// Another metric's value, before its scale.
    Formula(BoundFormula<'p>),
    /// Something that counting CPUs cannot give here: its name, and why not.
    Missing(&'p str, Missing),
}

/// An event that a [`BoundFormula`] reads.
#[derive(Clone, Copy, Debug)]
pub struct Input<'p> {
    /// The name of the event's row.
    pub name: &'p str,
    /// The PMU of that row. `None` unless other PMUs have an event of the same name.
    pub needed_pmu: Option<&'p str>,
    /// Whether the event needs a hardware counter, and so may be multiplexed.
    pub may_multiplex: bool,
    /// Whether the event reads a level, and not a running count.
    pub is_gauge: bool,
}

#[doc(hidden)]
impl Plan<'_> {
    /// The metrics, each with its formula.
    pub fn formulas(&self) -> impl Iterator<Item = PlannedMetric<'_>> + Clone {
        self.lists.metrics.iter().map(|metric| PlannedMetric {
            name: self.text(metric.heading.name),
            core_type: metric.heading.is_ambiguous.then(|| self.text(metric.heading.pmu)),
            scale: metric.scale,
            formula: BoundFormula { plan: self, id: metric.formula },
        })
    }
}

impl<'p> BoundFormula<'p> {
    /// A number that no other formula of the plan has.
    pub fn index(self) -> usize {
        self.id.index()
    }

    /// The formula's operations, in postfix order.
    pub fn ops(self) -> impl Iterator<Item = Op<Operand<'p>>> {
        self.plan.ops_of(self.id).iter().map(move |&op| match op {
            Op::Symbol(Slot::Event(id)) => self.event(id),
            Op::Symbol(Slot::Readings(id)) => {
                let counters = self.plan.counters_of(id).iter();
                Op::Number(counters.map(CounterEntry::places).sum::<usize>() as f64)
            }
            Op::Symbol(Slot::Formula(id)) => Op::Symbol(Operand::Formula(Self { id, ..self })),
            _ => op.map(|_| Operand::Missing("", Missing::NoSuchEvent)),
        })
    }

    fn event(self, id: EventId) -> Op<Operand<'p>> {
        let (plan, event) = (self.plan, self.plan.event(id));
        let input = Input {
            name: plan.name_of(id),
            needed_pmu: event.heading.is_ambiguous.then(|| plan.text(event.heading.pmu)),
            may_multiplex: plan.counters_of(id).iter().any(|it| it.scaling != Scaling::Never),
            is_gauge: event.notes.has(Note::Gauge),
        };
        Op::Symbol(match event.source {
            Source::Constant(number) => return Op::Number(number),
            Source::Counters(_) | Source::Imported(_) => Operand::Count(input),
            Source::Timer(Timer::Elapsed) => Operand::Elapsed,
            Source::Timer(_) => Operand::Missing(input.name, Missing::NotTimed),
            Source::Unavailable(reason) => Operand::Missing(input.name, reason),
        })
    }
}
