//! `cargo xtask dist`: the static programs, ready to copy.

mod narrow;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use self::narrow::Narrowed;
use crate::cross::{self, Target};

/// Where `pmuscope install-agent` looks: beside the full program, and in `target/dist`.
const AGENTS: &str = "target/dist/agents";
const CHECKSUMS: &str = "SHA256SUMS";

#[derive(Default, clap::Args)]
pub(crate) struct Options {
    /// Build only for this architecture; may be repeated
    #[arg(long = "arch", value_name = "NAME")]
    pub(crate) architectures: Vec<Architecture>,

    /// Build only pmuscope-mini
    #[arg(long)]
    pub(crate) mini: bool,

    /// Build only pmuscope-agent
    #[arg(long, conflicts_with_all = ["mini", "cpus"])]
    pub(crate) agent: bool,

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

/// Builds the agents, and for each architecture `pmuscope-mini` and the full program. Returns their paths.
pub(crate) fn build(options: &Options) -> Result<Vec<PathBuf>> {
    let narrowed = (!options.cpus.is_empty())
        .then(|| Narrowed::write(&options.cpus, options.from.as_deref()))
        .transpose()?;
    let is_wanted = |it: &Architecture| {
        (options.architectures.is_empty() || options.architectures.contains(it))
            && narrowed.as_ref().is_none_or(|narrowed| narrowed.table == it.table())
    };
    let (shell, mut programs) = (cross::shell()?, Vec::new());
    let (all, is_only_mini) =
        (Architecture::value_variants().iter().copied(), options.mini || narrowed.is_some());
    // A full program comes with every agent, whatever it runs on itself.
    for architecture in all.clone().filter(|it| !is_only_mini && (!options.agent || is_wanted(it)))
    {
        programs.push(architecture.build_agent(&shell)?);
    }
    let agents = programs.clone();
    for architecture in all.filter(|it| !options.agent && is_wanted(it)) {
        let (bare, tables) = (architecture.bare(), narrowed.as_ref().map(|it| &*it.folder));
        programs.push(install(
            &shell,
            architecture,
            &bare.build_bare(&shell, "pmuscope-mini", tables)?,
        )?);
        if !is_only_mini && let Some(target) = architecture.with_std() {
            let (program, folder) = (target.build_full(&shell)?, architecture.folder());
            cmd!(shell, "cargo run --quiet --package=pmuscope -- manuals {folder}").run()?;
            let beside = shell.create_dir(folder.join("agents"))?;
            agents.iter().try_for_each(|agent| shell.copy_file(agent, &beside))?;
            programs.push(install(&shell, architecture, &program)?);
        }
    }
    ensure!(!programs.is_empty(), "pmuscope-mini is built for no such architecture with that CPU");
    Ok(programs)
}

/// Puts the program and its licences in the architecture's folder, tries it if it runs here, and
/// writes the folder's checksums.
fn install(shell: &Shell, architecture: Architecture, built: &Path) -> Result<PathBuf> {
    let folder = shell.create_dir(architecture.folder())?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE"] {
        shell.copy_file(licence, &folder)?;
    }
    shell.copy_file(built, &folder)?;
    let program = folder.join(built.file_name().unwrap_or_default());
    if architecture.name() == env::consts::ARCH {
        cmd!(shell, "{program} stat -e duration_time -o /dev/null -- true").run()?;
    }
    let _inside = shell.push_dir(folder);
    let listed = cmd!(shell, "find . -type f ! -name {CHECKSUMS}").read()?;
    let mut files: Vec<_> = listed.lines().collect();
    files.sort_unstable();
    shell.write_file(CHECKSUMS, cmd!(shell, "sha256sum {files...}").read()? + "\n")?;
    Ok(program)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Architecture {
    Aarch64,
    Armv7,
    Riscv64,
    #[value(name = "x86_64")]
    X86_64,
}

impl Architecture {
    fn name(self) -> &'static str {
        match self {
            Self::Aarch64 => "aarch64",
            Self::Armv7 => "armv7",
            Self::Riscv64 => "riscv64",
            Self::X86_64 => "x86_64",
        }
    }

    /// Builds its agent into the folder of all agents.
    pub(crate) fn build_agent(self, shell: &Shell) -> Result<PathBuf> {
        let agent = shell.create_dir(AGENTS)?.join(format!("pmuscope-agent-{}", self.name()));
        shell.copy_file(self.bare().build_bare(shell, "pmuscope-agent", None)?, &agent)?;
        Ok(agent)
    }

    /// The event table that its `pmuscope-mini` links.
    fn table(self) -> &'static str {
        match self {
            Self::Aarch64 | Self::Armv7 => "arm64",
            Self::Riscv64 => "riscv",
            Self::X86_64 => "x86",
        }
    }

    fn bare(self) -> Target {
        match self {
            Self::Aarch64 => Target::BARE_AARCH64,
            Self::Armv7 => Target::BARE_ARMV7,
            Self::Riscv64 => Target::BARE_RISCV64,
            Self::X86_64 => Target::BARE_X86_64,
        }
    }

    fn folder(self) -> PathBuf {
        crate::workspace_root().join("target/dist").join(self.bare().triple)
    }

    /// The target of the full program, if that is built.
    fn with_std(self) -> Option<Target> {
        match self {
            Self::Aarch64 => Some(Target::MUSL_AARCH64),
            Self::X86_64 => Some(Target::MUSL_X86_64),
            Self::Armv7 | Self::Riscv64 => None,
        }
    }
}
