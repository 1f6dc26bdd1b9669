//! The `pmuscope` program: arguments, wiring and messages.

#![forbid(unsafe_code)]

mod annotate;
mod args;
mod browse;
mod command_line;
mod diff;
mod doctor;
mod expr;
mod install_agent;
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

#[cfg(not(target_env = "musl"))]
use std::alloc::System as Allocator;
use std::process::ExitCode;

use command_line::Command;
// musl's own maps and unmaps a page for every few allocations.
#[cfg(target_env = "musl")]
use dlmalloc::GlobalDlmalloc as Allocator;
use plan::args::PlanCommand;
use pmuscope_host::Failure;
use pmuscope_sys::internal::Infallible;

#[global_allocator]
static ALLOCATOR: Infallible<Allocator> = Infallible { inner: Allocator, give_up };

extern "C" fn give_up(bytes: usize) -> ! {
    pmuscope_host::exit_for_lack_of_memory(bytes, pmuscope_tui::restore_terminal)
}

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(Failure::report))
}

/// Returns the exit status.
fn run() -> Result<u8, Failure> {
    let done = |outcome: Result<(), Failure>| outcome.map(|()| 0);
    match command_line::parse()? {
        Command::Why(args) => args.remote.unless_lost(why::run(&args)),
        Command::Stat(args) => args.remote.unless_lost(stat::run(&args)),
        Command::Topdown(args) => args.remote.unless_lost(topdown::run(&args)),
        Command::Browse(args) => args.remote.clone().unless_lost(browse::run(args)),
        Command::Record(args) => args.other.remote.unless_lost(record::run(&args)),
        Command::Top(args) => args.other.remote.unless_lost(top::run(&args)),
        Command::Diff(args) => diff::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Annotate(args) => annotate::run(&args),
        Command::Doctor(args) => args.remote.unless_lost(doctor::run(&args)),
        Command::Script(args) => done(script::run(&args)),
        Command::Serve(args) => args.remote.unless_lost(done(serve::run(&args))),
        Command::List(args) => args.remote.unless_lost(done(list::run(&args))),
        Command::Plan(PlanCommand::Stat(args)) => args.remote.unless_lost(done(plan::stat(&args))),
        Command::Plan(PlanCommand::Topdown(args)) => {
            args.remote.unless_lost(done(plan::topdown(&args)))
        }
        Command::Expr(command) => done(expr::run(&command)),
        Command::Tables(args) => done(tables::run(&args)),
        Command::InstallAgent(args) => done(install_agent::run(&args)),
        #[cfg(feature = "manuals")]
        Command::Manuals { folder } => done(command_line::manuals::run(&folder)),
    }
}
