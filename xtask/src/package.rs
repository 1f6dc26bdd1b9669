//! `cargo xtask package`: the crates work as a registry or a Git URL would give them.

use anyhow::Result;
use xshell::cmd;

use crate::outside::{EXAMPLES, LIBRARIES, Project};
use crate::{cross, workspace_root};

const AUTHOR: [&str; 4] = ["-c", "user.name=xtask", "-c", "user.email="];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run() -> Result<()> {
    let shell = cross::shell()?;
    let temporary = shell.create_temp_dir()?;
    let folder = temporary.path();

    // Running the examples verifies the libraries, in a small part of the time that Cargo would take.
    cmd!(shell, "cargo package --quiet --workspace --allow-dirty --no-verify").run()?;
    for (name, _) in LIBRARIES {
        let package = format!("target/package/{name}-{VERSION}.crate");
        cmd!(shell, "tar --extract --file {package} --directory {folder}").run()?;
    }
    let packaged = folder.join(format!("pmuscope-region-{VERSION}/examples"));
    Project::new(&shell, |name, _| format!("path = '{}/{name}-{VERSION}'", folder.display()))?
        .run_examples(&packaged)?;

    // A new repository, so that what is not committed yet is checked too.
    let (repository, root) = (folder.join("pmuscope.git"), workspace_root());
    cmd!(shell, "git init --quiet --bare {repository}").run()?;
    let git = || cmd!(shell, "git {AUTHOR...} --git-dir={repository} --work-tree={root}");
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "--quiet", "--no-gpg-sign", "--message=All"]).run()?;
    Project::new(&shell, |_, _| format!("git = 'file://{}'", repository.display()))?
        .run_examples(EXAMPLES.as_ref())
}
