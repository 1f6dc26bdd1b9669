//! `pmuscope diff`: compares the counts of two files, or two profiles.

pub(crate) mod args;

use std::path::Path;

use pmuscope_compare::{
    ComparedProfiles, Comparison, Named, ProfileOptions, Side, Source, compare_profiles,
};
use pmuscope_host::output::{Destination, Output, Readers};
use pmuscope_host::profiles::bind_metrics;
use pmuscope_host::{CANNOT_BE_DONE, Extent, Failure, Import, Message, MetricRequest, Progress};
use pmuscope_report::profile::FlameGraph;

use self::args::DiffArgs;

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
    // Addresses with no symbol differ from one build to the next, as do the lines of scripts.
    let reader =
        args.profiles.symbols.reader()?.addresses(false).during(args.profiles.time.time.clone());
    let reader = reader
        .script_positions(false)
        .callers(args.profiles.children || args.format.is_flame_graph())
        .for_metrics(!args.metrics.is_empty());
    let (mut profiles, mut counts) = (Vec::new(), Vec::new());
    for source in &sources {
        match source.profile(&reader, args.file.decimal_mark)? {
            Some(profile) => profiles.push((source.name.as_str(), profile)),
            None => counts.push(source),
        }
    }
    match (&profiles[..], &counts[..]) {
        (_, []) => {
            refuse(args.flag_for_counts(), "counts", "profiles")?;
            let _progress = Progress::of("comparing");
            let wanted = MetricRequest { lists: &args.metrics, topdown: None };
            for (_, profile) in &mut profiles {
                bind_metrics(profile, args.catalog.options(), wanted)?;
            }
            diff_profiles(args, &profiles, paths[0].len(), destination)
        }
        ([], [before, after]) => {
            let [before, after] = [read_counts(args, before)?, read_counts(args, after)?];
            refuse(args.flag_for_profiles(), "profiles", "counts")?;
            let output = Output::open(destination, Readers::Owner)?;
            let format = args.format.of_table().unwrap_or(Comparison::write_text);
            args.limits.deliver(&Comparison::new(&before, &after), format, output)
        }
        ([], _) => Err(Failure::usage(
            "several files a side are for profiles; for counts, save repeats with `stat -r N`",
        )),
        ([(profile, _), ..], [counts, ..]) => {
            read_counts(args, counts)?;
            let counts = &counts.name;
            Err(Message::new(format_args!("{profile} is a profile, but {counts} holds counts"))
                .hint("give two profiles, as from `record`, or two files of counts, as from `stat --save`")
                .failure(CANNOT_BE_DONE))
        }
    }
}

fn refuse(flag: Option<&str>, meant_for: &str, given: &str) -> Result<(), Failure> {
    let Some(flag) = flag else { return Ok(()) };
    Err(Failure::usage(format_args!("{flag} is for {meant_for}, and these are {given}")))
}

fn read_counts(args: &DiffArgs, source: &Source<'_>) -> Result<Side, Failure> {
    let import = args.file.import(source.path, &args.catalog, &args.metrics);
    let _progress = import.progress();
    source.counts(Import { extent: Extent::OneTotal, ..import }, args.rows.aggregation())
}

/// The first `earlier` of the files are from before. Returns the exit status.
fn diff_profiles(
    args: &DiffArgs,
    files: &[Named<'_>],
    earlier: usize,
    destination: Destination<'_>,
) -> Result<u8, Failure> {
    let (flags, gate) = (&args.profiles, args.limits.gate());
    if args.format.is_flame_graph() && files.len() > 2 {
        return Err(Failure::usage("a flame graph compares one profile with one other"));
    }
    let options = ProfileOptions {
        event: flags.event.as_deref(),
        children: flags.children,
        normalize: flags.normalize,
        period: flags.period,
        percent_limit: flags.percent_limit,
        needs_stacks: args.format.is_flame_graph(),
    };
    let ComparedProfiles { comparison, titles, views, compares_shares, remarks, warnings } =
        compare_profiles(files, earlier, options)?;
    for warning in warnings {
        warning.at("warning").print();
    }
    let mut output = Output::open(destination, Readers::Owner)?;
    if let Some(format) = args.format.of_table() {
        return args.limits.deliver(&comparison, format, output);
    }
    let graph = FlameGraph {
        baseline: Some((&titles[0], &views[0])),
        compares_shares,
        threshold: flags.percent_limit,
        remarks: &[gate.objection(&comparison).as_slice(), &remarks].concat(),
        ..FlameGraph::new(&titles[1], &views[1])
    };
    output.emit(|out| graph.write_svg(out)).or_else(Failure::unless_closed_pipe)?;
    gate.judge(&comparison, Message::print)
}
