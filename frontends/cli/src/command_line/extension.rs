//! The format that the name of an output asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// Flags that choose a layout, and so leave the name no say.
const LAYOUT_FLAGS: [&str; 6] =
    ["format", "field_separator", "json_output", "separator", "columns", "json"];

/// Each extension with its value of `--format`.
const FORMATS: [(&str, &str); 10] = [
    ("csv", "wide"),
    ("folded", "folded"),
    ("htm", "html"),
    ("html", "html"),
    ("json", "firefox"),
    ("jsonl", "jsonl"),
    ("md", "markdown"),
    ("pb", "pprof"),
    ("pprof", "pprof"),
    ("svg", "flamegraph"),
];

/// The words again with a `--format` for the file of `-o`. `None` if its name is to have no say.
///
/// `matches` are those of `words`.
pub(super) fn with_format(
    mut command: &Command,
    mut matches: &ArgMatches,
    words: &[OsString],
) -> Option<Vec<OsString>> {
    let mut depth = 1;
    while let Some((name, inner)) = matches.subcommand() {
        (command, matches, depth) = (command.find_subcommand(name)?, inner, depth + 1);
    }
    let flag = |id: &str| command.get_arguments().find(|flag| flag.get_id() == id);
    let is_given =
        |id| flag(id).is_some() && matches.value_source(id) == Some(ValueSource::CommandLine);
    let format = format_of(matches.try_get_one::<PathBuf>("output").ok()??)?;
    let is_offered =
        flag("format")?.get_possible_values().iter().any(|it| it.matches(format, false));
    // `stat` has Markdown only for a comparison.
    let lacks_comparison =
        format == "markdown" && flag("compare").is_some() && !is_given("compare");
    if !is_offered || lacks_comparison || LAYOUT_FLAGS.into_iter().any(is_given) {
        return None;
    }
    let mut words = words.to_vec();
    words.insert(depth, format!("--format={format}").into());
    Some(words)
}

/// An extension that asks for compression is passed over.
fn format_of(file: &Path) -> Option<&'static str> {
    let name = file.file_name()?.to_string_lossy().to_ascii_lowercase();
    let mut extensions = name.split('.').skip(1).collect::<Vec<_>>();
    extensions.pop_if(|last| ["gz", "xz", "zst"].contains(last));
    let extension = extensions.pop()?;
    FORMATS.iter().find(|&&(known, _)| known == extension).map(|&(_, format)| format)
}
