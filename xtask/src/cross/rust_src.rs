//! Finding the source of the standard library, or fetching it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// The `library` folder that goes with this `rustc`.
///
/// It comes from rustup, or where rustup has no network from conda-forge, into `target`.
pub(super) fn library(shell: &Shell) -> Result<PathBuf> {
    let toolchain = PathBuf::from(cmd!(shell, "rustc --print sysroot").read()?);
    let banner = cmd!(shell, "rustc --version").read()?;
    let version = banner.split(' ').nth(1).context("rustc gave no version")?;
    let private = crate::workspace_root().join(format!("target/rust-src-{version}"));
    let find = || {
        [&toolchain, &private].map(|root| root.join(LIBRARY)).into_iter().find(|path| path.exists())
    };

    if find().is_none()
        && cmd!(shell, "rustup component add rust-src").ignore_stderr().run().is_err()
    {
        cmd!(shell, "micromamba create --quiet --yes --no-deps --prefix {private}")
            .args(["--channel", "conda-forge", &format!("rust-src={version}")])
            .run()
            .context("cross builds need rust-src, from rustup or micromamba")?;
    }
    find().context("rust-src was installed but cannot be found")
}
