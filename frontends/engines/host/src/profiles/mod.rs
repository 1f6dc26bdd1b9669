//! Profiles for the commands: reading them, and choosing their events and functions.

pub mod input;
mod via;

use std::collections::HashSet;

use pmuscope_profile::annotate::{Annotation, Annotator, Error};
use pmuscope_profile::{Entry, Function, Profile, Query, View};

use crate::message::{Message, listed, shortened};

pub use via::Via;

/// The message for a format that needs stacks, of a printed report.
pub fn lack_of_stacks() -> Message {
    Message::new("a printed report does not hold its samples' stacks")
        .hint("give the perf.data that it was made from, or the output of `perf script`")
}

/// The positions of the events that `-e` names: in full, without modifiers, or by number.
pub fn events(profile: &Profile, wanted: Option<&str>) -> Result<Vec<usize>, Message> {
    let names: Vec<_> = profile.events().iter().map(|it| it.name().unwrap_or_default()).collect();
    let Some(wanted) = wanted else { return Ok((0..names.len()).collect()) };
    let is_wanted = |&number: &usize| {
        names[number]
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
            || wanted.parse() == Ok(number)
    };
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
        for function in functions(view, name) {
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
            Err(warnings.fold(absent(views, name), Message::hint))
        }
    }
}

/// The functions of a name, which may lack its parameters or its path, or else the hottest.
fn functions<'p>(view: &View<'p>, name: Option<&str>) -> Vec<Function<'p>> {
    let mut entries: Vec<_> = view.entries().iter().collect();
    entries.sort_by(|a, b| {
        b.self_weight().period().unwrap_or(0.0).total_cmp(&a.self_weight().period().unwrap_or(0.0))
    });
    let all = entries.into_iter().filter_map(Entry::function);
    let Some(name) = name else { return all.take(1).collect() };
    let bare = |function: &Function<'p>| {
        function.name().trim_end_matches(" (inlined)").split('(').next().unwrap_or_default()
    };
    let mut found: Vec<_> =
        all.clone().filter(|it| it.name() == name || bare(it) == name).collect();
    if found.is_empty() {
        found = all
            .filter(|it| bare(it).strip_suffix(name).is_some_and(|path| path.ends_with("::")))
            .collect();
    }
    // Each thread has an entry of its own.
    #[expect(clippy::mutable_key_type, reason = "a function is hashed by its number")]
    let mut seen = HashSet::new();
    found.retain(|&it| seen.insert(it));
    found
}

fn absent(views: &[View<'_>], name: Option<&str>) -> Message {
    let Some(name) = name else { return Message::new("no sample is left by the filters") };
    let names =
        views.iter().flat_map(View::entries).filter_map(|entry| Some(entry.function()?.name()));
    Message::new(format_args!("no sample is in a function named {}", shortened(name))).suggesting(
        name,
        names,
        "`pmuscope report` lists the functions",
    )
}
