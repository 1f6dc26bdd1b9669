//! `report`: where the samples of a profile fell.

pub(crate) mod args;
pub(crate) mod settings;

use std::io::{self, IsTerminal};

use pmuscope_host::output::{Destination, Output, Readers, gzip};
use pmuscope_host::profiles::{self, Via, input, lack_of_stacks};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, Progress, WRONG_USAGE};
use pmuscope_profile::{Event, Layout, MetricOrder, Order, Profile, Trees, View};
use pmuscope_report::profile::{FlameGraph, Report};
use pmuscope_tui::{ProfileBrowser, ProfileOptions};

use self::args::{ReportArgs, ReportFormat};
use crate::screen;
use settings::Settings;

/// In pprof's format each stack has a value for every event, so its size is stacks times events.
const MOST_PPROF_EVENTS: usize = 256;

/// Returns the exit status.
pub(crate) fn run(args: &ReportArgs) -> Result<u8, Failure> {
    let mut settings = Settings::new(args)?;
    let destination = Destination::or_standard_output(args.output.as_deref());
    destination
        .spare(args.symbols.kallsyms.iter().chain(&args.via).chain(&args.catalog.metrics_files))?;
    if args.format == ReportFormat::Pprof
        && destination == Destination::StandardOutput
        && io::stdout().is_terminal()
    {
        return Err(Failure::usage("pprof's format is not text; name a file with -o"));
    }
    let (name, mut profile) = if let Some(via) = args.via.as_deref().map(Via::new).transpose()? {
        if args.via_args.iter().any(|it| it == "--help" || it == "-h") {
            return via.show_options().map(|()| 0);
        }
        (via.name(), via.read(&args.via_args, &settings.reader)?)
    } else {
        let path = input::chosen(settings.file.clone());
        destination.spare([&path])?;
        (input::name(&path), input::read(&path, settings.reader.clone())?)
    };
    let _progress = Progress::of("making the report");
    args.metrics.bind(&mut profile, &args.catalog)?;
    let metric = args.by.as_deref().map(|by| profiles::metric_named(&profile, by)).transpose();
    let metric = metric.map_err(|it| it.at(&name).failure(WRONG_USAGE))?;
    let order = metric.map(|metric| MetricOrder { metric, is_ascending: args.ascending });
    settings.query = settings.query.order_by(order);
    profiles::check_fields(&profile, &settings.keys).map_err(|it| it.failure(WRONG_USAGE))?;
    let (views, remark) =
        views(&profile, args, &settings).map_err(|it| it.at(&name).failure(CANNOT_BE_DONE))?;
    let mut warnings =
        [warnings(&profile, &views, args, &settings), remark.into_iter().collect()].concat();
    warnings.retain(|_| !args.quiet);
    for warning in &warnings {
        Message::new(warning).at(&name).at("warning").print();
    }
    if !settings.browses {
        return write(&name, &views, args, &settings, destination).map(|()| 0);
    }
    let options = ProfileOptions {
        query: settings.query,
        trees: settings.trees,
        shows_samples: args.table.shows_samples,
        shows_periods: args.table.shows_periods,
        warnings,
        annotator: args.screen.annotator(),
    };
    let Some(browser) = ProfileBrowser::new(views, &name, options) else { return Ok(0) };
    screen::show(args.screen.ascii, |look| browser.run(look))
}

/// The views of the events that are to be written, and a remark if others had to be left out.
fn views<'p>(
    profile: &'p Profile,
    args: &ReportArgs,
    settings: &Settings,
) -> Result<(Vec<View<'p>>, Option<String>), Message> {
    let has_one_event = matches!(args.format, ReportFormat::Folded | ReportFormat::Flamegraph);
    let is_firefox = args.format == ReportFormat::Firefox;
    let needs_stacks = has_one_event || is_firefox || args.format == ReportFormat::Pprof;
    if needs_stacks && profile.events().iter().any(Event::is_printed) {
        return Err(lack_of_stacks());
    }
    let is_one_at_a_time =
        has_one_event || settings.browses || is_firefox || args.format == ReportFormat::Html;
    let views = if is_one_at_a_time { profiles::tabs } else { profiles::views };
    let mut views = views(profile, args.filters.event.as_deref(), &settings.query)?;
    if is_firefox {
        profiles::keep_tracks(&mut views)?;
    }
    if matches!(args.format, ReportFormat::Jsonl | ReportFormat::Pprof)
        && args.filters.event.is_none()
    {
        profiles::add_inputs(profile, &mut views, &settings.query)?;
    }
    if views.iter().all(|view| view.entries().is_empty()) {
        let unknown = profiles::unknown_function(&views, &settings.symbols);
        return Err(unknown.unwrap_or_else(|| {
            Message::new("no entry is left by the filters and --percent-limit")
        }));
    }
    let sampled = views.iter().filter(|view| !view.event().is_empty()).count();
    if args.format == ReportFormat::Pprof && sampled > MOST_PPROF_EVENTS {
        let cause =
            format!("it has {sampled} events, and the limit for pprof is {MOST_PPROF_EVENTS}");
        return Err(Message::new(cause).hint("choose some with -e"));
    }
    let mut remark = None;
    if has_one_event {
        let done = if args.format == ReportFormat::Folded { "folded" } else { "drawn" };
        views.retain(|view| !view.entries().is_empty());
        let first = views[0].event().name().unwrap_or_default();
        remark = views[1..]
            .iter()
            .any(|view| view.event().part().is_none())
            .then(|| format!("only {first} is {done}; choose another event with -e"));
        views.truncate(1);
    }
    Ok((views, remark))
}

fn warnings(
    profile: &Profile,
    views: &[View<'_>],
    args: &ReportArgs,
    settings: &Settings,
) -> Vec<String> {
    let mut warnings: Vec<_> = views.iter().flat_map(View::warnings).cloned().collect();
    // The other formats show it themselves.
    if matches!(args.format, ReportFormat::Folded | ReportFormat::Pprof | ReportFormat::Firefox) {
        let broken = views.iter().filter_map(|view| view.event().broken_stacks());
        warnings.extend(broken.filter(|it| it.remedy().is_some()).map(|it| it.to_string()));
    }
    warnings.sort();
    warnings.dedup();
    let any = |has: fn(&Event) -> bool| views.iter().any(|view| has(view.event()));
    let redraws = |trees: Trees| trees.order.is_some() || trees.layout != Layout::Graph;
    if settings.asks_for_trees && !any(Event::has_stacks) && !any(Event::is_printed) {
        warnings.push(
            "it has no call stacks; record with --call-graph dwarf for call trees".to_owned(),
        );
    } else if any(Event::is_printed) && settings.trees.is_some_and(redraws) {
        warnings.push("a printed report's trees keep their order and their percentages".to_owned());
    }
    [profile.warnings(), &warnings].concat()
}

fn write(
    name: &str,
    views: &[View<'_>],
    args: &ReportArgs,
    settings: &Settings,
    destination: Destination<'_>,
) -> Result<(), Failure> {
    let report = Report {
        views,
        trees: settings.trees,
        shows_samples: args.table.shows_samples,
        shows_periods: args.table.shows_periods,
        shows_context: !args.quiet,
        width: screen::width().filter(|_| destination == Destination::StandardOutput),
    };
    let mut output = Output::open(destination, Readers::Owner)?;
    match args.format {
        ReportFormat::Text => output.emit(|out| report.write_text(out)),
        ReportFormat::Jsonl => output.emit(|out| report.write_jsonl(out)),
        ReportFormat::Folded => output.emit(|out| report.write_folded(out)),
        ReportFormat::Html => output.emit(|out| report.write_html(out, name)),
        ReportFormat::Firefox => output.emit(|out| report.write_firefox(out, name)),
        ReportFormat::Flamegraph => {
            let trees = settings.trees.unwrap_or_default();
            let threshold = trees.threshold.or(args.table.percent_limit);
            let order = trees.order.unwrap_or(Order::Caller);
            let graph = FlameGraph { order, threshold, ..FlameGraph::new(name, &views[0]) };
            output.emit(|out| graph.write_svg(out))
        }
        // The format is always compressed, which an output of this name is already.
        ReportFormat::Pprof
            if args.output.as_ref().and_then(|it| it.extension()) == Some("gz".as_ref()) =>
        {
            output.emit_bytes(&report.to_pprof())
        }
        ReportFormat::Pprof => {
            output.emit_bytes(&gzip(&report.to_pprof()).map_err(Failure::cannot)?)
        }
    }
}
