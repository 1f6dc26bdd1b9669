//! `pmuscope stat`: counts, and prints the counts.

mod compare;
mod launch;
mod printer;
mod replay;
mod run;
mod saver;
mod subject;

use pmuscope_core::{Plan, Results, Snapshot};
use pmuscope_sys::Signals;

use crate::args::StatArgs;
use crate::failure::{Failure, WRONG_USAGE, while_trying_to};
use crate::message::Message;
use crate::output::{Destination, Output};
use crate::request::Request;
use launch::Launcher;
use printer::Printer;
use run::{Ending, Session};
use saver::Saver;
use subject::Subject;

/// Returns the exit status.
pub(crate) fn run(args: &StatArgs) -> Result<u8, Failure> {
    args.check()?;
    let destination = destination(args)?;
    if let Some(path) = &args.import {
        return replay::run(args, path, destination).map(|()| 0);
    }
    if args.catalog.machine.is_some() || args.catalog.model.is_some() {
        return Err(Message::new("only the running machine can be counted")
            .hint("--machine and --model go with --import, or with `pmuscope plan stat`")
            .failure(WRONG_USAGE));
    }
    let cgroups = args.target.cgroups();
    let plan = Request::new(args)?.plan(&cgroups)?;
    match args.compare.first_chunk() {
        Some(commands) => compare::run(args, &plan, commands, destination),
        None => count(args, &plan, destination),
    }
}

/// Where the results go. Fails if they or the recording would overwrite an input, or each other.
fn destination(args: &StatArgs) -> Result<Destination<'_>, Failure> {
    let recording = args.recording();
    let is_output_taken = !args.target.command.is_empty()
        || !args.compare.is_empty()
        || recording == Some(Destination::StandardOutput);
    let usual =
        if is_output_taken { Destination::StandardError } else { Destination::StandardOutput };
    let results = args.layout.destination().unwrap_or(usual);
    if recording.is_some_and(|recording| recording.is_same_as(results)) {
        return Err(Failure::usage(format_args!(
            "the results and the recording cannot both go to {results}"
        )));
    }
    let inputs = || args.import.iter().chain(&args.catalog.metrics_files);
    recording.into_iter().chain([results]).try_for_each(|output| output.spare(inputs()))?;
    Ok(results)
}

fn count(args: &StatArgs, plan: &Plan<'_>, destination: Destination<'_>) -> Result<u8, Failure> {
    let subject = Subject::new(&args.target);
    let mut launcher = Launcher::new(&args.target.command)?;
    launcher.prints_to_standard_error = args.recording() == Some(Destination::StandardOutput);
    let signals = Signals::block().map_err(while_trying_to("wait for signals"))?;
    let session = Session { plan, subject, timing: &args.timing, launcher, signals: &signals };
    let mut first_run = session.prepare()?;
    Saver::check(args)?;

    // Only now that nothing else can be wrong are the files replaced.
    let title = subject.to_string();
    let mut printer = Printer::new(&args.layout, &title, Output::open(destination)?);
    let (mut results, mut snapshot) = (Results::new(plan, args.aggregation())?, Snapshot::new());
    first_run.read_refusals(&mut snapshot)?;
    results.evaluate(&snapshot)?;
    printer.check_countable(&results)?;
    let saver = Saver::start(args, plan, &title)?;
    measure(&session, first_run, &mut results, &mut printer, saver)
}

fn measure(
    session: &Session<'_>,
    first_run: run::Run<'_>,
    results: &mut Results<'_>,
    printer: &mut Printer<'_>,
    mut saver: Saver<'_>,
) -> Result<u8, Failure> {
    let mut snapshot = Snapshot::new();
    let mut ending = first_run.count(&mut snapshot, &mut |earlier, later, time| {
        saver.add_interval(later)?;
        match earlier {
            Some(earlier) => results.evaluate_between(earlier, later)?,
            None => results.evaluate(later)?,
        }
        printer.write(results, Some(time))
    })?;
    results.evaluate(&snapshot)?;
    // The results are printed even if the recording could not be written.
    let mut written = saver.add_total(&snapshot);
    if let Some(runs) = session.timing.repeat {
        ending = repeat(session, runs, ending, results, &mut |snapshot| {
            if written.is_ok() {
                written = saver.add_total(snapshot);
            }
        })?;
    }
    let written = written.and_then(|()| saver.finish(&ending));
    if session.timing.interval.is_none() || session.timing.summary {
        printer.write(results, None).or_else(Failure::unless_closed_pipe)?;
    }
    ending
        .remarks
        .iter()
        .try_for_each(|remark| printer.note(remark))
        .or_else(Failure::unless_closed_pipe)?;
    written.or_else(Failure::unless_closed_pipe).map(|()| ending.status)
}

/// Adds runs to the first until there are `runs`, or without end if that is 0.
fn repeat(
    session: &Session<'_>,
    runs: u32,
    mut overall: Ending,
    results: &mut Results<'_>,
    on_run: &mut dyn FnMut(&Snapshot<'_>),
) -> Result<Ending, Failure> {
    let snapshot = &mut Snapshot::new();
    let mut failed_runs = u32::from(overall.has_failed);
    while !overall.was_interrupted && results.runs() != runs {
        let ending = session.prepare()?.count(snapshot, &mut |_, _, _| Ok(()))?;
        // Part of a run would drag the mean down.
        if !ending.was_interrupted {
            results.add_run(snapshot)?;
            on_run(snapshot);
            failed_runs += u32::from(ending.has_failed);
        }
        overall = overall.followed_by(ending);
    }
    if failed_runs > 0 {
        let runs = results.runs();
        overall.remarks.push(format!("the command failed in {failed_runs} of {runs} runs"));
    }
    Ok(overall)
}
