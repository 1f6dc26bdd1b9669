//! `expr fmt`, `expr simplify` and `expr python`.

use pmuscope_expr::{Expr, PrintError};
use serde::Serialize;

use crate::args::{Format, FormulaArgs};
use crate::failure::Failure;
use crate::output::{Output, write_json};
use crate::own::parse_formula;

#[derive(Serialize)]
#[serde(tag = "kind", rename = "formula")]
struct Row {
    text: String,
}

pub(super) fn run(
    args: &FormulaArgs,
    print: fn(Expr) -> Result<String, PrintError>,
) -> Result<(), Failure> {
    let text = print(parse_formula(&args.text)?).map_err(Failure::cannot)?;
    Output::named(args.results.output.as_deref())?.emit(|out| match args.results.format {
        Format::Text => writeln!(out, "{text}"),
        Format::Jsonl => write_json(out, &Row { text }),
    })
}
