//! `pmuscope stat`: counts, and prints the counts.

pub(crate) mod args;
mod compare;

use pmuscope_core::Aggregation;
use pmuscope_host::output::{Destination, SaveFile};
use pmuscope_host::profiles::input;
use pmuscope_host::{Extent, Failure, Host, Import, Message, Multiplexing};
use pmuscope_report::commands::stat::Printer;

use self::args::StatArgs;
use crate::measure;

/// Returns the exit status.
pub(crate) fn run(args: &StatArgs) -> Result<u8, Failure> {
    args.check()?;
    let compared = args
        .compare
        .iter()
        .flat_map(|line| shlex::split(line).unwrap_or_else(|| vec![line.clone()]));
    let words: Vec<_> =
        args.target.command.iter().cloned().chain(compared.map(Into::into)).collect();
    let inputs: Vec<_> = args.recording.import.iter().chain(&args.catalog.metrics_files).collect();
    let destination = Destination::for_results(
        args.layout.destination(),
        args.recording.save(),
        &words,
        &inputs,
    )?;
    let mut printer = Printer::new(args.layout.stat_format(), args.rows.aggregation(), destination);
    if let Some(path) = &args.recording.import {
        let import = Import {
            wants_thresholds: !args.metric_no_threshold,
            extent: if args.timing.summary { Extent::WithTotal } else { Extent::AsMade },
            ..args.file.import(path, &args.catalog, &args.metrics)
        };
        printer = printer.whole(input::length(path).is_some());
        // What came before a fault in the file is kept.
        let read = import.read(&mut printer);
        return read.and(printer.finish()).map(|()| 0);
    }
    measure::refuse_other_machine(&args.catalog, "stat")?;
    let (host, metric_lists) =
        Host::for_metrics(args.remote.choose(args.catalog.options()), &args.metrics)?;
    let cgroups = args.target.cgroups();
    let (plan, replanned) = args.request(&metric_lists, &cgroups).plan(&host, true)?;
    if let Some(note) = replanned {
        Message::new(note).print();
    }
    if let Some(commands) = args.compare.first_chunk() {
        return compare::run(args, &host, &plan, commands, destination);
    }
    let (subject, schedule) = (args.target.subject(), args.timing.schedule());
    let measurement = measure::measurement(
        &host,
        subject,
        &args.target.command,
        (schedule, &args.timing.start),
        args.aggregation() == Aggregation::Thread,
        args.recording.save(),
    )?;
    let session = measurement.session(&plan, Multiplexing::Scaled);
    measurement.count(&session, None, &mut printer, args.recording.save().map(SaveFile::new))
}
