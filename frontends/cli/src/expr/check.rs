//! `expr check`: what is wrong with metric files.

use pmuscope_host::output::Output;
use pmuscope_host::{Failure, Host, Validator};
use pmuscope_report::{JsonLines, JsonObject, Layout, plain};

use super::args::CheckArgs;
use crate::args::Format;

pub(super) fn run(args: &CheckArgs) -> Result<(), Failure> {
    let host = Host::without_user_metrics(args.catalog.options())?;
    let validator =
        Validator::in_full(&host, &[&args.files[..], &args.catalog.metrics_files].concat())?;
    let faults = validator.findings().len();
    let summary = format!(
        "{} in {}, checked for the CPU {}",
        counted(faults, "fault"),
        counted(validator.entries(), "metric"),
        host.machine().identity().id()
    );
    let mut assumptions = host.assumptions(None).into_iter();
    let written =
        Output::named(args.results.output.as_deref())?.emit(|out| match args.results.format {
            Format::Jsonl => {
                assumptions.try_for_each(|note| JsonLines.write_note(out, &note))?;
                validator.findings().try_for_each(|finding| {
                    let mut row = JsonObject::row(out, "problem");
                    finding.add_to(&mut row);
                    row.end()
                })
            }
            Format::Text => {
                assumptions.try_for_each(|note| writeln!(out, "Note: {note}.\n"))?;
                validator.findings().try_for_each(|it| writeln!(out, "{}\n", it.to_message()))?;
                if faults == 0 { writeln!(out, "{}", plain(&summary)) } else { Ok(()) }
            }
        });
    // The verdict stands even if nobody reads the details.
    written.or_else(Failure::unless_closed_pipe)?;
    if faults == 0 { Ok(()) } else { Err(Failure::cannot(summary)) }
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
