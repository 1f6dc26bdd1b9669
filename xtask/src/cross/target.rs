//! Running Cargo for a target that may not be installed.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use super::rust_src;

/// Apart from the host's builds, because the flags and the standard library differ.
const TARGET_DIRECTORY: &str = "target/cross";

/// A static program with its own entry point. It needs no C toolchain, and links no musl.
const BARE_FLAGS: &str = "--cfg=bare -Cpanic=abort -Clinker=rust-lld -Clink-self-contained=no \
                          -Ctarget-feature=+crt-static -Crelocation-model=static";

/// Nothing unwinds in `pmuscope-mini`, so it needs neither the tables for that nor a panic's text.
const SMALLEST_FLAGS: &str = "-Zunstable-options -Cpanic=immediate-abort -Cforce-unwind-tables=no \
                              -Clink-arg=--icf=all -Clink-arg=--no-eh-frame-hdr -Clink-arg=-O2";

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) triple: &'static str,
    has_std: bool,
    flags: &'static str,
}

impl Target {
    pub(crate) const AARCH64: Self = Self {
        triple: "aarch64-unknown-linux-gnu",
        has_std: true,
        // The guest samples its own programs, so they keep their symbols.
        flags: "-Clinker=aarch64-linux-gnu-gcc -Ctarget-feature=+crt-static -Cstrip=debuginfo",
    };
    pub(crate) const X86_64: Self = Self {
        triple: "x86_64-unknown-linux-gnu",
        has_std: true,
        flags: "-Clinker=x86_64-linux-gnu-gcc -Ctarget-feature=+crt-static",
    };
    pub(crate) const BARE_AARCH64: Self =
        Self { triple: "aarch64-unknown-linux-musl", has_std: false, flags: BARE_FLAGS };
    pub(crate) const BARE_ARMV7: Self =
        Self { triple: "armv7-unknown-linux-musleabihf", has_std: false, flags: BARE_FLAGS };
    pub(crate) const BARE_RISCV64: Self =
        Self { triple: "riscv64gc-unknown-linux-musl", has_std: false, flags: BARE_FLAGS };
    pub(crate) const BARE_X86_64: Self =
        Self { triple: "x86_64-unknown-linux-musl", has_std: false, flags: BARE_FLAGS };
    pub(crate) const MICROCONTROLLER: Self =
        Self { triple: "thumbv7em-none-eabi", has_std: false, flags: "" };

    /// A Cargo command for this target, in the release profile.
    ///
    /// A target with no `std` always has `core` built from source: an installed one would bring
    /// `alloc` along, and leave `memcpy` to a C library.
    pub(crate) fn cargo<'a>(self, shell: &'a Shell, subcommand: &str) -> Result<Cmd<'a>> {
        self.cargo_in(shell, subcommand, "release")
    }

    /// Builds `pmuscope-mini` for a bare target, with the tables in a folder or else the committed ones.
    pub(crate) fn build_mini(self, shell: &Shell, tables: Option<&Path>) -> Result<PathBuf> {
        self.cargo_in(shell, "build", "mini")?
            .args(["--package=pmuscope-mini", "-Zbuild-std-features=optimize_for_size"])
            .env("RUSTFLAGS", format!("{} {SMALLEST_FLAGS}", self.flags))
            .envs(tables.map(|folder| ("PMUSCOPE_TABLES", folder)))
            .run()?;
        Ok(self.output_directory().with_file_name("mini/pmuscope-mini"))
    }

    fn cargo_in<'a>(self, shell: &'a Shell, subcommand: &str, profile: &str) -> Result<Cmd<'a>> {
        let triple = self.triple;
        let cargo = cmd!(shell, "cargo {subcommand} --profile={profile} --target={triple}")
            .env("CARGO_TARGET_DIR", TARGET_DIRECTORY)
            .env("RUSTFLAGS", self.flags);
        let build_std: &[&str] = match self.has_std {
            true if self.is_installed(shell)? => return Ok(cargo),
            true => &["-Zbuild-std=std"],
            false => &["-Zbuild-std=core", "-Zbuild-std-features=compiler-builtins-mem"],
        };
        // Both variables are unstable: one allows `-Z`, the other a source outside the toolchain.
        Ok(cargo
            .args(build_std)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", rust_src::library(shell)?))
    }

    /// Where `cargo build` leaves its output.
    pub(crate) fn output_directory(self) -> PathBuf {
        crate::workspace_root().join(TARGET_DIRECTORY).join(self.triple).join("release")
    }

    pub(crate) fn is_installed(self, shell: &Shell) -> Result<bool> {
        let triple = self.triple;
        let libraries = cmd!(shell, "rustc --print target-libdir --target={triple}").read()?;
        Ok(Path::new(&libraries).exists())
    }
}
