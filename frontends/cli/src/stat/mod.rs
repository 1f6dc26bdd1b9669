//! `pmuscope stat`: counts, and prints the counts.

mod launch;
mod printer;
mod run;
mod subject;

use pmuscope_core::{Results, Snapshot};
use pmuscope_sys::Signals;

use crate::args::StatArgs;
use crate::failure::{Failure, WRONG_USAGE, while_trying_to};
use crate::message::Message;
use crate::output::{Destination, Output};
use crate::request::Request;
use launch::Launcher;
use printer::Printer;
use run::{Ending, Session};
use subject::Subject;

/// Returns the exit status.
pub(crate) fn run(args: &StatArgs) -> Result<u8, Failure> {
    if args.catalog.machine.is_some() || args.catalog.model.is_some() {
        return Err(Message::new("only the running machine can be counted")
            .hint("`pmuscope plan stat` shows what would be opened with --machine or --model")
            .failure(WRONG_USAGE));
    }
    let cgroups = args.target.cgroups();
    let plan = Request::new(args)?.plan(&cgroups)?;
    let subject = Subject::new(&args.target);
    let session = Session {
        plan: &plan,
        subject,
        timing: &args.timing,
        launcher: Launcher::new(&args.target.command)?,
        signals: Signals::block().map_err(while_trying_to("wait for signals"))?,
    };
    let first_run = session.prepare()?;

    // Only now that nothing else can be wrong is the file replaced.
    let has_command = !args.target.command.is_empty();
    let usual = if has_command { Destination::StandardError } else { Destination::StandardOutput };
    let output = Output::open(args.layout.destination().unwrap_or(usual))?;
    let title = subject.to_string();
    let mut printer = Printer::new(&args.layout, &title, output);
    let mut results = Results::new(&plan, args.aggregation())?;
    measure(&session, first_run, &mut results, &mut printer)
}

fn measure(
    session: &Session<'_>,
    mut first_run: run::Run<'_>,
    results: &mut Results<'_>,
    printer: &mut Printer<'_>,
) -> Result<u8, Failure> {
    let mut snapshot = Snapshot::new();
    first_run.read_refusals(&mut snapshot)?;
    results.evaluate(&snapshot)?;
    printer.check_countable(results)?;

    let mut ending = first_run.count(&mut snapshot, &mut |earlier, later, time| {
        match earlier {
            Some(earlier) => results.evaluate_between(earlier, later)?,
            None => results.evaluate(later)?,
        }
        printer.write(results, Some(time))
    })?;
    results.evaluate(&snapshot)?;
    if let Some(runs) = session.timing.repeat {
        ending = repeat(session, runs, ending, results, &mut snapshot)?;
    }
    if session.timing.interval.is_none() || session.timing.summary {
        printer.write(results, None).or_else(Failure::unless_closed_pipe)?;
    }
    ending
        .remarks
        .iter()
        .try_for_each(|remark| printer.note(remark))
        .or_else(Failure::unless_closed_pipe)?;
    Ok(ending.status)
}

/// Adds runs to the first until there are `runs`, or without end if that is 0.
fn repeat(
    session: &Session<'_>,
    runs: u32,
    mut overall: Ending,
    results: &mut Results<'_>,
    snapshot: &mut Snapshot<'_>,
) -> Result<Ending, Failure> {
    let mut failed_runs = u32::from(overall.has_failed);
    while !overall.was_interrupted && results.runs() != runs {
        let ending = session.prepare()?.count(snapshot, &mut |_, _, _| Ok(()))?;
        // Part of a run would drag the mean down.
        if !ending.was_interrupted {
            results.add_run(snapshot)?;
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
