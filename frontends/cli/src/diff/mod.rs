//! `pmuscope diff`: compares the counts of two files, or two profiles.

pub(crate) mod args;
mod counts;
mod profiles;
mod source;

use std::path::Path;

use pmuscope_host::output::Destination;
use pmuscope_host::{CANNOT_BE_DONE, Failure, Message};

use self::args::DiffArgs;
use crate::report;
use source::Source;

/// Returns the exit status.
pub(crate) fn run(args: &DiffArgs) -> Result<u8, Failure> {
    let paths = args.sides().map_err(Failure::usage)?;
    let every_path = || paths.iter().copied().flatten();
    if every_path().filter(|&path| path == Path::new("-")).count() > 1 {
        return Err(Failure::usage("only one of the files can come from standard input"));
    }
    let destination = Destination::or_standard_output(args.output.as_deref());
    let others = args.catalog.metrics_files.iter().chain(&args.profiles.symbols.kallsyms);
    destination.spare(every_path().chain(others))?;
    let sources = every_path().map(|path| Source::open(path)).collect::<Result<Vec<_>, _>>()?;
    // Addresses with no symbol differ from one build to the next.
    let reader = report::reader(&args.profiles.symbols)?.addresses(false);
    let reader = reader.callers(args.profiles.children || args.format.is_flame_graph());
    let (mut profiles, mut counts) = (Vec::new(), Vec::new());
    for source in &sources {
        match source.profile(args, &reader)? {
            Some(profile) => profiles.push((source.name.as_str(), profile)),
            None => counts.push(source),
        }
    }
    match (&profiles[..], &counts[..]) {
        (_, []) => {
            refuse(args.flag_for_counts(), "counts", "profiles")?;
            profiles::compare(args, &profiles, paths[0].len(), destination)
        }
        ([], [before, after]) => {
            let sides = [counts::read(args, before)?, counts::read(args, after)?];
            refuse(args.flag_for_profiles(), "profiles", "counts")?;
            counts::compare(args, &sides, destination)
        }
        ([], _) => Err(Failure::usage(
            "several files a side are for profiles; for counts, save repeats with `stat -r N`",
        )),
        ([(profile, _), ..], [counts, ..]) => {
            counts::read(args, counts)?;
            let counts = &counts.name;
            Err(Message::new(format_args!("{profile} is a profile, but {counts} holds counts"))
                .hint("give two profiles, as from `record`, or two files of counts, as from `stat --save`")
                .failure(CANNOT_BE_DONE))
        }
    }
}

fn refuse(flag: Option<&str>, meant_for: &str, given: &str) -> Result<(), Failure> {
    flag.map_or(Ok(()), |flag| {
        Err(Failure::usage(format_args!("{flag} is for {meant_for}, and these are {given}")))
    })
}
