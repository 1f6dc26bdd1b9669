//! The `pmuscope` program: arguments, wiring and messages.

#![forbid(unsafe_code)]

mod annotate;
mod args;
mod browse;
mod command_line;
mod diff;
mod doctor;
mod expr;
mod list;
mod measure;
mod plan;
mod record;
mod report;
mod screen;
mod script;
mod serve;
mod stat;
mod tables;
mod top;
mod topdown;
mod why;

use std::process::ExitCode;

use command_line::{Command, manuals};
use plan::args::PlanCommand;
use pmuscope_host::Failure;

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(Failure::report))
}

/// Returns the exit status.
fn run() -> Result<u8, Failure> {
    match command_line::parse()? {
        Command::Why(args) => return why::run(&args),
        Command::Stat(args) => return stat::run(&args),
        Command::Topdown(args) => return topdown::run(&args),
        Command::Browse(args) => return browse::run(args),
        Command::Record(args) => return record::run(&args),
        Command::Top(args) => return top::run(&args),
        Command::Diff(args) => return diff::run(&args),
        Command::Report(args) => return report::run(&args),
        Command::Annotate(args) => return annotate::run(&args),
        Command::Doctor(args) => return doctor::run(&args),
        Command::Script(args) => script::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::List(args) => list::run(&args),
        Command::Plan(PlanCommand::Stat(args)) => plan::stat(&args),
        Command::Plan(PlanCommand::Topdown(args)) => plan::topdown(&args),
        Command::Expr(command) => expr::run(&command),
        Command::Tables(args) => tables::run(&args),
        Command::Manuals { folder } => manuals::run(&folder),
    }
    .map(|()| 0)
}
