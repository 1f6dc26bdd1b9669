//! `pmuscope record`: samples into a `perf.data` file.

pub(crate) mod args;

use std::env;

use pmuscope_host::output::Destination;
use pmuscope_host::{Failure, Host, LOCAL, RecordRequest, local_processes};

use self::args::RecordArgs;
use crate::args::CatalogArgs;

/// Returns the exit status.
pub(crate) fn run(args: &RecordArgs) -> Result<u8, Failure> {
    let request = RecordRequest {
        event_lists: &args.events,
        rate: args.rate(),
        options: args.options(),
        scope: args.target.scope(false),
        subject: &args.target.subject(),
        cgroups: &args.target.cgroups(),
        lists_in_cgroup: args.cgroup_reach.lists,
        command: &args.target.command,
        delay: args.delay,
        timeout: args.timeout,
        destination: Destination::or_standard_output(Some(&args.output)),
        command_line: &env::args_os().collect::<Vec<_>>(),
        is_quiet: args.quiet,
    };
    let host = Host::without_user_metrics(CatalogArgs::default().options())?;
    request.record(&host, LOCAL, local_processes)
}
