//! The metric language, statement by statement, as perf evaluated it on the Skylake-X.

use pmuscope_core::{Catalog, Plan};
use pmuscope_expr::{Error, Function, Symbol, evaluate};
use serde_json::Value;

use crate::recorded::{Oracle, plan_events, text};
use crate::tally::{AGREES, Tally, Verdict, close_to, same};

const BOTH_REJECT: &str = "both reject it";
const STRAY_CHARACTER: &str = "perf skips a character, and we point at it";
const CRASH: &str = "perf crashes, and we point at the operator";
const MACHINE_HAS_EVENT: &str = "has_event asks the machine, not what was counted";
const NO_SUCH_EVENT: &str = "perf rejects a name that is no event, and we have no value for it";

/// Lower-case `nan` is a name like any other.
const UNKNOWN_NAMES: [&str; 2] = ["no_such_event", "nan"];

/// Each with the text that the error points at.
const STRAY_CHARACTERS: [(&str, &str); 4] =
    [("2 >= 2", ">="), ("2 <= 2", "<="), ("!0", "!"), ("1 $+ 2", "$")];

/// Each with our value.
const ASK_THE_MACHINE: [(&str, f64); 2] =
    [("has_event(instructions)", 1.0), ("1 if has_event(instructions) else 2", 1.0)];

#[test]
fn every_statement_has_perfs_value() {
    let Some(oracle) = Oracle::find() else { return };
    let (sim, machine) = oracle.machine("skylakex");
    let metrics = oracle.metrics("skylakex");
    let literals = &metrics.iter().find(|row| row["scenario"] == "system").unwrap()["literals"];

    let mut tally = Tally::default();
    for case in oracle.json_lines("metrics/expressions.jsonl") {
        let plan =
            |name: String| plan_events(Catalog::new(&machine), &sim, &name.replace('@', "/")).ok();
        let outcome = evaluate(text(&case["expr"]), |symbol| match symbol {
            // As in a plan, an event that does not exist spoils only what reads it.
            Symbol::Name(name) => {
                Some(case["counts"][name.to_string()].as_f64().unwrap_or(f64::NAN))
            }
            Symbol::Literal(name) => literals[format!("#{}", name.to_lowercase())].as_f64(),
            Symbol::Call(Function::StrcmpCpuidStr, id) => {
                Some(machine.identity().id().starts_with(&format!("{id}-")).into())
            }
            Symbol::Call(function, name) => ask(function, plan(name.to_string()).as_ref()),
            _ => None,
        });
        tally.add(&case["expr"], 1, compare(&case, outcome));
    }
    tally.assert_is(&[
        (AGREES, 87),
        (BOTH_REJECT, 20),
        (NO_SUCH_EVENT, 2),
        (STRAY_CHARACTER, 4),
        (CRASH, 1),
        (MACHINE_HAS_EVENT, 2),
    ]);
}

fn ask(function: Function, plan: Option<&Plan<'_>>) -> Option<f64> {
    match function {
        Function::SourceCount => Some(plan?.counters().count() as f64),
        Function::AggrNr => Some(plan?.descriptors(0) as f64),
        _ => Some(plan.is_some().into()),
    }
}

fn compare(case: &Value, outcome: Result<f64, Error>) -> Verdict {
    let formula = text(&case["expr"]);
    let outcome = outcome.map_err(|error| &formula[error.span().range()]);
    let is_nan = outcome.is_ok_and(f64::is_nan);
    if let Some(&(_, stray)) = STRAY_CHARACTERS.iter().find(|(known, _)| *known == formula) {
        return same(&outcome, &Err(stray)).map(|()| STRAY_CHARACTER);
    }
    if let Some(&(_, value)) = ASK_THE_MACHINE.iter().find(|(known, _)| *known == formula) {
        return same(&outcome, &Ok(value)).map(|()| MACHINE_HAS_EVENT);
    }
    match (case["result"].as_str(), outcome) {
        (Some("error"), _) if UNKNOWN_NAMES.contains(&formula) && is_nan => Ok(NO_SUCH_EVENT),
        (Some("error"), Err(_)) => Ok(BOTH_REJECT),
        (Some("crash"), Err("%")) => Ok(CRASH),
        (Some("nan"), _) if is_nan => Ok(AGREES),
        (None, Ok(value)) => close_to(value, case["result"].as_f64().unwrap()).map(|()| AGREES),
        _ => Err(format!("found {outcome:?}, expected {}", case["result"])),
    }
}
