//! `cargo xtask api`: a program that follows an earlier commit's manual still builds and runs.
//!
//! The promise covers what that commit showed: its Rust, C and C++ examples, the crates' front pages
//! and the Rust in its manual. Other public names may change.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::package::{EXAMPLES, LIBRARIES};
use crate::{capi, cross};

/// The upgrade steps of `CHANGELOG.md` that the earlier programs need: old text, and new text.
const UPGRADE_STEPS: [(&str, &str); 9] = [
    ("Storage::<16, 16, 256, 512, 1024, 2048, 65536>", "Storage::<pmuscope_region::Medium>"),
    ("Storage::<16, 16, 16, 1024>", "Storage::<pmuscope_region::Medium>"),
    ("set_single_thread(false)", "assume_idle_siblings()?"),
    ("pmuscope_annotate", "pmuscope_profile::annotate"),
    ("pmuscope_doctor", "pmuscope_host::doctor"),
    ("pmuscope_record", "pmuscope_profile::record"),
    ("Sampler::open(", "Sampler::open(&linux, "),
    (" Recording,", " SampleRecorder,"),
    (" Recording::", " SampleRecorder::"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The commit or tag to stay compatible with
    #[arg(long, value_name = "COMMIT")]
    since: String,
}

pub(crate) fn run(Options { since }: &Options) -> Result<()> {
    let shell = cross::shell()?;
    let temporary = shell.create_temp_dir()?;
    let earlier = temporary.path();
    let archive = earlier.join("commit.tar");
    cmd!(shell, "git archive --output={archive} {since}").run()?;
    cmd!(shell, "tar --extract --file {archive} --directory {earlier}").run()?;

    let flags = &linking_flags(&shell)?;
    let files = cmd!(shell, "git ls-tree -r --name-only {since}").read()?;
    let examples = files.lines().filter(|it| it.contains("/examples/")).map(|it| earlier.join(it));
    for example in examples.filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        let program = example.with_extension("");
        shell.write_file(&example, upgraded(shell.read_file(&example)?))?;
        cmd!(shell, "rustc {flags...} {example} -o {program}").quiet().run()?;
        // The example of `pmuscope-sys` needs a hardware PMU, so it is only built.
        if example.starts_with(earlier.join(EXAMPLES)) {
            let printed = shell.cmd(&program).read()?;
            ensure!(!printed.is_empty(), "{} printed nothing", program.display());
        }
    }
    let (library, links) = (earlier.join("pages.rs"), "--deny=rustdoc::broken_intra_doc_links");
    shell.write_file(&library, upgraded(pages(&shell, earlier, &files)?))?;
    cmd!(shell, "rustdoc {flags...} {library} --test").quiet().run()?;
    cmd!(shell, "rustdoc {flags...} {library} {links} --out-dir {earlier}/doc").quiet().run()?;
    capi::run_examples(&shell, &earlier.join(capi::EXAMPLES))
}

/// The compiler's flags for a program that uses the libraries which `cargo test` has built already.
fn linking_flags(shell: &Shell) -> Result<BTreeSet<String>> {
    let build =
        cmd!(shell, "cargo test --workspace --no-run --message-format=json-render-diagnostics");
    let mut flags = BTreeSet::from(["--edition=2024".to_owned()]);
    for line in build.read()?.lines() {
        let message: serde_json::Value = serde_json::from_str(line)?;
        let name = message["target"]["name"].as_str().unwrap_or_default();
        for file in message["filenames"].as_array().into_iter().flatten() {
            let file = Path::new(file.as_str().unwrap_or_default());
            if name.starts_with("pmuscope_") && file.extension().is_some_and(|it| it == "rlib") {
                flags.insert(format!("--extern={name}={}", file.display()));
                flags.extend(file.parent().map(|it| format!("-Ldependency={}", it.display())));
            }
        }
    }
    Ok(flags)
}

fn upgraded(text: String) -> String {
    UPGRADE_STEPS.iter().fold(text, |text, (old, new)| text.replace(old, new))
}

/// The source of a library that has each crate's front page on a module, and the manual's Rust.
///
/// The names in a page's prose are looked up only for the [`LIBRARIES`].
fn pages(shell: &Shell, root: &Path, files: &str) -> Result<String> {
    let mut source = String::new();
    let folders = files.lines().filter_map(|file| file.strip_suffix("/src/lib.rs"));
    // The simulator and the fuzz targets are no part of a release.
    for folder in folders.filter(|it| !it.starts_with("tests") && *it != "fuzz") {
        writeln!(source, "pub mod {} {{", folder.replace(['/', '-'], "_"))?;
        let lib = shell.read_file(root.join(folder).join("src/lib.rs"))?;
        for line in lib.lines().filter(|line| line.starts_with("//!")) {
            writeln!(source, "{}", with_links(line))?;
        }
        match LIBRARIES.iter().find(|(_, own)| *own == folder) {
            Some((name, _)) => writeln!(source, "pub use {}::*;\n}}", name.replace('-', "_"))?,
            None => writeln!(source, "#![allow(rustdoc::broken_intra_doc_links)]\n}}")?,
        }
    }
    let mut manual = shell.read_dir(root.join("docs"))?;
    manual.retain(|page| page.extension().is_some_and(|it| it == "md"));
    for page in manual.into_iter().chain([root.join("README.md")]) {
        for rest in shell.read_file(page)?.split("```rust\n").skip(1) {
            let code = rest.split("```").next().unwrap_or_default();
            let test =
                format!("```\nfn work() {{}}\n{code}Ok::<(), Box<dyn std::error::Error>>(())\n```");
            writeln!(source, "#[doc = {test:?}]")?;
        }
    }
    Ok(source + "pub mod manual {}\n")
}

/// Makes a link of each type or method that is only named, so that rustdoc looks it up.
fn with_links(line: &str) -> String {
    let parts: Vec<_> = line.split('`').collect();
    let mut linked = parts[0].to_owned();
    for (index, part) in parts.iter().enumerate().skip(1) {
        let is_item = index % 2 == 1
            && part.starts_with(char::is_uppercase)
            && part.contains(char::is_lowercase)
            && part.chars().all(|it| it.is_alphanumeric() || "_:".contains(it))
            && !parts[index - 1].ends_with('[');
        if is_item {
            linked.extend(["[", part, "] "]);
        }
        linked.extend(["`", part]);
    }
    linked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_items_become_links() {
        let line = "//! [`Plan`], `Planner::set_given`, `alloc` and `PMUS`";
        assert_eq!(with_links(line), line.replace("`Planner", "[Planner::set_given] `Planner"));
        assert_eq!(with_links("//! ```"), "//! ```");
    }
}
