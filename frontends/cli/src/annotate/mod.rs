//! `annotate`: one function's instructions, with their shares of the samples.

pub(crate) mod args;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::profiles::{annotate, input, views};
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, Progress};
use pmuscope_profile::{Key, Query, Trees};
use pmuscope_report::profile::annotation::{write_jsonl, write_text};
use pmuscope_tui::{ProfileBrowser, ProfileOptions};

use self::args::AnnotateArgs;
use crate::args::{Format, filter};
use crate::screen;

/// Returns the exit status.
pub(crate) fn run(args: &AnnotateArgs) -> Result<u8, Failure> {
    let is_interactive =
        args.screen.wants_browser(args.format.is_some(), args.output.as_deref())?;
    let destination = Destination::or_standard_output(args.output.as_deref());
    let path = input::chosen(args.input.clone());
    destination
        .spare(args.symbols.kallsyms.iter().chain([&path]).chain(&args.catalog.metrics_files))?;
    let name = input::name(&path);
    let reader = args.symbols.reader()?.during(args.time.time.clone());
    let mut profile = input::read(&path, reader.for_metrics(!args.metrics.request().is_empty()))?;
    let _progress = Progress::of("annotating");
    args.metrics.bind(&mut profile, &args.catalog)?;
    let fail = |message: Message| message.at(&name).failure(CANNOT_BE_DONE);

    let dsos = filter::names(&args.dsos)?;
    let query = if dsos.is_empty() { Query::new() } else { Query::new().only(Key::Dso, dsos) };
    let query = query.with_metrics(is_interactive);
    let views = views(&profile, args.event.as_deref(), &query).map_err(fail)?;
    let (wanted, annotator) =
        (args.function.as_deref().or(args.symbol.as_deref()), args.screen.annotator());
    let mut annotations = annotate(&views, wanted, &annotator).map_err(fail)?;

    if is_interactive {
        let (trees, warnings) = (Some(Trees::default()), profile.warnings().to_vec());
        let options = ProfileOptions { query, trees, warnings, annotator, ..Default::default() };
        let Some(mut browser) = ProfileBrowser::new(views, &name, options) else { return Ok(0) };
        browser.show(annotations.swap_remove(0));
        return screen::show(args.screen.ascii, |look| browser.run(look));
    }
    for warning in profile.warnings() {
        Message::new(warning).at(&name).at("warning").print();
    }
    Output::open(destination, Readers::Owner)?.emit(|out| {
        match args.format.unwrap_or_default() {
            Format::Text => write_text(&annotations, out),
            Format::Jsonl => annotations.iter().try_for_each(|it| write_jsonl(it, out)),
        }
    })?;
    Ok(0)
}
