//! `pmuscope expr`: the metric language as commands.

pub(crate) mod args;
mod check;
mod eval;
mod explain;
mod outline;
mod print;
mod promql;
mod rewrite;

use pmuscope_core::Pmu;
use pmuscope_host::{Failure, Host};

use self::args::ExprCommand;

pub(crate) fn run(command: &ExprCommand) -> Result<(), Failure> {
    match command {
        ExprCommand::Eval(args) => eval::run(args),
        ExprCommand::Fmt(args) => print::run(args, |formula| formula.to_formula()),
        ExprCommand::Simplify(args) => print::run(args, |formula| formula.simplify().to_formula()),
        ExprCommand::Python(args) => print::run(args, |formula| formula.to_python()),
        ExprCommand::Rewrite(args) => rewrite::run(args),
        ExprCommand::Explain(args) => explain::run(args),
        ExprCommand::Promql(args) => promql::run(args),
        ExprCommand::Check(args) => check::run(args),
    }
}

/// The PMUs that `--pmu` narrows a command to. `default_core` is perf's word for any core type.
fn chosen_pmus<'h>(name: Option<&str>, host: &'h Host) -> Result<Option<Vec<Pmu<'h>>>, Failure> {
    name.filter(|&name| name != "default_core").map(|name| host.select_pmus(name)).transpose()
}
