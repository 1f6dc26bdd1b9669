//! `script`: each sample of a profile, in time order.

pub(crate) mod args;

use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::profiles::input;
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message, listed};
use pmuscope_profile::Query;
use pmuscope_report::profile::{SampleFormat, SampleWriter};

use self::args::ScriptArgs;
use crate::args::{Format, filter};

pub(crate) fn run(args: &ScriptArgs) -> Result<(), Failure> {
    let (filters, is_jsonl) = (&args.filters, args.results.format == Format::Jsonl);
    if is_jsonl && args.fields.is_some() {
        return Err(Failure::usage("-F is for the text; JSON Lines have all the fields"));
    }
    let format = SampleFormat {
        event: filters.event.clone(),
        query: filters.narrow(Query::new(), filter::names(&filters.symbols)?)?,
        is_jsonl,
        fields: args.fields.unwrap_or_default(),
        max_stack: args.hide_call_graph.then_some(0).or(args.max_stack),
        shows_nanoseconds: args.ns,
        shows_switches: args.show_switch_events,
    };
    let reader =
        args.symbols.reader()?.lines(format.fields.has_lines()).during(filters.time.time.clone());
    let path = input::chosen(args.file.clone().or(args.input.clone()));
    let (name, destination) =
        (input::name(&path), Destination::or_standard_output(args.results.output.as_deref()));
    destination.spare(args.symbols.kallsyms.iter().chain([&path]))?;

    let mut output =
        Output::open(destination, Readers::Owner)?.whole(input::length(&path).is_some());
    let mut emitted = Ok(());
    let mut emit = |text: &str| {
        emitted = output.emit_bytes(text.as_bytes());
        emitted.is_ok()
    };
    let mut writer = SampleWriter::new(format, &mut emit);
    let warnings = input::stream(&path, &reader, &mut writer);
    let written = writer.finish();
    emitted.and(output.finish())?;
    for warning in warnings? {
        Message::new(warning).at(&name).at("warning").print();
    }
    written.map_err(|events| {
        let message = match (events.is_empty(), &filters.time.time) {
            (true, None) => Message::new("it holds no samples"),
            (true, Some(_)) => Message::new("it has no sample in that time"),
            (false, _) => Message::new("no sample is left by the filters")
                .hint(format_args!("it has samples of {}", listed(&events))),
        };
        message.at(&name).failure(CANNOT_BE_DONE)
    })
}
