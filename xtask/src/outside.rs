//! A project outside the workspace, which uses the libraries as anyone else's would.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The crates whose API is kept, each with its folder.
pub(crate) const LIBRARIES: [(&str, &str); 4] = [
    ("pmuscope-core", "core"),
    ("pmuscope-expr", "expr"),
    ("pmuscope-region", "frontends/region"),
    ("pmuscope-sys", "pmu-sys"),
];
pub(crate) const EXAMPLES: &str = "frontends/region/examples";

/// Builds and runs each program in `examples`. `source` gives a library's `path` or `git` key.
pub(crate) fn run_examples(
    shell: &Shell,
    examples: &Path,
    source: impl Fn(&str, &str) -> String,
) -> Result<()> {
    let project = shell.create_temp_dir()?;
    shell.write_file(project.path().join("Cargo.toml"), manifest(source)?)?;
    // So that others' crates are the versions that were tested.
    shell.copy_file("Cargo.lock", project.path())?;
    let programs = shell.create_dir(project.path().join("src/bin"))?;
    let examples = shell.read_dir(examples)?;
    examples.iter().try_for_each(|example| shell.copy_file(example, &programs))?;

    let _inside = shell.push_dir(project.path());
    let _target =
        shell.push_env("CARGO_TARGET_DIR", crate::workspace_root().join("target/outside"));
    for name in examples.iter().filter_map(|example| example.file_stem()) {
        let printed = cmd!(shell, "cargo run --quiet --bin {name}").read()?;
        ensure!(!printed.is_empty(), "{} printed nothing", name.display());
        println!("{}: {}", name.display(), printed.replace('\n', "; "));
    }
    Ok(())
}

fn manifest(source: impl Fn(&str, &str) -> String) -> Result<String> {
    let (mut dependencies, mut patches) = (String::new(), String::new());
    for (name, folder) in LIBRARIES {
        let source = source(name, folder);
        writeln!(dependencies, "{name} = {{ {source}, features = [{}] }}", features(name))?;
        // Packages name each other by version alone.
        writeln!(patches, "{name} = {{ {source} }}")?;
    }
    Ok(format!(
        "[package]\nname = 'outside'\nedition = '2024'\n[profile.dev]\ndebug = false\n\
         [dependencies]\n{dependencies}[patch.crates-io]\n{patches}"
    ))
}

fn features(name: &str) -> &'static str {
    if name == "pmuscope-expr" { "'alloc'" } else { "" }
}
