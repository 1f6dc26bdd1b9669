//! `cargo xtask cross`, and the cross builds that `board` shares with it.

mod portable;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

/// What must build with nothing but `core`.
const FREESTANDING: [&str; 3] =
    ["--package=pmuscope-core", "--package=pmuscope-expr", "--package=pmuscope-report"];

pub(crate) fn run() -> Result<()> {
    let shell = shell()?;
    Target::MICROCONTROLLER
        .cargo(&shell, "build")
        .args(FREESTANDING)
        .args(["--no-default-features", "--features=pmuscope-core/recording"])
        .run()?;

    let lint = |target: Target, what: &[&str]| {
        target.cargo(&shell, "clippy").args(what).args(["--", "--deny=warnings"]).run()
    };
    // The guest's checks have code that only this target compiles.
    lint(Target::AARCH64, &["--package=pmuscope-sys", "--package=pmuscope-tests"])?;
    for target in [Target::BARE_ARMV7, Target::BARE_RISCV64] {
        lint(target, &["--package=pmuscope-sys", "--lib", "--examples"])?;
    }
    // The region's crate is here to show that it needs no allocator.
    let bare = [
        "--package=pmuscope-sys",
        "--package=pmuscope-mini",
        "--package=pmuscope-agent",
        "--package=pmuscope-region",
    ];
    lint(Target::BARE_X86_64, &[&bare[..], &["--no-default-features"]].concat())?;
    portable::check(&shell)
}

/// A shell in the workspace's top folder.
pub(crate) fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(crate::workspace_root());
    Ok(shell)
}

/// Apart from the host's builds, because the flags and the standard library differ.
const TARGET_DIRECTORY: &str = "target/cross";

/// A static program with its own entry point. It needs no C toolchain, and links no musl.
const BARE_FLAGS: &str = "--cfg=bare -Cpanic=abort -Clinker=rust-lld -Clink-self-contained=no \
                          -Ctarget-feature=+crt-static -Crelocation-model=static";

/// rustup's targets for musl bring the C library with them.
const MUSL_FLAGS: &str = "-Clinker=rust-lld -Crelocation-model=static -Clink-arg=--icf=all";

/// A target triple, with the flags that we build for it with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub(crate) triple: &'static str,
    has_std: bool,
    flags: &'static str,
}

impl Target {
    pub(crate) const AARCH64: Self = Self::with_std(
        "aarch64-unknown-linux-gnu",
        "-Clinker=aarch64-linux-gnu-gcc -Ctarget-feature=+crt-static",
    );
    pub(crate) const MUSL_AARCH64: Self = Self::with_std(Self::BARE_AARCH64.triple, MUSL_FLAGS);
    pub(crate) const MUSL_X86_64: Self = Self::with_std(Self::BARE_X86_64.triple, MUSL_FLAGS);
    pub(crate) const BARE_AARCH64: Self = Self::bare("aarch64-unknown-linux-musl");
    pub(crate) const BARE_ARMV7: Self = Self::bare("armv7-unknown-linux-musleabihf");
    pub(crate) const BARE_RISCV64: Self = Self::bare("riscv64gc-unknown-linux-musl");
    pub(crate) const BARE_X86_64: Self = Self::bare("x86_64-unknown-linux-musl");
    pub(crate) const MICROCONTROLLER: Self =
        Self { flags: "", ..Self::bare("thumbv7em-none-eabi") };

    const fn with_std(triple: &'static str, flags: &'static str) -> Self {
        Self { triple, has_std: true, flags }
    }

    const fn bare(triple: &'static str) -> Self {
        Self { triple, has_std: false, flags: BARE_FLAGS }
    }

    /// A Cargo command in the release profile. Its programs keep their symbols, to be sampled.
    pub(crate) fn cargo<'a>(self, shell: &'a Shell, subcommand: &str) -> Cmd<'a> {
        let cargo = self.cargo_in(shell, subcommand, "release", "-Cstrip=debuginfo");
        if self.has_std { cargo } else { from_source(cargo, BUILD_CORE) }
    }

    /// Builds `pmuscope-mini` or the agent for a bare target, with the tables in a folder or else the
    /// committed ones.
    pub(crate) fn build_bare(
        self,
        shell: &Shell,
        program: &str,
        tables: Option<&Path>,
    ) -> Result<PathBuf> {
        let flags = mini_flags(self.triple);
        from_source(self.cargo_in(shell, "build", "small", &flags), BUILD_CORE)
            .args(["--package", program])
            .envs(tables.map(|folder| ("PMUSCOPE_TABLES", folder)))
            .run()?;
        Ok(self.output_directory().with_file_name("small").join(program))
    }

    /// Builds the full program. A ready-made `std` would add over a megabyte, mostly for unwinding.
    pub(crate) fn build_full(self, shell: &Shell) -> Result<PathBuf> {
        // Without the target's C library, the build would fail at its end with the linker's errors.
        let triple = self.triple;
        let libraries = cmd!(shell, "rustc --print target-libdir --target={triple}").read()?;
        ensure!(
            shell.path_exists(libraries),
            "a target is missing: run `rustup target add {triple}`"
        );
        from_source(self.cargo_in(shell, "build", "small", &SIZE_FLAGS.join(" ")), BUILD_STD)
            .args(["--package=pmuscope", "--bin=pmuscope", "--no-default-features"])
            .run()?;
        Ok(self.output_directory().with_file_name("small/pmuscope"))
    }

    fn cargo_in<'a>(self, shell: &'a Shell, verb: &str, profile: &str, flags: &str) -> Cmd<'a> {
        let triple = self.triple;
        cmd!(shell, "cargo {verb} --profile={profile} --target={triple}")
            .env("CARGO_TARGET_DIR", TARGET_DIRECTORY)
            .env("RUSTFLAGS", format!("{} {flags}", self.flags))
    }

    /// Where `cargo build` leaves its output.
    pub(crate) fn output_directory(self) -> PathBuf {
        crate::workspace_root().join(TARGET_DIRECTORY).join(self.triple).join("release")
    }
}

/// Builds the standard library too. If its source is missing, Cargo says how to install it.
fn from_source<'a>(cargo: Cmd<'a>, build_std: [&str; 2]) -> Cmd<'a> {
    // The variable allows `-Z` on a stable toolchain.
    cargo.args(build_std).env("RUSTC_BOOTSTRAP", "1")
}

const BUILD_STD: [&str; 2] =
    ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size"];

/// An installed `core` would bring `alloc` along, and leave `memcpy` to a C library.
const BUILD_CORE: [&str; 2] =
    ["-Zbuild-std=core", "-Zbuild-std-features=compiler-builtins-mem,optimize_for_size"];

/// The compiler's settings for the programs that are shipped.
const SIZE_FLAGS: &[&str] = &[
    // A panic aborts, so nothing unwinds.
    "-Cforce-unwind-tables=no",
    // A panic names no source line, which also keeps the builder's paths out of the program.
    "-Zlocation-detail=none",
    "-Clink-arg=-O2",
];

const MINI_FLAGS: &[&str] = &[
    // A panic has no text either.
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    "-Clink-arg=--icf=all",
    "-Clink-arg=--no-eh-frame-hdr",
];

fn mini_flags(triple: &str) -> String {
    let by_architecture: &[&str] = match triple.split('-').next() {
        // Functions share the code that saves and restores registers, which spares 16 KB.
        Some("aarch64") => &["-Cllvm-args=-homogeneous-prolog-epilog"],
        Some("armv7") => &["-Ctarget-feature=+thumb-mode"],
        // The linker may shorten calls.
        Some("riscv64gc") => &["-Ctarget-feature=+relax"],
        _ => &[],
    };
    [SIZE_FLAGS, MINI_FLAGS, by_architecture].concat().join(" ")
}
