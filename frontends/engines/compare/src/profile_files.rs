//! Comparing files of profiles, by the event that they have in common.

use pmuscope_host::why::Waits;
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, listed, profiles};
use pmuscope_profile::{Key, Profile, Query, TimePart, View};

use crate::likeness::{unlike_periods, unlike_symbols, unlike_work};
use crate::{Comparison, Sampled, waits};

const USUAL_LIMIT: f64 = 0.1;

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
    /// The view of each file. For a flame graph it has the waits too, if those were compared.
    pub views: Vec<View<'p>>,
    /// Whether shares were compared, as asked or because the periods are unlike.
    pub compares_shares: bool,
    /// What a reader of the comparison should know.
    pub remarks: Vec<String>,
    /// What is wrong with the files, or makes them hard to compare.
    pub warnings: Vec<Message>,
}

/// Compares one event of profiles, of which the first `earlier` are from before. If no event is named
/// and all have waits, it compares the time on the CPU and the waits.
pub fn compare_profiles<'p>(
    files: &'p [Named<'_>],
    earlier: usize,
    options: ProfileOptions<'_>,
) -> Result<ComparedProfiles<'p>, Failure> {
    let mut warnings = Vec::new();
    let parts = |part| events_of_time(files, part).filter(|_| options.event.is_none());
    let events = match parts(TimePart::OnCpu) {
        Some(running) => running,
        None => events(files, options.event, &mut warnings)?,
    };
    let views_of = |events: Vec<usize>| {
        let views = files.iter().zip(events).map(|(file, event)| view(options, file, event));
        views.collect::<Result<Vec<_>, _>>()
    };
    let views = views_of(events)?;
    for (name, profile) in files {
        warnings.extend(profile.warnings().iter().map(|it| Message::new(it).at(name)));
    }
    let mismatch = views.array_windows().find_map(unlike_periods).filter(|_| !options.normalize);
    let compares_shares = options.normalize || mismatch.is_some();
    warnings.extend(
        mismatch.map(|it| Message::new(format_args!("{it}, so shares of the totals are compared"))),
    );
    warnings.extend(unlike_symbols(files, &views));
    let sides = <[_; 2]>::from(views.split_at(earlier));
    let advice = unlike_work(sides).filter(|_| !compares_shares);
    warnings.extend(advice.iter().map(Message::new));

    let titles = <[_; 2]>::from(files.split_at(earlier))
        .map(|side| side.iter().map(|file| file.0).collect::<Vec<_>>().join(", "));
    let lacks = <[_; 2]>::from(files.split_at(earlier)).map(incompleteness);
    let sampled = [0, 1].map(|side| Sampled {
        title: &titles[side],
        views: sides[side],
        assumed_period: options.period,
        incompleteness: lacks[side].as_deref(),
    });
    let waits = files.iter().map(|file| options.event.is_none().then(|| Waits::of(&file.1))?);
    let waits = waits
        .collect::<Option<Vec<_>>>()
        .map(|it| waits::changes(it.split_at(earlier).into(), compares_shares));
    let limit = options.percent_limit.unwrap_or(USUAL_LIMIT);
    let comparison =
        Comparison::with_waits(sampled, waits.unwrap_or_default(), compares_shares, limit);
    let suspicions = lacks.iter().flatten().map(|lack| format!("suspect: {lack}"));
    let remarks = suspicions.chain(advice).collect();
    let views =
        parts(TimePart::Wall).filter(|_| options.needs_stacks).map_or(Ok(views), views_of)?;
    Ok(ComparedProfiles { comparison, titles, views, compares_shares, remarks, warnings })
}

/// Each file's event for a part of the threads' time. `None` unless all have waits, and have a clock
/// for their first event.
fn events_of_time(files: &[Named<'_>], part: TimePart) -> Option<Vec<usize>> {
    let event = |(_, profile): &Named<'_>| {
        profile.events().first().filter(|it| it.is_time())?;
        profile.events().iter().position(|it| it.part() == Some(part))
    };
    files.iter().map(event).collect()
}

/// The first event that has samples in every file, or else the only one of each.
fn events(
    files: &[Named<'_>],
    wanted: Option<&str>,
    warnings: &mut Vec<Message>,
) -> Result<Vec<usize>, Failure> {
    let sampled = files.iter().map(|file| sampled_events(file, wanted));
    let sampled = sampled.collect::<Result<Vec<_>, _>>()?;
    if sampled.iter().all(|events| events.len() == 1) {
        return Ok(sampled.iter().flatten().map(|event| event.0).collect());
    }
    for &(_, name) in sampled.first().into_iter().flatten() {
        let find = |events: &Vec<(usize, &str)>| Some(events.iter().find(|it| it.1 == name)?.0);
        if let Some(events) = sampled.iter().map(find).collect() {
            warnings.push(Message::new(format_args!(
                "of the sampled events, only {name} is compared; choose another with -e"
            )));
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
    Ok(view)
}

/// Why a side is not of whole runs, from the first of its files that is not.
fn incompleteness(side: &[Named<'_>]) -> Option<String> {
    side.iter().find_map(|(name, profile)| Some(format!("{name}: {}", profile.incompleteness()?)))
}
