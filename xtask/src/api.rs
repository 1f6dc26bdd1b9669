//! `cargo xtask api`: what was written for an earlier commit still builds and runs.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::outside::{EXAMPLES, LIBRARIES, run_examples};
use crate::{capi, cross, workspace_root};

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

    // The examples as they were then, so that changing one cannot hide a break.
    let current =
        |_: &str, folder: &str| format!("path = '{}'", workspace_root().join(folder).display());
    run_examples(&shell, &earlier.join(EXAMPLES), current)?;
    capi::run_examples(&shell, &earlier.join(capi::EXAMPLES))?;

    cmd!(shell, "cargo semver-checks --version")
        .run()
        .context("install it with `cargo install --locked cargo-semver-checks`")?;
    // A higher version would excuse a break, so the versions are not asked.
    let packages = LIBRARIES.map(|(name, _)| format!("--package={name}"));
    Ok(cmd!(
        shell,
        "cargo semver-checks --baseline-root {earlier} --release-type minor {packages...}"
    )
    .run()?)
}
