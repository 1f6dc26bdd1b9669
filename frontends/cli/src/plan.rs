//! `pmuscope plan`: what a command would open.

use pmuscope_report::{JsonLines, Layout, write_plan};

use crate::args::{Format, StatArgs};
use crate::failure::Failure;
use crate::output::{Destination, Output};
use crate::request::Request;

pub(crate) fn run(args: &StatArgs) -> Result<(), Failure> {
    let request = Request::new(args)?;
    let cgroups = args.target.cgroups();
    let plan = request.plan(&cgroups)?;
    let mut assumptions = request.host.assumptions().into_iter();
    let destination = args.layout.destination().unwrap_or(Destination::StandardOutput);
    Output::open(destination)?.emit(|out| match args.layout.format {
        Format::Jsonl => {
            assumptions.try_for_each(|note| JsonLines.write_note(out, &note))?;
            JsonLines.write_plan(out, &plan)
        }
        Format::Text => {
            assumptions.try_for_each(|note| writeln!(out, "Note: {note}.\n"))?;
            write_plan(out, &plan)
        }
    })
}
