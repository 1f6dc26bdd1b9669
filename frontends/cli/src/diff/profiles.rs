//! Comparing one event of profiles.

use pmuscope_compare::{Comparison, Sampled};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, listed};
use pmuscope_profile::{FunctionWeight, Key, Profile, Query, View};
use pmuscope_report::profile::FlameGraph;
use pmuscope_report::{grouped, precise};

use super::args::DiffArgs;
use crate::{report, verdict};

const USUAL_LIMIT: f64 = 0.1;
/// Points of the total.
const UNLIKE_SYMBOLS: f64 = 5.0;
/// Totals that differ by more than this factor may well be of unequal amounts of work.
const UNLIKE_TOTALS: f64 = 2.0;

type Named<'a> = (&'a str, Profile);

/// The first `earlier` of the files are from before. Returns the exit status.
pub(super) fn compare(
    args: &DiffArgs,
    files: &[Named<'_>],
    earlier: usize,
    destination: Destination<'_>,
) -> Result<u8, Failure> {
    let flags = &args.profiles;
    if args.format.is_flame_graph() && files.len() > 2 {
        return Err(Failure::usage("a flame graph compares one profile with one other"));
    }
    let events = events(files, flags.event.as_deref())?;
    let views = files.iter().zip(events).map(|(file, event)| view(args, file, event));
    let views = views.collect::<Result<Vec<_>, _>>()?;
    let obstacle = views.array_windows().find_map(unlike_periods).filter(|_| !flags.normalize);
    if let Some(obstacle) = &obstacle {
        Message::new(format_args!("{obstacle}, so shares of the totals are compared"))
            .at("warning")
            .print();
    }
    let names = <[_; 2]>::from(files.split_at(earlier))
        .map(|side| side.iter().map(|file| file.0).collect::<Vec<_>>().join(", "));
    let sides = <[_; 2]>::from(views.split_at(earlier));
    warn_of_unlike_symbols(files, &views);
    let compares_shares = flags.normalize || obstacle.is_some();
    let advice = unlike_totals(sides).filter(|_| !compares_shares);
    if let Some(advice) = &advice {
        Message::new(advice).at("warning").print();
    }
    let lacks = <[_; 2]>::from(files.split_at(earlier)).map(incompleteness);
    let [before, after] = [0, 1].map(|it| {
        let side = Sampled::of_runs(&names[it], sides[it]).assume_period(flags.period);
        side.suspect(lacks[it].as_deref())
    });
    let limit = flags.percent_limit.unwrap_or(USUAL_LIMIT);
    let comparison = Comparison::of_profiles(before, after, compares_shares, limit);

    let mut output = Output::open(destination, Readers::Owner)?;
    if let Some(format) = args.format.of_table() {
        return verdict::deliver_comparison(&comparison, format, &args.limits, output);
    }
    let objection = verdict::objection(&comparison, &args.limits);
    let suspicions = lacks.iter().flatten().map(|lack| format!("suspect: {lack}"));
    let remarks: Vec<_> = objection.into_iter().chain(suspicions).chain(advice).collect();
    let graph = FlameGraph {
        baseline: Some((&names[0], &views[0])),
        compares_shares,
        threshold: flags.percent_limit,
        remarks: &remarks,
        ..FlameGraph::new(&names[1], &views[1])
    };
    output.emit(|out| graph.write_svg(out)).or_else(Failure::unless_closed_pipe)?;
    verdict::judge(&comparison, &args.limits)
}

/// The first event that has samples in every file, or else the only one of each.
fn events(files: &[Named<'_>], wanted: Option<&str>) -> Result<Vec<usize>, Failure> {
    let sampled = files.iter().map(|file| sampled_events(file, wanted));
    let sampled = sampled.collect::<Result<Vec<_>, _>>()?;
    if sampled.iter().all(|events| events.len() == 1) {
        return Ok(sampled.iter().flatten().map(|event| event.0).collect());
    }
    for &(_, name) in sampled.first().into_iter().flatten() {
        let find = |events: &Vec<(usize, &str)>| Some(events.iter().find(|it| it.1 == name)?.0);
        if let Some(events) = sampled.iter().map(find).collect() {
            let remark = format_args!("only {name} is compared; choose another event with -e");
            Message::new(remark).at("warning").print();
            return Ok(events);
        }
    }
    let hints = files.iter().zip(&sampled).map(|(file, events)| {
        let names: Vec<_> = events.iter().map(|event| event.1).collect();
        format!("{} has {}", file.0, listed(&names))
    });
    Err(Failure::cannot("the files have no event in common").with_hints(hints))
}

/// The number and the name of each wanted event that has samples.
fn sampled_events<'p>(
    (name, profile): &'p Named<'_>,
    wanted: Option<&str>,
) -> Result<Vec<(usize, &'p str)>, Failure> {
    let mut events =
        report::events(profile, wanted).map_err(|it| it.at(name).failure(CANNOT_BE_DONE))?;
    events.retain(|&event| !profile.events()[event].is_empty());
    if events.is_empty() {
        return Err(Message::new("that event has no samples").at(name).failure(CANNOT_BE_DONE));
    }
    let named =
        |event: usize| (event, profile.events()[event].name().unwrap_or("one with no name"));
    Ok(events.into_iter().map(named).collect())
}

fn view<'p>(
    args: &DiffArgs,
    (name, profile): &'p Named<'_>,
    event: usize,
) -> Result<View<'p>, Failure> {
    let refusal = |message: Message| message.at(name).failure(CANNOT_BE_DONE);
    let (flags, sampled) = (&args.profiles, &profile.events()[event]);
    if args.format.is_flame_graph() && sampled.is_printed() {
        return Err(refusal(report::lack_of_stacks()));
    }
    let query = Query::new().sort([Key::Symbol]).children(flags.children);
    let view = View::new(profile, event, &query).map_err(|error| refusal(Message::new(error)))?;
    let has_children =
        if sampled.is_printed() { view.has_children() } else { sampled.has_stacks() };
    if flags.children && !has_children {
        let cause =
            "--children needs call stacks, or a report with children and one row for each symbol";
        return Err(refusal(Message::new(cause)));
    }
    for warning in profile.warnings() {
        Message::new(warning).at(name).at("warning").print();
    }
    Ok(view)
}

/// The functions of a stripped build would seem to have cost nothing.
fn warn_of_unlike_symbols(files: &[Named<'_>], views: &[View<'_>]) {
    let unnamed = views.iter().map(|view| {
        let unnamed = view.function_weights().into_iter().find(FunctionWeight::is_unnamed);
        unnamed.and_then(|it| it.amount().percent()).unwrap_or(0.0)
    });
    let unnamed: Vec<_> = unnamed.collect();
    let others = unnamed.iter().copied().fold(f64::INFINITY, f64::min);
    for ((name, _), own) in files.iter().zip(unnamed) {
        if own > others + UNLIKE_SYMBOLS {
            let remark = format_args!(
                "{own:.0}% of it has no symbol, against {others:.0}% of the other, so its functions may only seem lighter"
            );
            Message::new(remark).at(name).at("warning").print();
        }
    }
}

/// Why a side is not of whole runs, from the first of its files that is not.
fn incompleteness(side: &[Named<'_>]) -> Option<String> {
    side.iter().find_map(|(name, profile)| Some(format!("{name}: {}", profile.incompleteness()?)))
}

/// Advice to compare shares, if the mean totals of the sides are far apart.
fn unlike_totals(sides: [&[View<'_>]; 2]) -> Option<String> {
    let [before, after] = sides.map(|views| {
        let sum: Option<f64> = views.iter().map(View::total).sum();
        Some(sum? / views.len() as f64)
    });
    let (before, after) = (before?, after?);
    let (factor, larger, smaller) = if after > before {
        (after / before, "after", "before")
    } else {
        (before / after, "before", "after")
    };
    (factor > UNLIKE_TOTALS && factor.is_finite()).then(|| {
        let factor = grouped(precise(factor, 0));
        format!(
            "the total {larger} is {factor} times the total {smaller}; \
             if the amounts of work differ, compare shares with --normalize"
        )
    })
}

/// Why the periods of the two cannot be compared.
fn unlike_periods(views: &[View<'_>; 2]) -> Option<String> {
    let [before, after] = views.each_ref().map(View::event);
    match (before.name(), after.name()) {
        (Some(old), Some(new)) if old != new => Some(format!("the events are {old} and {new}")),
        (Some(_), None) | (None, Some(_)) => Some("only one of the two names its event".to_owned()),
        _ if before.includes_off_cpu() != after.includes_off_cpu() => {
            Some("only one of the two includes the time off the CPU".to_owned())
        }
        _ if views.iter().any(|view| view.total().is_none()) => {
            Some("a report has no total".to_owned())
        }
        _ => None,
    }
}
