//! `pmuscope record`: samples into a `perf.data` file.

pub(crate) mod args;

use std::env;

use pmuscope_host::output::Destination;
use pmuscope_host::{Failure, Host, MetricRequest, RecordRequest};

use self::args::RecordArgs;
use crate::args::CatalogArgs;

/// Returns the exit status.
pub(crate) fn run(args: &RecordArgs) -> Result<u8, Failure> {
    let control = args.start.open_control()?;
    let (subject, cgroups) = (args.sampling.target.subject(), args.sampling.target.cgroups());
    let request = args.sampling.request(&subject, &cgroups);
    let options = request.options.with_unwinding(!args.no_unwind);
    let request = RecordRequest {
        options: options.with_compression(args.compression_level > Some(0)),
        delay: args.start.delay,
        control: control.as_ref(),
        timeout: args.timeout,
        destination: Destination::or_standard_output(Some(&args.output)),
        command_line: &env::args_os().collect::<Vec<_>>(),
        symfs: args.other.symfs()?,
        is_quiet: args.quiet,
        ..request
    };
    request.destination.spare(&args.metrics_files)?;
    let catalog =
        CatalogArgs { metrics_files: args.metrics_files.clone(), ..CatalogArgs::default() };
    let (host, lists) =
        Host::for_metrics(args.other.remote.choose(catalog.options()), &args.metrics.lists)?;
    let metrics = MetricRequest { lists: &lists, ..args.metrics.request() };
    let machine = host.running_machine();
    RecordRequest { metrics, ..request }.record(&host, machine, || machine.processes())
}
