//! `pmuscope serve`: counts for Prometheus until it is stopped.

pub(crate) mod args;

use pmuscope_core::Missing;
use pmuscope_host::output::Destination;
use pmuscope_host::{
    Cgroups, Failure, Host, Message, Selection, reasons_and_remedies, while_trying_to,
};
use pmuscope_serve::{Exporter, Notice, Request, Service};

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
    let (host, metric_lists) =
        Host::for_metrics(args.remote.choose(args.catalog.options()), &args.metrics)?;
    let request = request(args, metric_lists, &host)?;
    host.running_machine()
        .raise_descriptor_limit()
        .map_err(while_trying_to("raise the limit on descriptors"))?;

    let mut service = Service::new()?;
    let mut exporter = Exporter::start(&host, request)?;
    let address = args.address().map(|it| service.listen(it)).transpose()?;
    if let Some(path) = &args.textfile {
        service.write_to(path.clone(), &mut exporter)?;
        Message::new(format_args!("writing {}", path.display())).print();
    }
    if let Some(address) = address {
        Message::new(format_args!("serving http://{address}/metrics")).print();
    }
    service.run(&mut exporter, args.interval, &log);
    Ok(())
}

fn request(args: &ServeArgs, metrics: Vec<String>, host: &Host) -> Result<Request, Failure> {
    let topdown_level = args.topdown_level();
    if topdown_level.is_some() {
        let no_tree = (!Selection::has_tree(host)).then_some(Missing::NoTopdownTree);
        if let Some(reason) = host.machine().missing_core_pmu().or(no_tree) {
            log(vec![Notice::Missing("top-down".into(), reason)]);
        }
    }
    let cgroups =
        (!args.cgroup.is_empty()).then(|| Cgroups::new(host, &args.cgroup)).transpose()?;
    Ok(Request { events: args.events.clone(), metrics, topdown_level, cgroups })
}

fn log(notices: Vec<Notice>) {
    let mut missing = Vec::new();
    for notice in notices {
        match notice {
            Notice::Missing(name, reason) => missing.push((name, reason)),
            Notice::Remark(text) => Message::new(text).print(),
        }
    }
    if !missing.is_empty() {
        let lines = reasons_and_remedies(missing.into_iter()).into_iter();
        lines.fold(Message::new("left out for want of a value"), Message::hint).print();
    }
}
