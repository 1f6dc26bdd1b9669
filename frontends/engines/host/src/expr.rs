//! The engine of `expr`: a formula's value from given counts, and the tree from a metric down to its
//! events.

use std::collections::{HashMap, HashSet};

use pmuscope_core::internal::{Calculation, Interpreter, Meaning};
use pmuscope_core::{Error, MetricDefinition, MetricInfo};
use pmuscope_expr::{Symbol, evaluate};

use crate::diagnostics::{in_formula, suggest_metric, syntax_error};
use crate::failure::{Failure, WRONG_USAGE};
use crate::formula_symbols::{Mention, mentions, symbols_in};
use crate::host::Host;
use crate::message::{Message, shortened};

/// A formula's value, from the counts that were given.
pub struct Evaluation {
    /// The value, or why there is none.
    pub value: Result<f64, String>,
    /// A warning, if a name that has no value is also unknown to the machine.
    pub unknown_name: Option<Message>,
}

/// Computes a formula, which may name the metrics of `pmu`, from the values of names.
pub fn calculate(
    host: &Host,
    text: &str,
    pmu: Option<&str>,
    values: &[(String, f64)],
) -> Result<Evaluation, Failure> {
    let settings = Settings::new(values);
    let chosen = host.chosen_pmus(pmu)?.and_then(|it| Some(it.first()?.family()));
    let mut definition = MetricDefinition::new("", text);
    if let Some(family) = chosen {
        definition = definition.with_pmu(family);
    }
    let mut interpreter = host.interpreter()?;
    let mut outcomes = Vec::new();
    for metric in metrics_for(text, &definition, chosen, host)? {
        let calculation = interpreter.calculate(metric, |symbol| settings.value_of(symbol));
        outcomes.push((metric, calculation.map_err(|it| faulty(it, metric.formula(), host))?));
    }
    let value = only_value(&outcomes)?;
    let mut unknown_name = None;
    if let (Err(_), Some(&(metric, Calculation::Lacks(symbol)))) = (&value, outcomes.first())
        && let Some((_, span)) = symbols_in(metric.formula()).into_iter().find(|it| it.0 == symbol)
        && let Err(error) = interpreter.meaning(symbol, metric)
    {
        unknown_name = Some(in_formula(error, symbol, metric.formula(), span, host));
    }
    Ok(Evaluation { value, unknown_name })
}

/// The formula as a metric of each core type, or of the PMU that is named.
fn metrics_for<'h>(
    text: &str,
    definition: &'h MetricDefinition<'h>,
    chosen: Option<&str>,
    host: &'h Host,
) -> Result<Vec<MetricInfo<'h>>, Failure> {
    // No formula can spell some vendors' names, such as those with a `%`.
    if text.contains(['%', '-']) {
        let mut named: Vec<_> = host.catalog().metrics_named(text.trim()).collect();
        named.retain(|it| it.name().eq_ignore_ascii_case(text.trim()));
        named.retain(|it| chosen.is_none_or(|family| family == it.default_pmu().family()));
        if !named.is_empty() {
            return Ok(named);
        }
    }
    // With nothing known, this finds a `%` by a constant zero as well as what does not parse.
    evaluate(text, |_| Some(f64::NAN)).map_err(|error| syntax_error(error, text))?;
    Ok(host.catalog().instances(definition).collect())
}

/// The value that the core types agree on, or the reason why none has one.
fn only_value(
    outcomes: &[(MetricInfo<'_>, Calculation<'_>)],
) -> Result<Result<f64, String>, Failure> {
    let values: Vec<_> = (outcomes.iter())
        .filter_map(|(metric, calculation)| match calculation {
            // Adding zero turns -0 into 0.
            Calculation::Value(value) => Some((metric.default_pmu().family(), value + 0.0)),
            _ => None,
        })
        .collect();
    match values[..] {
        [] => Ok(Err(reason(outcomes.iter().map(|&(_, calculation)| calculation)))),
        [(_, value), ..] if values.iter().all(|&(_, other)| other == value) => Ok(Ok(value)),
        _ => {
            let message = Message::new("the value depends on the core type; choose one");
            let add =
                |it: Message, (pmu, value)| it.hint(format_args!("--pmu {pmu} gives {value}"));
            Err(values.into_iter().fold(message, add).failure(WRONG_USAGE))
        }
    }
}

/// Why there is no value. A core type that has all its inputs is the one that they were meant for.
fn reason<'a>(calculations: impl Iterator<Item = Calculation<'a>>) -> String {
    let lacks =
        calculations.map(|it| if let Calculation::Lacks(it) = it { Some(it) } else { None });
    match lacks.collect::<Option<Vec<_>>>().as_deref() {
        Some([symbol, ..]) => format!("no value for {symbol}; give one with --set"),
        _ => "division by zero, or a number too large".to_owned(),
    }
}

fn faulty(error: Error, text: &str, host: &Host) -> Failure {
    let at_fault =
        symbols_in(text).into_iter().find(|(_, span)| Some(span) == error.span().as_ref());
    match at_fault {
        Some((symbol @ Symbol::Literal(_), span)) => in_formula(error, symbol, text, span, host),
        Some((_, span)) => Message::new(error).pointing_at(text, span),
        None => Message::new(error),
    }
    .failure(WRONG_USAGE)
}

/// The values of `--set`. The last for a name wins.
struct Settings {
    exact: HashMap<String, f64>,
    /// The same by names in lower case. It is only a second choice, because `cycles:h` is not `cycles:H`.
    any_case: HashMap<String, f64>,
}

impl Settings {
    fn new(settings: &[(String, f64)]) -> Self {
        let spelt =
            settings.iter().map(|(name, value)| (name.replace('\\', "").replace('/', "@"), *value));
        Self {
            exact: spelt.clone().collect(),
            any_case: spelt.map(|(name, value)| (name.to_lowercase(), value)).collect(),
        }
    }

    fn value_of(&self, symbol: Symbol<'_>) -> Option<f64> {
        let name = symbol.to_string();
        self.exact.get(&name).or_else(|| self.any_case.get(&name.to_lowercase())).copied()
    }
}

/// What a name in a formula stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A metric.
    Metric,
    /// An event.
    Event,
    /// A fact about the machine.
    Constant,
    /// The machine has nothing of this name.
    Unknown,
}

/// A row of a metric's tree.
#[derive(Debug)]
pub struct Node<'h> {
    /// The name.
    pub name: String,
    /// The PMU of the metric at the root.
    pub pmu: &'h str,
    /// The number of rows above it in the tree.
    pub depth: usize,
    /// What it stands for.
    pub role: Role,
    /// A metric's formula, only where its parts follow.
    pub formula: Option<&'h str>,
    /// A constant's value, if it is known.
    pub value: Option<f64>,
    /// Whether this machine may take the branch that it is in.
    pub needed: bool,
    /// Why the name is unknown.
    pub problem: Option<String>,
    /// Whether it is its parent's last part.
    pub is_last: bool,
}

/// The tree of each metric that lists of names and groups stand for, in `pmu` if that is given.
pub fn outlines<'h>(
    host: &'h Host,
    lists: &[String],
    pmu: Option<&str>,
) -> Result<Vec<(MetricInfo<'h>, Vec<Node<'h>>)>, Failure> {
    let mut metrics = Vec::new();
    for name in lists.iter().flat_map(|list| list.split(',')) {
        metrics.extend(find(name.trim(), pmu, host)?);
    }
    let mut interpreter = host.interpreter()?;
    Ok(metrics.into_iter().map(|metric| (metric, outline(metric, &mut interpreter))).collect())
}

/// The metrics of a name or in a group. Each comes once for each core type that has it.
fn find<'h>(name: &str, pmu: Option<&str>, host: &'h Host) -> Result<Vec<MetricInfo<'h>>, Failure> {
    let mut metrics: Vec<_> = host.catalog().metrics_named(name).collect();
    if metrics.is_empty() {
        let message = Message::new(format_args!("unknown metric: {}", shortened(name)));
        return Err(suggest_metric(message, name, host).failure(WRONG_USAGE));
    }
    if let Some(pmus) = host.chosen_pmus(pmu)? {
        metrics
            .retain(|metric| pmus.iter().any(|pmu| pmu.family() == metric.default_pmu().family()));
    }
    if metrics.is_empty() {
        return Err(Failure::cannot(format_args!(
            "{} is not a metric of that PMU",
            shortened(name)
        )));
    }
    Ok(metrics)
}

/// A metric's tree. Each metric is opened once, since some trees would have thousands of rows if none were shared.
fn outline<'h>(root: MetricInfo<'h>, interpreter: &mut Interpreter<'h>) -> Vec<Node<'h>> {
    let (mut nodes, mut opened) = (Vec::new(), HashSet::new());
    let mut pending = vec![(Node::new(root.name().to_owned(), root, 0), Some(root))];
    while let Some((mut node, metric)) = pending.pop() {
        let identity = |metric: &MetricInfo<'h>| (metric.formula().as_ptr(), metric.name());
        if let Some(metric) = metric.filter(|it| node.needed && opened.insert(identity(it))) {
            node.formula = Some(metric.formula());
            let mentions = mentions(interpreter, metric.formula(), metric, |_| true);
            pending.extend(mentions.iter().rev().enumerate().map(|(from_end, mention)| {
                let (child, metric) = Node::of(mention, root, node.depth + 1);
                (Node { is_last: from_end == 0, ..child }, metric)
            }));
        }
        nodes.push(node);
    }
    nodes
}

impl<'h> Node<'h> {
    fn new(name: String, root: MetricInfo<'h>, depth: usize) -> Self {
        Self {
            name,
            pmu: root.default_pmu().family(),
            depth,
            role: Role::Metric,
            formula: None,
            value: None,
            needed: true,
            problem: None,
            is_last: true,
        }
    }

    fn of(
        mention: &Mention<'h>,
        root: MetricInfo<'h>,
        depth: usize,
    ) -> (Self, Option<MetricInfo<'h>>) {
        let mut node = Self::new(mention.symbol.to_string(), root, depth);
        node.needed = !mention.is_ruled_out;
        match mention.meaning {
            Ok(Meaning::Metric(metric)) => return (node, Some(metric)),
            Ok(Meaning::Constant(value)) => (node.role, node.value) = (Role::Constant, value),
            Ok(_) => node.role = Role::Event,
            Err(error) => (node.role, node.problem) = (Role::Unknown, Some(error.to_string())),
        }
        (node, None)
    }
}
