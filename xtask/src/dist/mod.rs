//! `cargo xtask dist`: the static programs, ready to copy.

mod architecture;
mod narrow;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

pub(crate) use self::architecture::Architecture;
use self::narrow::Narrowed;
use crate::cross::{self, Target};

const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Default, clap::Args)]
pub(crate) struct Options {
    /// Build only for this architecture; may be repeated
    #[arg(long = "arch", value_name = "NAME")]
    pub(crate) architectures: Vec<Architecture>,

    /// Build only pmuscope-mini
    #[arg(long)]
    pub(crate) mini: bool,

    /// Build only pmuscope-mini, with only this CPU's table; may be repeated
    #[arg(long = "cpu", value_name = "NAME")]
    pub(crate) cpus: Vec<String>,

    /// The vendors' data for --cpu, as gen-tables takes it
    #[arg(long, value_name = "DIR_OR_TAR_XZ", requires = "cpus")]
    pub(crate) from: Option<PathBuf>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    for program in build(options)? {
        let name = program.strip_prefix(crate::workspace_root())?.display();
        println!("{name:<58}{:>9} bytes", fs::metadata(&program)?.len());
    }
    Ok(())
}

/// For each architecture, `pmuscope-mini` and then the full program.
pub(crate) fn build(options: &Options) -> Result<Vec<PathBuf>> {
    let narrowed = (!options.cpus.is_empty())
        .then(|| Narrowed::write(&options.cpus, options.from.as_deref()))
        .transpose()?;
    let is_wanted = |it: &Architecture| {
        (options.architectures.is_empty() || options.architectures.contains(it))
            && narrowed.as_ref().is_none_or(|narrowed| narrowed.table == it.table())
    };
    let (shell, mut programs) = (cross::shell()?, Vec::new());
    for architecture in Architecture::value_variants().iter().copied().filter(is_wanted) {
        programs.push(build_mini(&shell, architecture, narrowed.as_ref())?);
        if !options.mini
            && narrowed.is_none()
            && let Some(target) = architecture.with_std(&shell)?
        {
            programs.push(build_full(&shell, architecture, target)?);
        }
    }
    ensure!(!programs.is_empty(), "pmuscope-mini is built for no such architecture with that CPU");
    Ok(programs)
}

fn build_mini(
    shell: &Shell,
    architecture: Architecture,
    narrowed: Option<&Narrowed>,
) -> Result<PathBuf> {
    let target = architecture.bare();
    let program =
        install(shell, target, &target.build_mini(shell, narrowed.map(|it| &*it.folder))?)?;
    finish(shell, architecture, program)
}

fn build_full(shell: &Shell, architecture: Architecture, target: Target) -> Result<PathBuf> {
    let program = install(shell, target, &target.build_full(shell)?)?;
    let folder = folder_of(target);
    cmd!(shell, "cargo run --quiet --package=pmuscope -- manuals {folder}").run()?;
    finish(shell, architecture, program)
}

fn folder_of(target: Target) -> PathBuf {
    crate::workspace_root().join("target/dist").join(target.triple)
}

/// Puts the program in the target's folder, with its licences.
fn install(shell: &Shell, target: Target, program: &Path) -> Result<PathBuf> {
    let folder = folder_of(target);
    shell.create_dir(&folder)?;
    for file in
        ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE"].map(Path::new).into_iter().chain([program])
    {
        shell.copy_file(file, &folder)?;
    }
    Ok(folder.join(program.file_name().unwrap_or_default()))
}

/// Tries the program if it runs here, and sums up its folder.
fn finish(shell: &Shell, architecture: Architecture, program: PathBuf) -> Result<PathBuf> {
    if architecture.name() == env::consts::ARCH {
        cmd!(shell, "{program} stat -e duration_time -o /dev/null -- true").run()?;
    }
    let _inside = shell.push_dir(program.with_file_name(""));
    let listed = cmd!(shell, "find . -type f ! -name {CHECKSUMS}").read()?;
    let mut files: Vec<_> = listed.lines().collect();
    files.sort_unstable();
    shell.write_file(CHECKSUMS, cmd!(shell, "sha256sum {files...}").read()? + "\n")?;
    Ok(program)
}
