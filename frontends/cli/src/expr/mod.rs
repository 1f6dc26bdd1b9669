//! `pmuscope expr`: the metric language as commands.

pub(crate) mod args;
mod promql;

use std::fmt::Write;

use pmuscope_expr::{Expr, PrintError};
use pmuscope_host::expr::{Evaluation, calculate, outlines};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Finding, Host, Message, Validator, syntax_error};
use pmuscope_report::commands::expr::{write_node, write_outlines_text};
use pmuscope_report::{JsonObject, plain};
use pmuscope_tablegen::MetricFile;

use self::args::{CheckArgs, EvalArgs, ExplainArgs, ExprCommand, FormulaArgs, RewriteArgs};
use crate::args::Format;

pub(crate) fn run(command: &ExprCommand) -> Result<(), Failure> {
    match command {
        ExprCommand::Eval(args) => eval(args),
        ExprCommand::Fmt(args) => print(args, |formula| formula.to_formula()),
        ExprCommand::Simplify(args) => print(args, |formula| formula.simplify().to_formula()),
        ExprCommand::Python(args) => print(args, |formula| formula.to_python()),
        ExprCommand::Rewrite(args) => rewrite(args),
        ExprCommand::Explain(args) => explain(args),
        ExprCommand::Promql(args) => promql::run(args),
        ExprCommand::Check(args) => check(args),
    }
}

fn eval(args: &EvalArgs) -> Result<(), Failure> {
    let FormulaArgs { text, results } = &args.formula;
    let host = Host::for_formula(args.catalog.options(), text)?;
    let Evaluation { value, unknown_name } =
        calculate(&host, text, args.pmu.as_deref(), &args.settings)?;
    // The text is only the value, so its note goes to standard error.
    let mut note = host.assumptions(None);
    results.write(
        note.take_if(|_| results.format == Format::Jsonl).as_deref(),
        |out| match &value {
            Ok(number) => writeln!(out, "{number}"),
            Err(reason) => writeln!(out, "missing: {}", plain(reason)),
        },
        |out| {
            let (number, reason) = (value.as_ref().ok().copied(), value.as_ref().err());
            JsonObject::row(out, "value")
                .float("value", number)
                .text_or_null("missing", reason)
                .end()
        },
    )?;
    note.map(Message::new).iter().chain(&unknown_name).for_each(Message::print);
    Ok(())
}

fn explain(args: &ExplainArgs) -> Result<(), Failure> {
    let (host, lists) = Host::for_metrics(args.catalog.options(), &args.metrics)?;
    let outlines = outlines(&host, &lists, args.pmu.as_deref())?;
    args.results.write(
        host.assumptions(None).as_deref(),
        |out| write_outlines_text(out, &outlines, &host.glossary()),
        |out| outlines.iter().flat_map(|it| &it.1).try_for_each(|node| write_node(out, node)),
    )
}

fn print(
    args: &FormulaArgs,
    to_text: fn(Expr) -> Result<String, PrintError>,
) -> Result<(), Failure> {
    let formula = args.text.parse().map_err(|error| syntax_error(error, &args.text))?;
    let text = to_text(formula).map_err(Failure::cannot)?;
    let row = |out: &mut dyn Write| JsonObject::row(out, "formula").text("text", &text).end();
    args.results.write(None, |out| writeln!(out, "{text}"), row)
}

fn rewrite(args: &RewriteArgs) -> Result<(), Failure> {
    let file = MetricFile::open(&args.file)?;
    let text = file.rewritten()?;
    for problem in file.problems() {
        let message = Finding::of_problem(&args.file, problem).to_message();
        message.hint("this definition is copied as it is").print();
    }
    Output::named(args.output.as_deref())?.emit(|out| out.write_str(&text))
}

fn check(args: &CheckArgs) -> Result<(), Failure> {
    let host = Host::without_user_metrics(args.catalog.options())?;
    let validator =
        Validator::in_full(&host, &[&args.files[..], &args.catalog.metrics_files].concat())?;
    let counted = |count: usize, noun| match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    };
    let faults = validator.findings().len();
    let summary = format!(
        "{} in {}, checked for the CPU {}",
        counted(faults, "fault"),
        counted(validator.entries(), "metric"),
        host.machine().identity().id()
    );
    let written = args.results.write(
        host.assumptions(None).as_deref(),
        |out| {
            validator.findings().try_for_each(|it| writeln!(out, "{}\n", it.to_message()))?;
            if faults == 0 { writeln!(out, "{}", plain(&summary)) } else { Ok(()) }
        },
        |out| validator.findings().try_for_each(|it| it.write_jsonl(out)),
    );
    // The verdict stands even if nobody reads the details.
    written.or_else(Failure::unless_closed_pipe)?;
    if faults == 0 { Ok(()) } else { Err(Failure::cannot(summary)) }
}
