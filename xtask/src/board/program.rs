//! One of our programs, built for a guest.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::cross::Target;
use crate::dist::Architecture;

/// It is installed in the guest's `/bin`, under its own name.
pub(super) struct Program {
    pub(super) target: Target,
    pub(super) package: &'static str,
    pub(super) artifact: Artifact,
}

pub(super) enum Artifact {
    Binary(&'static str),
    Example(&'static str),
    /// `pmuscope` as `dist` builds it.
    Full(Architecture),
    /// `pmuscope-mini` as `dist` builds it, under this name.
    Mini(&'static str),
}

impl Program {
    /// Builds the program and returns its path.
    pub(super) fn build(&self, shell: &Shell) -> Result<PathBuf> {
        let (option, folder, name) = match self.artifact {
            Artifact::Binary(name) => ("--bin", "", name),
            Artifact::Example(name) => ("--example", "examples", name),
            Artifact::Full(architecture) => {
                let target = architecture.with_std(shell)?.unwrap_or(self.target);
                return target.build_full(shell);
            }
            Artifact::Mini(name) => {
                let built = self.target.build_mini(shell, None)?;
                let renamed = shell.create_dir(built.with_file_name("guest"))?.join(name);
                shell.copy_file(built, &renamed)?;
                return Ok(renamed);
            }
        };
        self.target.cargo(shell, "build")?.args(["--package", self.package, option, name]).run()?;
        Ok(self.target.output_directory().join(folder).join(name))
    }
}
