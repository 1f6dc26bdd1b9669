//! `pmuscope serve`: counts for Prometheus until it is stopped.

pub(crate) mod args;

use std::io;

use pmuscope_core::Missing;
use pmuscope_host::output::{Destination, publish};
use pmuscope_host::{
    Cgroups, Failure, Host, Message, Selection, explain, raise_descriptor_limit,
    reasons_and_remedies,
};
use pmuscope_serve::{Error, Exporter, Notice, Request, Service};

use self::args::ServeArgs;
use crate::measure::refuse_other_machine;

pub(crate) fn run(args: &ServeArgs) -> Result<(), Failure> {
    refuse_other_machine(&args.catalog, "stat")?;
    if let Some(file) = Destination::named(args.textfile.as_deref(), false) {
        if file == Destination::StandardOutput {
            return Err(Failure::usage("--textfile needs the name of a file"));
        }
        file.spare(&args.catalog.metrics_files)?;
    }
    let (host, metric_lists) = Host::for_metrics(args.catalog.options(), &args.metrics)?;
    let (request, failure) = (request(args, metric_lists, &host)?, |error| failure(error, &host));
    raise_descriptor_limit()?;

    let mut service = Service::new().map_err(failure)?;
    let mut exporter = Exporter::start(&host, request).map_err(failure)?;
    let address = args.address().map(|it| service.listen(it)).transpose().map_err(failure)?;
    if let Some(path) = &args.textfile {
        service.write_to(path.clone(), publish, &mut exporter).map_err(failure)?;
        Message::new(format_args!("writing {}", path.display())).print();
    }
    if let Some(address) = address {
        Message::new(format_args!("serving http://{address}/metrics")).print();
    }
    service.run(&mut exporter, args.interval, &log);
    Ok(())
}

fn request(args: &ServeArgs, metric_lists: Vec<String>, host: &Host) -> Result<Request, Failure> {
    let request = args.events.iter().fold(Request::default(), Request::with_events);
    let mut request = metric_lists.into_iter().fold(request, Request::with_metrics);
    if let Some(level) = args.topdown_level() {
        let no_tree = (!Selection::has_tree(host)).then_some(Missing::NoTopdownTree);
        if let Some(reason) = host.machine().missing_core_pmu().or(no_tree) {
            log(vec![Notice::Missing("top-down".into(), reason)]);
        }
        request = request.with_topdown(level);
    }
    if !args.cgroup.is_empty() {
        request = request.with_cgroups(Cgroups::new(host, &args.cgroup)?);
    }
    Ok(request)
}

fn log(notices: Vec<Notice>) {
    let mut missing = Vec::new();
    for notice in notices {
        match notice {
            Notice::Missing(name, reason) => missing.push((name, reason)),
            Notice::Remark(text) => Message::new(text).print(),
            _ => {}
        }
    }
    if !missing.is_empty() {
        let lines = reasons_and_remedies(missing.into_iter()).into_iter();
        lines.fold(Message::new("left out for want of a value"), Message::hint).print();
    }
}

pub(crate) fn failure(error: Error, host: &Host) -> Failure {
    match error {
        Error::List(list, error) => explain(error, &list, host),
        Error::Refused(ref refusals) => {
            Failure::cannot(&error).with_hints(reasons_and_remedies(refusals.iter().cloned()))
        }
        Error::LabelName(_) | Error::SameName(_) => Failure::usage(error),
        Error::Listen(_, ref cause) if cause.kind() == io::ErrorKind::AddrInUse => {
            Failure::cannot(error).with_hints(["choose another port with --listen"])
        }
        _ => Failure::cannot(error),
    }
}
