//! Choosing the event that files of profiles have in common, and checking that they can be compared.

use pmuscope_format::{grouped, precise};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, listed, profiles};
use pmuscope_profile::{FunctionWeight, Key, Profile, Query, View};

use crate::{Comparison, Sampled};

const USUAL_LIMIT: f64 = 0.1;
/// Shares of unnamed samples that differ by more points than this get a warning.
const UNLIKE_SYMBOLS: f64 = 5.0;
/// Totals that differ by more than this factor may well be of unequal amounts of work.
const UNLIKE_TOTALS: f64 = 2.0;

/// A profile, with the name of its file.
pub type Named<'a> = (&'a str, Profile);

/// How profiles are compared.
#[derive(Clone, Copy, Debug)]
pub struct ProfileOptions<'a> {
    /// The event, by its name or its number. `None` is the first that all have.
    pub event: Option<&'a str>,
    /// Whether a function's weight includes what it calls.
    pub children: bool,
    /// Whether shares of the totals are compared, and not periods.
    pub normalize: bool,
    /// What one sample weighs in a file that does not count them.
    pub period: Option<f64>,
    /// The least change that is shown, in percent of the total.
    pub percent_limit: Option<f64>,
    /// Whether a printed report, which has no stacks, is refused.
    pub needs_stacks: bool,
}

/// A comparison of profiles, with what a flame graph of it needs.
#[derive(Debug)]
pub struct ComparedProfiles<'p> {
    /// The comparison.
    pub comparison: Comparison,
    /// The names of the files from before, and of those from after.
    pub titles: [String; 2],
    /// The view of each file.
    pub views: Vec<View<'p>>,
    /// Whether shares were compared, as asked or because the periods are unlike.
    pub compares_shares: bool,
    /// What a reader of the comparison should know.
    pub remarks: Vec<String>,
}

/// Compares one event of profiles, of which the first `earlier` are from before. Prints warnings.
pub fn compare_profiles<'p>(
    files: &'p [Named<'_>],
    earlier: usize,
    options: ProfileOptions<'_>,
) -> Result<ComparedProfiles<'p>, Failure> {
    let events = events(files, options.event)?;
    let views = files.iter().zip(events).map(|(file, event)| view(options, file, event));
    let views = views.collect::<Result<Vec<_>, _>>()?;
    let mismatch = views.array_windows().find_map(unlike_periods).filter(|_| !options.normalize);
    if let Some(mismatch) = &mismatch {
        Message::new(format_args!("{mismatch}, so shares of the totals are compared"))
            .at("warning")
            .print();
    }
    let titles = <[_; 2]>::from(files.split_at(earlier))
        .map(|side| side.iter().map(|file| file.0).collect::<Vec<_>>().join(", "));
    let sides = <[_; 2]>::from(views.split_at(earlier));
    warn_of_unlike_symbols(files, &views);
    let compares_shares = options.normalize || mismatch.is_some();
    let advice = unlike_totals(sides).filter(|_| !compares_shares);
    if let Some(advice) = &advice {
        Message::new(advice).at("warning").print();
    }
    let lacks = <[_; 2]>::from(files.split_at(earlier)).map(incompleteness);
    let [before, after] = [0, 1].map(|side| Sampled {
        title: &titles[side],
        views: sides[side],
        assumed_period: options.period,
        incompleteness: lacks[side].as_deref(),
    });
    let limit = options.percent_limit.unwrap_or(USUAL_LIMIT);
    let comparison = Comparison::of_profiles(before, after, compares_shares, limit);
    let suspicions = lacks.iter().flatten().map(|lack| format!("suspect: {lack}"));
    let remarks = suspicions.chain(advice).collect();
    Ok(ComparedProfiles { comparison, titles, views, compares_shares, remarks })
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
        profiles::events(profile, wanted).map_err(|it| it.at(name).failure(CANNOT_BE_DONE))?;
    events.retain(|&event| !profile.events()[event].is_empty());
    if events.is_empty() {
        return Err(Message::new("that event has no samples").at(name).failure(CANNOT_BE_DONE));
    }
    let named =
        |event: usize| (event, profile.events()[event].name().unwrap_or("one with no name"));
    Ok(events.into_iter().map(named).collect())
}

fn view<'p>(
    options: ProfileOptions<'_>,
    (name, profile): &'p Named<'_>,
    event: usize,
) -> Result<View<'p>, Failure> {
    let refusal = |message: Message| message.at(name).failure(CANNOT_BE_DONE);
    let sampled = &profile.events()[event];
    if options.needs_stacks && sampled.is_printed() {
        return Err(refusal(profiles::lack_of_stacks()));
    }
    let query = Query::new().sort([Key::Symbol]).children(options.children).with_metrics(true);
    let view = View::new(profile, event, &query).map_err(|error| refusal(Message::new(error)))?;
    let has_children =
        if sampled.is_printed() { view.has_children() } else { sampled.has_stacks() };
    if options.children && !has_children {
        let cause =
            "--children needs call stacks, or a report with children and one row for each symbol";
        return Err(refusal(Message::new(cause)));
    }
    for warning in profile.warnings() {
        Message::new(warning).at(name).at("warning").print();
    }
    Ok(view)
}

/// Warns of a file with many more unnamed samples: the functions of a stripped build would seem to have cost nothing.
fn warn_of_unlike_symbols(files: &[Named<'_>], views: &[View<'_>]) {
    let unnamed = views.iter().map(|view| {
        let unnamed = view.function_weights().into_iter().find(FunctionWeight::is_unnamed);
        unnamed.and_then(|it| it.amount().percent()).unwrap_or(0.0)
    });
    let unnamed: Vec<_> = unnamed.collect();
    let others = unnamed.iter().copied().fold(f64::INFINITY, f64::min);
    for ((name, _), share) in files.iter().zip(unnamed) {
        if share > others + UNLIKE_SYMBOLS {
            let remark = format_args!(
                "{share:.0}% of it has no symbol, against {others:.0}% of the other, so its functions may only seem lighter"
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
