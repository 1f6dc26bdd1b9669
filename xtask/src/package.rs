//! `cargo xtask package`: the crates work as a registry or a Git URL would give them.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::{cross, workspace_root};

/// The crates whose API is kept, each with its folder.
pub(crate) const LIBRARIES: [(&str, &str); 4] = [
    ("pmuscope-core", "core"),
    ("pmuscope-expr", "expr"),
    ("pmuscope-region", "frontends/region"),
    ("pmuscope-sys", "pmu-sys"),
];
/// The crates that those depend on.
const DEPENDENCIES: [&str; 2] = ["pmuscope-format", "pmuscope-report"];
pub(crate) const EXAMPLES: &str = "frontends/region/examples";

const AUTHOR: [&str; 4] = ["-c", "user.name=xtask", "-c", "user.email="];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run() -> Result<()> {
    let shell = cross::shell()?;
    let temporary = shell.create_temp_dir()?;
    let folder = temporary.path();

    // Running the examples verifies the libraries, in a small part of the time that Cargo would take.
    cmd!(shell, "cargo package --quiet --workspace --allow-dirty --no-verify").run()?;
    for name in LIBRARIES.map(|(name, _)| name).into_iter().chain(DEPENDENCIES) {
        let package = format!("target/package/{name}-{VERSION}.crate");
        cmd!(shell, "tar --extract --file {package} --directory {folder}").run()?;
    }
    let packaged = folder.join(format!("pmuscope-region-{VERSION}/examples"));
    run_examples(&shell, &packaged, |name| {
        format!("path = '{}/{name}-{VERSION}'", folder.display())
    })?;

    // A new repository, so that what is not committed yet is checked too.
    let (repository, root) = (folder.join("pmuscope.git"), workspace_root());
    cmd!(shell, "git init --quiet --bare {repository}").run()?;
    let git = || cmd!(shell, "git {AUTHOR...} --git-dir={repository} --work-tree={root}");
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "--quiet", "--no-gpg-sign", "--message=All"]).run()?;
    run_examples(&shell, EXAMPLES.as_ref(), |_| format!("git = 'file://{}'", repository.display()))
}

/// Runs each program of a folder in a project outside the workspace. `source` gives a library's `path`
/// or `git` key.
fn run_examples(shell: &Shell, examples: &Path, source: impl Fn(&str) -> String) -> Result<()> {
    let (mut dependencies, mut patches) = (String::new(), String::new());
    for (name, _) in LIBRARIES {
        let features = match name {
            "pmuscope-core" => "'replay'",
            "pmuscope-expr" => "'alloc'",
            _ => "",
        };
        writeln!(dependencies, "{name} = {{ {}, features = [{features}] }}", source(name))?;
    }
    // Packages name each other by version alone.
    for name in LIBRARIES.map(|(name, _)| name).into_iter().chain(DEPENDENCIES) {
        writeln!(patches, "{name} = {{ {} }}", source(name))?;
    }
    let project = shell.create_temp_dir()?;
    let manifest = project.path().join("Cargo.toml");
    let text = format!(
        "[package]\nname = 'outside'\nedition = '2024'\n[profile.dev]\ndebug = false\n\
         [dependencies]\nrayon = '1'\n{dependencies}[patch.crates-io]\n{patches}"
    );
    shell.write_file(&manifest, text)?;
    // So that others' crates are the versions that were tested.
    shell.copy_file("Cargo.lock", project.path())?;
    let programs = shell.create_dir(project.path().join("src/bin"))?;
    for example in shell.read_dir(examples)? {
        shell.copy_file(&example, &programs)?;
        let name = example.file_stem().unwrap_or_default();
        let run = cmd!(shell, "cargo run --quiet --manifest-path {manifest} --bin {name}");
        let printed =
            run.env("CARGO_TARGET_DIR", workspace_root().join("target/outside")).read()?;
        ensure!(!printed.is_empty(), "{} printed nothing", name.display());
        println!("{}: {}", name.display(), printed.replace('\n', "; "));
    }
    Ok(())
}
