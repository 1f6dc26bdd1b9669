//! Our programs, built for the guests.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::initramfs::Files;
use crate::cross::Target;
use crate::dist::Architecture;

/// A program for a guest's `/bin`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Program {
    /// `guest-checks` for arm64.
    ArmChecks,
    /// `pmuscope` for arm64, as `dist` builds it.
    ArmFull,
    /// The example `smoke` of `pmuscope-sys`.
    SmokeTest(Target),
    /// `pmuscope-mini` as `dist` builds it, under this name.
    Mini(Target, &'static str),
    /// The agent as `dist` builds it, under this name.
    Agent(Architecture, &'static str),
    /// The C programs that are measured over a link, built by the GCC with this prefix. Their names get the suffix.
    Subjects(&'static str, &'static str),
    /// The host's own build in the dev profile, by its path in `target/debug`.
    Host(&'static str),
}

/// The programs that have been built.
pub(crate) struct Programs<'a> {
    shell: &'a Shell,
    built: HashMap<Program, Files>,
}

impl<'a> Programs<'a> {
    /// Builds the host's programs. The others are built when they are first asked for.
    pub(crate) fn new(shell: &'a Shell) -> Result<Self> {
        // With an example among the targets, Cargo picks the features that it does for the
        // workspace's tests, and so reuses their build.
        cmd!(shell, "cargo build --quiet --workspace --example=smoke --target-dir=target")
            .args([
                "--bin=pmuscope",
                "--bin=pmuscope-mini",
                "--bin=pmuscope-agent",
                "--bin=guest-checks",
                "--bin=relay",
            ])
            .run()?;
        Ok(Self { shell, built: HashMap::new() })
    }

    /// The program, and the shared libraries that it needs.
    pub(super) fn files_of(&mut self, program: Program) -> Result<Files> {
        if !self.built.contains_key(&program) {
            self.built.insert(program, program.build(self.shell)?);
        }
        Ok(self.built[&program].clone())
    }
}

/// Where [`Programs::new`] leaves one of the host's programs.
pub(super) fn on_host(name: &str) -> PathBuf {
    crate::workspace_root().join("target/debug").join(name)
}

impl Program {
    fn build(self, shell: &Shell) -> Result<Files> {
        let release = |target: Target, what: [&str; 2], path: &str| -> Result<PathBuf> {
            target.cargo(shell, "build").args(what).run()?;
            Ok(target.output_directory().join(path))
        };
        let (name, path) = match self {
            Self::ArmChecks => {
                let what = ["--package=pmuscope-tests", "--bin=guest-checks"];
                ("guest-checks", release(Target::AARCH64, what, "guest-checks")?)
            }
            Self::ArmFull => ("pmuscope", Target::MUSL_AARCH64.build_full(shell)?),
            Self::SmokeTest(target) => {
                let what = ["--package=pmuscope-sys", "--example=smoke"];
                ("smoke", release(target, what, "examples/smoke")?)
            }
            Self::Mini(target, name) => (name, target.build_bare(shell, "pmuscope-mini", None)?),
            Self::Agent(architecture, name) => (name, architecture.build_agent(shell)?),
            Self::Subjects(compiler, suffix) => return subjects(shell, compiler, suffix),
            Self::Host(name) => return stripped_with_libraries(shell, &on_host(name)),
        };
        Ok(Files::from([(Path::new("bin").join(name), path)]))
    }
}

/// They have no debug information, so on 32-bit Arm only `.ARM.exidx` can unwind them.
fn subjects(shell: &Shell, compiler: &str, suffix: &str) -> Result<Files> {
    let folder = shell.create_dir(format!("target/board/{compiler}"))?;
    let sources =
        [("known", "frontends/cli/tests/program/known_program.c"), ("spin", "tests/guests/spin.c")];
    let flags = "-O1 -static -pthread -fno-optimize-sibling-calls -fasynchronous-unwind-tables -Wl,--build-id";
    let build = |(name, source)| {
        let program = folder.join(name);
        cmd!(shell, "{compiler}-gcc {source} -o {program}").args(flags.split(' ')).quiet().run()?;
        Ok((format!("bin/{name}{suffix}").into(), program))
    };
    sources.into_iter().map(build).collect()
}

fn stripped_with_libraries(shell: &Shell, program: &Path) -> Result<Files> {
    ensure!(env::consts::ARCH == "x86_64", "the x86 guests need an x86-64 host, for its programs");
    let name = program.file_name().context("a program has no name")?;
    let stripped = shell.create_dir("target/board/stripped")?.join(name);
    cmd!(shell, "strip -o {stripped} {program}").quiet().run()?;

    let mut files = Files::from([(Path::new("bin").join(name), stripped)]);
    for word in cmd!(shell, "ldd {program}").read()?.split_whitespace() {
        if let Some(relative) = word.strip_prefix('/') {
            files.insert(relative.into(), word.into());
        }
    }
    Ok(files)
}
