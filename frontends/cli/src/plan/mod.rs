//! `pmuscope plan`: what a command would open.

pub(crate) mod args;

use pmuscope_core::Plan;
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{Failure, Host};
use pmuscope_report::commands::write_assumptions;
use pmuscope_report::{JsonLines, write_plan};

use crate::args::{CatalogArgs, StatFormat};
use crate::stat::args::StatArgs;
use crate::topdown;
use crate::topdown::args::{TopdownArgs, TopdownFormat};

const NOT_A_PLAN: &str = "a plan is of counters to open, and is printed as text or jsonl";

pub(crate) fn stat(args: &StatArgs) -> Result<(), Failure> {
    args.check()?;
    if args.recording.import.is_some()
        || !matches!(args.layout.format, StatFormat::Text | StatFormat::Jsonl)
    {
        return Err(Failure::usage(NOT_A_PLAN));
    }
    let (host, metric_lists) =
        Host::for_metrics(args.remote.choose(args.catalog.options()), &args.metrics)?;
    let cgroups = args.target.cgroups();
    let (plan, _) = args.request(&metric_lists, &cgroups).plan(&host, false)?;
    let note = host.assumptions(None);
    let output = open(args.layout.destination(), &args.catalog)?;
    print(&plan, note.as_deref(), args.layout.format == StatFormat::Jsonl, output)
}

pub(crate) fn topdown(args: &TopdownArgs) -> Result<(), Failure> {
    if args.recording.import.is_some() || args.view.format() == TopdownFormat::Html {
        return Err(Failure::usage(NOT_A_PLAN));
    }
    let request = topdown::Request::new(args)?;
    let ((plan, _), note) = (
        request.topdown().plan(&args.selection(), false)?,
        request.host.assumptions(args.file.smt),
    );
    let output = open(Destination::named(args.view.output.as_deref(), false), &args.catalog)?;
    print(&plan, note.as_deref(), args.view.format() == TopdownFormat::Jsonl, output)
}

fn open<'a>(named: Option<Destination<'a>>, catalog: &CatalogArgs) -> Result<Output<'a>, Failure> {
    let destination = named.unwrap_or(Destination::StandardOutput);
    destination.spare(&catalog.metrics_files)?;
    Output::open(destination, Readers::Usual)
}

fn print(
    plan: &Plan<'_>,
    note: Option<&str>,
    is_jsonl: bool,
    mut output: Output<'_>,
) -> Result<(), Failure> {
    output.emit(|out| {
        write_assumptions(out, note, is_jsonl)?;
        if is_jsonl { JsonLines.write_plan(out, plan) } else { write_plan(out, plan) }
    })
}
