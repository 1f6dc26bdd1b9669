//! A metric as a query over the served counters: they are added up first, and the formula comes last.

mod selection;
mod term;
mod write;

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use pmuscope_core::internal::{BoundFormula, Input, Operand, PlannedMetric};
use pmuscope_core::{Catalog, EventInfo, Kernel, Machine, Missing};
use pmuscope_expr::{BinaryOp, Op};

use crate::planned::plan_alone;
pub use selection::{Error, Selection};
use term::Term;
pub use write::{write_jsonl, write_text};

/// The query language has no variables, so a metric is written out wherever another names it.
const MOST_BYTES: usize = 1 << 20;

/// A metric in Prometheus's query language.
#[derive(Clone, Debug)]
pub struct Query {
    metric: String,
    core_type: Option<String>,
    text: Result<String, NoQuery>,
}

/// Why a metric has no query.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoQuery {
    /// The metric needs the input of this name, which cannot be had for this reason.
    Needs(String, Missing),
    /// The metric has no value whatever is counted.
    Undefined,
    /// The query would be over a mebibyte.
    TooLong,
}

/// The queries for a comma-separated list of metrics and groups, one for each core type.
///
/// What formulas ask about the machine, such as `#num_cpus`, is answered for that of `catalog`.
pub fn queries(
    catalog: Catalog<'_>,
    kernel: &dyn Kernel,
    list: &str,
    selection: &Selection,
) -> Result<Vec<Query>, Error> {
    let in_list = |error| Error::List(list.to_owned(), error);
    let plan = |list| plan_alone(catalog, kernel, list, selection.is_of_cgroups()).map_err(in_list);
    let (all, mut queries) = (plan(list)?, Vec::new());
    let any_machine = Machine::generic(&["cpu"]).map_err(in_list)?;
    let generic = Catalog::new(&any_machine);
    for wanted in all.formulas() {
        let alone = plan(wanted.name)?;
        let is_wanted =
            |it: &PlannedMetric<'_>| (it.name, it.core_type) == (wanted.name, wanted.core_type);
        let metric = alone.formulas().find(is_wanted).unwrap_or(wanted);
        queries.push(Query {
            metric: metric.name.to_owned(),
            core_type: metric.core_type.map(str::to_owned),
            text: Translator { generic, selection, done: HashMap::new() }.metric(metric),
        });
    }
    Ok(queries)
}

impl Query {
    /// The metric's name.
    pub fn metric(&self) -> &str {
        &self.metric
    }

    /// The PMU of its core type, where a CPU has several.
    pub fn core_type(&self) -> Option<&str> {
        self.core_type.as_deref()
    }

    /// The query, on one line. Its value is in the metric's unit.
    pub fn text(&self) -> Result<&str, NoQuery> {
        self.text.as_deref().map_err(Clone::clone)
    }
}

struct Translator<'t> {
    /// A catalog of no CPU in particular, since the machine at hand may have no PMU to name events by.
    generic: Catalog<'t>,
    selection: &'t Selection,
    done: HashMap<usize, Term>,
}

impl<'t> Translator<'t> {
    fn metric(&mut self, metric: PlannedMetric<'_>) -> Result<String, NoQuery> {
        let value = self.formula(metric.formula)?;
        Term::binary(BinaryOp::Multiply, &value, &Term::Number(metric.scale)).into_query()
    }

    fn formula(&mut self, formula: BoundFormula<'_>) -> Result<Term, NoQuery> {
        if let Some(term) = self.done.get(&formula.index()) {
            return Ok(term.clone());
        }
        let mut stack = Vec::new();
        for op in formula.ops() {
            let mut pop = || stack.pop().ok_or(NoQuery::Undefined);
            let term = match op {
                Op::Number(number) => Term::Number(number),
                Op::Symbol(operand) => self.operand(operand)?,
                Op::Negate => Term::binary(BinaryOp::Multiply, &Term::Number(-1.0), &pop()?),
                Op::Binary(op) => {
                    let (right, left) = (pop()?, pop()?);
                    Term::binary(op, &left, &right)
                }
                Op::Select => {
                    let (otherwise, condition, then) = (pop()?, pop()?, pop()?);
                    Term::select(then, &condition, otherwise)
                }
                _ => return Err(NoQuery::Undefined),
            };
            stack.push(term);
            if stack.iter().map(Term::len).sum::<usize>() > MOST_BYTES {
                return Err(NoQuery::TooLong);
            }
        }
        let term = stack.pop().ok_or(NoQuery::Undefined)?;
        self.done.insert(formula.index(), term.clone());
        Ok(term)
    }

    fn operand(&mut self, operand: Operand<'_>) -> Result<Term, NoQuery> {
        Ok(match operand {
            Operand::Count(input) => Term::call(self.selection.count(input, &self.names_of(input))),
            Operand::Elapsed => Term::call(self.selection.elapsed()),
            Operand::Formula(other) => self.formula(other)?,
            Operand::Missing(name, reason) => Term::Absent(NoQuery::Needs(name.into(), reason)),
            _ => Term::Absent(NoQuery::Undefined),
        })
    }

    /// The names that an input may be served under. A server may have been asked for a generic event by
    /// any of its names.
    fn names_of(&self, input: Input<'_>) -> Vec<String> {
        let spelling = input.name;
        let (name, modifiers) = spelling.split_at(spelling.find(':').unwrap_or(spelling.len()));
        let names =
            |event: EventInfo<'t>| event.aliases().chain([event.name()]).collect::<BTreeSet<_>>();
        let is_wanted = |all: &BTreeSet<&str>| all.iter().any(|it| it.eq_ignore_ascii_case(name));
        let same = self.generic.events().map(names).find(is_wanted).unwrap_or([name].into());
        same.iter().map(|name| format!("{name}{modifiers}")).collect()
    }
}

impl fmt::Display for NoQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs(input, reason) => write!(f, "needs {input}: {reason}"),
            Self::Undefined => Missing::DivisionByZero.fmt(f),
            Self::TooLong => f.write_str("its query would be over the limit of 1 MiB"),
        }
    }
}

impl std::error::Error for NoQuery {}
