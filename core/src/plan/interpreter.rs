//! Explaining a formula's symbols, and computing a formula from the caller's numbers.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use pmuscope_expr::{BinaryOp, Evaluator, Function, Op, Span, Symbol, Value, parse};

use super::bind::{Binder, Context, MAX_DEPTH, MetricOptions, NewCounters, TOO_DEEP};
use super::draft::{Literal, UNKNOWN_LITERAL};
use super::{Draft, PlanLists, Scope};
use crate::machine::PmuId;
use crate::syntax::Modifiers;
use crate::{Catalog, Error, ErrorKind, Kernel, MetricInfo};

/// What a symbol in a formula stands for on a machine.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Meaning<'a> {
    /// Another metric, before its scale.
    Metric(MetricInfo<'a>),
    /// The count of an event, or the reading of a timer.
    Event,
    /// A number that the machine decides. `None` if this machine does not give it.
    Constant(Option<f64>),
}

/// The outcome of [`Interpreter::calculate`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Calculation<'a> {
    /// The formula's value, before any scale.
    Value(f64),
    /// The value depends on this event or literal, which was not given.
    Lacks(Symbol<'a>),
    /// The formula divides by zero, or has no finite value for another reason.
    Undefined,
}

/// Explains and computes a machine's formulas, with nothing counted.
pub struct Interpreter<'a>(Draft<'a>);

impl<'a> Interpreter<'a> {
    /// An interpreter of the catalog's formulas. Allocates.
    pub fn new(catalog: Catalog<'a>, kernel: &'a dyn Kernel) -> Result<Self, Error> {
        Draft::new(catalog, kernel, Scope::AllCpus, PlanLists::growing()).map(Self)
    }

    /// What a symbol stands for in a metric's formula. A constant that differs between tasks and CPUs
    /// has no value.
    ///
    /// Fails on an unknown literal, and on an event as a planner does. The span is then in the
    /// event's name as it displays, which is without backslashes.
    pub fn meaning(
        &mut self,
        symbol: Symbol<'_>,
        metric: MetricInfo<'a>,
    ) -> Result<Meaning<'a>, Error> {
        match self.meaning_for(Scope::AllCpus, symbol, metric)? {
            Meaning::Constant(value) => {
                let for_tasks = self.meaning_for(Scope::Tasks, symbol, metric);
                let is_same = matches!(for_tasks, Ok(Meaning::Constant(other)) if other == value);
                Ok(Meaning::Constant(value.filter(|_| is_same)))
            }
            meaning => Ok(meaning),
        }
    }

    fn meaning_for(
        &mut self,
        scope: Scope<'_>,
        symbol: Symbol<'_>,
        metric: MetricInfo<'a>,
    ) -> Result<Meaning<'a>, Error> {
        let (draft, context) = (&mut self.0, Context::new(metric, Modifiers::default()));
        draft.plan.outline.counts_tasks = scope == Scope::Tasks;
        let number = match symbol {
            Symbol::Name(name) => {
                return match draft.resolver.catalog.metric_in(metric.formula(), metric, name) {
                    Some(other) => Ok(Meaning::Metric(other)),
                    None => draft.sources(name, context.core()).map(|_| Meaning::Event),
                };
            }
            Symbol::Literal(name) => match draft.literal(name, metric.pmu) {
                Literal::Value(value) => value,
                Literal::Unavailable => return Ok(Meaning::Constant(None)),
                Literal::Unknown => return Err(UNKNOWN_LITERAL.into()),
            },
            Symbol::Call(Function::HasEvent, name) => {
                let binder =
                    Binder { draft, source: &mut NewCounters, options: MetricOptions::default() };
                binder.has_event(name, context).into()
            }
            Symbol::Call(Function::StrcmpCpuidStr, id) => draft.is_cpu(id, metric.pmu).into(),
            Symbol::Call(Function::SourceCount, name) => {
                draft.sources(name, context.core())?.0 as f64
            }
            Symbol::Call(Function::AggrNr, name) => draft.sources(name, context.core())?.1 as f64,
            _ => return Err(UNKNOWN_LITERAL.into()),
        };
        Ok(Meaning::Constant(Some(number)))
    }

    /// Computes a metric from the counts and literals that `given` has, as for all CPUs. Allocates.
    ///
    /// A literal that is not given comes from the machine, and an event that is given exists.
    /// Timers are in seconds. Fails on a faulty formula, with a span in the metric's own.
    ///
    /// ```
    /// use pmuscope_core::internal::{Calculation, Interpreter};
    /// use pmuscope_core::{Catalog, Machine, Table};
    /// use pmuscope_expr::Symbol;
    ///
    /// let machine = Machine::assume("cortex-a53", Table::builtin())?;
    /// let (catalog, kernel) = (Catalog::new(&machine), pmuscope_sys::Linux::new());
    /// let ipc = catalog.metrics_named("insn_per_cycle").next().unwrap();
    /// let given = |symbol| match symbol {
    ///     Symbol::Name(name) if name.spelling() == "instructions" => Some(900.0),
    ///     _ => Some(600.0),
    /// };
    /// assert_eq!(Interpreter::new(catalog, &kernel)?.calculate(ipc, given)?, Calculation::Value(1.5));
    /// # Ok::<(), pmuscope_core::Error>(())
    /// ```
    pub fn calculate(
        &mut self,
        metric: MetricInfo<'a>,
        given: impl Fn(Symbol<'a>) -> Option<f64>,
    ) -> Result<Calculation<'a>, Error> {
        let mut calculator = Calculator { interpreter: self, given: &given, seen: BTreeMap::new() };
        Ok(match calculator.metric(metric, 0)? {
            Number { lack: Some(symbol), .. } => Calculation::Lacks(symbol),
            Number { value, .. } if value.is_finite() => Calculation::Value(value),
            Number { .. } => Calculation::Undefined,
        })
    }
}

/// One call of [`Interpreter::calculate`].
struct Calculator<'c, 'a> {
    interpreter: &'c mut Interpreter<'a>,
    given: &'c dyn Fn(Symbol<'a>) -> Option<f64>,
    /// The metrics met so far, by the address of their formula. One that is being computed has `None`.
    seen: BTreeMap<(*const str, PmuId), Option<Number<'a>>>,
}

impl<'a> Calculator<'_, 'a> {
    fn metric(&mut self, metric: MetricInfo<'a>, depth: u32) -> Result<Number<'a>, Error> {
        let key = (core::ptr::from_ref(metric.formula()), metric.pmu.id());
        if let Some(&seen) = self.seen.get(&key) {
            return seen.ok_or(ErrorKind::MetricCycle.into());
        }
        if depth > MAX_DEPTH {
            return Err(TOO_DEEP.into());
        }
        self.seen.insert(key, None);
        let mut ops = Vec::new();
        for (op, span) in operations(metric.formula())? {
            let mut number = Number::constant(f64::NAN);
            if let Op::Symbol(symbol) = op {
                number = self.symbol(symbol, metric, depth).map_err(|it| it.kind().at(span))?;
            }
            ops.push(op.map(|_| number));
        }
        let number = evaluate(&ops);
        self.seen.insert(key, Some(number));
        Ok(number)
    }

    fn symbol(
        &mut self,
        symbol: Symbol<'a>,
        metric: MetricInfo<'a>,
        depth: u32,
    ) -> Result<Number<'a>, Error> {
        let asked = match symbol {
            Symbol::Call(Function::StrcmpCpuidStr, _) => None,
            Symbol::Call(_, event) => Some(Symbol::Name(event)),
            _ => Some(symbol),
        };
        let given = asked.and_then(self.given);
        let value = match (symbol, self.interpreter.meaning_for(Scope::AllCpus, symbol, metric)) {
            (_, Ok(Meaning::Metric(other))) => {
                let number = self.metric(other, depth + 1)?;
                let stand_in = given.filter(|_| number.lack.is_some());
                return Ok(stand_in.map_or(number, Number::constant));
            }
            (Symbol::Call(Function::HasEvent, _), _) if given.is_some() => Some(1.0),
            (Symbol::Call(..), Ok(Meaning::Constant(value))) => value,
            (Symbol::Call(..), _) => given.and(Some(1.0)),
            (Symbol::Literal(_), Err(error)) => Some(given.ok_or(error)?),
            (_, Ok(Meaning::Constant(value))) => given.or(value),
            _ => given,
        };
        Ok(value.map_or(Number { value: f64::NAN, lack: asked }, Number::constant))
    }
}

// This and the next are kept out of line, so that their stacks are not part of each link of a chain.
#[inline(never)]
fn operations(formula: &str) -> Result<Vec<(Op<Symbol<'_>>, Span)>, Error> {
    let mut ops = Vec::new();
    parse(formula, |op, span| ops.push((op, span)))
        .map_err(|error| ErrorKind::Formula(error.kind()).at(error.span()))?;
    Ok(ops)
}

#[inline(never)]
fn evaluate<'a>(ops: &[Op<Number<'a>>]) -> Number<'a> {
    let mut evaluator = Evaluator::new();
    for &op in ops {
        evaluator.push(op);
    }
    // Only `%` by zero fails.
    evaluator.finish().unwrap_or_else(|_| Number::constant(f64::NAN))
}

/// A number as perf computes it, and the first input that it depends on and lacks.
#[derive(Clone, Copy)]
struct Number<'a> {
    value: f64,
    lack: Option<Symbol<'a>>,
}

impl Value for Number<'_> {
    fn constant(value: f64) -> Self {
        Self { value, lack: None }
    }

    fn number(&self) -> f64 {
        self.value
    }

    fn negate(self) -> Self {
        Self { value: -self.value, ..self }
    }

    fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        let decides = |operand: Self| match op {
            BinaryOp::And => operand.lack.is_none() && operand.value == 0.0,
            BinaryOp::Or => operand.lack.is_none() && operand.value.abs() > 0.0,
            _ => false,
        };
        let lack = left.lack.or(right.lack).filter(|_| !decides(left) && !decides(right));
        Self { value: op.apply(left.value, right.value), lack }
    }

    fn select(then: Self, condition: Self, otherwise: Self) -> Self {
        let taken = if condition.value == 0.0 { otherwise } else { then };
        Self { lack: condition.lack.or(taken.lack), ..taken }
    }
}
