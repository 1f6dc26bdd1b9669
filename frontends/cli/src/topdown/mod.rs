//! `pmuscope topdown`: finds the bottleneck.

pub(crate) mod args;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use pmuscope_core::{Aggregation, Scope, Timing};
use pmuscope_host::output::{Destination, SaveFile};
use pmuscope_host::profiles::input;
use pmuscope_host::remote::Transport;
use pmuscope_host::{
    Extent, Failure, Host, Import, Multiplexing, ResultSink, Subject, TopdownRequest, cpus_of,
    drill_down, shell_words,
};
use pmuscope_report::commands::topdown::Printer;

use self::args::{TopdownArgs, TopdownFormat};
use crate::args::refuse_mistakes;
use crate::measure;

/// The width of a page's bars, unless -I says.
const BAR_TIME: Duration = Duration::from_millis(250);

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
    args.check()?;
    let (path, command) = (args.view.output.as_deref(), &args.target.command);
    let inputs: Vec<_> = args.recording.import.iter().chain(&args.catalog.metrics_files).collect();
    let checked = |named| Destination::for_results(named, args.recording.save(), command, &inputs);
    let destination = checked(Destination::named(path, false))?;
    let split_paths = args.view.split_paths()?;
    let destination_of = |section| {
        // Both come from --per-thread.
        let section = if section == Aggregation::Thread { Aggregation::Cpu } else { section };
        match split_paths.iter().find(|it| it.0 == section) {
            Some((_, path)) => checked(Some(Destination::File { path, appends: false })),
            None => Ok(destination),
        }
    };
    let mut printer;
    let status = if let Some(path) = &args.recording.import {
        printer = Printer::new(args.printing("-- COMMAND".into()), &destination_of)
            .whole(input::length(path).is_some());
        import(args, path, &mut printer)
    } else {
        measure::refuse_other_machine(&args.catalog, "topdown")?;
        let request = Request::new(args)?;
        let target = profiler_target(args, request.cpus.as_deref());
        printer = Printer::new(args.printing(target), &destination_of);
        count(&request, &mut printer)
    };
    // What was written before a failure is still closed properly.
    let finished = printer.finish().or_else(Failure::unless_closed_pipe);
    status.and_then(|status| finished.map(|()| status))
}

fn import(args: &TopdownArgs, path: &Path, printer: &mut Printer<'_>) -> Result<u8, Failure> {
    let extent = match args.view.format() {
        format if args.timing.summary || format == TopdownFormat::Html => Extent::WithTotal,
        TopdownFormat::Text if args.timing.interval.is_none() => Extent::Brief,
        _ => Extent::AsMade,
    };
    let (metrics, selection) = (args.nodes.options().added_metrics(), args.selection());
    let import = args.file.import(path, &args.catalog, &metrics);
    Import { topdown: Some(&selection), extent, ..import }.read(printer).map(|_| 0)
}

fn count(request: &Request<'_>, printer: &mut Printer<'_>) -> Result<u8, Failure> {
    let args = request.args;
    let draws_bars = args.view.format() == TopdownFormat::Html
        && args.timing.repeat.is_none()
        && !args.no_multiplex;
    let mut schedule = args.timing.schedule();
    schedule.timing.interval = args.timing.interval.or(draws_bars.then_some(BAR_TIME));
    schedule.summary |= draws_bars;
    let subject = request.cpus.clone().map_or(args.target.subject(), Subject::Cpus);
    let measurement = measure::measurement(
        &request.host,
        subject,
        &args.target.command,
        (schedule, &args.timing.start),
        request.splits_threads(),
        args.recording.save(),
    )?;
    let ((plan, replanned), trial) = if args.drilldown {
        let drilled = drill_down(&request.topdown(), args.selection(), &measurement)?;
        printer.note_later(drilled.coverage);
        ((drilled.plan, drilled.replanned), drilled.trial)
    } else {
        (request.topdown().plan(&args.selection(), true)?, None)
    };
    let multiplexing =
        if args.no_multiplex { Multiplexing::RunByRun } else { Multiplexing::WithError };
    let session = measurement.session(&plan, multiplexing);
    let status =
        measurement.count(&session, trial, printer, args.recording.save().map(SaveFile::new))?;
    if let Some(note) = replanned {
        printer.note(&note)?;
    }
    Ok(status)
}

impl<'r> Request<'r> {
    pub(crate) fn new(args: &'r TopdownArgs) -> Result<Self, Failure> {
        let (host, metric_lists) = Host::for_metrics(
            args.remote.choose(args.catalog.options()),
            &args.nodes.options().added_metrics(),
        )?;
        if let Some(reason) = host.machine().missing_core_pmu() {
            return Err(Failure::cannot(format_args!(
                "top-down is {reason}. What works here: `pmuscope stat` for software events, \
                 and `pmuscope topdown --import` for counts from another machine"
            )));
        }
        let cpus = args.core.as_deref().map(|list| cpus_of(list, host.machine())).transpose()?;
        let cpus = cpus.map(|cpus| cpus.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
        let request = Self { args, host, metric_lists, cpus, cgroups: args.target.cgroups() };
        let needs_cpus = |it: &Aggregation| matches!(it, Aggregation::Core | Aggregation::Socket);
        refuse_mistakes([
            (
                request.scope() == Scope::Tasks && args.view.aggregations().iter().any(needs_cpus),
                "--per-core and --per-socket divide the counts of whole CPUs; add -a or --core",
            ),
            (
                request.splits_threads() && (args.timing.repeat.is_some() || args.no_multiplex),
                "--per-thread cannot go with -r or --no-multiplex, as each run has other threads",
            ),
        ])?;
        Ok(request)
    }

    fn splits_threads(&self) -> bool {
        self.scope() == Scope::Tasks && self.args.view.aggregations().contains(&Aggregation::Cpu)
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

/// How a profiler is told to watch the same thing, for the same time. `cpus` are those of `--core`.
fn profiler_target(args: &TopdownArgs, cpus: Option<&str>) -> String {
    let listed = |ids: &[u32]| ids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let milliseconds = |time: Duration| format!("{}ms", time.as_secs_f64() * 1e3);
    let (target, timing) = (&args.target, &args.timing);
    let (cpus, is_on_all) = match (cpus, target.scope(false)) {
        (Some(list), _) | (None, Scope::Cpus(list)) => (list.to_owned(), false),
        (None, scope) => (String::new(), scope == Scope::AllCpus),
    };
    let delay = match timing.start.delay {
        Duration::ZERO => String::new(),
        Timing::UNTIL_ENABLED => "-1".to_owned(),
        delay => milliseconds(delay),
    };
    let flags = [
        ("-C", cpus),
        ("-G", target.cgroups().join(",")),
        ("-p", listed(&target.pid)),
        ("-t", listed(&target.tid)),
        ("-D", delay),
        ("--control", timing.start.control.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("--timeout", timing.timeout.map(milliseconds).unwrap_or_default()),
    ];
    let remote = args.remote.transport().into_iter().flat_map(Transport::flags);
    let mut words: Vec<OsString> =
        remote.chain(is_on_all.then(|| "-a".into())).map(Into::into).collect();
    for (flag, value) in flags.into_iter().filter(|(_, value)| !value.is_empty()) {
        words.extend([flag.into(), value.into()]);
    }
    if !target.command.is_empty() {
        words.push("--".into());
        words.extend(target.command.iter().cloned());
    }
    shell_words(&words)
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn the_profiler_watches_the_same_thing_for_the_same_time() {
        let target = |flags: &str| {
            let command = TopdownArgs::augment_args(Command::new("topdown").no_binary_name(true));
            let flags = format!("--model skylakex {flags}");
            let matches = command.try_get_matches_from(flags.split(' ')).unwrap();
            let args = TopdownArgs::from_arg_matches(&matches).unwrap();
            profiler_target(&args, Request::new(&args).unwrap().cpus.as_deref())
        };
        assert_eq!(target("-G a;b --timeout 2s"), "-a -G 'a;b' --timeout 2000ms");
        assert_eq!(target("-C 2-3 -D 5 -- make"), "-C 2-3 -D 5ms -- make");
        assert_eq!(target("--core C1-T0"), "-C 2");
        assert_eq!(target("-p 7"), "-p 7");
        assert_eq!(target("-p 7 -D -1 --control fd:3"), "-p 7 -D -1 --control fd:3");
    }
}
