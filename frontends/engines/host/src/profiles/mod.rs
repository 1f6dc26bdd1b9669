//! Profiles for the commands: reading them, and choosing their events and functions.

pub mod input;
mod metrics;
mod via;

use std::cmp::Reverse;
use std::collections::HashSet;

use pmuscope_profile::annotate::{Annotation, Annotator, Error};
use pmuscope_profile::{
    Entry, Event, Function, Key, Profile, Query, TimePart, View, abridged, own_name,
};

use crate::message::{Message, listed, shortened};

pub use metrics::{bind_metrics, bind_recorded_metrics, metric_named};
pub use via::Via;

/// The most characters of a name that is suggested.
const LONGEST_SUGGESTION: usize = 80;

/// The message for a format that needs stacks, of a printed report.
pub fn lack_of_stacks() -> Message {
    Message::new("a printed report does not hold its samples' stacks")
        .hint("give the perf.data that it was made from, or the output of `perf script`")
}

/// The positions of the events that `-e` names: in full, without modifiers, or by number. With no
/// `-e`, those that are [listed](Event::is_listed).
pub fn events(profile: &Profile, wanted: Option<&str>) -> Result<Vec<usize>, Message> {
    let events = profile.events();
    let names: Vec<_> = events.iter().map(|it| it.name().unwrap_or_default()).collect();
    let Some(wanted) = wanted else {
        return Ok((0..names.len()).filter(|&it| events[it].is_listed()).collect());
    };
    let is_wanted =
        |&number: &usize| events[number].is_named(wanted) || wanted.parse() == Ok(number);
    let numbers: Vec<_> = (0..names.len()).filter(is_wanted).collect();
    if numbers.is_empty() {
        let others = if names == [""] { "one, with no name".to_owned() } else { listed(&names) };
        return Err(Message::new(format_args!("it has no event {wanted}"))
            .hint(format_args!("it has {others}")));
    }
    Ok(numbers)
}

/// A view of each event that `-e` names.
pub fn views<'p>(
    profile: &'p Profile,
    wanted: Option<&str>,
    query: &Query,
) -> Result<Vec<View<'p>>, Message> {
    let view = |number| View::new(profile, number, query).map_err(Message::new);
    events(profile, wanted)?.into_iter().map(view).collect()
}

/// Adds a view of each event that was recorded only for the metrics. Their entries have none themselves.
pub fn add_inputs<'p>(
    profile: &'p Profile,
    views: &mut Vec<View<'p>>,
    query: &Query,
) -> Result<(), Message> {
    let query = query.clone().order_by(None).with_metrics(false);
    for (number, _) in profile.events().iter().enumerate().filter(|(_, event)| event.is_input()) {
        views.push(View::new(profile, number, &query).map_err(Message::new)?);
    }
    views.sort_by_key(View::number);
    Ok(())
}

/// As [`views`], for one view at a time: with no `-e`, wall time comes first, and then its two parts
/// in place of the event that they are made from.
pub fn tabs<'p>(
    profile: &'p Profile,
    wanted: Option<&str>,
    query: &Query,
) -> Result<Vec<View<'p>>, Message> {
    if wanted.is_some() {
        return views(profile, wanted, query);
    }
    let mut numbers: Vec<_> = profile.events().iter().enumerate().collect();
    numbers.retain(|(_, event)| !event.is_in_wall_time() && !event.is_input());
    numbers.sort_by_key(|(_, event)| Reverse(event.part().map(|part| part as u8)));
    numbers
        .into_iter()
        .map(|(number, _)| View::new(profile, number, query).map_err(Message::new))
        .collect()
}

/// Leaves of [`tabs`] the views that can be laid beside each other in time: wall time has its parts
/// in it. It fails if samples have no times.
pub fn keep_tracks(views: &mut Vec<View<'_>>) -> Result<(), Message> {
    if views.iter().any(|view| !view.event().is_timed() && !view.event().is_empty()) {
        return Err(Message::new("its samples have no times, which this format needs")
            .hint("give a perf.data, or the output of `perf script` with its times")
            .hint("--format html needs none"));
    }
    if views.iter().any(|view| view.event().part() == Some(TimePart::Wall)) {
        views.retain(|view| view.event().part().is_none_or(|it| it == TimePart::Wall));
    }
    Ok(())
}

/// Fails if one of the sort keys is a field that no event has.
pub fn check_fields(profile: &Profile, keys: &[Key]) -> Result<(), Message> {
    let is_known = |key: &&Key| profile.events().iter().any(|event| event.keys().contains(key));
    let mut fields = keys.iter().filter(|key| matches!(key, Key::Field(_)));
    let Some(Err(error)) = fields.find(|key| !is_known(key)).map(|key| key.name().parse::<Key>())
    else {
        return Ok(());
    };
    let hint = |event: &Event| {
        let fields = event.field_names();
        (!fields.is_empty() && event.is_listed())
            .then(|| format!("{} also has {}", event.name().unwrap_or_default(), fields.join(", ")))
    };
    Err(profile.events().iter().filter_map(hint).fold(Message::new(error), Message::hint))
}

/// An annotation for each view and function of that name, the hottest first. There is at least one.
pub fn annotate(
    views: &[View<'_>],
    name: Option<&str>,
    annotator: &Annotator,
) -> Result<Vec<Annotation>, Message> {
    let hinted = |error: Error| Message::new(&error).hint(error.hint());
    if views.iter().any(|view| view.event().is_printed()) {
        return Err(hinted(Error::no_addresses()));
    }
    let (mut annotations, mut first_error) = (Vec::new(), None);
    for view in views {
        for function in functions(view, name).map_err(Message::new)? {
            match annotator.annotate(view, function) {
                Ok(annotation) => annotations.push(annotation),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
    }
    match first_error {
        _ if !annotations.is_empty() => Ok(annotations),
        Some(error) => Err(hinted(error)),
        None => {
            // The function may be in a file that gave no symbols.
            let warnings = views.iter().take(1).flat_map(|view| view.profile().warnings());
            let absent = name.and_then(|name| unknown_function(views, &[name.to_owned()]));
            let absent = absent.unwrap_or_else(|| Message::new("no sample is left by the filters"));
            Err(warnings.fold(absent, Message::hint))
        }
    }
}

/// The functions that `-S` would take a name for, or else the hottest.
fn functions<'p>(
    view: &View<'p>,
    name: Option<&str>,
) -> Result<Vec<Function<'p>>, pmuscope_profile::Error> {
    let named =
        name.map(|name| view.with(&view.query().clone().only(Key::Symbol, [name]))).transpose()?;
    let mut entries: Vec<_> = named.as_ref().unwrap_or(view).entries().iter().collect();
    entries.sort_by(|a, b| {
        b.self_weight().period().unwrap_or(0.0).total_cmp(&a.self_weight().period().unwrap_or(0.0))
    });
    // Each thread has an entry of its own.
    #[expect(clippy::mutable_key_type, reason = "a function is hashed by its number")]
    let mut seen = HashSet::new();
    let distinct = entries.into_iter().filter_map(Entry::function).filter(|&it| seen.insert(it));
    Ok(distinct.take(if name.is_some() { usize::MAX } else { 1 }).collect())
}

/// The message for names that no function of the views' events has, with those that are near the
/// first. `None` if a function has one of them.
pub fn unknown_function(views: &[View<'_>], wanted: &[String]) -> Option<Message> {
    let (first, query) = (wanted.first()?, Query::new().sort([Key::Symbol]));
    let mut names = Vec::new();
    for view in views {
        if !view.with(&query.clone().only(Key::Symbol, wanted)).ok()?.entries().is_empty() {
            return None;
        }
        names
            .extend(view.with(&query).ok()?.entries().iter().filter_map(|it| it.cells()[0].text()));
    }
    let whole: Vec<_> = names.iter().map(|name| abridged(name, LONGEST_SUGGESTION)).collect();
    // A name with a path is near whole names, and one without is near the functions' own.
    let names: Vec<_> = if own_name(first) == first {
        names.into_iter().map(own_name).collect()
    } else {
        whole.iter().map(AsRef::as_ref).collect()
    };
    let message =
        Message::new(format_args!("no sample is in a function named {}", shortened(first)));
    Some(message.suggesting(first, names, "`pmuscope report` lists the functions"))
}
