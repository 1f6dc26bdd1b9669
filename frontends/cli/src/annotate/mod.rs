//! `annotate`: one function's instructions, with their shares of the samples.

pub(crate) mod args;

use std::collections::HashSet;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, shortened};
use pmuscope_profile::annotate::{Annotation, Annotator, Error};
use pmuscope_profile::{Entry, Function, Key, Query, Trees, View};
use pmuscope_report::profile::annotation::{write_jsonl, write_text};
use pmuscope_tui::{ProfileBrowser, ProfileOptions};

use self::args::AnnotateArgs;
use crate::args::Format;
use crate::report::{events, input, settings};
use crate::screen;

/// Returns the exit status.
pub(crate) fn run(args: &AnnotateArgs) -> Result<u8, Failure> {
    let is_interactive =
        args.screen.wants_browser(args.format.is_some(), args.output.as_deref())?;
    let destination = Destination::or_standard_output(args.output.as_deref());
    let path = input::chosen(args.input.clone());
    destination.spare(args.symbols.kallsyms.iter().chain([&path]))?;
    let name = input::name(&path);
    let profile = input::read(&path, settings::reader(&args.symbols)?)?
        .map_err(|error| input::explain(&name, &error))?;
    let fail = |message: Message| message.at(&name).failure(CANNOT_BE_DONE);

    let dsos = settings::names(&args.dsos)?;
    let query = if dsos.is_empty() { Query::new() } else { Query::new().only(Key::Dso, dsos) };
    let view =
        |number| View::new(&profile, number, &query).map_err(|error| fail(Message::new(error)));
    let numbers = events(&profile, args.event.as_deref()).map_err(fail)?;
    let views = numbers.into_iter().map(view).collect::<Result<Vec<_>, _>>()?;
    let (wanted, annotator) =
        (args.function.as_ref().or(args.symbol.as_ref()), args.screen.annotator());
    let mut annotations =
        annotate(&views, wanted, &annotator).map_err(|it| fail(hinted(it, profile.warnings())))?;

    if is_interactive {
        let mut options = ProfileOptions::default();
        (options.query, options.trees) = (query.clone(), Some(Trees::default()));
        (options.warnings, options.annotator) = (profile.warnings().to_vec(), annotator);
        let Some(mut browser) = ProfileBrowser::new(&profile, views, &name, options) else {
            return Ok(0);
        };
        browser.show(annotations.swap_remove(0));
        return screen::show(args.screen.ascii, |look| browser.run(look));
    }
    for warning in profile.warnings() {
        Message::new(warning).at(&name).at("warning").print();
    }
    Output::open(destination, Readers::Owner)?.emit(|out| {
        annotations.iter().enumerate().try_for_each(|(at, annotation)| {
            match args.format.unwrap_or_default() {
                Format::Text if at > 0 => {
                    out.write_str("\n").and_then(|()| write_text(annotation, out))
                }
                Format::Text => write_text(annotation, out),
                Format::Jsonl => write_jsonl(annotation, out),
            }
        })
    })?;
    Ok(0)
}

/// One for each event and function of that name, the hottest first. There is at least one.
fn annotate(
    views: &[View<'_>],
    name: Option<&String>,
    annotator: &Annotator,
) -> Result<Vec<Annotation>, Trouble> {
    if views.iter().any(|view| view.event().is_printed()) {
        return Err(Trouble::Annotating(Error::no_addresses()));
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
        Some(error) => Err(Trouble::Annotating(error)),
        None => Err(Trouble::Absent(absent(views, name))),
    }
}

enum Trouble {
    Annotating(Error),
    Absent(Message),
}

/// A function that is absent may be in a file that gave no symbols.
fn hinted(trouble: Trouble, warnings: &[String]) -> Message {
    match trouble {
        Trouble::Annotating(error) => Message::new(&error).hint(error.hint()),
        Trouble::Absent(message) => warnings.iter().fold(message, Message::hint),
    }
}

/// Those of a name, which may lack its parameters or its path, or else the hottest.
fn functions<'p>(view: &View<'p>, name: Option<&String>) -> Vec<Function<'p>> {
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

fn absent(views: &[View<'_>], name: Option<&String>) -> Message {
    let Some(name) = name else { return Message::new("no sample is left by the filters") };
    let names =
        views.iter().flat_map(View::entries).filter_map(|entry| Some(entry.function()?.name()));
    Message::new(format_args!("no sample is in a function named {}", shortened(name))).suggesting(
        name,
        names,
        "`pmuscope report` lists the functions",
    )
}
