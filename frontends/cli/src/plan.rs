//! `pmuscope plan`: what a command would open.

use pmuscope_report::{JsonLines, Layout, write_plan};

use crate::args::{StatArgs, StatFormat};
use crate::failure::Failure;
use crate::output::{Destination, Output};
use crate::request::Request;

pub(crate) fn run(args: &StatArgs) -> Result<(), Failure> {
    args.check()?;
    if args.import.is_some() || !matches!(args.layout.format, StatFormat::Text | StatFormat::Jsonl)
    {
        return Err(Failure::usage(
            "a plan is of counters to open, and is printed as text or jsonl",
        ));
    }
    let request = Request::new(args)?;
    let cgroups = args.target.cgroups();
    let plan = request.plan(&cgroups)?;
    let mut assumptions = request.host.assumptions().into_iter();
    let destination = args.layout.destination().unwrap_or(Destination::StandardOutput);
    destination.spare(&args.catalog.metrics_files)?;
    Output::open(destination)?.emit(|out| {
        if args.layout.format == StatFormat::Jsonl {
            assumptions.try_for_each(|note| JsonLines.write_note(out, &note))?;
            JsonLines.write_plan(out, &plan)
        } else {
            assumptions.try_for_each(|note| writeln!(out, "Note: {note}.\n"))?;
            write_plan(out, &plan)
        }
    })
}
