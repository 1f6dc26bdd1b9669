//! `annotate`: one function's instructions, with their shares of the samples.

pub(crate) mod args;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::profiles::{annotate, events, input};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message};
use pmuscope_profile::{Key, Query, Trees, View};
use pmuscope_report::profile::annotation::{write_jsonl, write_text};
use pmuscope_tui::{ProfileBrowser, ProfileOptions};

use self::args::AnnotateArgs;
use crate::args::Format;
use crate::report::settings;
use crate::screen;

/// Returns the exit status.
pub(crate) fn run(args: &AnnotateArgs) -> Result<u8, Failure> {
    let is_interactive =
        args.screen.wants_browser(args.format.is_some(), args.output.as_deref())?;
    let destination = Destination::or_standard_output(args.output.as_deref());
    let path = input::chosen(args.input.clone());
    destination.spare(args.symbols.kallsyms.iter().chain([&path]))?;
    let name = input::name(&path);
    let profile = input::read(&path, args.symbols.reader()?)?;
    let fail = |message: Message| message.at(&name).failure(CANNOT_BE_DONE);

    let dsos = settings::names(&args.dsos)?;
    let query = if dsos.is_empty() { Query::new() } else { Query::new().only(Key::Dso, dsos) };
    let view =
        |number| View::new(&profile, number, &query).map_err(|error| fail(Message::new(error)));
    let numbers = events(&profile, args.event.as_deref()).map_err(fail)?;
    let views = numbers.into_iter().map(view).collect::<Result<Vec<_>, _>>()?;
    let (wanted, annotator) =
        (args.function.as_deref().or(args.symbol.as_deref()), args.screen.annotator());
    let mut annotations = annotate(&views, wanted, &annotator).map_err(fail)?;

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
