//! Giving a profile its metrics: those that were recorded, or others of the same events.

use pmuscope_core::{
    GivenCount, GivenEvent, Location, Machine, Missing, Plan, Recorded, RecordedPlan,
    RecordingReader, Scope,
};
use pmuscope_profile::Profile;

use crate::failure::Failure;
use crate::host::{Host, HostOptions, Origin};
use crate::message::{Message, Warn, shortened};
use crate::record::MetricRequest;

/// Gives a profile the metrics that it was recorded with, if any.
pub fn bind_recorded_metrics(profile: &mut Profile, warn: Warn) -> Result<(), Failure> {
    let options = HostOptions::new(warn);
    bind_metrics(profile, options, MetricRequest::default())
}

/// Gives a profile the metrics of `wanted`, or with none those that it was recorded with.
///
/// `options` name the machine of a recording that does not hold its own.
pub fn bind_metrics(
    profile: &mut Profile,
    options: HostOptions<'_>,
    wanted: MetricRequest<'_>,
) -> Result<(), Failure> {
    let is_as_recorded = wanted.is_empty();
    let (host, recorded) = match profile.recorded_plan().map(read_plan) {
        None if is_as_recorded
            && (options.names_machine() || !options.metrics_files.is_empty()) =>
        {
            return Err(Failure::usage(
                "--machine, --model and --metrics-file are for metrics; name some with -M",
            ));
        }
        None if is_as_recorded => return Ok(()),
        None => (host_of(profile, options)?, None),
        Some(_) if options.names_machine() => {
            return Err(Failure::usage(
                "the recording has its own machine; leave out --machine and --model",
            ));
        }
        // Its samples are still worth seeing.
        Some(Err(cause)) if is_as_recorded => {
            (options.warn)(&Message::new(cause));
            return Ok(());
        }
        Some(Err(cause)) => return Err(Failure::cannot(cause)),
        Some(Ok((machine, plan))) => {
            (Host::without_files(machine, Origin::Saved, options.warn), Some(plan))
        }
    };
    if let Some(share) = profile.unfollowed_share() {
        let message = Message::new(format_args!(
            "{:.1}% of the CPU time was in threads and processes that the metrics' events could not follow",
            100.0 * share
        ));
        (options.warn)(&Missing::NotFollowed.remedy().into_iter().fold(message, Message::hint));
    }
    let (host, lists) = host.for_counts(options, wanted.lists)?;
    let plan = match recorded {
        Some(recorded) if is_as_recorded => recorded.into_plan(host.catalog(), host.kernel())?,
        recorded => plan(profile, &host, recorded, MetricRequest { lists: &lists, ..wanted })?,
    };
    Ok(profile.set_metrics(plan.into_owned(), host.shared_catalog())?)
}

/// The position of the metric that the user has named.
pub fn metric_named(profile: &Profile, name: &str) -> Result<usize, Message> {
    profile.metric_named(name).ok_or_else(|| {
        let message = Message::new(format_args!("it has no metric {}", shortened(name)));
        if profile.metrics().is_empty() {
            return message
                .hint("record with -M or --topdown, or give -M for the events that it has");
        }
        let names = profile.metrics().iter().map(|metric| metric.name.as_str());
        message.suggesting(name, names, "`pmuscope report --format jsonl` has its metrics")
    })
}

fn read_plan(text: &str) -> Result<(Machine<'static>, RecordedPlan), String> {
    let damaged =
        |cause: &dyn std::fmt::Display| format!("the recording's metrics cannot be read: {cause}");
    let mut reader = RecordingReader::new();
    for line in text.lines() {
        if let Some(Recorded::Head(machine, plan)) =
            reader.read_line(line).map_err(|it| damaged(&it))?
        {
            return Ok((*machine, *plan));
        }
    }
    Err(damaged(&"their plan stops short"))
}

/// The host for a profile that does not hold its machine.
fn host_of(profile: &Profile, options: HostOptions<'_>) -> Result<Host, Failure> {
    if options.names_machine() {
        return Host::without_user_metrics(options);
    }
    let names = profile.countable_events();
    let mut cores: Vec<_> = given(&names).into_iter().filter_map(GivenEvent::core_pmu).collect();
    cores.sort_unstable();
    cores.dedup();
    Host::unknown(&cores, options.warn)
}

fn given(names: &[String]) -> Vec<GivenEvent<'_>> {
    names.iter().map(|name| GivenEvent::new(name, "")).collect()
}

/// A new plan for a profile's events.
fn plan<'h>(
    profile: &Profile,
    host: &'h Host,
    recorded: Option<RecordedPlan>,
    wanted: MetricRequest<'_>,
) -> Result<Plan<'h>, Failure> {
    let mut planner = if let Some(recorded) = recorded {
        recorded.into_planner(host.catalog(), host.kernel())?
    } else {
        let names = profile.countable_events();
        let (events, mut planner) = (given(&names), host.planner(Scope::Tasks)?);
        if events.is_empty() {
            let failure =
                Failure::cannot("metrics need the periods of named events, which this input lacks");
            return Err(failure.with_hints(["give the perf.data that it was made from"]));
        }
        planner.set_given(
            &events,
            &[Location::All],
            &vec![GivenCount::new(Ok(1.0)); events.len()],
        )?;
        planner
    };
    planner.set_sampling_for_metrics(None);
    let lack = (host.origin == Origin::Unknown).then_some(
        "the file does not name its CPU; --model NAME or --machine DIR adds that CPU's metrics",
    );
    if wanted.topdown.is_some() && lack.is_some() {
        return Err(Failure::usage("a top-down tree is one CPU's").with_hints(lack));
    }
    wanted.add_to(&mut planner, host).map_err(|failure| failure.with_hints(lack))?;
    Ok(planner.finish()?)
}
