//! `cargo xtask cross`, and the cross builds that `board` shares with it.

mod rust_src;
mod small;
mod target;

use anyhow::Result;
use xshell::Shell;

pub(crate) use self::target::Target;

/// What must build with nothing but `core`.
const FREESTANDING: [&str; 3] =
    ["--package=pmuscope-core", "--package=pmuscope-expr", "--package=pmuscope-report"];

pub(crate) fn run() -> Result<()> {
    let shell = shell()?;
    Target::MICROCONTROLLER
        .cargo(&shell, "build")?
        .args(FREESTANDING)
        .args(["--no-default-features", "--features=pmuscope-core/recording"])
        .run()?;

    let lint = |target: Target, what: &[&str]| -> Result<()> {
        Ok(target.cargo(&shell, "clippy")?.args(what).args(["--", "--deny=warnings"]).run()?)
    };
    // The guest's checks have code that only this target compiles.
    lint(Target::AARCH64, &["--package=pmuscope-sys", "--package=pmuscope-tests"])?;
    for target in [Target::BARE_ARMV7, Target::BARE_RISCV64] {
        lint(target, &["--package=pmuscope-sys", "--lib", "--examples"])?;
    }
    // The region's crate is here to show that it needs no allocator.
    let bare = ["--package=pmuscope-sys", "--package=pmuscope-mini", "--package=pmuscope-region"];
    lint(Target::BARE_X86_64, &[&bare[..], &["--no-default-features"]].concat())
}

/// A shell in the workspace's top folder.
pub(crate) fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(crate::workspace_root());
    Ok(shell)
}
