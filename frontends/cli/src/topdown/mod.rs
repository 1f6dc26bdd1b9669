//! `pmuscope topdown`: finds the bottleneck.

pub(crate) mod args;
mod sheet;
mod toplev;
mod viewer;

use pmuscope_core::{Aggregation, Scope};
use pmuscope_host::output::{Destination, SaveFile};
use pmuscope_host::{
    Extent, Failure, Host, Import, Multiplexing, ResultSink, Subject, TopdownRequest, cpus_of,
    drill_down,
};

use self::args::{TopdownArgs, TopdownFormat};
use crate::measure;
use viewer::Viewer;

/// The width of a page's bars, unless -I says.
const BAR_TIME: std::time::Duration = std::time::Duration::from_millis(250);

/// From the flags to plans for this machine, or for a saved or an assumed one.
pub(crate) struct Request<'r> {
    args: &'r TopdownArgs,
    pub(crate) host: Host,
    metric_lists: Vec<String>,
    /// The CPUs of `--core`.
    cpus: Option<String>,
    cgroups: Vec<&'r str>,
}

/// Returns the exit status.
pub(crate) fn run(args: &TopdownArgs) -> Result<u8, Failure> {
    check(args)?;
    let inputs: Vec<_> = args.import.iter().chain(&args.catalog.metrics_files).collect();
    let named = Destination::named(args.view.output.as_deref(), false);
    let destination =
        Destination::for_results(named, args.recording(), &args.target.command, &inputs)?;
    let mut viewer = Viewer::new(args, destination, inputs);
    let status = match &args.import {
        Some(path) => {
            let extent = match args.view.format() {
                format if args.timing.summary || format == TopdownFormat::Html => Extent::WithTotal,
                TopdownFormat::Text if args.timing.interval.is_none() => Extent::Brief,
                _ => Extent::AsMade,
            };
            let import = Import {
                path,
                file: args.file.options(),
                catalog: args.catalog.options(),
                metrics: &args.nodes.options().added_metrics(),
                topdown: Some(&args.selection()),
                wants_thresholds: false,
                extent,
            };
            import.read(&mut viewer).map(|_| 0)
        }
        None => count(args, &mut viewer),
    };
    // What was written before a failure is still closed properly.
    let finished = viewer.finish().or_else(Failure::unless_closed_pipe);
    status.and_then(|status| finished.map(|()| status))
}

fn check(args: &TopdownArgs) -> Result<(), Failure> {
    let view = &args.view;
    let mistakes = [
        (
            view.names_toplev_layout() && view.format() != TopdownFormat::Toplev,
            "-x, --columns and --json are toplev's layouts; leave out --format",
        ),
        (
            args.file.is_given() && args.import.is_none(),
            "--runs, --decimal-mark and --smt describe the file of --import",
        ),
        (
            view.split_output && view.output.as_deref().is_some_and(|it| it == "-"),
            "--split-output needs the name of a file",
        ),
    ];
    match mistakes.into_iter().find(|&(is_made, _)| is_made) {
        Some((_, cause)) => Err(Failure::usage(cause)),
        None => Ok(()),
    }
}

fn count(args: &TopdownArgs, viewer: &mut Viewer<'_>) -> Result<u8, Failure> {
    measure::refuse_other_machine(&args.catalog, "topdown")?;
    let request = Request::new(args)?;
    let draws_bars = args.view.format() == TopdownFormat::Html
        && args.timing.repeat.is_none()
        && !args.no_multiplex;
    let mut schedule = args.timing.schedule();
    schedule.timing.interval = args.timing.interval.or(draws_bars.then_some(BAR_TIME));
    schedule.summary |= draws_bars;
    let subject = request.cpus.clone().map_or(args.target.subject(), Subject::Cpus);
    let measurement =
        measure::locally(&request.host, subject, &args.target.command, schedule, args.recording())?;
    let ((plan, replanned), trial) = if args.drilldown {
        let drilled = drill_down(&request.topdown(), args.selection(), &measurement)?;
        viewer.note_later(drilled.coverage);
        ((drilled.plan, drilled.replanned), drilled.trial)
    } else {
        (request.topdown().plan(&args.selection(), true)?, None)
    };
    let multiplexing =
        if args.no_multiplex { Multiplexing::RunByRun } else { Multiplexing::WithError };
    let session = measurement.session(&plan, multiplexing);
    let status = measurement.count(&session, trial, viewer, args.recording().map(SaveFile::new))?;
    if let Some(note) = replanned {
        viewer.note(&note)?;
    }
    Ok(status)
}

impl<'r> Request<'r> {
    pub(crate) fn new(args: &'r TopdownArgs) -> Result<Self, Failure> {
        let (host, metric_lists) =
            Host::for_metrics(args.catalog.options(), &args.nodes.options().added_metrics())?;
        if let Some(reason) = host.machine().missing_core_pmu() {
            return Err(Failure::cannot(format_args!(
                "top-down is {reason}. What works here: `pmuscope stat` for software events, \
                 and `pmuscope topdown --import` for counts from another machine"
            )));
        }
        let cpus = args.core.as_deref().map(|list| cpus_of(list, host.machine())).transpose()?;
        let cpus = cpus.map(|cpus| cpus.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
        let request = Self { args, host, metric_lists, cpus, cgroups: args.target.cgroups() };
        if request.scope() == Scope::Tasks
            && args.view.aggregations().iter().any(|&it| it != Aggregation::All)
        {
            return Err(Failure::usage(
                "--per-thread, --per-core and --per-socket divide the counts of whole CPUs; add -a or --core",
            ));
        }
        Ok(request)
    }

    pub(crate) fn topdown(&self) -> TopdownRequest<'_> {
        TopdownRequest {
            host: &self.host,
            scope: self.scope(),
            metric_lists: &self.metric_lists,
            cgroups: &self.cgroups,
            smt: self.args.file.smt,
        }
    }

    fn scope(&self) -> Scope<'_> {
        self.cpus.as_deref().map_or(self.args.target.scope(false), Scope::Cpus)
    }
}
