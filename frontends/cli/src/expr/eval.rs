//! `expr eval`: a formula's value, from counts that are given.

use std::collections::HashMap;

use pmuscope_core::{Calculation, Error, MetricDefinition, MetricInfo, Scope};
use pmuscope_expr::{Symbol, evaluate};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Host, Message, WRONG_USAGE, in_formula, symbols_in, syntax_error};
use pmuscope_report::{JsonLines, JsonObject, Layout, plain};

use super::args::EvalArgs;
use super::chosen_pmus;
use crate::args::Format;

pub(super) fn run(args: &EvalArgs) -> Result<(), Failure> {
    let text = &*args.formula.text;
    let host = Host::for_formula(args.catalog.options(), text)?;
    let settings = Settings::new(&args.settings);
    let chosen = chosen_pmus(args.pmu.as_deref(), &host)?.and_then(|it| Some(it.first()?.family()));
    let mut definition = MetricDefinition::new("", text);
    if let Some(family) = chosen {
        definition = definition.with_pmu(family);
    }
    let mut planner = host.planner(Scope::AllCpus)?;
    let mut outcomes = Vec::new();
    for metric in metrics_for(text, &definition, chosen, &host)? {
        let calculation = planner.calculate(metric, |symbol| settings.value_of(symbol));
        outcomes.push((metric, calculation.map_err(|it| faulty(it, metric.formula(), &host))?));
    }
    let value = only_value(&outcomes)?;

    let (results, mut assumptions) = (&args.formula.results, host.assumptions(None).into_iter());
    Output::named(results.output.as_deref())?.emit(|out| match (results.format, &value) {
        (Format::Text, Ok(number)) => writeln!(out, "{number}"),
        (Format::Text, Err(reason)) => writeln!(out, "missing: {}", plain(reason)),
        (Format::Jsonl, _) => {
            assumptions.try_for_each(|note| JsonLines.write_note(out, &note))?;
            JsonObject::row(out, "value")
                .float("value", value.clone().ok())
                .text_or_null("missing", value.as_ref().err())
                .end()
        }
    })?;
    assumptions.for_each(|note| Message::new(note).print());
    if let (Err(_), Some(&(metric, Calculation::Lacks(symbol)))) = (value, outcomes.first())
        && let Some((_, span)) = symbols_in(metric.formula()).into_iter().find(|it| it.0 == symbol)
        && let Err(error) = planner.meaning(symbol, metric)
    {
        in_formula(error, symbol, metric.formula(), span, &host).print();
    }
    Ok(())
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
    evaluate(text, |_| Some(f64::NAN)).map_err(|error| syntax_error(error, text, 0))?;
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

/// A core type that has all its inputs is the one that they were meant for.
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
    /// Only a second choice, because `cycles:h` is not `cycles:H`.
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
