//! The command line as a whole: the list of commands, its parsing, and its man pages.

mod extension;
#[cfg(feature = "manuals")]
pub(crate) mod manuals;
#[cfg(test)]
mod reference;
mod unsupported;

use std::{env, process};

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use pmuscope_host::Failure;
use pmuscope_host::output::{self, Destination};
use pmuscope_host::profiles::Via;

use crate::{
    annotate, browse, diff, doctor, expr, install_agent, list, plan, record, report, script, serve,
    stat, tables, top, topdown, why,
};

const EXAMPLES: &str = "\
Examples:
  pmuscope why -- ./a              find why it is slow, and at which line
  pmuscope stat -- make            count a command and its children
  pmuscope topdown -- ./a          find its bottleneck
  pmuscope record -- ./a           sample it
  pmuscope report                  see where the samples fell
  pmuscope                         browse this machine's counters
  pmuscope stat --import perf.txt  analyse the output of `perf stat`
  pmuscope doctor                  learn what works here
  pmuscope why --remote 'ssh board' -- ./a";

/// Count, understand and trust the CPU's performance counters
#[derive(Debug, Parser)]
#[command(name = "pmuscope", version, after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Run a command once, and say where its time went and what to try
    #[command(after_help = why::args::EXAMPLES)]
    Why(why::args::WhyArgs),
    /// Count events and metrics for a command, a process or the system
    #[command(after_help = stat::args::EXAMPLES)]
    Stat(stat::args::StatArgs),
    /// Find what holds the CPU back, and say what to try
    #[command(after_help = topdown::args::EXAMPLES)]
    Topdown(topdown::args::TopdownArgs),
    /// Find any event or metric, and watch it live on every CPU
    #[command(after_help = browse::args::EXAMPLES)]
    Browse(browse::args::BrowseArgs),
    /// Sample a command, a process or the system into a `perf.data` file
    #[command(after_help = record::args::EXAMPLES)]
    Record(record::args::RecordArgs),
    /// Show where the samples of a profile fell, with their call trees
    #[command(after_help = report::args::EXAMPLES)]
    Report(report::args::ReportArgs),
    /// Show a function's instructions, each with its share of the samples
    #[command(after_help = annotate::args::EXAMPLES)]
    Annotate(annotate::args::AnnotateArgs),
    /// Print each sample of a profile, in time order
    #[command(after_help = script::args::EXAMPLES)]
    Script(script::args::ScriptArgs),
    /// Show what is hot right now, in a command, a process or the system
    #[command(after_help = top::args::EXAMPLES)]
    Top(top::args::TopArgs),
    /// Compare the counts of two runs, or the functions of two profiles
    #[command(after_help = diff::args::EXAMPLES)]
    Diff(diff::args::DiffArgs),
    /// List a machine's events, metrics and metric groups
    #[command(after_help = list::args::EXAMPLES)]
    List(list::args::ListArgs),
    /// Show what a command would open, and open nothing
    #[command(subcommand, after_help = plan::args::EXAMPLES)]
    Plan(plan::args::PlanCommand),
    /// Evaluate, print, simplify, explain and check the formulas of metrics
    #[command(subcommand, after_help = expr::args::EXAMPLES)]
    Expr(expr::args::ExprCommand),
    /// Show the event tables, and import newer ones
    #[command(after_help = tables::args::EXAMPLES)]
    Tables(tables::args::TablesArgs),
    /// Say what works on this machine for this user, and how to fix the rest
    #[command(after_help = doctor::args::EXAMPLES)]
    Doctor(doctor::args::DoctorArgs),
    /// Count continuously, and serve the counts to Prometheus
    #[command(after_help = serve::args::EXAMPLES)]
    Serve(serve::args::ServeArgs),
    /// Copy the agent that --remote needs to another machine
    #[command(after_help = install_agent::args::EXAMPLES)]
    InstallAgent(install_agent::args::InstallAgentArgs),
    /// Write the man pages and the shells' completions into a folder
    #[command(hide = true)]
    #[cfg(feature = "manuals")]
    Manuals { folder: std::path::PathBuf },
}

/// Exits by itself after help, and after the mistakes that clap explains well enough.
pub(crate) fn parse() -> Result<Command, Failure> {
    let is_bare = env::args_os().len() == 1 && crate::screen::is_available();
    let words: Vec<_> = env::args_os().chain(is_bare.then(|| "browse".into())).collect();
    let mut command = Cli::command();
    let matches = command.try_get_matches_from_mut(&words).map(|matches| {
        let words = extension::with_format(&command, &matches, &words);
        words.and_then(|words| command.try_get_matches_from_mut(words).ok()).unwrap_or(matches)
    });
    match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => Ok(cli.command),
        Err(error) if error.kind() == ErrorKind::DisplayHelp => print_help(&error),
        Err(error) => Err(unsupported::refusal(&error).unwrap_or_else(|| error.exit())),
    }
}

/// Prints the help that was asked for and, after `report --via`, that program's options too.
fn print_help(help: &clap::Error) -> Result<Command, Failure> {
    let args: Vec<_> = env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
    let program = args.windows(2).find_map(|pair| match (pair[0].as_str(), pair[1].as_str()) {
        ("--via", program) => Some(program),
        (_, flag) => flag.strip_prefix("--via="),
    });
    let program = program.filter(|_| args[1] == "report");
    let via = program.map(|it| Via::new(it.as_ref())).transpose()?;
    help.print().map_err(|error| output::failure(Destination::StandardOutput, &error))?;
    via.map(Via::show_options).transpose()?;
    process::exit(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definitions_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn no_two_commands_have_one_summary() {
        let mut root = Cli::command();
        root.build();
        let mut seen = std::collections::HashSet::new();
        for summary in root.get_subcommands().filter_map(clap::Command::get_about) {
            assert!(seen.insert(summary.to_string()), "{summary}");
        }
    }

    #[test]
    fn each_help_has_examples_that_are_accepted() {
        let mut root = Cli::command();
        root.build();
        let mut commands = vec![&root];
        while let Some(command) = commands.pop() {
            let is_shown = |it: &&clap::Command| !it.is_hide_set() && it.get_name() != "help";
            commands.extend(command.get_subcommands().filter(is_shown));
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("  pmuscope "), "{} has no example", command.get_name());
            for (_, rest) in help.lines().filter_map(|line| line.split_once(" pmuscope ")) {
                let Some(words) = rest.split("  ").next().filter(|it| !it.trim().is_empty()) else {
                    continue;
                };
                let parsed =
                    Cli::try_parse_from(shlex::split(&format!("pmuscope {words}")).unwrap());
                assert!(parsed.is_ok(), "{words}: {parsed:?}");
            }
        }
    }
}
