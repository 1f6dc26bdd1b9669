//! Binding a formula's names to events and to other formulas, once, ahead of any counting.

mod fold;
mod inputs;
mod metrics;
mod sides;

use pmuscope_expr::{Function, Name, Op, Span, Symbol, parse};

pub(super) use inputs::NewCounters;

use super::draft::{IdleSiblings, Literal, UNKNOWN_LITERAL, timer_in};
use super::{Draft, EventId, FormulaEntry, FormulaId, FormulaKey, Inputs, Plan, Slot};
use crate::machine::PmuId;
use crate::storage::Run;
use crate::syntax::{EventSpec, Modifiers, parse_event};
use crate::{Error, ErrorKind, MetricInfo, NodeInfo, Note};
use fold::push_folded;
use sides::Filtered;

/// How long a chain of metrics that refer to each other may be.
pub(super) const MAX_DEPTH: u32 = 64;
pub(super) const TOO_DEEP: ErrorKind =
    ErrorKind::Limit { what: "metrics that refer to each other in a chain", max: MAX_DEPTH };

/// What the names in a formula are looked up in.
#[derive(Clone, Copy)]
pub(super) struct Context<'c> {
    pub(super) metric: MetricInfo<'c>,
    /// Whether a formula may add events. If not, only those that the plan has already will do.
    pub(super) adds_events: bool,
    /// The modifiers that its events get.
    pub(super) filters: Modifiers,
}

impl<'c> Context<'c> {
    pub(super) fn new(metric: MetricInfo<'c>, filters: Modifiers) -> Self {
        Self { metric, adds_events: true, filters }
    }

    /// The core type on which names are looked up first. `None` for a metric of another PMU.
    pub(super) fn core(self) -> Option<PmuId> {
        self.metric.pmu.is_core().then(|| self.metric.pmu.id())
    }
}

/// Where formulas get their events: from [`NewCounters`], or from imported counts.
pub(super) trait EventSource<'a> {
    /// Whether the counting is still to come, so that counters can be added.
    fn adds_counters(&self) -> bool;

    /// Whether there will be counts of an event.
    fn has_event(&self, draft: &Draft<'a>, spec: &EventSpec<'_>, context: Context<'a>) -> bool;

    /// The event that stands for a name. One that cannot be had is added too, with the reason.
    fn input(
        &mut self,
        draft: &mut Draft<'a>,
        name: &str,
        context: Context<'a>,
    ) -> Result<EventId, Error>;

    /// What reading such an event says of a formula.
    fn describe(&self, plan: &Plan<'a>, event: EventId, context: Context<'a>) -> Inputs;

    /// The operation for `source_count` or `aggr_nr` of such an event.
    fn call(
        &mut self,
        draft: &mut Draft<'a>,
        call: Call<'_>,
        context: Context<'a>,
    ) -> Result<Op<Slot>, Error>;
}

/// A function, the name that is its argument, and the event that stands for that.
pub(super) type Call<'n> = (Function, Name<'n>, EventId);

/// Adds metrics to a draft, and binds their formulas.
pub(super) struct Binder<'b, 'a> {
    pub(super) draft: &'b mut Draft<'a>,
    pub(super) source: &'b mut dyn EventSource<'a>,
    pub(super) options: MetricOptions,
}

/// How metrics are added.
#[derive(Clone, Copy, Default)]
pub(super) struct MetricOptions {
    pub(super) skips_thresholds: bool,
    /// The modifiers that their events get.
    pub(super) filters: Modifiers,
}

/// The formulas being bound, innermost first.
#[derive(Clone, Copy)]
struct Chain<'c> {
    key: FormulaKey,
    depth: u32,
    outer: Option<&'c Chain<'c>>,
}

impl<'a> Binder<'_, 'a> {
    /// Binds the formula of the context's metric, or its fallback.
    pub(super) fn bind_metric(&mut self, context: Context<'a>) -> Result<FormulaId, Error> {
        self.bind_metric_within(context, None)
    }

    /// The value of `has_event(name)`.
    pub(super) fn has_event(&self, name: Name<'_>, context: Context<'a>) -> bool {
        let Ok(filtered) = Filtered::new(self.draft, name, context) else { return false };
        parse_event(&filtered.name).is_ok_and(|spec| {
            timer_in(&spec).is_some() || self.source.has_event(self.draft, &spec, context)
        })
    }

    /// The event that stands for a name, and what reading it says of a formula.
    fn input(&mut self, name: Name<'_>, context: Context<'a>) -> Result<(EventId, Inputs), Error> {
        let filtered = Filtered::new(self.draft, name, context)?;
        let event = match filtered.missing {
            Some(reason) => self.draft.plan.add_unavailable(&filtered.name, "", reason)?,
            None => self.source.input(self.draft, &filtered.name, context)?,
        };
        let mut inputs = self.source.describe(&self.draft.plan, event, context);
        inputs.notes = inputs.notes.with(Note::BothSides, filtered.counts_both_sides);
        Ok((event, inputs))
    }

    fn bind_metric_within(
        &mut self,
        context: Context<'a>,
        outer: Option<&Chain<'_>>,
    ) -> Result<FormulaId, Error> {
        let Some(fallback) = self.needed_fallback(context)? else {
            return self.bind_within(context.metric.formula(), context, outer);
        };
        let id = self.bind_within(fallback, context, outer)?;
        self.draft.plan.lists.formulas[id.index()].inputs.notes.add(Note::Fallback);
        Ok(id)
    }

    /// A metric's fallback, if that has its events and the usual formula does not.
    ///
    /// Level 1 falls back as a whole, or its nodes would be shares of different things.
    #[inline(never)]
    fn needed_fallback(&mut self, context: Context<'a>) -> Result<Option<&'a str>, Error> {
        let metric = context.metric;
        let Some(fallback) = metric.fallback() else { return Ok(None) };
        if self.bound(metric.formula(), context).is_some() {
            return Ok(None);
        }
        if self.bound(fallback, context).is_some() {
            return Ok(Some(fallback));
        }
        let nodes = self.draft.resolver.catalog.topdown_nodes(metric.pmu);
        let roots = nodes.filter(|node| node.level() == 1).map(NodeInfo::metric);
        let is_root = roots.clone().any(|root| root.name() == metric.name());
        let (mut is_needed, mut is_possible) = (false, true);
        for metric in roots.filter(|_| is_root).chain((!is_root).then_some(metric)) {
            let (context, Some(other)) = (Context { metric, ..context }, metric.fallback()) else {
                continue;
            };
            is_needed = is_needed || !self.has_events(metric.formula(), context)?;
            is_possible = is_possible && self.has_events(other, context)?;
        }
        Ok((is_needed && is_possible).then_some(fallback))
    }

    /// Whether the events that a formula itself reads on this machine are all to be had.
    fn has_events(&mut self, text: &str, context: Context<'a>) -> Result<bool, Error> {
        let checkpoint = self.draft.checkpoint();
        let ops = self.parse_and_fold(text, context, &mut Inputs::default())?;
        let has_events = self.draft.plan.lists.ops.run(ops).iter().all(|op| {
            let Op::Symbol(Slot::Name(span)) = op else { return true };
            let name = Name::new(&text[span.range()]);
            self.draft.resolver.catalog.metric_in(text, context.metric, name).is_some()
                || self.has_event(name, context)
        });
        self.draft.roll_back(checkpoint);
        Ok(has_events)
    }

    fn bound(&self, text: &str, context: Context<'a>) -> Option<FormulaId> {
        let (key, mut formulas) =
            (key_of(text, context), (0..).zip(self.draft.plan.lists.formulas.iter()));
        formulas.find(|(_, bound)| bound.key == key).map(|(id, _)| FormulaId(id))
    }

    fn bind_within(
        &mut self,
        text: &str,
        context: Context<'a>,
        outer: Option<&Chain<'_>>,
    ) -> Result<FormulaId, Error> {
        if let Some(id) = self.bound(text, context) {
            return Ok(id);
        }
        let key = key_of(text, context);
        if core::iter::successors(outer, |link| link.outer).any(|link| link.key == key) {
            return Err(ErrorKind::MetricCycle.into());
        }
        let chain = Chain { key, depth: outer.map_or(0, |link| link.depth + 1), outer };
        if chain.depth > MAX_DEPTH {
            return Err(TOO_DEEP.into());
        }
        let mut inputs = Inputs::default();
        let ops = self.parse_and_fold(text, context, &mut inputs)?;
        for index in ops.range() {
            if let Op::Symbol(slot) = self.draft.plan.lists.ops[index] {
                self.draft.plan.lists.ops[index] =
                    self.bind_slot(slot, text, context, &chain, &mut inputs)?;
            }
        }
        let formula = FormulaEntry { ops, key, inputs, is_marked: false };
        self.draft.plan.lists.formulas.push(formula).map(FormulaId)
    }

    /// Adds a formula's operations, with its constants folded.
    ///
    /// Kept out of line so that the parser's stack is not part of each link of a chain.
    #[inline(never)]
    fn parse_and_fold(
        &mut self,
        text: &str,
        context: Context<'a>,
        inputs: &mut Inputs,
    ) -> Result<Run, Error> {
        let start = self.draft.plan.lists.ops.next_index();
        let mut outcome = Ok(());
        parse(text, |op, span| {
            outcome = outcome.and_then(|()| {
                let op = match op {
                    Op::Symbol(symbol) => self.fold_symbol(symbol, span, context, inputs)?,
                    other => other.map(|_| Slot::Name(span)),
                };
                push_folded(&mut self.draft.plan.lists.ops, op)
            });
        })
        .map_err(|error| ErrorKind::Formula(error.kind()))?;
        outcome.map(|()| self.draft.plan.lists.ops.since(start))
    }

    /// Turns a symbol into a number if the machine decides it.
    fn fold_symbol(
        &self,
        symbol: Symbol<'_>,
        span: Span,
        context: Context<'a>,
        inputs: &mut Inputs,
    ) -> Result<Op<Slot>, Error> {
        Ok(match symbol {
            Symbol::Name(_) => Op::Symbol(Slot::Name(span)),
            Symbol::Literal(name) => {
                let asks_of_smt =
                    ["core_wide", "smt_on"].iter().any(|it| it.eq_ignore_ascii_case(name));
                let shares_core = self.draft.shares_cores()
                    && self.draft.idle_siblings != Some(IdleSiblings::Promised);
                let is_topology = name.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("num_"));
                inputs.notes = inputs
                    .notes
                    .with(Note::SharedCore, asks_of_smt && shares_core)
                    .with(
                        Note::ForWholeCores,
                        asks_of_smt
                            && self.draft.is_smt_active
                            && self.draft.idle_siblings.is_none(),
                    )
                    .with(Note::AssumedTopology, is_topology && self.draft.guesses_topology());
                match self.draft.literal(name, context.metric.pmu) {
                    Literal::Value(value) => Op::Number(value),
                    Literal::Unavailable => Op::Symbol(Slot::Name(span)),
                    Literal::Unknown => return Err(UNKNOWN_LITERAL.into()),
                }
            }
            Symbol::Call(Function::HasEvent, name) if self.has_event(name, context) => {
                Op::Number(1.0)
            }
            Symbol::Call(Function::HasEvent, _) => Op::Symbol(Slot::Lacks(span)),
            Symbol::Call(Function::StrcmpCpuidStr, wanted) => {
                Op::Number(self.draft.is_cpu(wanted, context.metric.pmu).into())
            }
            Symbol::Call(function, _) => Op::Symbol(Slot::Call(function, span)),
            _ => return Err(UNKNOWN_LITERAL.into()),
        })
    }

    fn bind_slot(
        &mut self,
        slot: Slot,
        text: &str,
        context: Context<'a>,
        chain: &Chain<'_>,
        inputs: &mut Inputs,
    ) -> Result<Op<Slot>, Error> {
        let (function, name) = match slot {
            Slot::Name(span) => (None, Name::new(&text[span.range()])),
            Slot::Call(function, span) => (Some(function), Name::new(&text[span.range()])),
            _ => return Ok(Op::Number(0.0)),
        };
        let other = self.draft.resolver.catalog.metric_in(text, context.metric, name);
        if let (None, Some(metric)) = (function, other) {
            let id = self.bind_metric_within(Context { metric, ..context }, Some(chain))?;
            let theirs = self.draft.plan.lists.formulas[id.index()].inputs;
            inputs.include(Inputs { depth: theirs.depth + 1, ..theirs });
            return if inputs.depth > MAX_DEPTH {
                Err(TOO_DEEP.into())
            } else {
                Ok(Op::Symbol(Slot::Formula(id)))
            };
        }
        let (event, read) = self.input(name, context)?;
        inputs.include(read);
        match function {
            Some(function) => self.source.call(self.draft, (function, name, event), context),
            None => Ok(Op::Symbol(Slot::Event(event))),
        }
    }
}

fn key_of(text: &str, context: Context<'_>) -> FormulaKey {
    FormulaKey {
        address: text.as_ptr().addr(),
        len: text.len(),
        pmu: context.metric.pmu.id(),
        adds_events: context.adds_events,
        filters: context.filters,
    }
}

impl Inputs {
    fn include(&mut self, other: Self) {
        *self = Self {
            first: self.first.or(other.first),
            notes: self.notes.union(other.notes),
            from_core_pmu: self.from_core_pmu || other.from_core_pmu,
            from_task: self.from_task || other.from_task,
            depth: self.depth.max(other.depth),
        };
    }
}
