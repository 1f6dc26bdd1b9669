//! `expr fmt`, `expr simplify` and `expr python`.

use pmuscope_expr::{Expr, PrintError};
use pmuscope_host::output::Output;
use pmuscope_host::{Failure, syntax_error};
use pmuscope_report::JsonObject;

use super::args::FormulaArgs;
use crate::args::Format;

pub(super) fn run(
    args: &FormulaArgs,
    print: fn(Expr) -> Result<String, PrintError>,
) -> Result<(), Failure> {
    let formula = args.text.parse().map_err(|error| syntax_error(error, &args.text, 0))?;
    let text = print(formula).map_err(Failure::cannot)?;
    Output::named(args.results.output.as_deref())?.emit(|out| match args.results.format {
        Format::Text => writeln!(out, "{text}"),
        Format::Jsonl => JsonObject::row(out, "formula").text("text", text).end(),
    })
}
